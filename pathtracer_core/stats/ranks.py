"""Mid-ranks and Wilcoxon's rank sum, compiled, since nulls need them for every shuffle of every pathway.

Samples come stratum by stratum, and `edges` say where each stratum starts and the last one ends.
"""

import numpy as np

from pathtracer_core.compute.compiled import compiler, kernel, summing_kernel
from pathtracer_core.compute.ordering import ascending


def midranks(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row: ranks from 1, shared among equal values; and the sum of t^3 - t over the groups of t equal values."""
    rows = np.array(rows, np.float64, order="C")
    ranks, ties = np.empty(rows.shape), np.zeros(len(rows))
    _rank_rows(rows, rows.argsort().astype(np.uint32), ranks, ties)
    return ranks, ties


@compiler()
def _rank_rows(rows: np.ndarray, orders: np.ndarray, ranks: np.ndarray, ties: np.ndarray) -> None:
    for row in range(len(rows)):
        ties[row] = share_ranks(rows[row], orders[row], ranks[row])


@compiler()
def share_ranks(values: np.ndarray, order: np.ndarray, ranks: np.ndarray) -> float:
    """`midranks` of one row, given the order that sorts it. Fills in the ranks, and returns the sum for ties."""
    ties, start = 0.0, 0
    for end in range(1, len(order) + 1):
        ranks[order[end - 1]] = end
        if end == len(order) or values[order[end]] != values[order[end - 1]]:
            if end - start > 1:
                for place in range(start, end):
                    ranks[order[place]] = (start + end + 1) / 2
                ties += float(end - start) ** 3 - (end - start)
            start = end
    return ties


@summing_kernel
def rank_sum(ranks: np.ndarray, marked: np.ndarray) -> tuple[float, float, float]:
    """In one stratum: the number of pairs of a marked sample and another, how far the marked samples' rank sum
    exceeds its mean over all shuffles of the marks, and its variance over them."""
    n, m, total, own, squares = len(ranks), 0.0, 0.0, 0.0, 0.0
    for i in range(n):
        m, total, own = m + marked[i], total + ranks[i], own + ranks[i] * marked[i]
    mean, pairs = total / n, m * (n - m)
    for i in range(n):
        squares += (ranks[i] - mean) ** 2
    return pairs, own - m * mean, squares * pairs / (n * (n - 1))


@kernel
def van_elteren(values: np.ndarray, marked: np.ndarray, edges: np.ndarray) -> tuple[float, float, float, float]:
    """The AUC of the marked samples, their rank sum's excess and its variance, and the sum for ties.

    Values are ranked within strata, which are weighted as by van Elteren (1960). The weights are scaled so that
    one stratum alone gives Wilcoxon's own statistic.
    """
    ranks, pairs, excess, variance, ties = np.empty(len(values)), 0.0, 0.0, 0.0, 0.0
    for stratum in range(len(edges) - 1):
        start, end = edges[stratum], edges[stratum + 1]
        ties += share_ranks(values[start:end], ascending(values[start:end]), ranks[start:end])
        own, weight = rank_sum(ranks[start:end], marked[start:end]), (len(values) + 1) / (end - start + 1)
        pairs, excess, variance = pairs + weight * own[0], excess + weight * own[1], variance + weight**2 * own[2]
    return (pairs / 2 + excess) / pairs, excess, variance, ties
