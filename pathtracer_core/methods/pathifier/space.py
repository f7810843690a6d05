"""A pathway's principal components, with genes in units of the SD of whichever samples are the references."""

import ctypes
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_lapack

from pathtracer_core.curves.components import largest_first
from pathtracer_core.methods.groups import Groups

#: Components with an SD above the first are kept. If those are too few, they are made up from those above the second.
_AMPLE_SD, _LEAST_SD, _ENOUGH = 1.1, 0.25, 4


@dataclass(frozen=True)
class Space:
    #: Components by samples, float64.
    points: np.ndarray
    #: "loadings", "variance", and the "gene_spread" and "offset" that lead from a block to the points.
    model: dict[str, np.ndarray]


@dataclass(frozen=True)
class Centred:
    """What a pathway's spaces share."""

    #: Genes by samples, each gene less its mean.
    values: np.ndarray
    mean: np.ndarray
    #: The genes' Gram matrix, unless the samples' is smaller.
    gram: np.ndarray | None

    @classmethod
    def of(cls, block: np.ndarray) -> Self:
        mean = block.mean(axis=1, dtype=np.float64)
        values = block - mean[:, None]
        return cls(values, mean, values @ values.T if len(values) <= values.shape[1] else None)

    def rounded(self) -> "Centred":
        """In float32, which decomposes twice as fast."""
        gram = None if self.gram is None else self.gram.astype(np.float32)
        return Centred(self.values.astype(np.float32), self.mean, gram)

    def space(self, groups: Groups) -> Space:
        n, among = self.values.shape[1], self.values[:, groups.references]
        spread = np.maximum(among.std(axis=1, ddof=min(groups.n_references - 1, 1)), groups.settings.min_sd)
        if self.gram is None:
            scaled = self.values / spread[:, None]
            gram = scaled.T @ scaled
        else:
            gram = self.gram / spread / spread[:, None]
        squares, vectors = _eigenpairs_above(gram, _AMPLE_SD**2 * (n - 1))
        if len(squares) < _ENOUGH:
            squares, vectors = np.linalg.eigh(gram)
        ample, fair = (int(np.count_nonzero(squares > sd**2 * (n - 1))) for sd in (_AMPLE_SD, _LEAST_SD))
        k = min(max(ample, _ENOUGH), fair, int(0.75 * n))
        if self.gram is None:
            vectors = scaled @ vectors / np.sqrt(np.maximum(squares, 1e-12))
        loadings, squares = largest_first(squares.astype(float), np.array(vectors, float, order="C"), k)
        weights = loadings / spread[:, None]
        model = {"loadings": loadings, "variance": squares / max(float(np.trace(gram)), 1e-300), "gene_spread": spread}
        points = weights.T.astype(gram.dtype) @ self.values
        return Space(np.asarray(points, np.float64), model | {"offset": self.mean @ weights})


def _eigenpairs_above(gram: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """As `scipy.linalg.eigh` with `subset_by_value`, which would stop every other thread by holding the GIL.

    Where its iteration fails, there are none.
    """
    n, real = len(gram), gram.dtype
    values, vectors, work = np.empty(n, real), np.empty((n, n), real), np.empty(64 * n + 1, real)
    support, indices = np.empty((2, 10 * n + 1), np.intc)
    size, stride, n_work, n_indices, found, failed = np.array([[n, max(n, 1), 64 * n + 1, 10 * n + 1, 0, 0]], np.intc).T
    low, high, tolerance = np.array([[least], [2 * (np.trace(gram) + least)], [0]], real)
    problem = size, gram.copy(), stride, low, high, size, size, tolerance
    results = found, values, vectors, stride, support, work, n_work, indices, n_indices, failed
    _syevr(real)(b"V", b"V", b"L", *(array.ctypes.data for array in problem + results))
    count = 0 if failed[0] else found[0]
    return values[:count], vectors[:count].T


@cache
def _syevr(real: np.dtype[Any]) -> Any:
    address = get_cython_function_address(cython_lapack.__name__, "ssyevr" if real == np.float32 else "dsyevr")
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 21)(address)
