"""Two groups of samples, compared only within strata. With one stratum these are Fisher's and Wilcoxon's tests."""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd

from pathtracer_core.inputs.batches import batch_codes
from pathtracer_core.stats.distributions import chi_squared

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
        keys = strata * len(rows) + np.unique(like[rows], return_inverse=True)[1]
        rows, strata, keys = (each[np.argsort(keys, kind="stable")] for each in (rows, strata, keys))
        ranks = np.searchsorted(keys, keys) - np.searchsorted(strata, strata)  # ties share a stratum
        steps = ranks // max(_LEAST_STRATUM, round(len(rows) ** (1 / 3)))
        strata = np.unique(strata * len(rows) + steps, return_inverse=True)[1]
    mixed = np.bincount(strata, first[rows]) * np.bincount(strata, second[rows]) > 0
    kept = mixed[strata]
    return TwoGroups(rows[kept], first[rows[kept]], np.cumsum(mixed)[strata[kept]] - 1)


def exact_p(groups: TwoGroups, marked: np.ndarray) -> float:
    """The exact Mantel-Haenszel test of a yes or no, one for each of `groups.rows`. It holds for rare levels too."""
    from scipy.special import gammaln

    sizes, firsts = groups.sizes[:, None], groups.firsts[:, None]
    marks = np.bincount(groups.strata[marked], minlength=len(sizes))[:, None]
    least = np.maximum(firsts + marks - sizes, 0)
    widths = (np.minimum(firsts, marks) - least + 1).ravel()
    counts = least + np.arange(widths.max())
    cells = np.array([counts, firsts - counts, marks - counts, sizes - firsts - marks + counts])
    logs = -gammaln(cells + 1).sum(axis=0)
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    chances /= chances.sum(axis=1, keepdims=True)
    hypergeometric = (row[:width] for row, width in zip(chances, widths, strict=True) if width > 1)
    total = reduce(np.convolve, hypergeometric, np.ones(1))
    observed = total[np.count_nonzero(marked & groups.first) - least.sum()]
    return min(float(total[total <= observed * (1 + 1e-7)].sum()), 1.0)


def rank_p(groups: TwoGroups, values: np.ndarray) -> float:
    """The stratified Wilcoxon test of a number, one for each of `groups.rows`, with ranks over all strata."""
    ranks, sizes, firsts = pd.Series(values).rank().to_numpy(), groups.sizes, groups.firsts
    centred = ranks - (np.bincount(groups.strata, ranks) / sizes)[groups.strata]
    variance = np.bincount(groups.strata, centred**2) @ (firsts * (sizes - firsts) / (sizes * (sizes - 1)))
    return chi_squared("", (groups.contrast @ centred) ** 2 / variance, 1).p if variance > 0 else 1.0
