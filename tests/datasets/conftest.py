import pytest

from paratope.datasets import DatasetStore
from paratope.read_options import ReadOptions


@pytest.fixture
def store(tmp_path):
    return DatasetStore(tmp_path / "datasets")


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a file, and return its path."""

    def save(content, name="table.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def add(store, save):
    """Store text, bytes, a path or a frame with the given options."""

    def add(source, **options):
        return store.add(save(source) if isinstance(source, str | bytes) else source, ReadOptions(**options))

    return add
