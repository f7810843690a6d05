"""Kaplan-Meier curves and the log-rank test, on lifelines' estimates and life tables.

Bands and medians follow R's survival package; lifelines has only log-log bands, and no stratified test.
"""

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
        """The times at which someone is censored, and the survival there."""
        return self.time[self.censored > 0], self.survival[self.censored > 0]

    @property
    def median(self) -> tuple[float, float, float]:
        """Median survival and its 95% interval. NaN means not reached."""
        return self._median_time(self.survival), self._median_time(self.low), self._median_time(self.high)

    def at_risk_at(self, times: ArrayLike) -> np.ndarray:
        """How many are followed up to at least each time."""
        return np.append(self.at_risk, 0)[np.searchsorted(self.time, times)]

    def _median_time(self, heights: np.ndarray) -> float:
        """Where the curve reaches a half; the middle of the step if it rests there."""
        reached, passed = self.time[heights < 0.5 + 1e-8], self.time[heights < 0.5 - 1e-8]
        if not len(reached):
            return np.nan
        return float((reached[0] + passed[0]) / 2 if len(passed) else reached[0])


def kaplan_meier(time: np.ndarray, event: np.ndarray) -> Curve:
    from lifelines import KaplanMeierFitter  # Slow to import, so the server loads it after it has started.

    fit = KaplanMeierFitter().fit(time, event)
    table = fit.event_table[fit.event_table["removed"] > 0]
    at_risk, events, censored = table[["at_risk", "observed", "censored"]].to_numpy().T
    survival = fit.survival_function_.loc[table.index].to_numpy()[:, 0]
    survivors = np.where(at_risk > events, at_risk - events, np.nan)
    margin = np.exp(critical_value() * np.sqrt(np.cumsum(events / (at_risk * survivors))))
    low, high = survival / margin, np.minimum(survival * margin, 1)
    return Curve(table.index.to_numpy(), at_risk, events, censored, survival, low, high)


def log_rank(time: np.ndarray, event: np.ndarray, groups: np.ndarray, strata: np.ndarray | None = None) -> Significance:
    """Whether survival differs between groups, which with `strata` are compared only within each stratum."""
    from lifelines.utils import group_survival_table_from_events

    names, group = np.unique(groups, return_inverse=True)
    excess, covariance = np.zeros(len(names)), np.zeros((len(names), len(names)))
    for members in [slice(None)] if strata is None else [strata == stratum for stratum in np.unique(strata)]:
        present, removed, events, _ = group_survival_table_from_events(group[members], time[members], event[members])
        at_risk, events = removed[::-1].cumsum()[::-1].to_numpy(), events.to_numpy()
        total, deaths = at_risk.sum(axis=1), events.sum(axis=1)
        shares = at_risk / total[:, None]
        weights = deaths * (total - deaths) / np.maximum(total - 1, 1)
        excess[present] += events.sum(axis=0) - deaths @ shares
        covariance[np.ix_(present, present)] += np.diag(weights @ shares) - (shares.T * weights) @ shares
    return quadratic_test("log-rank test" if strata is None else "stratified log-rank test", excess, covariance)
