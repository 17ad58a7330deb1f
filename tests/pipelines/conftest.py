import functools

import pytest

import paratope
from paratope.pipelines.execution.embedded import EmbeddedRay


@pytest.fixture(scope="module")
def ray_session():
    """One embedded Ray for a module's studies, so that its workers stay warm."""
    with EmbeddedRay(cpus=2) as ray:
        ray.join()
        yield


@pytest.fixture
def run(tmp_path):
    """With one CPU, catalog algorithms stay in this process unless the module has a `ray_session`."""
    return functools.partial(paratope.run, workspace=tmp_path / "ws", sync=False, quiet=True, cpus=1)
