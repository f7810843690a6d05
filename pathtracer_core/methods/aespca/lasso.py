"""The adaptive lasso step of AES-PCA, by least-angle regression (Efron et al. 2004).

For a Gram matrix G and a target a, the path minimises (a - B)' G (a - B) + penalty * sum |B_j| / |a_j|.

Genes are kept in an order that has the k active ones first. The first k rows of `factor` hold the Cholesky
factor R of their Gram matrix and, to its right, inv(R') times their products with the other genes. A step
then costs one pass over those rows, all of it along contiguous memory.
"""

import numpy as np

from pathtracer_core.compiled import compiler
from pathtracer_core.methods.lanczos import dot

#: A gene with less than this share of its variance outside the active genes adds nothing but rounding.
COLLINEAR = 1e-10

# The rows of `state`, which has a column per gene: |a_j|, or 0 for a gene that may not enter; G (a - B); how
# fast that falls along the path; and B.
_WEIGHT, _GRADIENT, _SLOPE, _COEFFICIENT = range(4)


@compiler()
def best_on_path(gram: np.ndarray, target: np.ndarray, eligible: np.ndarray, bic_penalty: float) -> np.ndarray:
    """The B of least BIC = (a - B)' G (a - B) + bic_penalty * nonzeros, among the path's breakpoints and B = 0."""
    n_genes = len(target)
    state, order = np.zeros((4, n_genes)), np.arange(n_genes)
    for j in range(n_genes):
        state[_WEIGHT, j] = abs(target[j]) * eligible[j]
        state[_GRADIENT, j] = dot(gram[j], target)
    factor, solved, direction = np.empty((n_genes, n_genes)), np.zeros(n_genes), np.zeros(n_genes)
    loss = dot(target, state[_GRADIENT])
    least, best = loss, np.zeros(n_genes)
    penalty, entering = 0.0, -1
    for j in range(n_genes):
        if state[_WEIGHT, j] * abs(state[_GRADIENT, j]) > penalty:
            penalty, entering = state[_WEIGHT, j] * abs(state[_GRADIENT, j]), j
    k = 0
    for _ in range(8 * n_genes):  # a path has about as many steps as genes; this only guards against cycling
        if entering >= 0:
            k += _enter(gram, factor, solved, state, order, k, entering)
        _solve_back(factor, solved, direction, k)
        step, entering, leaving = _next_breakpoint(state, direction, k, penalty)
        _advance(state, direction, k, step)
        loss -= step * (2 * penalty - step) * dot(solved[:k], solved[:k])
        penalty -= step
        if leaving >= 0:
            _leave(factor, solved, state, order, k, leaving)
            k -= 1
        if loss + bic_penalty * k < least:
            least = loss + bic_penalty * k
            for j in range(n_genes):
                best[order[j]] = state[_COEFFICIENT, j]
        if bic_penalty * k > least or (entering < 0 and leaving < 0):
            break
    return best


@compiler()
def _swap(factor: np.ndarray, state: np.ndarray, order: np.ndarray, k: int, one: int, other: int) -> None:
    order[one], order[other] = order[other], order[one]
    for i in range(len(state)):
        state[i, one], state[i, other] = state[i, other], state[i, one]
    for i in range(k):
        factor[i, one], factor[i, other] = factor[i, other], factor[i, one]


@compiler("contract")
def _enter(
    gram: np.ndarray, factor: np.ndarray, solved: np.ndarray, state: np.ndarray, order: np.ndarray, k: int, gene: int
) -> int:
    """Makes a gene active and returns 1, or bars it and returns 0 if the active genes already span it."""
    _swap(factor, state, order, k, k, gene)
    products, row = gram[order[k]], factor[k, k:]
    for j in range(len(row)):
        row[j] = products[order[k + j]]
    for i in range(k):
        above, share = factor[i, k:], factor[i, k]
        for j in range(len(row)):
            row[j] -= share * above[j]
    if row[0] <= COLLINEAR * products[order[k]]:
        state[_WEIGHT, k] = 0.0
        return 0
    scale, slope = 1 / np.sqrt(row[0]), state[_SLOPE, k:]
    added = (np.sign(state[_GRADIENT, k]) / state[_WEIGHT, k] - slope[0]) * scale
    for j in range(len(row)):
        row[j] *= scale
        slope[j] += added * row[j]
    for j in range(k):
        factor[k, j] = 0.0
    solved[k] = added
    return 1


@compiler("contract")
def _leave(factor: np.ndarray, solved: np.ndarray, state: np.ndarray, order: np.ndarray, k: int, gene: int) -> None:
    """Moves a gene past the other active ones, rotating rows so that the factor stays triangular."""
    state[_COEFFICIENT, gene] = 0.0
    for i in range(gene, k - 1):
        _swap(factor, state, order, i + 2, i, i + 1)
        upper, lower = factor[i, i:], factor[i + 1, i:]
        length = np.sqrt(upper[0] ** 2 + lower[0] ** 2)
        cosine, sine = upper[0] / length, lower[0] / length
        for j in range(len(upper)):
            upper[j], lower[j] = cosine * upper[j] + sine * lower[j], cosine * lower[j] - sine * upper[j]
        solved[i], solved[i + 1] = cosine * solved[i] + sine * solved[i + 1], cosine * solved[i + 1] - sine * solved[i]
    for j in range(k - 1, len(order)):
        state[_SLOPE, j] -= solved[k - 1] * factor[k - 1, j]


@compiler()
def _solve_back(factor: np.ndarray, solved: np.ndarray, direction: np.ndarray, k: int) -> None:
    for i in range(k - 1, -1, -1):
        direction[i] = (solved[i] - dot(factor[i, i + 1 : k], direction[i + 1 : k])) / factor[i, i]


@compiler()
def _next_breakpoint(state: np.ndarray, direction: np.ndarray, k: int, penalty: float) -> tuple[float, int, int]:
    """How far the penalty falls until a gene enters or leaves, and which (-1 for none)."""
    step, entering, leaving = penalty, -1, -1
    for j in range(k, state.shape[1]):
        correlation, slope = state[_WEIGHT, j] * state[_GRADIENT, j], state[_WEIGHT, j] * state[_SLOPE, j]
        if penalty - correlation < step * (1 - slope) and 1 - slope > 1e-12:
            step, entering = max(penalty - correlation, 0.0) / (1 - slope), j
        if penalty + correlation < step * (1 + slope) and 1 + slope > 1e-12:
            step, entering = max(penalty + correlation, 0.0) / (1 + slope), j
    for j in range(k):
        coefficient = state[_COEFFICIENT, j]
        if coefficient * direction[j] < 0 and abs(coefficient) < step * abs(direction[j]):
            step, entering, leaving = -coefficient / direction[j], -1, j
    return step, entering, leaving


@compiler()
def _advance(state: np.ndarray, direction: np.ndarray, k: int, step: float) -> None:
    for j in range(k):
        state[_COEFFICIENT, j] += step * direction[j]
    for j in range(state.shape[1]):
        state[_GRADIENT, j] -= step * state[_SLOPE, j]
