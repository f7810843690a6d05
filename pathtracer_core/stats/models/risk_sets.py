"""Who is at risk at each event of a Cox model, and the sums over them that every Cox statistic is made of.

Samples run from the longest time to the shortest, with events after the censored at the same time, so that each risk
set is the one before it and a few more samples. Events are in that order too.

The compiled functions read and write with `item` and `put`, so they serve one model in plain arrays and many in lanes.
A fit that must never overflow takes each risk relative to the largest so far. Its `shrinking` then gives, per event
time, the factor that brings earlier risks to the new scale. Any other passes 1.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import item, put

Ties = Literal["efron", "breslow"]


class RiskSets(NamedTuple):
    #: Per event time: the first `ends` samples are at risk, and the last `deaths` of those are its events.
    ends: np.ndarray
    deaths: np.ndarray
    #: Per event: the share of its tied events that is taken out of its risk set.
    gone: np.ndarray


NO_RISK_SETS = RiskSets(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))


def risk_sets(time: np.ndarray, event: np.ndarray, ties: Ties) -> tuple[np.ndarray, RiskSets]:
    """The order of the samples, and the risk sets in that order."""
    order = np.lexsort((event, -time))
    event_times, deaths = np.unique(-time[event > 0], return_counts=True)
    # Efron's rule takes 0, 1/d, 2/d and so on of d tied events out of their risk sets. Breslow's leaves them all in.
    earlier = np.arange(deaths.sum()) - np.repeat(deaths.cumsum() - deaths, deaths)
    gone = earlier / np.repeat(deaths, deaths) * {"efron": 1, "breslow": 0}[ties]
    return order, RiskSets(np.searchsorted(-time[order], event_times, side="right"), deaths, gone)


@inlined
def sum_at_risk(sets: RiskSets, weights: Any, values: np.ndarray, shrinking: Any, sums: np.ndarray) -> None:
    """Fills `sums` with each event's sum of weight times value over those at risk."""
    total, start, event = 0 * item(values, 0), 0, 0
    for time in range(len(sets.ends)):
        end, deaths = sets.ends[time], sets.deaths[time]
        total, tied = total * item(shrinking, time), 0 * total
        for i in range(start, end - deaths):
            total = total + item(weights, i) * item(values, i)
        for i in range(end - deaths, end):
            tied = tied + item(weights, i) * item(values, i)
        for own in range(event, event + deaths):
            put(sums, own, total + (1 - item(sets.gone, own)) * tied)
        total, start, event = total + tied, end, event + deaths


@inlined
def share_out(sets: RiskSets, per_event: np.ndarray, shrinking: Any, risks: np.ndarray) -> None:
    """Multiplies each sample's risk by the sum of `per_event` over the events for which it was at risk."""
    total, event = 0 * item(risks, 0), len(sets.gone)
    for i in range(sets.ends[-1] if event else 0, len(risks)):
        put(risks, i, total)
    for time in range(len(sets.ends) - 1, -1, -1):
        end, deaths, spared = sets.ends[time], sets.deaths[time], 0 * total
        for own in range(event - deaths, event):
            total, spared = total + item(per_event, own), spared + item(sets.gone, own) * item(per_event, own)
        for i in range(end - deaths, end):
            put(risks, i, item(risks, i) * (total - spared))
        for i in range(sets.ends[time - 1] if time else 0, end - deaths):
            put(risks, i, item(risks, i) * total)
        total, event = total * item(shrinking, time), event - deaths


@inlined
def cox_moments(
    sets: RiskSets, x: np.ndarray, shrinking: Any, risks: np.ndarray, hazards: np.ndarray, means: np.ndarray
) -> None:
    """Turns `risks` into each sample's expected events. Per event, `hazards` gets one over the summed risk, and
    `means` the risk-weighted mean of each column of `x`.

    A column's gradient is then its sum of (event - expected) x value. The information of two columns is their sum of
    expected x value x value, less the sum over events of the product of their means.
    """
    sum_at_risk(sets, 1, risks, shrinking, hazards)
    for event in range(len(sets.gone)):
        put(hazards, event, 1 / item(hazards, event))
    for j in range(len(x)):
        own = means[j]
        sum_at_risk(sets, risks, x[j], shrinking, own)
        for event in range(len(sets.gone)):
            put(own, event, item(own, event) * item(hazards, event))
    share_out(sets, hazards, shrinking, risks)


class FittedRisks:
    """The risk sets under one fitted model. Matrices have a row for each sample or for each event."""

    def __init__(self, sets: RiskSets, predictor: np.ndarray) -> None:
        self._sets, self.risk = sets, np.exp(np.maximum(predictor - predictor.max(), -300))
        #: Per event, the summed risk.
        self.totals = self._sums(np.ones((len(predictor), 1)))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        sums = np.empty((values.shape[1], len(self._sets.gone)))
        _sum_rows(self._sets, self.risk, np.array(values.T, float, order="C"), sums)
        return sums.T

    def means(self, values: np.ndarray) -> np.ndarray:
        """Per event, the risk-weighted mean of those at risk."""
        return self._sums(values) / self.totals

    def distribute(self, per_event: np.ndarray) -> np.ndarray:
        """Shares each event's values out among those at risk. Ones give each sample's expected events."""
        shares = np.tile(self.risk, (per_event.shape[1], 1))
        _share_rows(self._sets, np.array((per_event / self.totals).T, order="C"), shares)
        return shares.T

    def weighted(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """M such that x'M is the sum over events of weight times the covariance of x and values among those at risk."""
        return self.distribute(weights[:, None]) * values - self.distribute(weights[:, None] * self.means(values))


@kernel
def _sum_rows(sets: RiskSets, risks: np.ndarray, values: np.ndarray, sums: np.ndarray) -> None:
    for row in range(len(values)):
        sum_at_risk(sets, risks, values[row], 1, sums[row])


@kernel
def _share_rows(sets: RiskSets, per_event: np.ndarray, risks: np.ndarray) -> None:
    for row in range(len(risks)):
        share_out(sets, per_event[row], 1, risks[row])
