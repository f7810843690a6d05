"""What ssGSEA and GSVA share: a walk down each sample's ranking of all genes, for all gene sets at once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pathtracer_core.errors import InputError
from pathtracer_core.methods.steps import Context, Step
from pathtracer_core.stats.members import Members


@dataclass(frozen=True)
class Walk(Step):
    """From genes by samples to pathways by samples.

    A walk knows no weights, and genes that a pathway lowers would cancel those that it raises. So each kind is walked
    by itself, and the second is subtracted, each in proportion to its number of genes.
    """

    def walker(self, sets: Members, n_genes: int) -> Callable[[np.ndarray], np.ndarray]:
        """A function from samples by genes to samples by sets."""
        raise NotImplementedError

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        sets = context.sets
        if sets.sizes.max() == len(values):
            raise InputError(
                "A gene set holds every gene of the matrix, which leaves none to rank it against. "
                "Give the whole matrix, or use the z-score.",
                setting="method",
            )
        keys = 2 * sets.owners + (sets.weights < 0)
        order = np.argsort(keys, kind="stable")
        kinds, sizes = np.unique(keys, return_counts=True)
        # Unsigned, so that kernels need not check for negative indices.
        parts = Members(np.argsort(context.file_order)[sets.rows[order]].astype(np.uint32), sets.weights[order], sizes)
        shares = np.where(kinds % 2, -1, 1) * parts.sizes / sets.sizes[kinds // 2]
        firsts = np.unique(kinds // 2, return_index=True)[1]
        walk = self.walker(parts, len(values))

        def scores(samples: np.ndarray) -> np.ndarray:
            return np.add.reduceat(walk(samples.take(context.file_order, axis=1)) * shares, firsts, axis=1)

        return context.by_samples(scores, values)
