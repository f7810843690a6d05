"""The `pathtracer` command."""

from pathtracer_core.cli.grammar import main

__all__ = ["main"]
