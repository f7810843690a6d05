"""Kaplan-Meier curves and the log-rank test, with the conventions of R's survival package."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pathtracer_core.stats.distributions import Significance, critical_value, quadratic_test


@dataclass(frozen=True)
class Curve:
    """One group's survival. The arrays have a value for each distinct time; survival is 1 before the first."""

    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    survival: np.ndarray
    #: The 95% band, from Greenwood's variance of log survival. NaN once survival is 0.
    low: np.ndarray
    high: np.ndarray

    @property
    def censor_marks(self) -> tuple[np.ndarray, np.ndarray]:
        """Times and heights."""
        return self.time[self.censored > 0], self.survival[self.censored > 0]

    @property
    def median(self) -> tuple[float, float, float]:
        """Median survival and its 95% interval. NaN means not reached."""
        return self._half_time(self.survival), self._half_time(self.low), self._half_time(self.high)

    def at_risk_at(self, times: ArrayLike) -> np.ndarray:
        """How many are followed up to at least each time."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def _half_time(self, heights: np.ndarray) -> float:
        """Where the curve reaches a half; the middle of the step if it rests there."""
        reached, passed = self.time[heights < 0.5 + 1e-8], self.time[heights < 0.5 - 1e-8]
        if not len(reached):
            return np.nan
        return float((reached[0] + passed[0]) / 2 if len(passed) else reached[0])


def _counts(time: np.ndarray, event: np.ndarray, group: np.ndarray, n_groups: int) -> tuple[np.ndarray, ...]:
    """The distinct times; then, times by groups, the numbers at risk, of events and of those leaving either way."""
    times, at = np.unique(time, return_inverse=True)
    cells, size = at * n_groups + group, len(times) * n_groups
    leaving = np.bincount(cells, minlength=size).reshape(-1, n_groups)
    events = np.bincount(cells[event > 0], minlength=size).reshape(-1, n_groups)
    return times, np.cumsum(leaving[::-1], axis=0)[::-1], events, leaving


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> Curve:
    times, at_risk, events, leaving = map(np.ravel, _counts(time, event, np.zeros(len(time), int), 1))
    survival = np.cumprod(1 - events / at_risk)
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    margin = np.exp(critical_value() * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    return Curve(
        times, at_risk, events, leaving - events, survival, survival / margin, np.minimum(survival * margin, 1)
    )


def log_rank(time: np.ndarray, event: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> Significance:
    """Whether survival differs between groups, which with `strata` are compared only within each stratum."""
    names, group = np.unique(groups, return_inverse=True)
    excess, covariance = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for members in [slice(None)] if strata is None else [strata == stratum for stratum in np.unique(strata)]:
        _, at_risk, events, _ = _counts(time[members], event[members], group[members], len(names))
        total, deaths = at_risk.sum(axis=1), events.sum(axis=1)
        shares = at_risk / total[:, None]
        weights = deaths * (total - deaths) / np.maximum(total - 1, 1)
        excess += events.sum(axis=0) - deaths @ shares
        covariance += np.diag(weights @ shares) - (shares.T * weights) @ shares
    name = "log-rank test" if strata is None else "stratified log-rank test"
    return quadratic_test(name, excess, covariance, least=1e-10)
