"""GSVA: gene set variation analysis."""

from pathtracer_core.methods.gsva.method import METHOD as METHOD
