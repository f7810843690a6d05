"""Corrections for testing many pathways, as R's p.adjust and multtest define them."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

#: The FDR at which the two-stage procedure estimates how many hypotheses are null.
TWO_STAGE_LEVEL = 0.05


def adjust(p: ArrayLike, method: str = "bh") -> np.ndarray:
    """Adjusted p-values in the given order. NaN stays NaN and is not counted as a test."""
    values = np.asarray(p, float)
    adjusted = np.full(values.shape, np.nan)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if len(order):
        adjusted[order] = np.minimum(_PROCEDURES[method](values[order]), 1)
    return adjusted


def _remaining(p: np.ndarray) -> np.ndarray:
    return np.arange(len(p), 0, -1)


def _step_up(values: np.ndarray) -> np.ndarray:
    return np.minimum.accumulate(values[::-1])[::-1]


def _benjamini_hochberg(p: np.ndarray) -> np.ndarray:
    return _step_up(p * len(p) / np.arange(1, len(p) + 1))


def _sidak(p: np.ndarray, tests: np.ndarray | int) -> np.ndarray:
    """1 - (1 - p)^tests, without rounding a tiny p to 0."""
    with np.errstate(divide="ignore"):
        return -np.expm1(tests * np.log1p(-p))


def _adaptive(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg (2000): the number of nulls is read where its running estimate first rises."""
    with np.errstate(divide="ignore"):
        estimates = _remaining(p) / (1 - p)
    rises = np.flatnonzero(estimates[1:] > estimates[:-1])
    nulls = np.ceil(min(estimates[rises[0]], len(p))) if len(rises) else len(p)
    return _benjamini_hochberg(p) * nulls / len(p)


def _two_stage(p: np.ndarray) -> np.ndarray:
    """Benjamini, Krieger and Yekutieli (2006). One null is always assumed, or every value could become 0."""
    first = _benjamini_hochberg(p)
    nulls = np.count_nonzero(first >= TWO_STAGE_LEVEL / (1 + TWO_STAGE_LEVEL))
    return first * max(int(nulls), 1) / len(p)


#: Each takes p-values in ascending order.
_PROCEDURES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "bh": _benjamini_hochberg,
    "by": lambda p: _benjamini_hochberg(p) * np.sum(1 / _remaining(p)),
    "bonferroni": lambda p: p * len(p),
    "holm": lambda p: np.maximum.accumulate(p * _remaining(p)),
    "hochberg": lambda p: _step_up(p * _remaining(p)),
    "sidak": lambda p: _sidak(p, len(p)),
    "sidak-step-down": lambda p: np.maximum.accumulate(_sidak(p, _remaining(p))),
    "adaptive-bh": _adaptive,
    "two-stage-bh": _two_stage,
}
