"""Counts that need more than a division by their sum: those that were logged, and shallow ones."""

import math
import zlib

import numpy as np

from pathtracer_core.compute.slices import row_slices

#: With fewer reads than this for each gene seen, depth decides which genes are zero, and CPM cannot undo that. The
#: second limit holds where depths are uneven, as there the shallower samples are still plainly the noisier.
_SHALLOW, _SHALLOW_IF_UNEVEN, _UNEVEN = 10, 40, 1.5
#: The share of libraries that may stay under the common depth, so that the poorest few do not set it.
_POOREST = 0.05


def find_base(some: np.ndarray) -> float | None:
    """The base to which these genes by samples are log(count + 1), if they are.

    Then the lowest turn back into whole numbers: not all, since RSEM and Salmon split some reads between genes.
    """
    if some.shape[1] > 2:  # A constant gene would repeat one value, which may turn into a whole number by chance.
        some = some[np.fmax.reduce(some, axis=1) > np.fmin.reduce(some, axis=1)]
    ordered = np.sort(some[~np.isnan(some)]).astype(np.float64)
    if not len(ordered) or ordered[0] < 0:
        return None
    for base in (2, math.e, 10):
        # A floor says nothing, nor does a value near zero. In high values, the file's rounding hides the count.
        start, stop = np.searchsorted(ordered, np.log([1.5, 11.5]) / np.log(base))
        start = max(start, np.searchsorted(ordered, ordered[0], "right"))
        counts = np.power(base, ordered[start : max(stop, start + 100)].clip(max=30)) - 1
        whole = np.rint(counts[(np.abs(counts - np.rint(counts)) < 0.05) & (counts < 1e6)])
        levels, repeats = np.unique(whole, return_counts=True)
        commonest = repeats.max(initial=0)  # left out, so that no one value decides
        share = (len(whole) - commonest) / max(len(counts) - commonest, 1)
        if len(whole) > 20 and share > 0.4 and len(set(levels) - {1, 3, 7}) > 2:
            return base
    return None


def are_scaled_intensities(some: np.ndarray, base: float) -> bool:
    """Old arrays' intensities are whole too. But few are at the floor, and all samples are on one level already."""
    zeros, ones = (np.sum(np.abs(some - math.log(count + 1, base)) < 0.05) for count in (0, 1))
    levels = np.quantile(np.nan_to_num(some), 0.75, axis=0) * math.log2(base)
    return bool(ones > max(2 * zeros, 20) and levels.std() < 0.1)


def unlogged(values: np.ndarray, base: float) -> np.ndarray:
    """A copy as counts. Those that are whole but for the file's rounding are made whole."""
    counts = np.empty(values.shape, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):  # in a column that is no sample
        for rows in row_slices(*values.shape):
            exact = np.expm1(values[rows].astype(np.float64) * math.log(base))
            whole = np.rint(exact)
            counts[rows] = np.where(np.abs(exact - whole) < 0.01 + 0.004 * exact, whole, exact)
    return counts


def is_shallow(totals: np.ndarray, detected: np.ndarray) -> bool:
    """Of libraries with these sums, and these numbers of genes above zero."""
    if not len(totals):
        return False
    low, high = np.quantile(totals, [0.1, 0.9])
    limit = _SHALLOW_IF_UNEVEN if high > _UNEVEN * low else _SHALLOW
    return bool(np.quantile(totals / np.maximum(detected, 1), 0.25) < limit)


def common_depth(totals: np.ndarray) -> int:
    return max(int(np.quantile(totals, _POOREST, method="lower")), 1) if len(totals) else 1


def downsampled(
    values: np.ndarray, names: np.ndarray, rows: np.ndarray, columns: np.ndarray, depths: np.ndarray
) -> np.ndarray:
    """A copy in which each of these columns keeps its depth of reads in these rows, or is scaled up to that many.

    The rows are drawn in the order of their `names`, and a column's own counts seed its draw. So neither the order of
    the matrix nor its other samples play a part.
    """
    result = np.array(values, np.float32)
    ranks = np.unique(names, return_inverse=True)[1]
    for at, depth in zip(columns, depths.astype(np.int64), strict=True):
        column = result[:, at]
        order = rows[np.lexsort((column[rows], ranks))]
        order = order[column[order] > 0]
        reads = np.rint(column[order]).astype(np.int64)
        if depth < reads.sum() < 10**9:  # numpy's limit
            column[order] = np.random.default_rng(zlib.crc32(reads.data)).multivariate_hypergeometric(reads, depth)
        else:
            column[order] *= depth / (column[order].sum(dtype=np.float64) or 1)
    return result
