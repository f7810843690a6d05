"""First principal components of nested sets of genes, from their Gram matrix.

SuperPCA needs hundreds of them a pathway. Each set is the one before with a few more genes, so a handful of
Lanczos steps from the last answer finds the next.
"""

import numpy as np

from pathtracer_core.compiled import compiler
from pathtracer_core.methods.base import Skip

#: A Gram matrix of this many genes takes 200 MB, and each worker holds a few.
LARGEST_PATHWAY = 5000
N_THRESHOLDS = 20
#: The thresholds of a larger pathway are spread over this many of its best genes.
MOST_GENES = 500
#: Residuals, relative to the eigenvalue: for loadings that are reported, and for draws from the null.
EXACT, ROUGH = 1e-11, 5e-3
_MOST_STEPS = 200


def refuse_oversized(block: np.ndarray) -> None:
    if len(block) > LARGEST_PATHWAY:
        raise Skip(f"with more than {LARGEST_PATHWAY:,} measured genes")


def first_axis(gram: np.ndarray) -> np.ndarray:
    """The top eigenvector, of either sign."""
    axis = np.zeros(len(gram))
    _refine(gram, axis, len(gram), EXACT, _workspace(len(gram)))
    return axis


@compiler()
def best_components(
    gram: np.ndarray,
    effects: np.ndarray,
    spreads: np.ndarray,
    residual_products: np.ndarray,
    min_genes: int,
    keep: int,
    tolerance: float,
) -> np.ndarray:
    """For each row of the genes' effects and spreads, the loadings of `keep` thresholds: rows by `keep` by genes.

    `residual_products` are the genes' products with the outcome's residuals. The components that correlate most
    with those are kept, best first; where there are fewer thresholds, the rest stay zero.
    """
    n_rows, n_genes = effects.shape
    loadings, work = np.zeros((n_rows, keep, n_genes)), _workspace(n_genes)
    for row in range(n_rows):
        order, sizes = _nested_sets(_strengths(effects[row], spreads[row]), min_genes)
        axes, variances = _nested_axes(gram, order, sizes, tolerance, work)
        merits = np.zeros(len(sizes))
        for i in range(len(sizes)):
            for j in range(sizes[i]):
                merits[i] += axes[i, j] * residual_products[row, order[j]]
            merits[i] = abs(merits[i]) / np.sqrt(variances[i]) if variances[i] > 0 else 0.0
        for place, i in enumerate(_descending(merits)[:keep]):
            for j in range(sizes[i]):
                loadings[row, place, order[j]] = axes[i, j]
    return loadings


@compiler()
def _descending(values: np.ndarray) -> np.ndarray:
    """A stable argsort, largest first. Counting vectorises, and compiles far sooner than NumPy's sorts."""
    order = np.zeros(len(values), np.int64)
    for i in range(len(values)):
        ahead, value, earlier, later = 0, values[i], values[:i], values[i:]
        for j in range(len(earlier)):
            ahead += earlier[j] >= value
        for j in range(len(later)):
            ahead += later[j] > value
        order[ahead] = i
    return order


@compiler()
def _strengths(effects: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """|U| / (s + median s), so that a gene cannot rank high through a tiny s alone."""
    order, strengths = _descending(spreads), np.zeros(len(effects))
    median = (spreads[order[(len(order) - 1) // 2]] + spreads[order[len(order) // 2]]) / 2
    for j in range(len(effects)):
        if effects[j] != 0:
            strengths[j] = abs(effects[j]) / max(spreads[j] + median, 1e-150)
    return strengths


@compiler()
def _quantile(descending: np.ndarray, share: float) -> float:
    position = (1 - share) * (len(descending) - 1)
    above = min(int(position), len(descending) - 2)
    return descending[above] + (position - above) * (descending[above + 1] - descending[above])


@compiler()
def _nested_sets(strengths: np.ndarray, min_genes: int) -> tuple[np.ndarray, np.ndarray]:
    """The genes from strongest to weakest, and each distinct number of them that passes a threshold."""
    order, capped = _descending(strengths), np.empty(len(strengths))
    for j in range(len(order)):
        capped[j] = strengths[order[j]]
    cap = _quantile(capped, max(1 - min_genes / len(order), 0.0))
    for j in range(len(order)):
        capped[j] = min(capped[j], cap)
    sizes, count, size = np.empty(N_THRESHOLDS, np.int64), 0, 0
    for step in range(N_THRESHOLDS - 1, -1, -1):
        threshold = _quantile(capped[:MOST_GENES], step / N_THRESHOLDS)
        while size < len(order) and capped[size] + 1e-6 > threshold:
            size += 1
        if count == 0 or size > sizes[count - 1]:
            sizes[count] = size
            count += 1
    return order, sizes[:count]


@compiler()
def _nested_axes(
    gram: np.ndarray, order: np.ndarray, sizes: np.ndarray, tolerance: float, work: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each set's first axis, over the genes in `order`, and its eigenvalue."""
    most = sizes[-1]
    ordered, axes, variances = np.empty((most, most)), np.zeros((len(sizes), most)), np.empty(len(sizes))
    for i in range(most):
        products = gram[order[i]]
        for j in range(most):
            ordered[i, j] = products[order[j]]
    for i in range(len(sizes)):
        if i > 0 and variances[i - 1] > 0:
            before = axes[i - 1, : sizes[i - 1]]
            for j in range(sizes[i]):
                axes[i, j] = before[j] if j < len(before) else dot(before, ordered[j]) / variances[i - 1]
        variances[i] = _refine(ordered, axes[i], sizes[i], tolerance, work)
    return axes, variances


@compiler()
def _workspace(n_genes: int) -> np.ndarray:
    """Rows for the Lanczos vectors; then the diagonal, the off-diagonal and the eigenvector of their tridiagonal."""
    return np.empty((_MOST_STEPS + 4, max(n_genes, _MOST_STEPS + 1)))


@compiler("reassoc", "contract")
def dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for j in range(len(left)):
        total += left[j] * right[j]
    return total


@compiler("reassoc", "contract")
def _normalise(vector: np.ndarray) -> float:
    length = np.sqrt(dot(vector, vector))
    scale = 1 / length if length > 0 else 0.0
    for j in range(len(vector)):
        vector[j] *= scale
    return length


@compiler("reassoc", "contract")
def _multiply(matrix: np.ndarray, vector: np.ndarray, product: np.ndarray) -> None:
    """Four rows at a time, which hides the cost of starting so many short loops."""
    last = len(vector) - 1
    for i in range(0, len(vector), 4):
        i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        sum0 = sum1 = sum2 = sum3 = 0.0
        for j in range(len(vector)):
            sum0 += matrix[i, j] * vector[j]
            sum1 += matrix[i1, j] * vector[j]
            sum2 += matrix[i2, j] * vector[j]
            sum3 += matrix[i3, j] * vector[j]
        product[i], product[i1], product[i2], product[i3] = sum0, sum1, sum2, sum3


@compiler("reassoc", "contract")
def _refine(matrix: np.ndarray, axis: np.ndarray, size: int, tolerance: float, work: np.ndarray) -> float:
    """Turns `axis`, a guess or zeros, into the top eigenvector of the first `size` rows; returns the eigenvalue."""
    diagonal, beside, mixture = work[-3], work[-2], work[-1]
    for j in range(size):  # the irregular nudge keeps the guess from being orthogonal to the answer
        work[0, j] = axis[j] + 1e-3 * ((j * j * 40503 + j * 28657 + 9973) % 65536 + 16384) / 65536
    _normalise(work[0, :size])
    top, steps = 0.0, 0
    while steps < _MOST_STEPS:
        current, following, previous = work[steps, :size], work[steps + 1, :size], work[max(steps - 1, 0), :size]
        _multiply(matrix, current, following)
        along, back = dot(current, following), beside[steps - 1] if steps else 0.0
        for j in range(size):
            following[j] -= along * current[j] + back * previous[j]
        diagonal[steps], beside[steps] = along, _normalise(following)
        steps += 1
        # The old eigenvalue, coupled in full to the new row, bounds the new one from above.
        bound = (top + along) / 2 + np.sqrt((top - along) ** 2 / 4 + back**2)
        if bound <= 0:
            return 0.0
        top = _largest_root(diagonal, beside, steps, bound)
        if beside[steps - 1] * _tridiagonal_axis(diagonal, beside, steps, top, mixture) <= tolerance * top:
            break
    for j in range(size):
        axis[j] = 0.0
    for i in range(steps):
        for j in range(size):
            axis[j] += mixture[i] * work[i, j]
    _normalise(axis[:size])
    return top


@compiler("reassoc", "contract")
def _largest_root(diagonal: np.ndarray, beside: np.ndarray, size: int, bound: float) -> float:
    """Laguerre's method on a tridiagonal matrix's characteristic polynomial, scaled so that the bound is 1."""
    scale, root = 1 / bound, 1.0
    for _ in range(30):
        value, slope, bend = root - diagonal[0] * scale, 1.0, 0.0
        old_value, old_slope, old_bend = 1.0, 0.0, 0.0
        for i in range(1, size):
            gap, link = root - diagonal[i] * scale, (beside[i - 1] * scale) ** 2
            bend, old_bend = gap * bend + 2 * slope - link * old_bend, bend
            slope, old_slope = gap * slope + value - link * old_slope, slope
            value, old_value = gap * value - link * old_value, value
        if value <= 0 or slope <= 0:
            break
        spread = (size - 1) * ((size - 1) * slope**2 - size * value * bend)
        step = size * value / (slope + np.sqrt(max(spread, 0.0)))
        root -= step
        if step < 1e-7:  # convergence is cubic
            break
    return root * bound


@compiler("reassoc", "contract")
def _tridiagonal_axis(diagonal: np.ndarray, beside: np.ndarray, size: int, top: float, axis: np.ndarray) -> float:
    """Fills in the top eigenvector from its small end, which is stable, and returns that end at unit length."""
    axis[size - 1], axis[size], total = 1.0, 0.0, 1.0
    for i in range(size - 1, 0, -1):
        axis[i - 1] = ((top - diagonal[i]) * axis[i] - beside[i] * axis[i + 1]) * (1 / beside[i - 1])
        total += axis[i - 1] ** 2
    return 1 / np.sqrt(total)
