"""Two smoothers of every coordinate against position. Each returns the curve's vertices and its log penalty.

Samples and vertices are rows.
"""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.lanes import filled, fused, load, store, width
from pathtracer_core.compute.ordering import extent
from pathtracer_core.curves.banded import solve
from pathtracer_core.curves.layouts import rows_with_room

GRID_SEGMENTS = 32
_END_GAP = 1e-4


@kernel
def with_ones(points: np.ndarray) -> np.ndarray:
    """Rows for the grid. A last component of 1 lets the sums of the rows count the samples too."""
    rows = rows_with_room(points, len(points) + 1)
    for i in range(len(rows)):
        rows[i, -1] = 1
    return rows


@kernel
def smooth_on_grid(rows: np.ndarray, positions: np.ndarray, df: float, penalty: float) -> tuple[np.ndarray, float]:
    """A polyline with evenly spaced vertices and penalised second differences. Needs no sorting."""
    (n, length), (low, high) = rows.shape, extent(positions)
    cells, fractions = np.empty(n, np.uint32), np.empty(n)
    scale = GRID_SEGMENTS / max(high - low, 1e-290)
    for i in range(n):
        place = (positions[i] - low) * scale
        cell = min(np.int32(place), np.int32(GRID_SEGMENTS - 1))
        cells[i], fractions[i] = cell, place - cell
    # Per cell: the sum of its rows, their sum weighted by the fraction of the way across, and that of its square.
    sums, squares = np.zeros((GRID_SEGMENTS, 2, length)), np.zeros(GRID_SEGMENTS)
    for c in range(0, length, width(rows)):
        for i in range(n):
            row, at, fraction = load(rows, i * length + c), cells[i] * 2 * length + c, fractions[i]
            store(sums, at, load(sums, at) + row)
            store(sums, at + length, fused(row, fraction, load(sums, at + length)))
            if not c:
                squares[cells[i]] += fraction**2
    gram, roughness = np.zeros((GRID_SEGMENTS + 1, 4)), np.zeros((GRID_SEGMENTS + 1, 4))
    vertices = np.zeros((GRID_SEGMENTS + 1, length))
    for j in range(GRID_SEGMENTS):
        gram[j, 0] += sums[j, 0, -1] - 2 * sums[j, 1, -1] + squares[j]
        gram[j, 1], gram[j + 1, 0] = sums[j, 1, -1] - squares[j], squares[j]
        for c in range(0, length, width(rows)):
            whole, far = load(sums, 2 * j * length + c), load(sums, (2 * j + 1) * length + c)
            store(vertices, j * length + c, load(vertices, j * length + c) + whole - far)
            store(vertices, (j + 1) * length + c, far)
    for j in range(len(vertices)):
        vertices[j, -1] = 0
    difference = (1.0, -2.0, 1.0)
    for j in range(GRID_SEGMENTS - 1):
        for a in range(3):
            for b in range(a, 3):
                roughness[j + a, b - a] += GRID_SEGMENTS**3 * difference[a] * difference[b]
    return vertices, solve(gram, roughness, vertices, df, penalty, 1e-6)


@kernel
def smooth_spline(
    rows: np.ndarray, order: np.ndarray, positions: np.ndarray, df: float, penalty: float
) -> tuple[np.ndarray, float]:
    """R's smooth.spline, with one vertex per sample. In this order, `positions` ascend from 0 and are not all equal."""
    knots, firsts = _knots(positions)
    (basis, gram), length = _basis(positions, knots, firsts), rows.shape[1]
    coefficients, vertices = np.empty((len(gram), length)), np.empty(rows.shape)
    for c in range(0, length, width(rows)):
        s0 = s1 = s2 = s3 = filled(rows, 0)
        for j in range(len(gram)):
            for i in range(firsts[min(j, len(firsts) - 1)], firsts[min(j + 1, len(firsts) - 1)]):
                x = load(rows, order[i] * length + c)
                s0, s1, s2, s3 = s0 + x * basis[i, 0], s1 + x * basis[i, 1], s2 + x * basis[i, 2], s3 + x * basis[i, 3]
            store(coefficients, j * length + c, s0)
            s0, s1, s2, s3 = s1, s2, s3, filled(rows, 0)
    penalty = solve(gram, _roughness(knots), coefficients, df, penalty, 1e-6)
    for c in range(0, length, width(rows)):
        for span in range(len(firsts) - 1):
            c0, c1 = load(coefficients, span * length + c), load(coefficients, (span + 1) * length + c)
            c2, c3 = load(coefficients, (span + 2) * length + c), load(coefficients, (span + 3) * length + c)
            for i in range(firsts[span], firsts[span + 1]):
                store(
                    vertices, i * length + c, c0 * basis[i, 0] + c1 * basis[i, 1] + c2 * basis[i, 2] + c3 * basis[i, 3]
                )
    return vertices, penalty


@kernel
def knot_count(n: int) -> int:
    """How many knots smooth.spline gives n distinct positions."""
    if n < 50:
        return n
    if n >= 3200:
        return int(200 + (n - 3200) ** 0.2)
    start, low, high = (50, 50, 100) if n < 200 else (200, 100, 140) if n < 800 else (800, 140, 200)
    return int(2 ** (np.log2(low) + (np.log2(high) - np.log2(low)) * (n - start) / (3 * start)))


@kernel
def _quantile(ordered: np.ndarray, share: float) -> float:
    below = int(share * (len(ordered) - 1))
    return ordered[below] + (share * (len(ordered) - 1) - below) * (ordered[below + 1] - ordered[below])


@kernel
def _knots(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Knots from 0 to 1, the outer ones four times over, and the first sample of each span between them."""
    n, mean = len(positions), 0.0
    for i in range(n):
        mean += positions[i] / n
    # R's tolerance is 1e-6 of the IQR. The floor covers an IQR near 0, where R stops with an error.
    per_tolerance = 1e6 / max(_quantile(positions, 0.75) - _quantile(positions, 0.25), 1e-3 * positions[-1])
    distinct, n_distinct, previous = np.empty(n, np.uint32), 0, -1e300
    for i in range(n):
        level = np.rint((positions[i] - mean) * per_tolerance)
        distinct[n_distinct] = i
        n_distinct, previous = n_distinct + (level != previous), level
    count = knot_count(n_distinct)
    knots, firsts, spans = np.zeros(count + 6), np.zeros(count, np.uint32), 1
    for j in range(1, count - 1):
        first = distinct[int(1 + j * ((n_distinct - 1) / (count - 1))) - 1]
        knot = positions[first] / positions[-1]
        # A knot next to an end makes the system ill-conditioned, and adds nothing: the spline is straight there.
        if _END_GAP < knot < 1 - _END_GAP and knot > knots[spans + 2] + 1e-12:
            firsts[spans], knots[spans + 3], spans = first, knot, spans + 1
    firsts[spans] = n
    for j in range(spans + 3, spans + 7):
        knots[j] = 1.0
    return knots[: spans + 7], firsts[: spans + 1]


@kernel
def _basis(positions: np.ndarray, knots: np.ndarray, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The four cubic B-splines that are not zero at each sample (de Boor's recurrence), and their Gram matrix."""
    basis, gram = np.empty((len(positions), 4)), np.zeros((len(firsts) + 2, 4))
    scale = 1 / positions[-1]
    for j in range(len(firsts) - 1):
        t1, t2, t3, t4, t5, t6 = knots[j + 1], knots[j + 2], knots[j + 3], knots[j + 4], knots[j + 5], knots[j + 6]
        r34, r24, r35 = 1 / (t4 - t3), 1 / (t4 - t2), 1 / (t5 - t3)
        r14, r25, r36 = 1 / (t4 - t1), 1 / (t5 - t2), 1 / (t6 - t3)
        for i in range(firsts[j], firsts[j + 1]):
            x = positions[i] * scale
            falling, rising = (t4 - x) * r34 * r24, (x - t3) * r34 * r35
            left = (t4 - x) * falling * r14
            middle = ((x - t2) * falling + (t5 - x) * rising) * r25
            right = (x - t3) * rising * r36
            b = (t4 - x) * left, (x - t1) * left + (t5 - x) * middle, (x - t2) * middle + (t6 - x) * right
            values = (b[0], b[1], b[2], (x - t3) * right)
            for a in range(4):
                basis[i, a] = values[a]
                for offset in range(4 - a):
                    gram[j + a, offset] += values[a] * values[a + offset]
    return basis, gram


@kernel
def _roughness(knots: np.ndarray) -> np.ndarray:
    """Integrals of products of the B-splines' second derivatives, which are linear within a span."""
    roughness = np.zeros((len(knots) - 4, 4))
    for j in range(len(knots) - 7):
        t1, t2, t3, t4, t5, t6 = knots[j + 1], knots[j + 2], knots[j + 3], knots[j + 4], knots[j + 5], knots[j + 6]
        p, q = 6 / ((t4 - t2) * (t4 - t1)), 6 / ((t4 - t2) * (t5 - t2))
        r, s = 6 / ((t5 - t3) * (t5 - t2)), 6 / ((t5 - t3) * (t6 - t3))
        start, rise = (p, -p - q, q, 0.0), (-p, r + p + q, -r - s - q, s)
        for a in range(4):
            for b in range(a, 4):
                # 0.333 and not 1 / 3, to match smooth.spline.
                mean = start[a] * start[b] + (start[a] * rise[b] + rise[a] * start[b]) / 2 + rise[a] * rise[b] * 0.333
                roughness[j + a, b - a] += (t4 - t3) * mean
    return roughness
