"""What each page computes: read the view, call the core, return a figure."""

import pkgutil
from importlib import import_module


def register() -> None:
    """Import every module here, which declares its callbacks and panels."""
    for found in pkgutil.iter_modules(__path__):
        import_module(f"{__name__}.{found.name}")
