"""Permutation p-values for a score in an outcome model.

What is shuffled is the part of the score that the covariates do not explain, so the covariates keep their effect
on the outcome. Each shuffle is adjusted for them again and judged by its standardised score statistic. Without
covariates the test is exact; for a linear model it ranks shuffles as the F test does.
"""

import numpy as np

from pathtracer_core.parallel import Progress, run_batches
from pathtracer_core.stats.null_model import NullModel

#: Shuffles per batch. Each batch has its own seed, so the result does not depend on who runs it.
_BATCH = 100
#: Shuffles that equal the observed statistic must count, whatever the rounding.
_TIE = 1 - 1e-9


def _basis(values: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span."""
    vectors, sizes, _ = np.linalg.svd(values, full_matrices=False)
    return vectors[:, sizes > 1e-7 * sizes[0]]


def permutation_p(
    scores: np.ndarray,
    null: NullModel,
    permutations: int,
    seed: int,
    *,
    workers: int | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """(1 + shuffles at least as extreme) / (1 + permutations), for each row of scores."""
    n = len(null.order)
    residuals, variances = null.moments
    terms = np.column_stack([np.ones(n), null.base])
    explained, root = _basis(terms), np.sqrt(variances)[:, None]
    directions = (root * _basis(root * terms)).T
    free = scores[:, null.order].astype(float)
    free -= (free @ explained) @ explained.T
    squares = free**2

    def statistics(shuffles: np.ndarray) -> np.ndarray:
        # Shuffling the outcome's side comes to the same, and serves all scores in a few matrix products.
        variance = squares @ variances[shuffles].T
        for direction in directions:
            variance -= (free @ direction[shuffles].T) ** 2
        return (free @ residuals[shuffles].T) ** 2 / np.where(variance > 0, variance, np.inf)

    observed = statistics(np.arange(n)[None]) * _TIE
    extreme = np.zeros(len(scores), np.int64)

    def count(start: int) -> np.ndarray:
        unshuffled = np.tile(np.arange(n), (min(_BATCH, permutations - start), 1))
        shuffles = np.random.default_rng([seed, start]).permuted(unshuffled, axis=1)
        return np.sum(statistics(shuffles) >= observed, axis=1, dtype=np.uint8)

    starts = range(0, permutations, _BATCH)
    for counts in run_batches(count, starts, workers=workers, progress=progress, stage="Shuffling outcomes"):
        extreme += counts
    return (1 + extreme) / (1 + permutations)
