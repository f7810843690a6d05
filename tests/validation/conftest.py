import pytest

from pathtracer_core.data.simulated import simulate_validation


@pytest.fixture(scope="package")
def second(simulated):
    return simulate_validation(simulated, 160, seed=1)


@pytest.fixture(scope="package")
def third(simulated):
    return simulate_validation(simulated, 120, seed=2)
