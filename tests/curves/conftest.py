import pytest
from threadpoolctl import threadpool_limits

from tests.curves.cohorts import real_cohort


@pytest.fixture(autouse=True, scope="module")
def one_blas_thread():
    """As under the runner. Threads only slow these small products down."""
    with threadpool_limits(1):
        yield


@pytest.fixture(scope="session")
def brca(shared):
    return real_cohort(shared, "tcga_brca")


@pytest.fixture(scope="session")
def luad(shared):
    return real_cohort(shared, "tcga_luad")
