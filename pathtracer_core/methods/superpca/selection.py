"""SuperPCA's search: score the genes against an outcome, and try the first component of the best of them.

`values` are genes by the rows of an outcome's design, adjusted by `Outcome.adjust`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.methods.lanczos import EXACT, N_THRESHOLDS, ROUGH, best_axes, best_components, nested_sets
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel, Subsets
from pathtracer_core.stats.models.regression import (
    likelihood_ratios,
    prepare,
    restrict,
    shuffled_score_statistics,
    subset_score_statistics,
    wald_statistics,
)
from pathtracer_core.stats.models.screening import shuffled
from pathtracer_core.stats.shuffling import shuffles

#: Shuffles and folds fit the outcome model only at this many thresholds: those whose components correlate most
#: with the outcome. That nearly always finds the largest statistic, for a tenth of the fits.
SHORTLIST = 2
#: How many thresholds are fitted, and how precise their components are.
_FULL_SEARCH, _FOLD_SEARCH = (N_THRESHOLDS, EXACT), (SHORTLIST, ROUGH)
#: A gene with less variance than this, once the covariates are taken out, holds only float32 rounding.
_LEAST_VARIANCE = 1e-10
#: Shuffles are made this many values at a time, to stay in cache; but enough of them for a quick matrix product.
_CHUNK, _FEWEST_IN_CHUNK = 150_000, 24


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
        basis, residuals = left[null.places][:, sizes > 1e-9 * sizes[0]], null.moments[0][null.places]
        return cls(null, basis, residuals - basis @ (residuals @ basis))

    def adjust(self, values: np.ndarray) -> np.ndarray:
        """In place, the genes' residuals after the covariates, which are exchangeable under the null."""
        values -= np.dot(values @ self.basis, self.basis.T)
        values[np.vecdot(values, values) < _LEAST_VARIANCE * len(self.basis)] = 0
        return values

    def wald(self, scores: np.ndarray) -> np.ndarray:
        """The size of each row's Wald statistic; infinite for a failed fit."""
        return _sizes(wald_statistics(scores, self.null))

    def evidence(self, scores: np.ndarray) -> np.ndarray:
        """Like `wald`, but on the scale of a normal deviate, so that one shape of tail serves every outcome."""
        kind = self.null.design.kind
        if kind == "binary":  # the likelihood ratio, as a logistic Wald statistic shrinks again for large effects
            return _sizes(np.sqrt(likelihood_ratios(scores, self.null)))
        if kind == "continuous":  # Wallace's approximation for t
            df = max(len(self.basis) - self.null.rank - 1, 1)
            return np.sqrt((df - 0.5) * np.log1p(self.wald(scores) ** 2 / df))
        return self.wald(scores)


@dataclass(frozen=True)
class Searches:
    """The search of all rows of a design, then one without each fold. They share most of their work."""

    outcomes: tuple[Outcome, ...]
    subsets: Subsets
    #: Columns that are zero outside their outcome's rows: each one's residuals, then the basis of each but the first.
    vectors: np.ndarray
    #: Per fold, the columns of [values, values @ vectors] that its search must not see: the fold's, and its basis's.
    unseen: tuple[np.ndarray, ...]
    min_genes: int

    @classmethod
    def of(cls, whole: Outcome, training: Sequence[np.ndarray], min_genes: int) -> "Searches":
        """`training` gives the rows outside each fold."""
        everyone = np.arange(len(whole.residuals))
        rows = (everyone, *training)
        outcomes = (whole, *(Outcome.of(restrict(whole.null.design, kept)) for kept in training))
        ends = np.cumsum([len(rows), *(outcome.basis.shape[1] for outcome in outcomes[1:])])
        vectors, unseen = np.zeros((len(everyone), ends[-1])), []
        for at, (kept, outcome) in enumerate(zip(rows, outcomes, strict=True)):
            vectors[kept, at] = outcome.residuals
            if at:
                vectors[kept, ends[at - 1] : ends[at]] = outcome.basis
                unseen.append(np.append(np.delete(everyone, kept), len(everyone) + np.arange(ends[at - 1], ends[at])))
        return cls(
            outcomes, Subsets.of([outcome.null for outcome in outcomes], rows), vectors, tuple(unseen), min_genes
        )

    def best(self, values: np.ndarray) -> tuple[np.ndarray, float, float]:
        """Each search's loadings with the largest Wald statistic, signed toward the outcome. For the first, also that
        statistic's size, and the one that is tested: the strongest evidence on the shortlist.
        """
        orders, sizes = nested_sets(*subset_score_statistics(values, self.subsets), self.min_genes)
        loadings, used = np.zeros(orders.shape), np.zeros(len(values), bool)
        used[orders[:, : sizes.max()]] = True
        orders, values = (used.cumsum() - 1)[orders], values if used.all() else values[used]
        along = values @ self.vectors
        products, grams = along[:, : len(orders)].T.copy(), self._grams(values, along)
        tried = [
            _candidates(gram, orders[at], sizes[at], products[at], *(_FOLD_SEARCH if at else _FULL_SEARCH))
            for at, gram in enumerate(grams)
        ]
        scores, walds = np.concatenate(tried) @ values, []
        statistic = self.outcomes[0].evidence(scores[: min(len(tried[0]), SHORTLIST)]).max()
        for at, (outcome, rows, axes) in enumerate(zip(self.outcomes, self.subsets.rows, tried, strict=True)):
            walds.append(outcome.wald(scores[: len(axes)].take(rows, axis=1)))
            axis, scores = axes[walds[at].argmax()], scores[len(axes) :]
            if grams[at].trace() >= _LEAST_VARIANCE * values.shape[1]:  # Else the genes vary only in this fold.
                loadings[at, used] = axis if axis @ products[at] >= 0 else 0.0 - axis
        return loadings, walds[0].max(), statistic

    def _grams(self, values: np.ndarray, along: np.ndarray) -> list[np.ndarray]:
        """For the price of one: the folds' add up to the whole, and a search's is that less what it must not see."""
        if not self.unseen:
            return [values @ values.T]
        extended, bases = np.concatenate([values, along], axis=1), along[:, len(self.outcomes) :]
        parts = [extended.take(columns, axis=1, mode="clip") for columns in self.unseen]
        grams, whole = [part @ part.T for part in parts], -bases @ bases.T
        for gram in grams:
            whole += gram
        return [whole, *(np.subtract(whole, gram, out=gram) for gram in grams)]


class ShuffledSearch:
    """The search of all rows, on shuffled samples. It works in float32, whose rounding is nothing beside chance."""

    def __init__(self, values: np.ndarray, outcome: Outcome, min_genes: int, seed: list[int]) -> None:
        self._values, self._residuals = values.astype(np.float32), outcome.residuals.astype(np.float32)[None]
        self._gram, self._random = self._values @ self._values.T, np.random.default_rng(seed)
        self._outcome, self._min_genes = outcome, min_genes

    def __call__(self, count: int) -> np.ndarray:
        """The statistic that is tested, from a whole new search on each of the next `count` shuffles."""
        values, draws = self._values, np.zeros((count, SHORTLIST))
        per_chunk = max(_CHUNK // values.shape[1], _FEWEST_IN_CHUNK)
        for start in range(0, count, per_chunk):
            part = draws[start : start + per_chunk]
            rows = shuffles(self._random, len(part), values.shape[1])
            effects, spreads = shuffled_score_statistics(values, self._outcome.null, rows)
            products = shuffled(self._residuals, rows)[0] @ values.T
            loadings = best_components(self._gram, effects, spreads, products, self._min_genes, SHORTLIST, ROUGH)
            tried = loadings.any(axis=2)
            scores = loadings[tried] @ values
            _deal(scores, rows, np.flatnonzero(tried) // SHORTLIST, dealt := np.empty_like(scores))
            part[tried] = self._outcome.evidence(dealt)
        return draws.max(axis=1)


@kernel
def _deal(scores: np.ndarray, rows: np.ndarray, which: np.ndarray, dealt: np.ndarray) -> None:
    """Row k of the scores, with its j-th value moved to place `rows[which[k], j]`."""
    for k in range(len(scores)):
        shuffle = np.uintp(which[k])
        for j in range(scores.shape[1]):
            dealt[k, np.uintp(rows[shuffle, j])] = scores[k, j]


def _candidates(
    gram: np.ndarray, order: np.ndarray, sizes: np.ndarray, products: np.ndarray, keep: int, tolerance: float
) -> np.ndarray:
    """One search's loadings at up to `keep` thresholds, the most promising first."""
    axes = best_axes(gram, order[None], sizes[None], products[None], keep, tolerance)[0]
    return axes[: max(np.count_nonzero(axes.any(axis=1)), 1)]


def _sizes(statistics: np.ndarray) -> np.ndarray:
    return np.fmin(np.abs(statistics), np.inf)  # fmin passes over NaN
