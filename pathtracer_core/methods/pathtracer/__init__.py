"""PathTracer: principal curves, and straight-line distances on them."""

from pathtracer_core.methods.pathtracer.method import METHOD as METHOD
