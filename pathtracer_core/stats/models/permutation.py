"""Permutation p-values for a score in an outcome model.

What is shuffled is the part of the score that the covariates do not explain, so the covariates keep their effect
on the outcome. Each shuffle is adjusted for them again and judged by its standardised score statistic. Without
covariates the test is exact; for a linear model it ranks shuffles as the F test does.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.stats.models.null_model import NullModel
from pathtracer_core.stats.shuffling import shuffles

#: Shuffles per batch. Each batch has its own seed, so the result does not depend on who runs it. Counts fit a byte.
_BATCH = 100
#: Shuffles that equal the observed statistic must count, whatever the rounding.
_TIE = 1 - 1e-9


def _basis(values: np.ndarray) -> np.ndarray:
    """Orthonormal columns with the same span."""
    vectors, sizes, _ = np.linalg.svd(values, full_matrices=False)
    return vectors[:, sizes > 1e-7 * sizes[0]]


@dataclass(frozen=True)
class _Statistic:
    """The score statistic. Shuffling residuals in place of scores is equivalent, and tests all scores at once."""

    #: Scores by samples, less what the covariates explain; and their squares.
    adjusted: np.ndarray
    squares: np.ndarray
    residuals: np.ndarray
    variances: np.ndarray
    #: The covariates, orthonormal and weighted. A score's squared projection on them is taken off its variance.
    directions: np.ndarray
    #: Each sample's patient, if shuffles stay within patients.
    pairs: np.ndarray | None

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """Scores by shuffles."""
        variance = self.squares @ self.variances[rows].T
        for direction in self.directions:
            variance -= (self.adjusted @ direction[rows].T) ** 2
        return (self.adjusted @ self.residuals[rows].T) ** 2 / np.where(variance > 0, variance, np.inf)


def _statistic(scores: np.ndarray, null: NullModel) -> _Statistic:
    residuals, variances = null.moments
    terms = np.column_stack([np.ones(len(residuals)), null.base])
    explained, root = _basis(terms), np.sqrt(variances)[:, None]
    adjusted = scores.take(null.order, axis=1).astype(float)
    adjusted -= (adjusted @ explained) @ explained.T
    pairs = None if null.design.pairs is None else null.design.pairs[null.design.rows[null.order]]
    return _Statistic(adjusted, adjusted**2, residuals, variances, (root * _basis(root * terms)).T, pairs)


def _count_extreme(statistic: _Statistic, observed: np.ndarray, seed: int, batch: range) -> np.ndarray:
    rows = shuffles(np.random.default_rng([seed, batch.start]), len(batch), len(statistic.residuals), statistic.pairs)
    return np.count_nonzero(statistic(rows) >= observed * _TIE, axis=1).astype(np.uint8)


def permutation_p(
    scores: np.ndarray,
    null: NullModel,
    permutations: int,
    seed: int,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> np.ndarray:
    """(1 + shuffles at least as extreme) / (1 + permutations), for each row of scores."""
    statistic = _statistic(scores, null)
    count = partial(_count_extreme, statistic, statistic(np.arange(len(null.order))[None]), seed)
    batches = [range(permutations)[start : start + _BATCH] for start in range(0, permutations, _BATCH)]
    counts = run_batches(
        count, batches, workers=workers, scheduler=scheduler, progress=progress, stage="Shuffling outcomes"
    )
    return sum(counts, np.ones(len(scores))) / (1 + permutations)
