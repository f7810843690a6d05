"""Overlapping gene sets, grouped under the best of them."""

import numpy as np

from pathtracer_core.compute.compiled import kernel

#: Two sets are alike if the genes they share make up this much of the smaller, and this much of the larger. Without the
#: second bound, a set of thousands of genes would be like every small one.
OF_SMALLER, OF_LARGER = 0.5, 0.05


def representatives(genes: np.ndarray, sizes: np.ndarray, order: np.ndarray) -> np.ndarray:
    """For each set of `order`, best first: the earlier representative that it is most like, or else itself.

    `genes` has all sets' gene numbers end to end. No set's answer depends on the sets after it.
    """
    starts, gene_starts = (np.append(0, np.cumsum(counts)) for counts in (sizes, np.bincount(genes)))
    return _assign(*(np.array(values, np.int64) for values in (genes, starts, gene_starts, order)))


@kernel
def _assign(genes: np.ndarray, starts: np.ndarray, gene_starts: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Each gene lists the representatives that hold it, so a set meets only those that it overlaps."""
    holders, gene_ends = np.empty(len(genes), np.int64), gene_starts.copy()
    chosen, met, shared = order.copy(), order.copy(), np.zeros(len(order), np.int64)
    for rank in range(len(order)):
        own, n_met = genes[starts[order[rank]] : starts[order[rank] + 1]], 0
        for gene in own:
            for other in holders[gene_starts[gene] : gene_ends[gene]]:
                met[n_met] = other
                n_met += shared[other] == 0
                shared[other] += 1
        best, best_jaccard = rank, 0.0
        for other in met[:n_met]:
            size, both = starts[order[other] + 1] - starts[order[other]], shared[other]
            shared[other], jaccard = 0, both / (size + len(own) - both)
            alike = both >= OF_SMALLER * min(size, len(own)) and both >= OF_LARGER * max(size, len(own))
            if alike and (jaccard > best_jaccard or (jaccard == best_jaccard and other < best)):
                best, best_jaccard = other, jaccard
        chosen[rank] = order[best]
        if best == rank:
            for gene in own:
                holders[gene_ends[gene]] = rank
                gene_ends[gene] += 1
    return chosen
