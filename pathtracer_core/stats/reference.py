"""Scores of the reference samples against those of the others. `scores` is pathways by samples throughout."""

import math
from functools import cache

import numpy as np

from pathtracer_core.stats.ranks import midranks, van_elteren
from pathtracer_core.stats.stratified import TwoGroups

#: As in R, p is exact for groups smaller than this that have no ties, and from the normal approximation otherwise.
_EXACT_BELOW = 50


def rank_sum_within(scores: np.ndarray, groups: TwoGroups) -> tuple[np.ndarray, np.ndarray]:
    """The AUC of the first group over the second, and its two-sided p, from the pairs of samples that share a stratum.

    The AUC is the chance that a sample of the first group scores higher, ties counting half. It is never flipped.
    With one stratum this is Wilcoxon's rank-sum test as R's wilcox.test gives it, and with more it is van Elteren's.
    """
    rows, first = groups.rows[groups.by_stratum], groups.first[groups.by_stratum]
    statistics = [van_elteren(own.take(rows).astype(float), first, groups.edges) for own in np.asarray(scores)]
    auc, excess, variance, ties = np.reshape(statistics, (-1, 4)).T
    if len(groups.sizes) != 1:
        return auc, 2 * normal_tail(np.abs(excess) / np.sqrt(np.maximum(variance, 1e-12)))
    p, m, n = _normal_p(excess, variance), int(first.sum()), int((~first).sum())
    if max(m, n) < _EXACT_BELOW:
        p[ties == 0] = _exact_p(excess[ties == 0] + m * n / 2, _rank_sum_counts(m, n))
    return auc, p


def signed_rank_p(scores: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The two-sided Wilcoxon signed-rank test on rows of (reference, other) positions, as R gives it."""
    scores = np.asarray(scores)
    differences = scores[:, pairs[:, 1]].astype(np.float64) - scores[:, pairs[:, 0]]
    # Pairs that do not differ are left out. They share the lowest ranks, so their part is easily taken off.
    (ranks, ties), equal = midranks(np.abs(differences)), np.count_nonzero(differences == 0, axis=1).astype(float)
    positive = ((ranks - equal[:, None]) * (differences > 0)).sum(axis=1)
    ties, n = ties - (equal**3 - equal), len(pairs) - equal
    p = _normal_p(positive - n * (n + 1) / 4, n * (n + 1) * (2 * n + 1) / 24 - ties / 48)
    if len(pairs) < _EXACT_BELOW:
        exact = (ties == 0) & (n == len(pairs))
        p[exact] = _exact_p(positive[exact], _signed_rank_counts(len(pairs)))
    return p


def normal_tail(z: np.ndarray) -> np.ndarray:
    """The standard normal's upper tail, accurate far out."""
    return np.array([math.erfc(value / math.sqrt(2)) / 2 for value in z])


def _normal_p(excess: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """With a continuity correction. Scores that are all equal give 1."""
    return 2 * normal_tail(np.maximum(np.abs(excess) - 0.5, 0) / np.sqrt(np.maximum(variance, 1e-12)))


def _exact_p(statistics: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Twice the nearer tail of a symmetric null, given the number of ways to reach each whole value."""
    nearer = np.minimum(statistics, len(counts) - 1 - statistics).round().astype(int)
    return np.minimum(2 * np.cumsum(counts)[nearer] / counts.sum(), 1)


@cache
def _rank_sum_counts(m: int, n: int) -> np.ndarray:
    """Partitions of each total into at most m parts of at most n."""
    counts = np.zeros((m + 1, m * n + 1))
    counts[0, 0] = 1
    for part in range(1, n + 1):
        for used in range(1, m + 1):
            counts[used, part:] += counts[used - 1, :-part]
    return counts.sum(axis=0)


@cache
def _signed_rank_counts(n: int) -> np.ndarray:
    """Subsets of the ranks 1 to n with each total."""
    counts = np.zeros(n * (n + 1) // 2 + 1)
    counts[0] = 1
    for rank in range(1, n + 1):
        counts[rank:] = counts[rank:] + counts[:-rank]
    return counts
