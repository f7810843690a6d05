"""SuperPCA's search: score the genes against an outcome, and try the first component of the best of them.

`values` are genes by the rows of an outcome's design.
"""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.methods.nested import ROUGH, best_components
from pathtracer_core.stats.design import Design
from pathtracer_core.stats.null_model import NullModel
from pathtracer_core.stats.regression import prepare, score_statistics, wald_statistics

#: Shuffles and folds fit the outcome model only at this many thresholds: those whose components correlate most
#: with the outcome. That nearly always finds the largest statistic, for a tenth of the fits.
SHORTLIST = 2
#: A gene with less variance than this, once the covariates are taken out, holds only float32 rounding.
_LEAST_VARIANCE = 1e-10
#: Shuffled copies of a pathway are made this many values at a time, to stay in cache.
_CHUNK = 100_000


@dataclass(frozen=True)
class Outcome:
    """A design, with all that does not depend on the genes worked out once."""

    null: NullModel
    #: Orthonormal columns that span the intercept and the covariates.
    basis: np.ndarray
    #: What the covariates leave of the outcome.
    residuals: np.ndarray

    @classmethod
    def of(cls, design: Design) -> "Outcome":
        null = prepare(design)
        left, sizes, _ = np.linalg.svd(np.column_stack([np.ones(len(null.base)), null.base]), full_matrices=False)
        back = np.argsort(null.order)
        return cls(null, left[back][:, sizes > 1e-9 * sizes[0]], null.moments[0][back])

    def adjust(self, values: np.ndarray) -> np.ndarray:
        """The genes less their means and what the covariates explain. These can be shuffled fairly."""
        adjusted = values - (values @ self.basis) @ self.basis.T
        adjusted[np.einsum("ij,ij->i", adjusted, adjusted) < _LEAST_VARIANCE * len(self.basis)] = 0
        return adjusted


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

    def best(self, keep: int = SHORTLIST, tolerance: float = ROUGH) -> tuple[np.ndarray, np.ndarray]:
        """The best loadings, signed toward the outcome, and the size of the Wald statistic of each one tried."""
        loadings, sizes = self._try(self.values[:, None], keep, tolerance)
        chosen = loadings[0, sizes[0].argmax()]
        return (chosen if chosen @ self.values @ self.outcome.residuals >= 0 else 0.0 - chosen), sizes[0]

    def shuffled(self, count: int, random: np.random.Generator) -> np.ndarray:
        """The largest statistic on the shortlist, for each of `count` shuffles of the samples."""
        samples, at_once = np.arange(self.values.shape[1]), 1 + _CHUNK // self.values.size
        draws = []
        for start in range(0, count, at_once):
            orders = random.permuted(np.tile(samples, (min(at_once, count - start), 1)), axis=1)
            draws.append(self._try(self.values.take(orders, axis=1), SHORTLIST, ROUGH)[1].max(axis=1))
        return np.concatenate(draws)

    def _try(self, copies: np.ndarray, keep: int, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """Loadings and statistics for copies of the values (genes by copies by samples); infinite for a failed fit."""
        n_genes, n_copies, n_samples = copies.shape
        rows = copies.reshape(-1, n_samples)
        effects, spreads, pulls = (
            np.ascontiguousarray(part.reshape(n_genes, n_copies).T)
            for part in (*score_statistics(rows, self.outcome.null), rows @ self.outcome.residuals)
        )
        loadings = best_components(self.gram, _strengths(effects, spreads), pulls, self.min_genes, keep, tolerance)
        tried, sizes = loadings.any(axis=2), np.zeros((n_copies, keep))
        wald = wald_statistics((loadings @ copies.swapaxes(0, 1))[tried], self.outcome.null)
        sizes[tried] = np.where(np.isnan(wald), np.inf, np.abs(wald))
        return loadings, sizes


def _strengths(effects: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """|U| / (s + median s), so that a gene cannot rank high through a tiny s alone."""
    ranked, n_genes = np.sort(spreads), spreads.shape[1]  # several times quicker than np.median at these sizes
    damped = spreads + (ranked[:, (n_genes - 1) // 2, None] + ranked[:, n_genes // 2, None]) / 2
    return np.abs(effects) / np.maximum(damped, 1e-150)
