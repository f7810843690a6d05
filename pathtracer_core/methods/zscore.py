"""The combined z-score (Lee et al. 2008), and PROGENy's score (Schubert et al. 2018) for sets with graded weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pathtracer_core.inputs.preprocessing.moments import row_moments
from pathtracer_core.methods.base import Method
from pathtracer_core.methods.steps import Context, Step


@dataclass(frozen=True)
class CombinedZ(Step):
    """sum(w z) / sqrt(sum(w²)) over a set's genes, which has an SD of 1 if they are independent.

    Weights of several sizes are coefficients of log expression. There the genes are not standardised, but the sum is.
    """

    kind = "combined_z"
    means: np.ndarray
    sds: np.ndarray
    #: By set: the SD of its weighted sum if its weights are coefficients, and otherwise NaN.
    spreads: np.ndarray | None = None

    @classmethod
    def fit(cls, values: np.ndarray, context: Context) -> Self:
        sets, (means, sds) = context.sets, row_moments(values, ddof=1)
        sizes, spreads = np.abs(sets.weights), np.full(len(sets.sizes), np.nan)
        graded = sets.totals(sizes != sizes[sets.starts[sets.owners]]) > 0
        if graded.any():
            sums = _weighted_sums(values, means, sets.weights, context)
            spreads[graded] = np.maximum(sums[graded].std(axis=1, ddof=1), np.finfo(float).tiny)
        return cls(means, sds, spreads)

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        sets = context.sets
        lengths = np.sqrt(sets.totals(np.square(sets.weights)))
        weights = sets.weights / lengths[sets.owners] / self.sds[sets.rows]
        if self.spreads is not None:
            spreads = self.spreads[sets.owners]
            weights = np.where(np.isnan(spreads), weights, sets.weights / spreads)
        return _weighted_sums(values, self.means, weights, context)

    @property
    def sentence(self) -> str:
        if self.spreads is None or np.isnan(self.spreads).all():
            return ""
        return (
            "Pathways with graded weights were instead scored as in PROGENy: their genes' log values were multiplied "
            "by the weights and summed, and the sums were standardised over the samples."
        )


def _weighted_sums(values: np.ndarray, means: np.ndarray, weights: np.ndarray, context: Context) -> np.ndarray:
    """Sets by samples, of centred genes, with a weight for each member of each set."""
    from scipy.sparse import csr_array

    sets = context.sets
    matrix = csr_array((weights, sets.rows, sets.starts), (len(sets.sizes), len(values)))
    return context.by_samples(lambda samples: (matrix @ (samples - means).T).T, values)


METHOD = Method(
    title="Z-score",
    summary="Adds up each pathway's standardised genes. Sets with graded weights get PROGENy's score.",
    citation="Lee E, Chuang HY, Kim JW, Ideker T, Lee D (2008). Inferring pathway activity toward precise disease "
    "classification. PLoS Computational Biology 4(11), e1000217.",
    describe=lambda settings: (
        "Each pathway was scored by the combined z-score: the sum of its standardised genes, each times its weight "
        "(1 in a set without weights), over the root of the sum of squared weights."
    ),
    layers={"scores": "Z-score"},
    options=(),
    min_genes=5,
    signed=True,
    has_loadings=False,
    uses_weights=True,
    steps=(CombinedZ,),
)
