import functools

import pytest

import paratope
from paratope.pipelines.execution.connection import reach_ray


@pytest.fixture(scope="module")
def ray_session():
    """One embedded Ray for a module's studies, so that its workers stay warm."""
    with reach_ray("local", cpus=2) as connect:
        connect([])
        yield


@pytest.fixture
def run(ray_session, tmp_path):
    return functools.partial(paratope.run, workspace=tmp_path / "ws", sync=False, quiet=True)
