"""Rank statistics for one pathway at a time, and p-values from their draws under shuffled labels."""

import math
import zlib

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.methods.groups import Groups
from pathtracer_core.stats.ranks import share_ranks, van_elteren
from pathtracer_core.stats.reference import normal_tail
from pathtracer_core.stats.shuffling import shuffled_labels

#: p is counted where at least this many draws are as large, and continued by a fitted tail beyond.
_FEWEST_BEYOND = 10


@kernel
def auc_within(scores: np.ndarray, references: np.ndarray, tested: np.ndarray, edges: np.ndarray) -> float:
    """The AUC within the batches that `edges` cut the positions `tested` into. Scores are rounded as when stored."""
    values, is_other = np.empty(len(tested)), np.empty(len(tested), np.bool_)
    for i in range(len(tested)):
        sample = np.uintp(tested[i])
        values[i], is_other[i] = np.float32(scores[sample]), not references[sample]
    return van_elteren(values, is_other, edges)[0]


@kernel
def paired_share(scores: np.ndarray, references: np.ndarray, pairs: np.ndarray) -> float:
    """The signed-rank statistic from 0 to 1: the share of rank held by pairs whose reference scores lower."""
    n, n_equal = len(pairs), 0
    sizes, rose, ranks = np.empty(n), np.empty(n, np.bool_), np.empty(n)
    for i in range(n):
        change = scores[pairs[i, 1]] - scores[pairs[i, 0]]
        sizes[i], rose[i] = abs(change), (change if references[pairs[i, 0]] else -change) > 0
        n_equal += change == 0
    share_ranks(sizes, ascending(sizes), ranks)
    risen = n_equal * (n_equal + 1) / 4  # Pairs that do not differ hold the lowest ranks, and count half.
    for i in range(n):
        risen += ranks[i] * rose[i]
    return risen / (n * (n + 1) / 2)


def other_references(groups: Groups, keys: np.ndarray, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """`count` masks of references shuffled within batches, and as many shuffled within pairs (none without pairs).

    Shuffles start from the samples in the order of their `keys`, so the matrix's order is immaterial.
    """
    return _other_references(groups.references, groups.tested, groups.edges, groups.pairs, keys, count, seed)


@kernel
def _other_references(
    references: np.ndarray,
    tested: np.ndarray,
    edges: np.ndarray,
    pairs: np.ndarray,
    keys: np.ndarray,
    count: int,
    seed: int,
) -> tuple[np.ndarray, np.ndarray]:
    by_batch, by_pair = np.empty(len(tested), np.int64), np.empty(pairs.size, np.int64)
    for batch in range(len(edges) - 1):
        own = tested[edges[batch] : edges[batch + 1]]
        for i, place in enumerate(_in_order_of(keys, own)):
            by_batch[edges[batch] + i] = own[place]
    if len(pairs):
        for i, pair in enumerate(_in_order_of(keys, pairs[:, 0].copy())):
            by_pair[2 * i], by_pair[2 * i + 1] = pairs[pair, 0], pairs[pair, 1]
    return (
        shuffled_labels(references, by_batch, edges, count, seed),
        shuffled_labels(references, by_pair, np.arange(0, pairs.size + 1, 2), count if len(pairs) else 0, seed ^ 1),
    )


@kernel
def _in_order_of(keys: np.ndarray, samples: np.ndarray) -> np.ndarray:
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
