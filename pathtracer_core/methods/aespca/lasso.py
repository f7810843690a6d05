"""The adaptive lasso step of AES-PCA, by least-angle regression (Efron et al. 2004).

For a Gram matrix G and a target a, the path minimises (a - B)' G (a - B) + penalty * sum |B_j| / |a_j|.

Genes are kept in an order that has the k active ones first, and each has a column of `table`. Its k rows from
`_FACTOR` on hold the Cholesky factor R of their Gram matrix and, to its right, inv(R') times their products with the
other genes. A step then costs one pass over those rows, all of it along contiguous memory.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import (
    Lanes,
    aligned,
    count_less,
    filled,
    fused,
    lane_count,
    least,
    load,
    store,
    total,
    where_less,
    width,
)

#: A gene with less than this share of its variance outside the active genes adds nothing but rounding.
COLLINEAR = 1e-10

# The rows of `table`: the best B so far, in the genes' own order; inv(R') times the active genes' signed penalties; how
# fast B rises along the path; how far each gene is from entering or leaving. Then those that move with their gene:
# |a_j|, or 0 for a gene that may not enter; G (a - B); how fast that falls; B; and the factor.
_BEST, _SOLVED, _DIRECTION, _DISTANCE, _WEIGHT, _GRADIENT, _SLOPE, _COEFFICIENT, _FACTOR = range(9)
_LANES = lane_count()


def best_on_path(gram: np.ndarray, target: np.ndarray, eligible: np.ndarray, bic_penalty: float) -> np.ndarray:
    """The B of least BIC = (a - B)' G (a - B) + bic_penalty * nonzeros, among the path's breakpoints and B = 0."""
    n_genes = len(target)
    table = aligned((_FACTOR + n_genes, -(-n_genes // _LANES) * _LANES))
    _follow_path(gram, target, gram @ target, eligible, bic_penalty, np.arange(n_genes), table)
    return table[_BEST, :n_genes].copy()


@kernel
def mark_first_of_duplicates(gram: np.ndarray, first: np.ndarray) -> None:
    """The lasso keeps one of several identical genes. Take the first by name, so that rounding does not choose."""
    for i in range(len(gram)):
        first[i], bound = True, (1 - COLLINEAR) * (1 - COLLINEAR) * gram[i, i]
        for j in range(i):
            if gram[i, j] * gram[i, j] >= bound * gram[j, j]:
                first[i] = False


@kernel
def _follow_path(
    gram: np.ndarray,
    target: np.ndarray,
    gradient: np.ndarray,
    eligible: np.ndarray,
    bic_penalty: float,
    order: np.ndarray,
    table: np.ndarray,
) -> None:
    for row in range(_FACTOR):
        for j in range(table.shape[1]):
            table[row, j] = 0.0
    loss, penalty, entering, k = 0.0, 0.0, -1, 0
    for j in range(len(order)):
        table[_WEIGHT, j], table[_GRADIENT, j] = abs(target[j]) if eligible[j] else 0.0, gradient[j]
        loss += target[j] * gradient[j]
        if table[_WEIGHT, j] * abs(gradient[j]) > penalty:
            penalty, entering = table[_WEIGHT, j] * abs(gradient[j]), j
    least_bic = loss
    for _ in range(8 * len(order)):  # a path has about as many steps as genes; this only guards against cycling
        if entering >= 0:
            k += _enter(gram, table, order, k, entering)
        _solve_back(table, k)
        step, entering, leaving = _next_breakpoint(table, k, penalty)
        loss -= step * (2 * penalty - step) * _advance(table, step)
        penalty -= step
        if leaving >= 0:
            _leave(table, order, k, leaving)
            k -= 1
        if loss + bic_penalty * k < least_bic:
            least_bic = loss + bic_penalty * k
            for j in range(len(order)):
                table[_BEST, np.uintp(order[j])] = table[_COEFFICIENT, j]
        if bic_penalty * k > least_bic or (entering < 0 and leaving < 0):
            break


@inlined
def _swap(table: np.ndarray, order: np.ndarray, k: int, one: int, other: int) -> None:
    order[one], order[other] = order[other], order[one]
    for i in range(_WEIGHT, _FACTOR + k):
        table[i, one], table[i, other] = table[i, other], table[i, one]


@inlined
def _enter(gram: np.ndarray, table: np.ndarray, order: np.ndarray, k: int, gene: int) -> int:
    """Makes a gene active and returns 1, or bars it and returns 0 if the active genes already span it."""
    _swap(table, order, k, k, gene)
    side, new, first, own = table.shape[1], _FACTOR + k, k // width(table) * width(table), np.uintp(order[k])
    store(table, (new + 1) * side - width(table), filled(table, 0))
    for j in range(first, len(order)):
        table[new, np.uintp(j)] = gram[own, np.uintp(order[np.uintp(j)])]
    for i in range(_FACTOR, new, 4):  # four rows at a time; past the last, it stands in with a share of 0
        i1, i2, i3 = min(i + 1, new - 1), min(i + 2, new - 1), min(i + 3, new - 1)
        share0, share1 = table[i, k], table[i1, k] * (i + 1 < new)
        share2, share3 = table[i2, k] * (i + 2 < new), table[i3, k] * (i + 3 < new)
        for j in range(first, side, width(table)):
            shared = fused(load(table, i * side + j), share0, load(table, i1 * side + j) * share1)
            shared = fused(load(table, i2 * side + j), share2, fused(load(table, i3 * side + j), share3, shared))
            store(table, new * side + j, load(table, new * side + j) - shared)
    if table[new, k] <= COLLINEAR * gram[own, own]:
        table[_WEIGHT, k] = 0.0
        return 0
    scale = 1 / np.sqrt(table[new, k])
    added = ((1.0 if table[_GRADIENT, k] > 0 else -1.0) / table[_WEIGHT, k] - table[_SLOPE, k]) * scale
    for j in range(k):
        table[new, j] = 0.0
    for j in range(first, side, width(table)):
        row = load(table, new * side + j) * scale
        store(table, new * side + j, row)
        store(table, _SLOPE * side + j, fused(row, added, load(table, _SLOPE * side + j)))
    table[_SOLVED, k] = added
    return 1


@inlined
def _leave(table: np.ndarray, order: np.ndarray, k: int, gene: int) -> None:
    """Moves a gene past the other active ones, rotating rows so that the factor stays triangular."""
    side = table.shape[1]
    table[_COEFFICIENT, gene] = 0.0
    for i in range(gene, k - 1):
        _swap(table, order, i + 2, i, i + 1)
        at, below = table[_FACTOR + i, i], table[_FACTOR + i + 1, i]
        length = np.sqrt(at * at + below * below)
        cosine, sine = at / length, below / length
        for j in range((_FACTOR + i) * side + i // width(table) * width(table), (_FACTOR + i + 1) * side, width(table)):
            upper, lower = load(table, j), load(table, j + side)
            store(table, j, fused(upper, cosine, lower * sine))
            store(table, j + side, fused(lower, cosine, upper * -sine))
        at, below = table[_SOLVED, i], table[_SOLVED, i + 1]
        table[_SOLVED, i], table[_SOLVED, i + 1] = cosine * at + sine * below, cosine * below - sine * at
    for j in range(k - 1, side):
        table[_SLOPE, j] -= table[_SOLVED, k - 1] * table[_FACTOR + k - 1, j]
    table[_SOLVED, k - 1] = table[_DIRECTION, k - 1] = 0.0


@inlined
def _solve_back(table: np.ndarray, k: int) -> None:
    """A block of rows at a time: their sums over the later blocks do not wait for each other."""
    side, count = table.shape[1], width(table)
    for block in range((k - 1) // count * count, -1, -count):
        end = min(block + count, k)
        for i in range(block, end):
            known = filled(table, 0)
            for j in range(block + count, k, count):
                known = fused(load(table, (_FACTOR + i) * side + j), load(table, _DIRECTION * side + j), known)
            table[_DIRECTION, i] = table[_SOLVED, i] - total(known)
        for i in range(end - 1, block - 1, -1):
            rest = table[_DIRECTION, i]
            for j in range(end - 1, i, -1):
                rest -= table[np.uintp(_FACTOR + i), np.uintp(j)] * table[_DIRECTION, np.uintp(j)]
            table[_DIRECTION, i] = rest * (1 / table[_FACTOR + i, i])


@inlined
def _next_breakpoint(table: np.ndarray, k: int, penalty: float) -> tuple[float, int, int]:
    """How far the penalty falls until a gene enters or leaves, and which (-1 for none)."""
    side, count = table.shape[1], width(table)
    for j in range(k // count * count, side, count):
        weight = load(table, _WEIGHT * side + j)
        correlation, slope = weight * load(table, _GRADIENT * side + j), weight * load(table, _SLOPE * side + j)
        distance = min(_until(penalty - correlation, 1 - slope), _until(penalty + correlation, 1 + slope))
        store(table, _DISTANCE * side + j, distance)
    for j in range(k):
        coefficient, direction = table[_COEFFICIENT, j], table[_DIRECTION, j]
        table[_DISTANCE, j] = -coefficient / direction if coefficient * direction < 0 else np.inf
    nearest, gene = filled(table, penalty), 0
    for j in range(0, side, count):
        nearest = min(nearest, load(table, _DISTANCE * side + j))
    step = least(nearest)
    if step >= penalty:
        return penalty, -1, -1
    while count_less(step, load(table, _DISTANCE * side + gene)) == count:
        gene += count
    while table[_DISTANCE, gene] > step:
        gene += 1
    return step, gene if gene >= k else -1, gene if gene < k else -1


@inlined
def _until(gap: Lanes, rate: Lanes) -> Lanes:
    return where_less(1e-12, rate, max(gap, 0) / rate, np.inf)


@inlined
def _advance(table: np.ndarray, step: float) -> float:
    """Returns the squared length of `_SOLVED`, which is how fast the loss falls."""
    side, squares = table.shape[1], filled(table, 0)
    for j in range(0, side, width(table)):
        coefficients, gradients = _COEFFICIENT * side + j, _GRADIENT * side + j
        store(table, coefficients, fused(load(table, _DIRECTION * side + j), step, load(table, coefficients)))
        store(table, gradients, fused(load(table, _SLOPE * side + j), -step, load(table, gradients)))
        squares = fused(load(table, _SOLVED * side + j), load(table, _SOLVED * side + j), squares)
    return total(squares)
