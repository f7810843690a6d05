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


def upper_tail(statistic: ArrayLike, terms: int, residual_freedom: ArrayLike = np.inf) -> np.ndarray:
    """The p of a chi-squared statistic; by the F distribution if a variance was estimated, on so many degrees."""
    from scipy import special

    statistic = np.maximum(statistic, 0)
    if np.all(np.isinf(residual_freedom)):
        return special.chdtrc(terms, statistic)
    return special.fdtrc(terms, np.maximum(residual_freedom, 1), statistic / terms)


def chi_squared(name: str, statistic: float, terms: int) -> Significance:
    if terms < 1:
        return Significance(name, np.nan, 0, np.nan)
    return Significance(name, float(statistic), int(terms), float(upper_tail(statistic, terms)))


def quadratic_test(name: str, vector: np.ndarray, covariance: np.ndarray, *, least: float = 0.0) -> Significance:
    """The chi-squared test that a vector is 0, in the directions where its variance is above `least`."""
    variances, directions = np.linalg.eigh(covariance)
    live = variances > max(least, 1e-10 * variances.max(initial=0))
    return chi_squared(name, np.sum((vector @ directions[:, live]) ** 2 / variances[live]), int(live.sum()))


def critical_value(residual_freedom: float = np.inf) -> float:
    """Half the width of a 95% interval, in standard errors."""
    from scipy import special

    return float(special.stdtrit(max(residual_freedom, 1), _UPPER))
