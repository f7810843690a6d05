"""Samples on stored curves. PathTracer and Pathifier score training and new samples with the same code.

An *arc* is a distance along a curve from its first vertex. A curve's *marks* are three arcs: those of the training
samples at its start and at its end, which may be in either order, and that of its reference point.
"""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.curves.layouts import as_rows, tiled
from pathtracer_core.curves.projection import arc_lengths, interpolate
from pathtracer_core.curves.rings import is_closed
from pathtracer_core.curves.search import nearest_places
from pathtracer_core.methods.base import CurveTrace, Skip

#: Before a curve with one vertex per sample is stored, its short segments are merged, up to 1 / this of its length.
STORED_STEPS = 128


@dataclass(frozen=True)
class Placement:
    """Each sample's nearest point on each curve."""

    #: Curves by components by vertices.
    vertices: np.ndarray
    #: Curves by components by samples.
    projections: np.ndarray
    #: Curves by samples: the arc, and the squared distance from the curve.
    arcs: np.ndarray
    squares: np.ndarray

    @property
    def distance(self) -> np.ndarray:
        """From the first curve."""
        return np.sqrt(np.maximum(self.squares[0], 0))

    def trace(self, curve: int, marks: np.ndarray, reference_point: np.ndarray, scores: np.ndarray) -> CurveTrace:
        """One curve for drawing, turned to run from its start."""
        vertices, sign = self.vertices[curve], 1 if marks[1] > marks[0] else -1
        return CurveTrace(
            vertices=vertices.T[::sign],
            vertex_positions=sign * (arc_lengths(vertices)[::sign] - marks[0]),
            projections=self.projections[curve].T,
            positions=sign * (self.arcs[curve] - marks[0]),
            reference_point=np.array(reference_point),
            reference_position=float(sign * (marks[2] - marks[0])),
            scores=scores,
            closed=is_closed(vertices),
        )


def locate(points: np.ndarray, vertices: np.ndarray) -> Placement:
    """`points` are components by samples."""
    vertices = plain(vertices)
    # Kernels check no bounds, and an imported run's curves may be anything.
    if vertices.ndim != 3 or vertices.shape[1] != len(points) or vertices.shape[2] < 2:
        raise ValueError("the curves do not fit the points")
    projections, arcs, squares = _locate(points, vertices)
    if is_closed(vertices[0]):  # only a lead curve can be; rounding must not choose between its two ends
        arcs[0, arcs[0] > (1 - 1e-9) * arc_lengths(vertices[0])[-1]] = 0
    return Placement(vertices, projections, arcs, squares)


def plain(stored: np.ndarray) -> np.ndarray:
    """A writable float64 copy. Kernels would be compiled afresh for a read-only array from a stored run."""
    return np.array(stored, np.float64, order="C")


def require_length(marks: np.ndarray) -> None:
    if not abs(marks[1] - marks[0]) > 1e-6:
        raise Skip("with all samples at one point of the curve")


def share_along(arcs: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Position divided by the training samples' largest. A new sample may fall just outside 0 to 1."""
    return (arcs - marks[0]) / (marks[1] - marks[0]) + 0.0  # no negative zero


@kernel
def _locate(points: np.ndarray, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_curves, (dimension, n) = len(vertices), points.shape
    projections, arcs, squares = np.empty((n_curves, dimension, n)), np.empty((n_curves, n)), np.empty((n_curves, n))
    tiles = tiled(points, np.float64)
    for curve in range(n_curves):
        places, gaps = nearest_places(tiles, as_rows(vertices[curve]))
        interpolate(arc_lengths(vertices[curve]), places[:n], arcs[curve])
        for c in range(dimension):
            interpolate(vertices[curve, c], places[:n], projections[curve, c])
        for i in range(n):
            squares[curve, i] = gaps[i]
    return projections, arcs, squares
