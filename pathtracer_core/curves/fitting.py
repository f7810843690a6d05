"""Principal curves (Hastie and Stuetzle 1989): smooth against position, project, repeat.

Points and vertices are float64, components by count.
"""

import numpy as np

from pathtracer_core.compute.compiled import kernel, summing_kernel
from pathtracer_core.compute.lanes import load, store, width
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.curves.banded import first_penalty
from pathtracer_core.curves.layouts import as_rows, from_rows, product_from, take, tiled
from pathtracer_core.curves.projection import arc_lengths
from pathtracer_core.curves.search import nearest_arcs, nearest_places
from pathtracer_core.curves.smoothing import GRID_SEGMENTS, smooth_on_grid, smooth_spline, with_ones

#: With more samples than this, vertices that nearly coincide are dropped, which keeps time linear in the samples.
_MOST_VERTICES = 2_500


@kernel
def fit_fine(
    points: np.ndarray, start: np.ndarray, residual: float, df: float, tolerance: float, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """The curve as R's princurve fits it: its vertices, and each sample's position.

    It starts from one position per sample, with `residual` the summed squared distance at that start (or 0).
    """
    (dimension, n), rows, order = points.shape, as_rows(points), ascending(start)
    positions = np.empty(n)
    for i in range(n):
        positions[i] = start[order[i]] - start[order[0]]
    vertices, penalty = as_rows(take(points, order)), first_penalty(n, df)
    for _ in range(rounds):
        if positions[-1] < 1e-9:  # collapsed to a point
            break
        vertices, penalty = smooth_spline(rows, order, positions, df, penalty)
        stretch(vertices)
        if n > _MOST_VERTICES:
            vertices = as_rows(thin(from_rows(vertices, dimension), 1024))
        places, squares = nearest_places(tiled(take(points, order), np.float64), vertices)
        moves = ascending(places[:n])
        positions = _positions(vertices, places, moves)
        for i in range(n):
            moves[i] = order[moves[i]]
        order, previous, residual = moves, residual, _total(squares[:n])
        if abs(previous - residual) <= tolerance * previous:
            break
    by_sample = np.empty(n)
    for i in range(n):
        by_sample[order[i]] = positions[i]
    return from_rows(vertices, dimension), by_sample


@kernel
def fit_coarse(points: np.ndarray, starts: np.ndarray, df: float, tolerance: float, rounds: int) -> np.ndarray:
    """From each row of positions, a curve with evenly spaced vertices. The samples' order plays no part.

    Samples are placed in float32, which is twice as quick and moves a curve far less than stopping early does.
    The ends are lengthened only once, at the end: with segments this long, outliers would otherwise pull them out.
    """
    (dimension, n), rows, tiles = points.shape, with_ones(points), tiled(points, np.float32)
    curves = np.empty((len(starts), dimension, GRID_SEGMENTS + 1))
    arcs, squares, positions = np.empty(tiles.size, np.float32), np.empty(tiles.size, np.float32), np.empty(n)
    for curve in range(len(starts)):
        vertices, penalty = smooth_on_grid(rows, starts[curve], df, first_penalty(n, df))
        residual = 0.0
        for _ in range(rounds - 1):
            nearest_arcs(tiles, vertices, arcs, squares)
            previous, residual = residual, _total(squares[:n])
            if abs(previous - residual) <= tolerance * previous:
                break
            for i in range(n):
                positions[i] = arcs[i]
            vertices, penalty = smooth_on_grid(rows, positions, df, penalty)
        stretch(vertices)
        for c in range(len(points)):
            for vertex in range(GRID_SEGMENTS + 1):
                curves[curve, c, vertex] = vertices[vertex, c]
    return curves


@kernel
def stretch(vertices: np.ndarray) -> None:
    """Lengthens both end segments by twice their own length. Vertices by components."""
    for c in range(vertices.shape[1]):
        first, last = vertices[0, c] - vertices[1, c], vertices[-1, c] - vertices[-2, c]
        vertices[0, c] += 2 * first
        vertices[-1, c] += 2 * last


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
def _positions(vertices: np.ndarray, places: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The cumulative distance from one projected point to the next, in this order. Vertices are rows."""
    length = vertices.shape[1]
    positions, latest = np.empty(len(order)), np.empty((2, length))
    for i in range(len(order)):
        segment = min(int(places[order[i]]), len(vertices) - 2)
        for c in range(0, length, width(vertices)):
            start, end = load(vertices, segment * length + c), load(vertices, (segment + 1) * length + c)
            store(latest, (i & 1) * length + c, start + (places[order[i]] - segment) * (end - start))
        positions[i] = positions[i - 1] + np.sqrt(product_from(latest, 0, 1, 1)) if i else 0.0
    return positions


@summing_kernel
def _total(values: np.ndarray) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total
