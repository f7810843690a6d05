"""Rank statistics for one pathway at a time, and p-values from their draws under shuffled labels."""

import math
import zlib

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.curves.ordering import ascending
from pathtracer_core.methods.groups import Groups
from pathtracer_core.stats.reference import normal_tail

#: p is counted where at least this many draws are as large, and continued by a fitted tail beyond.
_FEWEST_BEYOND = 10


@kernel
def rank_sum(values: np.ndarray, counted: np.ndarray) -> float:
    """The counted values' sum of mid-ranks."""
    order, total, start, members = ascending(values), 0.0, 0, 0
    for i in range(len(order)):
        members += counted[order[i]]
        if i == len(order) - 1 or values[order[i + 1]] != values[order[i]]:
            total += members * (start + i + 2) / 2
            start, members = i + 1, 0
    return total


@kernel
def _auc(scores: np.ndarray, references: np.ndarray, tested: np.ndarray) -> float:
    """Over the samples at the positions `tested`, with scores rounded as they are stored."""
    values, is_other, n_others = np.empty(len(tested)), np.empty(len(tested), np.bool_), 0
    for i in range(len(tested)):
        values[i], is_other[i] = np.float32(scores[tested[i]]), not references[tested[i]]
        n_others += is_other[i]
    return (rank_sum(values, is_other) - n_others * (n_others + 1) / 2) / (n_others * (len(tested) - n_others))


@kernel
def auc_within(scores: np.ndarray, references: np.ndarray, tested: np.ndarray, edges: np.ndarray) -> float:
    """The mean of the batches' AUCs, under van Elteren's weights. `edges` cut `tested` into batches."""
    mean, total = 0.0, 0.0
    for batch in range(len(edges) - 1):
        own, n_references = tested[edges[batch] : edges[batch + 1]], 0
        for sample in own:
            n_references += references[sample]
        weight = n_references * (len(own) - n_references) / (len(own) + 1)
        total += weight
        mean += weight / total * (_auc(scores, references, own) - mean)
    return mean


@kernel
def paired_share(scores: np.ndarray, references: np.ndarray, pairs: np.ndarray) -> float:
    """The signed-rank statistic from 0 to 1: the share of rank held by pairs whose reference scores lower."""
    sizes, rose, n_equal = np.empty(len(pairs)), np.empty(len(pairs), np.bool_), 0
    for i in range(len(pairs)):
        change = scores[pairs[i, 1]] - scores[pairs[i, 0]]
        sizes[i], rose[i] = abs(change), (change if references[pairs[i, 0]] else -change) > 0
        n_equal += change == 0
    return (rank_sum(sizes, rose) + n_equal * (n_equal + 1) / 4) / (len(pairs) * (len(pairs) + 1) / 2)


@kernel
def in_order_of(keys: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """The order that sorts these samples by their keys. Shuffles start from it, so the matrix's order is immaterial."""
    own = np.empty(len(samples))
    for i in range(len(samples)):
        own[i] = keys[samples[i]]
    return ascending(own)


def pathway_seed(groups: Groups, n_genes: int, variance: np.ndarray) -> int:
    """Pathways are correlated, so each needs shuffles of its own. Their seed follows neither name nor order."""
    return zlib.crc32(f"{groups.settings.seed} {n_genes} {variance[0]:.3f} {variance[1]:.3f}".encode())


def least_p(groups: Groups) -> float:
    """One over the number of ways to choose the references within their batches."""
    counts = zip(groups.compared.firsts.tolist(), groups.compared.sizes.tolist(), strict=True)
    return math.exp(sum(math.lgamma(m + 1) + math.lgamma(size - m + 1) - math.lgamma(size + 1) for m, size in counts))


def pooled_p(observed: np.ndarray, draws: np.ndarray, least: float) -> np.ndarray:
    """The chance of a statistic at least as large, by the pooled draws of several pathways."""
    pool = np.sort(draws)
    beyond = len(pool) - np.searchsorted(pool, observed - 1e-12)
    counted = (1 + beyond) / (1 + len(pool))
    # The tail carries on from a count that is still reliable. A handful of draws has none, and it is all tail.
    weight = 1.0
    if len(pool) >= 4 * _FEWEST_BEYOND:
        anchor = pool[-_FEWEST_BEYOND:][:1]
        weight = ((pool >= anchor).sum() + 1) / (len(pool) + 1) / max(_student_tail(anchor, pool)[0], 1e-300)
    fitted = weight * _student_tail(observed, pool)
    return np.clip(np.where(beyond >= _FEWEST_BEYOND, counted, fitted), max(least, 1e-300), 1)


def _student_tail(values: np.ndarray, pool: np.ndarray) -> np.ndarray:
    """The upper tail for one more draw from a normal whose mean and SD are estimated from the pool."""
    df = len(pool) - 1
    t = (values - pool.mean()) / (max(pool.std(ddof=1), 1e-3) * math.sqrt(1 + 1 / len(pool)))
    return normal_tail(np.sign(t) * np.sqrt((df - 0.5) * np.log1p(t**2 / df)))  # Wallace 1959
