import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import pathtracer_core as core
from pathtracer_core.settings import METHOD_NAMES
from tests.browser.dashboard import Dashboard
from tests.cohorts import write_cohort

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real cohorts and R's outputs, which lies beside the checkout."""
    if not (SHARED / "reference").is_dir():
        pytest.skip("needs the real cohorts and R's outputs in ../shared")
    return SHARED


_COSTLY = {"shared", "server", "browser", "hosting"}


def pytest_collection_modifyitems(items):
    for item in items:
        if not (item.get_closest_marker("slow") or _COSTLY & {item.path.parent.name, *item.fixturenames}):
            item.add_marker("quick")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def simulated():
    return core.simulate_cohort(120, 18, seed=1)


@pytest.fixture(scope="session")
def runs(simulated):
    """A run of each method on the simulated cohort."""
    inputs = simulated.expression, simulated.gene_sets, simulated.phenotype
    options = {"reference": "tissue=normal", "survival": "os_months,os_event"}
    return {method: core.score(*inputs, method=method, **options) for method in METHOD_NAMES}


@pytest.fixture(scope="session")
def files(simulated, tmp_path_factory):
    """The simulated cohort as three files, by the command line's names for them."""
    return write_cohort(simulated, tmp_path_factory.mktemp("cohort"))


@pytest.fixture
def dashboard(browser, server):
    """A fresh tab. Any console error, failed panel or request to another host fails the test."""
    tab = Dashboard(browser, server.url)
    yield tab
    tab.page.context.close()
    assert tab.faults == [], server.log
