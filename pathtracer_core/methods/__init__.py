"""The scoring methods. Each module holds one, as its `METHOD` record."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathtracer_core.methods.base import Method


def get_method(name: str) -> "Method":
    """One of settings.METHOD_NAMES, imported on demand: a run pays for its own method only."""
    return import_module(f"{__name__}.{name}").METHOD
