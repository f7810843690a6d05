import os

import pytest

from pathtracer_core.workspace.workspace import Workspace


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PATHTRACER_")]:
        monkeypatch.delenv(name)
    opened = Workspace(tmp_path / "data")
    yield opened
    opened.queue.cache.close()
