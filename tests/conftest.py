import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of public data sets, which the project does not ship."""
    if not (folder := os.environ.get("PARATOPE_TEST_DATA")):
        pytest.skip("PARATOPE_TEST_DATA is not set")
    return Path(folder)
