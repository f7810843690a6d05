"""The one workspace that this process serves."""

from functools import cache

from pathtracer_core.runs.workspace import Workspace
from server.config import Config


@cache
def workspace() -> Workspace:
    return Workspace(Config.from_environment().data_dir)
