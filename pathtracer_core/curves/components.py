"""Principal components of a block: genes by samples, float32, each gene centred."""

from functools import cache

import numpy as np

from pathtracer_core.compute.compiled import kernel, summing_kernel

#: Up to this many genes a full decomposition is quickest. Beyond it, Lanczos steps find the top components alone.
_FEW_GENES = 28
#: Beyond this many genes, forming their Gram matrix costs more than the Lanczos steps it would speed up.
_MANY_GENES = 128


def top_components(block: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Loadings (genes by components) and each component's sum of squares, the largest first."""
    if len(block) <= _FEW_GENES:
        squares, vectors = np.linalg.eigh((block @ block.T).astype(np.float64))
        return largest_first(squares, vectors, count)
    from_gram = len(block) <= min(_MANY_GENES, 2 * block.shape[1])
    return _lanczos(block @ block.T if from_gram else block, from_gram, count)


@kernel
def coordinates(block: np.ndarray, loadings: np.ndarray) -> np.ndarray:
    """Components by samples. A BLAS product would round a sample differently in different batches."""
    points = np.zeros((loadings.shape[1], block.shape[1]))
    for first in range(0, len(block), 4):  # four genes to each pass over the points, the last ones with no weight
        g1, g2, g3 = min(first + 1, len(block) - 1), min(first + 2, len(block) - 1), min(first + 3, len(block) - 1)
        for c in range(len(points)):
            w0, w1 = loadings[first, c], loadings[g1, c] * (g1 > first)
            w2, w3 = loadings[g2, c] * (g2 > g1), loadings[g3, c] * (g3 > g2)
            for i in range(block.shape[1]):
                total = points[c, i] + w0 * block[first, i] + w1 * block[g1, i]
                points[c, i] = total + w2 * block[g2, i] + w3 * block[g3, i]
    return points


@summing_kernel
def total_squares(block: np.ndarray) -> float:
    total = 0.0
    for gene in range(len(block)):
        for i in range(block.shape[1]):
            total += np.float64(block[gene, i]) ** 2
    return total


@kernel
def largest_first(squares: np.ndarray, vectors: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The top eigenpairs, largest first, signed so that loadings sum above 0. The sum of cubes breaks a tie."""
    count = min(count, len(squares))
    loadings, kept = np.empty((len(vectors), count)), np.empty(count)
    for c in range(count):
        signed_sum = 0.0
        for gene in range(len(vectors)):
            signed_sum += vectors[gene, -1 - c] + 0.01 * vectors[gene, -1 - c] ** 3
        for gene in range(len(vectors)):
            loadings[gene, c] = vectors[gene, -1 - c] if signed_sum >= 0 else -vectors[gene, -1 - c]
        kept[c] = max(squares[-1 - c], 0.0)
    return loadings, kept


def _lanczos(matrix: np.ndarray, is_gram: bool, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Extends an orthonormal basis until it holds the top eigenvectors to float32's precision."""
    n_genes = len(matrix)
    basis, diagonal, off_diagonal = np.empty((0, n_genes)), np.empty(n_genes), np.empty(n_genes)
    done, steps = 0, min(2 * count + 12, n_genes)
    while True:
        basis = np.concatenate([basis, _random_rows(steps + 1, n_genes)[len(basis) :]])
        squares, vectors = np.linalg.eigh(_extend(matrix, is_gram, basis, diagonal, off_diagonal, done, steps))
        error = off_diagonal[steps - 1] * abs(vectors[-1, -count:]).max()
        if steps == n_genes or error <= 1e-6 * squares[-count] + 1e-8 * squares[-1]:
            return largest_first(squares[-count:], basis[:steps].T @ vectors[:, -count:], count)
        done, steps = steps, min(steps + max(6, steps // 4), n_genes)


@cache
def _noise(size: int) -> np.ndarray:
    return np.random.default_rng(0).standard_normal(size)


def _random_rows(n_rows: int, n_genes: int) -> np.ndarray:
    """Seeded random vectors: the first starts the Lanczos steps, and the others restart them after a breakdown."""
    return _noise(1 << (n_rows * n_genes).bit_length())[: n_rows * n_genes].reshape(n_rows, n_genes)


@summing_kernel
def _extend(
    matrix: np.ndarray,
    is_gram: bool,
    basis: np.ndarray,
    diagonal: np.ndarray,
    off_diagonal: np.ndarray,
    done: int,
    steps: int,
) -> np.ndarray:
    """Lanczos steps, with full reorthogonalisation. Returns the lower half of the tridiagonal matrix so far."""
    image = np.empty(len(matrix))
    if not done:
        _orthonormalise(basis[0], basis, done)
    for step in range(done, steps):
        _multiply(matrix, is_gram, basis[step], image)
        diagonal[step] = dot(image, basis[step])
        off_diagonal[step] = _orthonormalise(image, basis, step + 1)
        if off_diagonal[step] > 1e-9 * diagonal[0]:
            for gene in range(len(image)):
                basis[step + 1, gene] = image[gene]
        else:
            _orthonormalise(basis[step + 1], basis, step + 1)
    tridiagonal = np.zeros((steps, steps))
    for step in range(steps):
        tridiagonal[step, step] = diagonal[step]
        if step:
            tridiagonal[step, step - 1] = off_diagonal[step - 1]
    return tridiagonal


@summing_kernel
def _multiply(matrix: np.ndarray, is_gram: bool, vector: np.ndarray, out: np.ndarray) -> None:
    """The genes' Gram matrix times a vector."""
    operand = np.zeros(matrix.shape[1], np.float32)
    for gene in range(len(matrix)):
        weight = np.float32(vector[gene])
        if is_gram:
            operand[gene] = weight
        else:
            for i in range(len(operand)):
                operand[i] += weight * matrix[gene, i]
    for gene in range(len(matrix)):
        total = np.float32(0)
        for i in range(len(operand)):
            total += matrix[gene, i] * operand[i]
        out[gene] = total


@summing_kernel
def _orthonormalise(vector: np.ndarray, basis: np.ndarray, count: int) -> float:
    """Gram-Schmidt against the first `count` rows, twice for accuracy. Returns the norm before scaling to 1."""
    for _ in range(2):
        for row in range(count):
            overlap = dot(vector, basis[row])
            for gene in range(len(vector)):
                vector[gene] -= overlap * basis[row, gene]
    length = np.sqrt(dot(vector, vector))
    for gene in range(len(vector)):
        vector[gene] /= max(length, 1e-290)
    return length


@summing_kernel
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
