"""Where curves start: one position per sample. Points are float64, components by samples."""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.curves.components import dot
from pathtracer_core.curves.fitting import stretch
from pathtracer_core.curves.layouts import take
from pathtracer_core.curves.projection import arc_lengths, project

#: Where the angle is cut, in turns. Wherever a loop opens, one cut lies within 45 degrees of it.
_CUTS = (0.0, 0.25, 0.5, 0.75)


@kernel
def unlabelled_starts(points: np.ndarray) -> np.ndarray:
    """Starts by samples: PC1, PC2, and the angle in their unit-variance plane, cut at each half-axis.

    As a set they depend neither on labels, nor on the samples' order, nor on the components' signs.
    """
    n, first, second = points.shape[1], 0.0, 0.0
    for i in range(n):
        first, second = first + points[0, i] ** 2, second + points[1, i] ** 2
    if second < 1e-6 * first:  # the samples lie on a line, so PC2 is only rounding noise
        return points[:1].copy()
    starts, turns, widen = np.empty((2 + len(_CUTS), n)), np.empty(n), np.sqrt(first / second)
    for i in range(n):
        starts[0, i], starts[1, i] = points[0, i], points[1, i]
        turns[i] = np.arctan2(widen * points[1, i], points[0, i]) / (2 * np.pi)
    for row, cut in enumerate(_CUTS):
        for i in range(n):
            starts[2 + row, i] = turns[i] - cut - np.floor(turns[i] - cut)
    return starts


@kernel
def start_through(points: np.ndarray, order: np.ndarray) -> np.ndarray:
    """The cumulative distance through the samples in this order."""
    arcs, start = arc_lengths(take(points, order)), np.empty(len(order))
    for i in range(len(order)):
        start[order[i]] = arcs[i]
    return start


@kernel
def start_between(points: np.ndarray, references: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, float]:
    """Positions on the lengthened segment from one group's mean to the other's, and the summed squared distance."""
    ends = np.zeros((len(points), 2))
    for end, members in enumerate((references, others)):
        count = 0
        for i in range(len(members)):
            count += members[i]
        for c in range(len(points)):
            ends[c, end] = dot(members, points[c]) / count
    stretch(ends.T)
    places, squares = project(points, ends)
    length, residual = arc_lengths(ends)[1], 0.0
    for i in range(len(places)):
        places[i], residual = places[i] * length, residual + squares[i]
    return places, residual
