"""Tail areas and intervals. scipy.special is imported on first use, since a run without an outcome never needs it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

#: Every interval is two-sided, at 95%.
_UPPER = 0.975


@dataclass(frozen=True)
class Significance:
    """A test, under the name that a caption should give it. `p` is NaN where there is nothing to test."""

    name: str
    statistic: float
    degrees_of_freedom: int
    p: float


def upper_tail(statistic: ArrayLike, df: int, residual_df: ArrayLike = np.inf) -> np.ndarray:
    """The p of a chi-squared statistic. With finite `residual_df`, it is the F test of statistic / df."""
    from scipy import special

    statistic = np.maximum(statistic, 0)
    if np.all(np.isinf(residual_df)):
        return special.chdtrc(df, statistic)
    return special.fdtrc(df, np.maximum(residual_df, 1), statistic / df)


def chi_squared(name: str, statistic: float, df: int) -> Significance:
    if df < 1:
        return Significance(name, np.nan, 0, np.nan)
    return Significance(name, float(statistic), int(df), float(upper_tail(statistic, df)))


def quadratic_test(name: str, vector: np.ndarray, covariance: np.ndarray) -> Significance:
    """The chi-squared test that a vector is 0, with a generalised inverse of its covariance."""
    variances, directions = np.linalg.eigh(covariance)
    nonzero = variances > 1e-10 * variances.max(initial=1)
    return chi_squared(name, np.sum((vector @ directions[:, nonzero]) ** 2 / variances[nonzero]), int(nonzero.sum()))


def critical_value(residual_df: float = np.inf) -> float:
    """Half the width of a 95% interval, in standard errors."""
    from scipy import special

    return float(special.stdtrit(max(residual_df, 1), _UPPER))
