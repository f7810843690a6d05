"""Principal curves (Hastie and Stuetzle 1989): smooth against position, project, repeat.

Points and vertices are float64, components by count.
"""

import numpy as np

from pathtracer_core.compiled import kernel
from pathtracer_core.curves.banded import first_penalty
from pathtracer_core.curves.ordering import ascending
from pathtracer_core.curves.projection import arc_lengths, interpolate, project
from pathtracer_core.curves.smoothing import GRID_SEGMENTS, smooth_on_grid, smooth_spline

#: With more samples than this, vertices that nearly coincide are dropped, which keeps time linear in the samples.
_MOST_VERTICES = 2_500


@kernel
def fit_fine(
    points: np.ndarray, start: np.ndarray, residual: float, df: float, tolerance: float, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The curve as R's princurve fits it: its vertices, and each sample's position.

    It starts from one position per sample, with `residual` the summed squared distance at that start (or 0).
    """
    order = ascending(start)
    ordered, positions = take(points, order), np.empty(len(order))
    for i in range(len(order)):
        positions[i] = start[order[i]] - start[order[0]]
    vertices, penalty = ordered, first_penalty(len(order), df)
    for _ in range(rounds):
        if positions[-1] < 1e-9:  # collapsed to a point
            break
        vertices, penalty = smooth_spline(ordered, positions, df, penalty)
        stretch(vertices)
        if len(order) > _MOST_VERTICES:
            vertices = thin(vertices, 1024)
        places, squares = project(ordered, vertices)
        moves = ascending(places)
        positions = _positions(vertices, places, moves)
        for i in range(len(order)):
            moves[i] = order[moves[i]]
        order, ordered = moves, take(points, moves)
        previous, residual = residual, _total(squares)
        if abs(previous - residual) <= tolerance * previous:
            break
    by_sample = np.empty(len(order))
    for i in range(len(order)):
        by_sample[order[i]] = positions[i]
    return vertices, by_sample


@kernel
def fit_coarse(points: np.ndarray, starts: np.ndarray, df: float, tolerance: float, rounds: int) -> np.ndarray:
    """From each row of positions, a curve with evenly spaced vertices. The samples' order plays no part.

    The ends are lengthened only once, at the end: with segments this long, outliers would otherwise pull them out.
    """
    curves = np.empty((len(starts), len(points), GRID_SEGMENTS + 1))
    for curve in range(len(starts)):
        positions, penalty, residual = starts[curve].copy(), first_penalty(points.shape[1], df), 0.0
        vertices, penalty = smooth_on_grid(points, positions, df, penalty)
        for _ in range(rounds - 1):
            places, squares = project(points, vertices)
            previous, residual = residual, _total(squares)
            if abs(previous - residual) <= tolerance * previous:
                break
            interpolate(arc_lengths(vertices), places, positions)
            vertices, penalty = smooth_on_grid(points, positions, df, penalty)
        stretch(vertices)
        for c in range(len(points)):
            for vertex in range(GRID_SEGMENTS + 1):
                curves[curve, c, vertex] = vertices[c, vertex]
    return curves


@kernel
def stretch(vertices: np.ndarray) -> None:
    """Lengthens both end segments by twice their own length."""
    for c in range(len(vertices)):
        first, last = vertices[c, 0] - vertices[c, 1], vertices[c, -1] - vertices[c, -2]
        vertices[c, 0] += 2 * first
        vertices[c, -1] += 2 * last


@kernel
def thin(vertices: np.ndarray, steps: int) -> np.ndarray:
    """Drops vertices, but never so as to merge segments into one longer than the curve's length / steps."""
    arcs = arc_lengths(vertices)
    kept, count = np.zeros(len(arcs), np.uint32), 1
    for i in range(1, len(arcs)):
        if i == len(arcs) - 1 or arcs[i + 1] - arcs[kept[count - 1]] > arcs[-1] / steps:
            kept[count], count = i, count + 1
    return take(vertices, kept[:count])


@kernel
def take(points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """points[:, chosen], C-ordered."""
    taken = np.empty((len(points), len(chosen)))
    for c in range(len(points)):
        for i in range(len(chosen)):
            taken[c, i] = points[c, chosen[i]]
    return taken


@kernel
def _positions(vertices: np.ndarray, places: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The cumulative distance from one projected point to the next, in this order."""
    ordered, projections = np.empty(len(order)), np.empty((len(vertices), len(order)))
    for i in range(len(order)):
        ordered[i] = places[order[i]]
    for c in range(len(vertices)):
        interpolate(vertices[c], ordered, projections[c])
    return arc_lengths(projections)


@kernel
def _total(values: np.ndarray) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total
