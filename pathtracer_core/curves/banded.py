"""Penalised least squares with a set number of degrees of freedom, for every coordinate at once.

A symmetric matrix is held as rows of its diagonal entry and the three to the right of it.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import filled, load, store, width

# Bounds on the log penalty, relative to the ratio of the two matrices' traces. The upper is smooth.spline's
# (spar = 1.5), which also keeps the system well conditioned when knots nearly coincide.
_LEAST, _MOST = -2 * np.log(256), 3.5 * np.log(256)


@kernel
def first_penalty(n: int, df: float) -> float:
    """The log penalty that would suit n evenly spread positions from 0 to 1."""
    return np.log(n) - 4 * np.log(np.sqrt(8) * (df - 1))


@kernel
def solve(
    gram: np.ndarray, roughness: np.ndarray, sums: np.ndarray, df: float, penalty: float, tolerance: float
) -> float:
    """Overwrites `sums` (X'y, as rows) with the coefficients. Returns the log penalty that gives `df`, which is
    found by secant steps from `penalty`."""
    factor = np.empty((len(gram), 4))
    ratio = _log_trace_ratio(gram, roughness)
    penalty = min(max(penalty, ratio + _LEAST), ratio + _MOST)
    # The degrees of freedom beyond the first fall as about the fourth root of the penalty.
    slope, step, previous = -0.25, 0.0, 0.0
    for _ in range(30):
        _factorise(gram, roughness, np.exp(penalty), factor)
        excess = np.log(max(_effective_df(gram, factor) - 1, 0.5) / (df - 1))
        if step:
            slope = min(max((excess - previous) / step, -1.0), -0.02)
        step = min(max(penalty - excess / slope, ratio + _LEAST, penalty - 4), ratio + _MOST, penalty + 4) - penalty
        if abs(excess) < tolerance or abs(step) < 1e-9:
            break
        penalty, previous = penalty + step, excess
    _substitute(factor, sums)
    return penalty


@inlined
def _log_trace_ratio(gram: np.ndarray, roughness: np.ndarray) -> float:
    """The log of trace(gram) / trace(roughness). Like smooth.spline it leaves out the end coefficients, unless they
    hold almost all the data."""
    inner = inner_roughness = whole = whole_roughness = 0.0
    for j in range(len(gram)):
        whole, whole_roughness = whole + gram[j, 0], whole_roughness + roughness[j, 0]
        if 2 <= j < len(gram) - 3:
            inner, inner_roughness = inner + gram[j, 0], inner_roughness + roughness[j, 0]
    return np.log(inner / inner_roughness if inner > 0.01 * whole else whole / whole_roughness)


@inlined
def _factorise(gram: np.ndarray, roughness: np.ndarray, weight: float, factor: np.ndarray) -> None:
    """L D L' of gram + weight x roughness. A row of `factor` is 1 / D and the column of L below the diagonal."""
    s00 = s01 = s02 = s11 = s12 = s22 = 0.0  # pending updates to the next three rows
    for j in range(len(gram)):
        diagonal = gram[j, 0] + weight * roughness[j, 0]
        a1 = gram[j, 1] + weight * roughness[j, 1] - s01
        a2 = gram[j, 2] + weight * roughness[j, 2] - s02
        a3 = gram[j, 3] + weight * roughness[j, 3]
        # A pivot near zero marks a redundant coefficient, which is set to zero.
        inverse = 1 / (diagonal - s00) if diagonal - s00 > 1e-14 * diagonal else 0.0
        l1, l2, l3 = a1 * inverse, a2 * inverse, a3 * inverse
        factor[j, 0], factor[j, 1], factor[j, 2], factor[j, 3] = inverse, l1, l2, l3
        s00, s01, s02, s11, s12, s22 = s11 + a1 * l1, s12 + a1 * l2, a1 * l3, s22 + a2 * l2, a2 * l3, a3 * l3


@inlined
def _effective_df(gram: np.ndarray, factor: np.ndarray) -> float:
    """The smoother's trace. It needs only the band of the inverse, which Takahashi's recurrence gives."""
    trace = z11 = z12 = z13 = z22 = z23 = z33 = 0.0
    for j in range(len(gram) - 1, -1, -1):
        l1, l2, l3 = factor[j, 1], factor[j, 2], factor[j, 3]
        z1 = -(l3 * z13 + l2 * z12 + l1 * z11)
        z2 = -(l3 * z23 + l2 * z22 + l1 * z12)
        z3 = -(l3 * z33 + l2 * z23 + l1 * z13)
        z0 = factor[j, 0] - l3 * z3 - l2 * z2 - l1 * z1
        trace += gram[j, 0] * z0 + 2 * (gram[j, 1] * z1 + gram[j, 2] * z2 + gram[j, 3] * z3)
        z11, z12, z13, z22, z23, z33 = z0, z1, z2, z11, z12, z22
    return trace


@inlined
def _substitute(factor: np.ndarray, rows: np.ndarray) -> None:
    length = rows.shape[1]
    for c in range(0, length, width(rows)):
        s1 = s2 = s3 = filled(rows, 0)
        for j in range(len(rows)):
            value = load(rows, j * length + c) - s1
            s1, s2, s3 = s2 + factor[j, 1] * value, s3 + factor[j, 2] * value, factor[j, 3] * value
            store(rows, j * length + c, value * factor[j, 0])
        s1 = s2 = s3 = filled(rows, 0)
        for j in range(len(rows) - 1, -1, -1):
            value = load(rows, j * length + c) - factor[j, 3] * s3 - factor[j, 2] * s2 - factor[j, 1] * s1
            store(rows, j * length + c, value)
            s1, s2, s3 = value, s1, s2
