"""Sorting in linear time. A curve sorts its samples in every round, where a comparison sort would dominate."""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.lanes import filled, greatest, least, load, width

#: Insertion is given up after this many moves per value, which cost about as much as a merge sort.
_MOST_MOVES = 32


@kernel
def extent(values: np.ndarray) -> tuple[float, float]:
    """The least and the greatest value."""
    lanes, whole = width(values), len(values) - len(values) % width(values)
    lows = highs = filled(values, values[0])
    for start in range(0, whole, lanes):
        lows, highs = min(lows, load(values, start)), max(highs, load(values, start))
    low, high = least(lows), greatest(highs)
    for i in range(whole, len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


@kernel
def ascending(values: np.ndarray) -> np.ndarray:
    """A stable argsort: two radix passes onto about n² / 8 levels, then insertion within each level.

    A far value crowds the others onto a few levels, where insertion would take quadratic time. A merge sort takes over.
    """
    n, bits = len(values), 2
    while 4 << bits < n and bits < 15:
        bits += 1
    low, high = extent(values)
    scale = ((1 << 2 * bits) - 1) / max(high - low, 1e-290)
    levels, first, order = np.empty(n, np.uint32), np.empty(n, np.uint32), np.empty(n, np.uint32)
    for i in range(n):
        levels[i], order[i] = (values[i] - low) * scale, i
    _distribute(levels, order, first, 0 * bits, bits)
    _distribute(levels, first, order, bits, bits)
    moves = 0
    for i in range(1, n):
        moving, j = order[i], i
        while j > 0 and values[order[j - 1]] > values[moving]:
            order[j] = order[j - 1]
            j -= 1
        order[j], moves = moving, moves + i - j
        if moves > _MOST_MOVES * n:
            return np.argsort(values.astype(np.float64), kind="mergesort").astype(np.uint32)
    return order


@kernel
def _distribute(levels: np.ndarray, source: np.ndarray, target: np.ndarray, shift: int, bits: int) -> None:
    """A counting sort by one digit."""
    mask = (1 << bits) - 1
    starts = np.zeros(mask + 1, np.uint32)
    for i in range(len(levels)):
        starts[np.uint32(levels[i] >> shift & mask)] += 1
    total = 0
    for digit in range(mask + 1):
        starts[digit], total = total, total + starts[digit]
    for i in range(len(levels)):
        bucket = np.uint32(levels[source[i]] >> shift & mask)
        target[starts[bucket]] = source[i]
        starts[bucket] += 1
