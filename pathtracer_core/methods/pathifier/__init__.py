"""Pathifier: distances along a principal curve."""

from pathtracer_core.methods.pathifier.method import METHOD as METHOD
