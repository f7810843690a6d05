"""The one workspace that this process serves."""

import os
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_data_path

if TYPE_CHECKING:
    from pathtracer_core.workspace.workspace import Workspace


def data_dir() -> Path:
    named = os.environ.get("PATHTRACER_DATA_DIR")
    return Path(named or user_data_path("pathtracer", appauthor=False)).expanduser().resolve()


@cache
def workspace() -> "Workspace":
    from pathtracer_core.workspace.workspace import Workspace  # slow, and the server starts its worker first

    return Workspace(data_dir())
