import pytest

from tests.sparse.cohorts import ovarian


@pytest.fixture(scope="session")
def proteome_run(shared):
    return ovarian(shared, "aespca", "ovarian_proteome")
