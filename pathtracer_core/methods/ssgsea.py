"""Single-sample GSEA (Barbie et al. 2009): how high a pathway's genes rank within one sample."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.methods.base import Method
from pathtracer_core.methods.steps import Context, Step
from pathtracer_core.methods.walks import Walk
from pathtracer_core.stats.members import Members

#: A gene's step up is its rank to this power.
EXPONENT = 0.25


@dataclass(frozen=True)
class SummedWalk(Walk):
    kind = "summed_walk"

    def walker(self, sets: Members, n_genes: int) -> Callable[[np.ndarray], np.ndarray]:
        weight_of_rank = np.arange(n_genes + 1) ** EXPONENT
        return lambda samples: _summed_walks(samples, sets.rows, sets.starts, weight_of_rank)


@dataclass(frozen=True)
class UnitRange(Step):
    """Divides by the range of the run's own scores, over all pathways and samples."""

    kind = "unit_range"
    span: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, context: Context) -> Self:
        return cls(np.array([np.ptp(values) or 1.0]))

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        return values / self.span


@kernel
def _summed_walks(samples: np.ndarray, rows: np.ndarray, starts: np.ndarray, weight_of_rank: np.ndarray) -> np.ndarray:
    """No walk is taken: a gene at place p from the bottom counts in the last p points, so the sum of the walk is
    the set's weighted mean place less the other genes' mean place.
    """
    n = samples.shape[1]
    scores, ranked = np.empty((len(samples), len(starts) - 1)), np.empty((n, 2))
    for sample in range(len(samples)):
        _rank(samples[sample], weight_of_rank, ranked)
        for at in range(len(starts) - 1):
            places = weights = products = 0.0
            for row in rows[starts[at] : starts[at + 1]]:
                places += ranked[row, 0]
                weights += ranked[row, 1]
                products += ranked[row, 0] * ranked[row, 1]
            others = n - float(starts[at + 1] - starts[at])
            scores[sample, at] = products / weights - (n * (n + 1) / 2 - places) / others
    return scores


@kernel
def _rank(values: np.ndarray, weight_of_rank: np.ndarray, ranked: np.ndarray) -> None:
    """Each gene's place and weight. Tied genes are placed by row, and weigh as their mean rank, rounded down."""
    n, order, first = len(values), ascending(-values), 0
    while first < n:
        end = first + 1
        while end < n and values[order[end]] == values[order[first]]:
            end += 1
        weight = weight_of_rank[(2 * n - first - end + 1) // 2]
        for i in range(first, end):
            ranked[order[i], 0], ranked[order[i], 1] = n - i, weight
        first = end


METHOD = Method(
    title="ssGSEA",
    summary="How high each pathway's genes rank within a sample. Needs no reference group, and suits any cohort size.",
    citation="Barbie DA, Tamayo P, Boehm JS, et al. (2009). Systematic RNA interference reveals that oncogenic "
    "KRAS-driven cancers require TBK1. Nature 462, 108-112.",
    describe=lambda settings: (
        f"Each pathway was scored by single-sample GSEA (ssGSEA), with ranks weighted by the power {EXPONENT} and "
        "scores divided by their range over all pathways and samples."
    ),
    layers={"scores": "ssGSEA score"},
    options=(),
    min_genes=5,
    signed=True,
    ranks_genes=True,
    has_loadings=False,
    steps=(SummedWalk, UnitRange),
)
