import pytest

import pathtracer_core as core
from app import create_app
from pathtracer_core.workspace.current import workspace
from tests.browser.dashboard import chromium
from tests.serving import serving


@pytest.fixture(scope="package")
def server(runs, tmp_path_factory):
    """The production server, holding each of `runs` under its method's name."""
    data_dir = tmp_path_factory.mktemp("data")
    for method, run in runs.items():
        core.save_run(run, data_dir / "runs" / method)
    with serving(data_dir) as running:
        yield running


@pytest.fixture(scope="package")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def served_here(tmp_path, monkeypatch):
    """The app in this process, on an empty workspace."""
    monkeypatch.setenv("PATHTRACER_DATA_DIR", str(tmp_path))
    workspace.cache_clear()
    create_app()
    yield workspace()
    workspace.cache_clear()


@pytest.fixture
def publish(server):
    """Store a run on the server under an id, and get its address."""

    def store(run, run_id):
        core.save_run(run, server.data_dir / "runs" / run_id)
        return f"/runs/{run_id}"

    return store
