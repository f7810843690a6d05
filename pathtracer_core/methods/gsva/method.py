"""GSVA (Hänzelmann et al. 2013): how far a pathway's genes are up in one sample, against the other samples."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.methods.base import Method
from pathtracer_core.methods.gsva.cdf import KernelCdf
from pathtracer_core.methods.walks import Walk
from pathtracer_core.stats.members import Members

#: The gene in the very middle of a ranking would weigh nothing, and a set of it alone could not be walked.
_LEAST_WEIGHT = 1e-9
# What is known of a walk, side by side so that a step touches little memory.
_RISE, _FALL, _CLIMBED, _TOP, _BOTTOM = range(5)


@dataclass(frozen=True)
class ExtremesOfWalk(Walk):
    kind = "extremes_of_walk"

    def walker(self, sets: Members, n_genes: int) -> Callable[[np.ndarray], np.ndarray]:
        by_gene = np.argsort(sets.rows, kind="stable")
        owners = sets.owners[by_gene].astype(np.uint32)
        firsts = np.searchsorted(sets.rows[by_gene], np.arange(n_genes + 1)).astype(np.uint32)
        return lambda samples: _extremes(samples, sets.rows, sets.starts, owners, firsts)


@kernel
def _extremes(
    samples: np.ndarray, rows: np.ndarray, starts: np.ndarray, owners: np.ndarray, firsts: np.ndarray
) -> np.ndarray:
    """Each walk's highest point plus its lowest. Gene g is in the sets `owners[firsts[g] : firsts[g + 1]]`.

    A walk falls evenly between its own genes, so it turns only at them: one pass down the ranking serves all sets.
    """
    n, n_sets = samples.shape[1], len(starts) - 1
    scores, weights = np.empty((len(samples), n_sets)), np.empty(n)
    walks = np.empty((n_sets, _BOTTOM + 1))
    for sample in range(len(samples)):
        for gene in range(n):
            weights[gene] = -samples[sample, gene]
        order = ascending(weights)
        for i in range(n):
            weights[order[i]] = max(abs(n / 2 - i), _LEAST_WEIGHT)
        for at in range(n_sets):
            total = 0.0
            for member in range(starts[at], starts[at + 1]):
                total += weights[rows[member]]
            walks[at, _RISE], walks[at, _FALL] = 1 / total, 1 / (n - float(starts[at + 1] - starts[at]))
            walks[at, _CLIMBED] = walks[at, _TOP] = walks[at, _BOTTOM] = 0.0
        for i in range(n):
            gene = order[i]
            weight = weights[gene]
            for member in range(firsts[gene], firsts[gene + 1]):
                at = owners[member]
                climbed, fall, top, bottom = walks[at, _CLIMBED], walks[at, _FALL], walks[at, _TOP], walks[at, _BOTTOM]
                before, step = climbed - i * fall, weight * walks[at, _RISE]
                walks[at, _CLIMBED] = climbed + (step + fall)
                walks[at, _TOP], walks[at, _BOTTOM] = max(top, before + step), min(bottom, before)
        for at in range(n_sets):
            scores[sample, at] = walks[at, _TOP] + walks[at, _BOTTOM]
    return scores


METHOD = Method(
    title="GSVA",
    summary="Whether each pathway's genes are up or down in a sample, against the others. Needs no reference group.",
    citation="Hänzelmann S, Castelo R, Guinney J (2013). GSVA: gene set variation analysis for microarray and "
    "RNA-seq data. BMC Bioinformatics 14, 7.",
    describe=lambda settings: (
        "Each pathway was scored by gene set variation analysis (GSVA), as the difference "
        "between the largest positive and negative deviations of its random walk."
    ),
    layers={"scores": "GSVA score"},
    options=(),
    min_genes=5,
    signed=True,
    ranks_genes=True,
    has_loadings=False,
    steps=(KernelCdf, ExtremesOfWalk),
)
