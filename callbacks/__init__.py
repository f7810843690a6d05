"""What each page computes: read the view, call the core, return a figure."""

import pkgutil
from importlib import import_module


def register() -> None:
    """Import every module here, which declares its callbacks and panels."""
    for found in pkgutil.walk_packages(__path__, f"{__name__}."):
        import_module(found.name)
