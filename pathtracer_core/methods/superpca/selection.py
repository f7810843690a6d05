"""SuperPCA's search: score the genes against an outcome, and try the first component of the best of them.

`values` are genes by the rows of an outcome's design.
"""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.methods.lanczos import ROUGH, best_components
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel
from pathtracer_core.stats.models.regression import (
    fit_each,
    prepare,
    score_statistics,
    shuffled_score_statistics,
    wald_statistics,
)

#: Shuffles and folds fit the outcome model only at this many thresholds: those whose components correlate most
#: with the outcome. That nearly always finds the largest statistic, for a tenth of the fits.
SHORTLIST = 2
#: A gene with less variance than this, once the covariates are taken out, holds only float32 rounding.
_LEAST_VARIANCE = 1e-10
#: Shuffles are made this many values at a time, to stay in cache.
_CHUNK = 100_000


@dataclass(frozen=True)
class Outcome:
    """A design, with all that does not depend on the genes worked out once."""

    null: NullModel
    #: Orthonormal columns that span the intercept and the covariates.
    basis: np.ndarray
    #: The outcome's residuals after the covariates.
    residuals: np.ndarray

    @classmethod
    def of(cls, design: Design) -> "Outcome":
        null = prepare(design)
        left, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(null.base)), null.base]), full_matrices=False)
        back = np.argsort(null.order)
        return cls(null, left[back][:, sizes > 1e-9 * sizes[0]], null.moments[0][back])

    def adjust(self, values: np.ndarray) -> np.ndarray:
        """The genes' residuals after the covariates, which are exchangeable under the null."""
        adjusted = values - (values @ self.basis) @ self.basis.T
        adjusted[np.einsum("ij,ij->i", adjusted, adjusted) < _LEAST_VARIANCE * len(self.basis)] = 0
        return adjusted

    def wald(self, scores: np.ndarray) -> np.ndarray:
        """The size of each row's Wald statistic; infinite for a failed fit."""
        return _sizes(wald_statistics(scores, self.null))

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Like `wald`, but on the scale of a normal deviate, so that one shape of tail serves every outcome."""
        kind = self.null.design.kind
        if kind == "binary":  # the likelihood ratio, as a logistic Wald statistic shrinks again for large effects
            from scipy import special  # Slow to import, and other methods do without it.

            return _sizes(special.ndtri(np.maximum(fit_each(scores, self.null).p / 2, 1e-300)))
        if kind == "continuous":  # Wallace's approximation for t
            df = max(len(self.basis) - self.null.rank - 1, 1)
            return np.sqrt((df - 0.5) * np.log1p(self.wald(scores) ** 2 / df))
        return self.wald(scores)


@dataclass(frozen=True)
class Search:
    """One pathway against one outcome."""

    #: Adjusted by `Outcome.adjust`.
    values: np.ndarray
    gram: np.ndarray
    outcome: Outcome
    min_genes: int

    @classmethod
    def of(cls, values: np.ndarray, outcome: Outcome, min_genes: int) -> "Search":
        adjusted = outcome.adjust(values)
        return cls(adjusted, adjusted @ adjusted.T, outcome, min_genes)

    def candidates(self, keep: int = SHORTLIST, tolerance: float = ROUGH) -> np.ndarray:
        """The loadings at up to `keep` thresholds, the most promising first."""
        statistics = *score_statistics(self.values, self.outcome.null), self.values @ self.outcome.residuals
        effects, spreads, residual_products = np.array(statistics)[:, None]
        loadings = best_components(self.gram, effects, spreads, residual_products, self.min_genes, keep, tolerance)[0]
        return loadings[loadings.any(axis=1)]

    def best(self, candidates: np.ndarray) -> tuple[np.ndarray, float]:
        """The loadings with the largest Wald statistic, signed toward the outcome, and its size."""
        scores = candidates @ self.values
        sizes = self.outcome.wald(scores)
        at = sizes.argmax()
        return (candidates[at] if scores[at] @ self.outcome.residuals >= 0 else 0.0 - candidates[at]), sizes[at]

    def observed(self, candidates: np.ndarray) -> float:
        """The statistic that is tested: the strongest evidence on the shortlist."""
        return self.outcome.evidence(candidates[:SHORTLIST] @ self.values).max()

    def shuffled(self, count: int, random: np.random.Generator) -> np.ndarray:
        """The same statistic, from a whole new search on each of `count` shuffles of the samples."""
        n_samples, draws = self.values.shape[1], np.zeros((count, SHORTLIST))
        for part in np.array_split(draws, 1 + count * n_samples // _CHUNK):
            rows = random.permuted(np.tile(np.arange(n_samples), (len(part), 1)), axis=1)
            effects, spreads = shuffled_score_statistics(self.values, self.outcome.null, rows)
            residual_products = self.outcome.residuals[rows] @ self.values.T
            loadings = best_components(self.gram, effects, spreads, residual_products, self.min_genes, SHORTLIST, ROUGH)
            tried = loadings.any(axis=2)
            scores = np.empty((tried.sum(), n_samples))
            np.put_along_axis(scores, rows[np.nonzero(tried)[0]], loadings[tried] @ self.values, axis=1)
            part[tried] = self.outcome.evidence(scores)
        return draws.max(axis=1)


def _sizes(statistics: np.ndarray) -> np.ndarray:
    return np.fmin(np.abs(statistics), np.inf)  # fmin passes over NaN
