"""Two groups of samples, compared only within strata. With one stratum these are Fisher's and Wilcoxon's tests."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.stats.distributions import chi_squared
from pathtracer_core.stats.ranks import midranks, rank_sum
from pathtracer_core.stats.strata import batch_codes

_LEAST_STRATUM = 4


@dataclass(frozen=True)
class TwoGroups:
    #: Positions of the samples, whether each is in the first group, and its stratum (from 0; each has both groups).
    rows: np.ndarray
    first: np.ndarray
    strata: np.ndarray

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.strata)

    @cached_property
    def firsts(self) -> np.ndarray:
        return np.bincount(self.strata[self.first], minlength=len(self.sizes))

    @cached_property
    def by_stratum(self) -> np.ndarray:
        """The order that puts the samples stratum by stratum."""
        return np.argsort(self.strata, kind="stable")

    @cached_property
    def edges(self) -> np.ndarray:
        """In that order, where each stratum starts and the last one ends."""
        return np.cumsum([0, *self.sizes])

    @cached_property
    def contrast(self) -> np.ndarray:
        """Membership of the first group, less its stratum's mean."""
        return self.first - (self.firsts / self.sizes)[self.strata]

    @property
    def weights(self) -> np.ndarray:
        """Samples by the two groups: Mantel and Haenszel's weights, under which both have one mix of strata."""
        weights = np.maximum(np.column_stack([self.contrast, -self.contrast]), 0)
        return weights / weights.sum(axis=0)


def two_groups(
    first: np.ndarray, second: np.ndarray, like: np.ndarray | None = None, batches: pd.Series | None = None
) -> TwoGroups:
    """From two masks. A stratum is a batch or, with `like`, a few of its samples that are neighbours in that score.
    One without both groups is dropped.

    Strata are narrow because a phenotype may follow the score closely, and would differ within a wide one.
    """
    rows = np.flatnonzero(first | second)
    strata = batch_codes(batches, rows)
    if like is not None:
        order = np.argsort(like[rows])
        order = order[np.argsort(strata[order], kind="stable")]
        rows, new_batch, places = rows[order], _changes(strata[order]), np.arange(len(rows))
        new_score = new_batch | _changes(like[rows])  # ties share a stratum
        ranks = np.maximum.accumulate(places * new_score) - np.maximum.accumulate(places * new_batch)
        steps = ranks // max(_LEAST_STRATUM, round(len(rows) ** (1 / 3)))
        strata = np.cumsum(new_batch | _changes(steps)) - 1
    mixed = np.bincount(strata, first[rows]) * np.bincount(strata, second[rows]) > 0
    kept = mixed[strata]
    return TwoGroups(rows[kept], first[rows[kept]], np.cumsum(mixed)[strata[kept]] - 1)


def _changes(values: np.ndarray) -> np.ndarray:
    """A mask of the first value, and of those that differ from the one before."""
    changed = np.ones(len(values), bool)
    changed[1:] = values[1:] != values[:-1]
    return changed


def exact_p(groups: TwoGroups, marked: np.ndarray) -> float:
    """The exact Mantel-Haenszel test of a yes or no, one for each of `groups.rows`. It holds for rare levels too."""
    marks = np.bincount(groups.strata[marked], minlength=len(groups.sizes))
    chances = np.zeros(np.count_nonzero(marked) + 1)
    _hypergeometric_sum(groups.sizes, groups.firsts, marks, chances, np.zeros(len(chances)))
    observed = chances[np.count_nonzero(marked & groups.first)]
    return min(float(chances[chances <= observed * (1 + 1e-7)].sum() / chances.sum()), 1.0)


@kernel
def _hypergeometric_sum(
    sizes: np.ndarray, firsts: np.ndarray, marks: np.ndarray, chances: np.ndarray, sums: np.ndarray
) -> None:
    """Fills `chances` with that of each number of marks in the first group, over all strata. Both start as zeros."""
    chances[0], low, high = 1.0, 0, 1
    for stratum in range(len(sizes)):
        size, first, marked = sizes[stratum], firsts[stratum], marks[stratum]
        least, most = max(first + marked - size, 0), min(first, marked)
        if most == 0:
            continue
        all_ways = _log_choose(size, marked)
        for count in range(least, most + 1):
            chance = math.exp(_log_choose(first, count) + _log_choose(size - first, marked - count) - all_ways)
            before, after = chances[low:high], sums[low + count : high + count]
            for at in range(len(before)):
                after[at] += chance * before[at]
        for at in range(low, high + most):
            chances[at], sums[at] = sums[at], 0.0
        low, high = low + least, high + most


@kernel
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


def rank_p(groups: TwoGroups, values: np.ndarray) -> float:
    """The stratified Wilcoxon test of a number, one for each of `groups.rows`, with ranks over all strata."""
    order = groups.by_stratum
    excess, variance = _summed_over_strata(midranks(values[None, order])[0][0], groups.first[order], groups.edges)
    return chi_squared("", excess**2 / variance, 1).p if variance > 0 else 1.0


@kernel
def _summed_over_strata(ranks: np.ndarray, marked: np.ndarray, edges: np.ndarray) -> tuple[float, float]:
    excess = variance = 0.0
    for stratum in range(len(edges) - 1):
        start, end = edges[stratum], edges[stratum + 1]
        _, own_excess, own_variance = rank_sum(ranks[start:end], marked[start:end])
        excess, variance = excess + own_excess, variance + own_variance
    return excess, variance
