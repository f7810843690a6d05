"""PathTracer's score from samples' places on curves, for the real references and for shuffled ones.

`projections` are curves by components by samples, and `arcs` curves by samples.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import filled, greatest, load, sqrt, store, width
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.curves.layouts import squared_distances, tiled
from pathtracer_core.methods.null import auc_within, paired_share


@kernel
def measure(
    projections: np.ndarray, arcs: np.ndarray, references: np.ndarray, orient: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Per curve: the samples' order, the reference point, the marks, the distances from it, and their largest."""
    orders = _orders_along(arcs)
    reference_points, marks = _anchor(projections, arcs, orders, references, orient)
    distances, largest = straight_distances(projections, reference_points)
    return orders, reference_points, marks, distances, largest


@kernel
def _orders_along(arcs: np.ndarray) -> np.ndarray:
    """Per curve: the samples from its first vertex to its last."""
    orders = np.empty(arcs.shape, np.uint32)
    for curve in range(len(arcs)):
        order = ascending(arcs[curve])
        for i in range(len(order)):
            orders[curve, i] = order[i]
    return orders


@kernel
def _anchor(
    projections: np.ndarray, arcs: np.ndarray, orders: np.ndarray, references: np.ndarray, orient: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Per curve: the reference point, and the arcs of the starting sample, the ending sample and the reference point.

    That point is the projection of the reference with the median position, the upper middle one for an even count.
    With `orient`, a curve starts at the end that is nearer the references.
    """
    count = 0
    for i in range(len(references)):
        count += references[i]
    points, marks = np.empty((len(arcs), projections.shape[1])), np.empty((len(arcs), 3))
    for curve in range(len(arcs)):
        order, seen, i = orders[curve], 0, 0
        while seen <= (count - 1) // 2:
            seen, i = seen + references[order[i]], i + 1
        lower = order[i - 1]
        while seen <= count // 2:
            seen, i = seen + references[order[i]], i + 1
        middle = order[i - 1]
        start, end = arcs[curve, order[0]], arcs[curve, order[-1]]
        if orient and arcs[curve, lower] + arcs[curve, middle] > start + end:
            start, end, middle = end, start, lower
        marks[curve, 0], marks[curve, 1], marks[curve, 2] = start, end, arcs[curve, middle]
        for c in range(projections.shape[1]):
            points[curve, c] = projections[curve, c, middle]
    return points, marks


@kernel
def straight_distances(projections: np.ndarray, reference_points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Curves by samples: from each projection to the curve's reference point. Then each curve's largest."""
    (n_curves, _, n), tiles = projections.shape, _tiled(projections)
    distances, largest = np.empty((n_curves, n), np.float32), np.empty(n_curves)
    own = np.empty(tiles.shape[1] * width(tiles), np.float32)
    for curve in range(n_curves):
        largest[curve] = _fill_distances(tiles[curve], reference_points[curve], own)
        for i in range(n):
            distances[curve, i] = own[i]
    return distances, largest


@kernel
def _tiled(projections: np.ndarray) -> np.ndarray:
    """In float32, as scores are stored."""
    (n_curves, dimension, n), lanes = projections.shape, width(np.empty(0, np.float32))
    tiles = np.empty((n_curves, -(-n // lanes), dimension, lanes), np.float32)
    for curve in range(n_curves):
        own = tiled(projections[curve], np.float32)
        for i in range(0, own.size, lanes):
            store(tiles[curve], i, load(own, i))
    return tiles


@inlined
def _fill_distances(tiles: np.ndarray, point: np.ndarray, distances: np.ndarray) -> float:
    """Returns the largest."""
    largest = filled(tiles, 1e-12)
    for tile in range(len(tiles)):
        own = sqrt(squared_distances(tiles, tile, point))
        store(distances, tile * width(tiles), own)
        largest = max(largest, own)
    return greatest(largest)


@kernel
def score_layers(distances: np.ndarray, largest: np.ndarray) -> np.ndarray:
    """Rows: the mean of the curves' own scores, and the least and the greatest of those."""
    layers = np.empty((3, distances.shape[1]))
    total, low, high = layers[0], layers[1], layers[2]
    for i in range(len(total)):
        total[i], low[i], high[i] = 0, 1e300, 0
    for curve in range(len(distances)):
        scale = largest[curve]
        for i in range(len(total)):
            own = distances[curve, i] / scale
            total[i], low[i], high[i] = total[i] + own, min(low[i], own), max(high[i], own)
    for i in range(len(total)):
        total[i] = min(max(total[i] / len(distances), low[i]), high[i])
    return layers


@kernel
def loop_measures(pts: np.ndarray, arcs: np.ndarray, marks: np.ndarray) -> tuple[float, float]:
    """On one curve: r of PTS with PDS, and 1 - r of straight-line with along-curve distance from the reference."""
    along = np.empty(len(arcs))
    for i in range(len(arcs)):
        along[i] = abs(arcs[i] - marks[2])
    return np.sign(marks[1] - marks[0]) * _correlation(pts, arcs), max(1 - _correlation(pts, along), 0.0)


@kernel
def _correlation(a: np.ndarray, b: np.ndarray) -> float:
    n = len(a)
    sum_a = sum_b = sum_aa = sum_ab = sum_bb = 0.0
    for i in range(n):
        x, y = a[i] - a[0], b[i] - b[0]
        sum_a, sum_b, sum_aa, sum_ab, sum_bb = sum_a + x, sum_b + y, sum_aa + x * x, sum_ab + x * y, sum_bb + y * y
    spread = np.sqrt(max((n * sum_aa - sum_a**2) * (n * sum_bb - sum_b**2), 1e-290))
    return min(max((n * sum_ab - sum_a * sum_b) / spread, -1.0), 1.0)


@kernel
def draw_nulls(
    projections: np.ndarray,
    arcs: np.ndarray,
    orders: np.ndarray,
    orient: bool,
    shuffled: np.ndarray,
    swapped: np.ndarray,
    tested: np.ndarray,
    edges: np.ndarray,
    pairs: np.ndarray,
) -> np.ndarray:
    """Two rows of draws, with the reference points chosen afresh for each: the AUC for each `shuffled` mask of
    references, and the paired statistic for each `swapped` one (0 without pairs)."""
    draws, tiles = np.zeros((2, len(shuffled))), _tiled(projections)
    for draw in range(len(shuffled)):
        scores = _scores(tiles, _anchor(projections, arcs, orders, shuffled[draw], orient)[0])
        draws[0, draw] = auc_within(scores, shuffled[draw], tested, edges)
    for draw in range(len(swapped)):
        scores = _scores(tiles, _anchor(projections, arcs, orders, swapped[draw], orient)[0])
        draws[1, draw] = paired_share(scores, swapped[draw], pairs)
    return draws


@kernel
def _scores(tiles: np.ndarray, reference_points: np.ndarray) -> np.ndarray:
    """The mean of the curves' own scores, but for a factor. It is all that ranks need, and quicker than the layers."""
    size = tiles.shape[1] * width(tiles)
    total, distances = np.zeros(size, np.float32), np.empty(size, np.float32)
    for curve in range(len(tiles)):
        weight = 1 / _fill_distances(tiles[curve], reference_points[curve], distances)
        for i in range(0, size, width(tiles)):
            store(total, i, load(total, i) + load(distances, i) * weight)
    return total
