"""First principal components of nested sets of genes, from their Gram matrix.

SuperPCA needs hundreds of them a pathway. Each set is the one before with a few more genes, so a handful of
Lanczos steps from the last answer finds the next. They are taken in the precision of the Gram matrix.

The kernels keep vectors as rows of `work`, with zeros up to a whole number of lanes. They read the Gram matrix as
`triangle`: its lower half with the diagonal halved, in bands of four rows that are padded alike.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import (
    Lanes,
    aligned,
    filled,
    fused,
    lane_count,
    load,
    store,
    total,
    where_less,
    width,
)
from pathtracer_core.methods.base import Skip

#: A Gram matrix of this many genes takes 200 MB, and each worker holds a few.
LARGEST_PATHWAY = 5000
N_THRESHOLDS = 20
#: The thresholds of a larger pathway are spread over this many of its best genes.
MOST_GENES = 500
#: Residuals, relative to the eigenvalue: for loadings that are reported, and for draws from the null.
EXACT, ROUGH = 1e-11, 5e-3
_MOST_STEPS = 200

# The rows of `work`: 0, 1, 2, ...; the nudge; the genes' residual products; the sums along the triangle's rows; each
# set's axis; the Lanczos vectors.
_PLACES, _NUDGE, _PRODUCTS, _SUMS, _AXES = range(5)
_VECTORS = _AXES + N_THRESHOLDS
# The rows of `small`: the Lanczos steps' tridiagonal matrix and its eigenvector; each set's merit and size.
_DIAGONAL, _BESIDE, _MIXTURE, _MERITS, _SIZES = range(5)


def refuse_oversized(block: np.ndarray) -> None:
    if len(block) > LARGEST_PATHWAY:
        raise Skip(f"with more than {LARGEST_PATHWAY:,} measured genes")


def first_axis(gram: np.ndarray) -> np.ndarray:
    """The top eigenvector, of either sign."""
    n_genes = len(gram)
    return best_axes(gram, np.arange(n_genes)[None], np.array([[n_genes]]), np.zeros((1, n_genes)), 1, EXACT)[0, 0]


def best_components(
    gram: np.ndarray,
    effects: np.ndarray,
    spreads: np.ndarray,
    residual_products: np.ndarray,
    min_genes: int,
    keep: int,
    tolerance: float,
) -> np.ndarray:
    """`best_axes` of the `nested_sets`."""
    return best_axes(gram, *nested_sets(effects, spreads, min_genes), residual_products, keep, tolerance)


def nested_sets(effects: np.ndarray, spreads: np.ndarray, min_genes: int) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the genes from strongest to weakest; and how many pass each threshold, from the highest down.

    A gene's strength is |U| / (s + median s), so that it cannot rank high through a tiny s alone.
    """
    n_rows, n_genes = effects.shape
    middle = np.sort(spreads)[:, (n_genes - 1) // 2 : n_genes // 2 + 1]
    median = (middle[:, :1] + middle[:, -1:]) / 2
    strengths = np.abs(effects) / np.maximum(spreads + median, 1e-150, dtype=float)
    orders, sizes = (-strengths).argsort(), np.empty((n_rows, N_THRESHOLDS), np.intp)
    _count_passing(strengths, orders, min_genes, sizes)
    return orders, sizes


def best_axes(
    gram: np.ndarray, orders: np.ndarray, sizes: np.ndarray, residual_products: np.ndarray, keep: int, tolerance: float
) -> np.ndarray:
    """The loadings of `keep` of each row's nested sets: rows by `keep` by genes.

    `residual_products` are the genes' products with the outcome's residuals. The components that correlate most
    with those are kept, best first; where there are fewer distinct sets, the rest stay zero.
    """
    lanes = lane_count(gram.dtype)
    side = -(-int(sizes.max()) // lanes) * lanes
    n_vectors = _VECTORS + _MOST_STEPS + 1
    space = aligned((n_vectors + (side + lanes) // 2, side), gram.dtype)
    loadings, small = np.zeros((len(orders), keep, len(gram)), gram.dtype), np.empty((_SIZES + 1, _MOST_STEPS + 1))
    work, triangle = space[:n_vectors], space[n_vectors:].ravel()
    _search(gram, orders, sizes, residual_products, tolerance, triangle, work, small, loadings)
    return loadings


@kernel
def _count_passing(strengths: np.ndarray, orders: np.ndarray, min_genes: int, sizes: np.ndarray) -> None:
    """The thresholds are quantiles of the strengths, which are first capped so that `min_genes` always pass."""
    n_genes = strengths.shape[1]
    for row in range(len(strengths)):
        own, order, size = strengths[row], orders[row], 0
        cap = _quantile(own, order, n_genes, min(min_genes / n_genes, 1.0), np.inf)
        for step in range(N_THRESHOLDS):
            threshold = _quantile(own, order, min(n_genes, MOST_GENES), (step + 1) / N_THRESHOLDS, cap)
            while size < n_genes and own[order[size]] + 1e-6 > threshold:
                size += 1
            sizes[row, step] = size


@inlined
def _quantile(values: np.ndarray, descending: np.ndarray, count: int, share_above: float, cap: float) -> float:
    """Among the `count` largest values, once capped."""
    position = share_above * (count - 1)
    at = int(position)
    above, below = min(values[descending[at]], cap), min(values[descending[min(at + 1, count - 1)]], cap)
    return above + (position - at) * (below - above)


@kernel
def _search(
    gram: np.ndarray,
    orders: np.ndarray,
    sizes: np.ndarray,
    residual_products: np.ndarray,
    tolerance: float,
    triangle: np.ndarray,
    work: np.ndarray,
    small: np.ndarray,
    loadings: np.ndarray,
) -> None:
    side = work.shape[1]
    for j in range(side):  # the irregular nudge keeps a guess from being orthogonal to the answer
        work[_PLACES, j], work[_PRODUCTS, j] = j, 0
        work[_NUDGE, j] = 1e-3 * ((j * j * 40503 + j * 28657 + 9973) % 65536 + 16384) / 65536
    for row in range(len(orders)):
        order, size, variance, count = orders[row], 0, 0.0, 0
        _fill_triangle(gram, order, sizes[row, -1], triangle)
        for j in range(sizes[row, -1]):
            work[_PRODUCTS, j] = residual_products[row, order[j]]
        for step in range(sizes.shape[1]):
            if sizes[row, step] == size:
                continue
            before, size, axis = size if variance > 0 else 0, sizes[row, step], _AXES + count
            _guess(triangle, work, axis - 1, variance, before, size)
            variance, steps = _refine(triangle, work, small, size, tolerance)
            product = _mix(work, small, steps, axis, size)
            small[_MERITS, count] = abs(product) / np.sqrt(variance) if variance > 0 else 0.0
            small[_SIZES, count] = size
            count += 1
        for place in range(min(loadings.shape[1], count)):
            best = 0
            for other in range(count):
                best = other if small[_MERITS, other] > small[_MERITS, best] else best
            small[_MERITS, best] = -1
            for j in range(int(small[_SIZES, best])):
                loadings[row, place, order[j]] = work[_AXES + best, j]


@inlined
def _padded(size: int, like: np.ndarray) -> int:
    return (size + width(like) - 1) // width(like) * width(like)


@inlined
def _fill_triangle(gram: np.ndarray, order: np.ndarray, size: int, triangle: np.ndarray) -> None:
    start = 0
    for i in range((size + 3) // 4 * 4):
        length = _padded(i + 1, triangle)
        for j in range(length - width(triangle) if i < size else 0, length, width(triangle)):
            store(triangle, start + j, filled(triangle, 0))
        if i < size:
            gene = np.uintp(order[i])
            for j in range(i):
                triangle[np.uintp(start + j)] = gram[gene, np.uintp(order[j])]
            triangle[start + i] = gram[gene, gene] / 2
        start += length


@inlined
def _multiply(triangle: np.ndarray, work: np.ndarray, vector: int, product: int, first: int, size: int) -> None:
    """Rows `first` to `size` of the triangle times a vector, into `_SUMS`; and their transpose, into `product`."""
    side, start, zero = work.shape[1], 0, filled(work, 0)
    source, target = vector * side, product * side
    for j in range(0, size, width(work)):
        store(work, target + j, zero)
    for i in range(0, size, 4):
        length = _padded(i + 1, work)
        if i + 4 > first:
            x0, x1, x2, x3 = work[vector, i], work[vector, i + 1], work[vector, i + 2], work[vector, i + 3]
            sum0 = sum1 = sum2 = sum3 = zero
            for j in range(0, length, width(work)):
                row0, row1 = load(triangle, start + j), load(triangle, start + length + j)
                row2, row3 = load(triangle, start + 2 * length + j), load(triangle, start + 3 * length + j)
                x, y = load(work, source + j), load(work, target + j)
                sum0, sum1 = fused(row0, x, sum0), fused(row1, x, sum1)
                sum2, sum3 = fused(row2, x, sum2), fused(row3, x, sum3)
                store(work, target + j, y + fused(row0, x0, fused(row1, x1, fused(row2, x2, row3 * x3))))
            work[_SUMS, i], work[_SUMS, i + 1] = total(sum0), total(sum1)
            work[_SUMS, i + 2], work[_SUMS, i + 3] = total(sum2), total(sum3)
        start += 4 * length


@inlined
def _scale(work: np.ndarray, vector: int, size: int, squares: Lanes) -> float:
    """To unit length. Returns the length that it had."""
    start, length = vector * work.shape[1], np.sqrt(total(squares))
    for j in range(start, start + size, width(work)):
        store(work, j, load(work, j) * (1 / length if length > 0 else 0.0))
    return length


@inlined
def _guess(triangle: np.ndarray, work: np.ndarray, last: int, variance: float, before: int, size: int) -> None:
    """The first Lanczos vector: the last axis for the genes `before`, and a new gene as it goes with that component."""
    side, squares = work.shape[1], filled(work, 0)
    if before:
        _multiply(triangle, work, last, _VECTORS, before, size)
    for j in range(0, size, width(work)):
        places, guess = load(work, _PLACES * side + j), load(work, _NUDGE * side + j)
        if before:
            added = load(work, _SUMS * side + j) * (1 / variance)
            guess = guess + where_less(places, before, load(work, last * side + j), added)
        guess = where_less(places, size, guess, 0)
        squares = fused(guess, guess, squares)
        store(work, _VECTORS * side + j, guess)
    _scale(work, _VECTORS, size, squares)


@inlined
def _refine(
    triangle: np.ndarray, work: np.ndarray, small: np.ndarray, size: int, tolerance: float
) -> tuple[float, int]:
    """Lanczos steps until they hold the top eigenvector of `size` genes. Returns its eigenvalue and their number."""
    side, top, back, steps = work.shape[1], 0.0, 0.0, 0
    while steps < _MOST_STEPS:
        at = _VECTORS + steps
        current, following, previous = at * side, (at + 1) * side, max(at - 1, _VECTORS) * side
        _multiply(triangle, work, at, at + 1, 0, size)
        products = squares = filled(work, 0)
        for j in range(0, size, width(work)):
            image = load(work, following + j) + load(work, _SUMS * side + j)
            image = where_less(load(work, _PLACES * side + j), size, image, 0)
            products = fused(image, load(work, current + j), products)
            store(work, following + j, fused(load(work, previous + j), -back, image))
        along = total(products)
        for j in range(0, size, width(work)):
            rest = fused(load(work, current + j), -along, load(work, following + j))
            squares = fused(rest, rest, squares)
            store(work, following + j, rest)
        # The old eigenvalue, coupled in full to the new row, bounds the new one from above. At first it is exact.
        bound = (top + along) / 2 + np.sqrt((top - along) * (top - along) / 4 + back * back)
        if bound <= 0:
            return 0.0, 0
        back = _scale(work, at + 1, size, squares)
        small[_DIAGONAL, steps], small[_BESIDE, steps] = along, back
        steps += 1
        top = _largest_root(small, steps, bound) if steps > 2 else bound
        if back * _tridiagonal_axis(small, steps, top) <= tolerance * top:
            break
    return top, steps


@inlined
def _mix(work: np.ndarray, small: np.ndarray, steps: int, axis: int, size: int) -> float:
    """Makes the eigenvector from the Lanczos vectors, and returns its residual product."""
    side, squares, products = work.shape[1], filled(work, 0), filled(work, 0)
    for j in range(0, size, width(work)):
        mixed = filled(work, 0)
        for i in range(steps):
            mixed = fused(load(work, (_VECTORS + i) * side + j), small[_MIXTURE, i], mixed)
        squares, products = fused(mixed, mixed, squares), fused(mixed, load(work, _PRODUCTS * side + j), products)
        store(work, axis * side + j, mixed)
    for j in range(_padded(size, work), side, width(work)):
        store(work, axis * side + j, filled(work, 0))
    length = _scale(work, axis, size, squares)
    return total(products) / length if length > 0 else 0.0


@inlined
def _largest_root(small: np.ndarray, size: int, bound: float) -> float:
    """Laguerre's method on a tridiagonal matrix's characteristic polynomial, scaled so that the bound is 1."""
    scale, root = 1 / bound, 1.0
    for _ in range(30):
        value, slope, bend = root - small[_DIAGONAL, 0] * scale, 1.0, 0.0
        old_value, old_slope, old_bend = 1.0, 0.0, 0.0
        for i in range(1, size):
            gap, link = root - small[_DIAGONAL, i] * scale, small[_BESIDE, i - 1] * scale
            link *= link
            bend, old_bend = gap * bend + 2 * slope - link * old_bend, bend
            slope, old_slope = gap * slope + value - link * old_slope, slope
            value, old_value = gap * value - link * old_value, value
        if value <= 0 or slope <= 0:
            break
        spread = (size - 1) * ((size - 1) * slope * slope - size * value * bend)
        step = size * value / (slope + np.sqrt(max(spread, 0.0)))
        root -= step
        if step < 1e-7:  # convergence is cubic
            break
    return root * bound


@inlined
def _tridiagonal_axis(small: np.ndarray, size: int, top: float) -> float:
    """Fills in the top eigenvector from its small end, which is stable, and returns that end at unit length."""
    entry, after, squares = 1.0, 0.0, 1.0
    small[_MIXTURE, size - 1] = entry
    for i in range(size - 1, 0, -1):
        rest = (top - small[_DIAGONAL, i]) * entry - small[_BESIDE, i] * after
        entry, after = rest * (1 / small[_BESIDE, i - 1]), entry
        small[_MIXTURE, i - 1], squares = entry, squares + entry * entry
    return 1 / np.sqrt(squares)
