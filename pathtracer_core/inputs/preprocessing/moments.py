"""Means and SDs of a matrix's rows, without a float64 copy of it."""

import numpy as np

from pathtracer_core.compute.slices import for_row_slices


def row_moments(values: np.ndarray, *, ddof: int) -> np.ndarray:
    """Each row's mean, and each row's SD, over the values it has. Every row must have more than `ddof`."""
    moments = np.empty((2, len(values)))

    def measure(rows: slice) -> None:
        block, gaps = values[rows].astype(np.float64), np.flatnonzero(np.isnan(values[rows]))
        counts = values.shape[1] - np.bincount(gaps // values.shape[1], minlength=len(block))
        block.flat[gaps] = 0
        means = block.sum(axis=1) / counts
        block -= means[:, None]
        block.flat[gaps] = 0
        moments[:, rows] = means, np.sqrt(np.einsum("ij,ij->i", block, block) / (counts - ddof))

    for_row_slices(measure, *values.shape)
    return moments
