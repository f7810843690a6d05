"""Hollowness: how much emptier the middle of a bend is than the way round it.

Points are components by samples, and curves are curves by components by vertices. A place's *gap* is the root mean
square distance to its nearest samples (the distance to measure of Chazal, Cohen-Steiner and Mérigot 2011).
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import count_less, filled, fused, load, store, total, where_less, width
from pathtracer_core.curves.layouts import as_rows, squared_distances, tiled
from pathtracer_core.curves.projection import arc_lengths

#: A bend is a stretch of this many segments or more, whose ends are nearer than this share of its length.
#: The share is a half circle's.
_FEWEST_SEGMENTS, _WIDEST_OPENING = 16, 0.64
#: A bend's centre is its centroid, moved this share of the way to the middle of its opening, as a horseshoe's hole
#: lies that way. Moving further would find holes between clusters.
_TOWARDS_OPENING = 0.1
#: A gap is measured to one sample in this many, and to no fewer than four.
_SAMPLES_PER_NEIGHBOUR, _FEWEST_NEIGHBOURS = 15, 4
_FAR = 1e15


@kernel
def hollowest_bend(points: np.ndarray, curves: np.ndarray) -> tuple[float, int, int, int]:
    """The largest ratio of the gap at a bend's centre to the widest gap at its vertices, or 0 without a bend.

    After it come that bend's curve, first vertex and last vertex. Bounds rule out most bends unmeasured.
    """
    (dimension, n), n_vertices = points.shape, curves.shape[2]
    samples = tiled(points, np.float32)
    for lane in range((n - 1) % width(samples) + 1, width(samples)):
        samples[-1, 0, lane] = _FAR  # what fills the last tile is no one's neighbour
    squares = np.empty(len(samples) * width(samples), np.float32)[:n]
    place, neighbours, neighbours_variance = np.empty(dimension), np.zeros(dimension), 1e30
    best = (0.0, 0, 0, 0)
    for curve in range(len(curves)):
        vertices, rows, gaps = curves[curve], as_rows(curves[curve]), np.zeros(n_vertices)
        arcs, sums = arc_lengths(vertices), _running_sums(vertices)
        for first in range(n_vertices - _FEWEST_SEGMENTS):
            widest = 0.0
            for last in range(first, n_vertices):
                widest = max(widest, gaps[last])
                if last - first < _FEWEST_SEGMENTS:
                    continue
                chord = 0.0
                for c in range(dimension):
                    chord += (vertices[c, last] - vertices[c, first]) ** 2
                if chord >= (_WIDEST_OPENING * (arcs[last] - arcs[first])) ** 2:
                    continue
                # The last centre's neighbours are no nearer to this one than its own, which bounds its gap.
                bound, share = neighbours_variance, 1 / (last - first + 1)
                for c in range(dimension):
                    centroid = (sums[c, last + 1] - sums[c, first]) * share
                    place[c] = centroid + _TOWARDS_OPENING * ((vertices[c, first] + vertices[c, last]) / 2 - centroid)
                    bound += (place[c] - neighbours[c]) ** 2
                if bound <= (best[0] * widest) ** 2:
                    continue
                for end in (first, last):
                    widest = max(widest, _vertex_gap(samples, rows, end, gaps, squares))
                if bound <= (best[0] * widest) ** 2:
                    continue
                hole, limit = _gap(samples, place, squares)
                neighbours_variance = _moments(samples, squares, limit, neighbours)
                for vertex in range(first + 1, last):
                    if hole <= best[0] * widest:
                        break
                    widest = max(widest, _vertex_gap(samples, rows, vertex, gaps, squares))
                if hole > best[0] * widest:
                    best = (hole / widest, curve, first, last)
    return best


@kernel
def _running_sums(vertices: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(vertices), vertices.shape[1] + 1))
    for c in range(len(vertices)):
        for vertex in range(vertices.shape[1]):
            sums[c, vertex + 1] = sums[c, vertex] + vertices[c, vertex]
    return sums


@inlined
def _vertex_gap(samples: np.ndarray, rows: np.ndarray, vertex: int, gaps: np.ndarray, squares: np.ndarray) -> float:
    """Measured once and kept in `gaps`, where 0 means not yet."""
    if not gaps[vertex]:
        gaps[vertex] = max(_gap(samples, rows[vertex], squares)[0], 1e-9)
    return gaps[vertex]


@kernel
def _gap(samples: np.ndarray, place: np.ndarray, squares: np.ndarray) -> tuple[float, float]:
    """The gap, and a squared distance that the neighbours are within. Fills `squares` with every sample's.

    The neighbours are found by bisection, because counting uses vector instructions and selecting does not.
    """
    n, lanes, sums = len(squares), width(samples), filled(samples, 0)
    k = min(max(n // _SAMPLES_PER_NEIGHBOUR, _FEWEST_NEIGHBOURS), n)
    for tile in range(len(samples)):
        own = squared_distances(samples, tile, place)
        store(squares, tile * lanes, own)
        sums = sums + where_less(own, _FAR**2 / 2, own, 0)
    low, high = 0.0, 1.001 * total(sums) / (n - k + 1) + 1e-30  # Markov's inequality
    limit = high / 4
    for _ in range(40):
        count = 0
        for start in range(0, n, lanes):
            count += count_less(load(squares, start), limit)
        low, high = (limit, high) if count < k else (low, limit)
        if count == k or high - low < 1e-3 * high:
            break
        limit = (low + high) / 2
    shortfall = filled(samples, 0)
    for start in range(0, n, lanes):
        shortfall = shortfall + max(high - load(squares, start), 0)
    return np.sqrt(max(high - total(shortfall) / k, 0.0)), high


@inlined
def _moments(samples: np.ndarray, squares: np.ndarray, limit: float, mean: np.ndarray) -> float:
    """Of the samples within this squared distance: fills in their mean, and returns their total variance."""
    variance, lanes = 0.0, width(samples)
    for c in range(len(mean)):
        count, sums, sums_squared = 0, filled(samples, 0), filled(samples, 0)
        for tile in range(len(samples)):
            own = load(squares, tile * lanes)
            values = where_less(own, limit, load(samples, (tile * len(mean) + c) * lanes), 0)
            count += count_less(own, limit)
            sums, sums_squared = sums + values, fused(values, values, sums_squared)
        mean[c] = total(sums) / count
        variance += total(sums_squared) / count - mean[c] ** 2
    return variance
