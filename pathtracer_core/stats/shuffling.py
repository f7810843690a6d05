"""Shuffles of the samples, for every permutation test."""

import numpy as np

from pathtracer_core.compute.compiled import kernel


def shuffles(random: np.random.Generator, count: int, n_samples: int, strata: np.ndarray | None = None) -> np.ndarray:
    """`count` permutations of the samples' positions, as rows.

    With `strata`, a code for each sample such as its batch or its patient, a sample trades places only with those of
    its own stratum.
    """
    rows = np.tile(np.arange(n_samples), (count, 1))
    random.permuted(rows, axis=1, out=rows)
    if strata is not None and np.ptp(strata):
        # Sorting by stratum leaves each stratum's samples in random order. Small integers sort in linear time.
        codes = (strata - strata.min()).astype(np.min_scalar_type(np.ptp(strata)))
        by_stratum = np.take_along_axis(rows, codes[rows].argsort(axis=1, kind="stable"), axis=1)
        rows[:, codes.argsort(kind="stable")] = by_stratum
    return rows


@kernel
def shuffled_labels(labels: np.ndarray, members: np.ndarray, edges: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` copies of a mask, each shuffled within strata. `edges` cut the positions `members` into those strata.

    Only the places of the true labels are drawn, which is far quicker than `shuffles` when they are few.
    """
    np.random.seed(seed)  # noqa: NPY002  (in numba this seeds the calling thread's generator alone)
    masks, deck = np.empty((count, len(labels)), np.bool_), members.copy()
    for mask in masks:
        for i in range(len(labels)):
            mask[i] = labels[i]
        for stratum in range(len(edges) - 1):
            start, end, n_true = edges[stratum], edges[stratum + 1], 0
            for sample in members[start:end]:
                n_true, mask[sample] = n_true + labels[sample], False
            for i in range(start, start + n_true):
                j = i + int(np.random.random() * (end - i))  # noqa: NPY002
                deck[i], deck[j] = deck[j], deck[i]
                mask[deck[i]] = True
    return masks
