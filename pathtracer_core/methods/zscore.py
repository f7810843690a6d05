"""The combined z-score (Lee et al. 2008), with gene weights where the gene sets have them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from pathtracer_core.inputs.preprocessing.moments import row_moments
from pathtracer_core.methods.base import Method
from pathtracer_core.methods.steps import Context, Step


@dataclass(frozen=True)
class CombinedZ(Step):
    """sum(w z) / sqrt(sum(w²)) over a set's genes, which has an SD of 1 if they are independent."""

    kind = "combined_z"
    means: np.ndarray
    sds: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        return cls(*row_moments(values, ddof=1))

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        from scipy.sparse import csr_array

        sets = context.sets
        lengths = np.sqrt(sets.totals(np.square(sets.weights)))
        weights = sets.weights / lengths[sets.owners] / self.sds[sets.rows]
        matrix = csr_array((weights, sets.rows, sets.starts), (len(lengths), len(values)))
        return context.by_samples(lambda samples: (matrix @ (samples - self.means).T).T, values)


METHOD = Method(
    title="Z-score",
    summary="Adds up each pathway's standardised genes, by their weights if they have any, as PROGENy's do.",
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
