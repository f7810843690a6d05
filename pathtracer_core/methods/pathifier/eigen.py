"""The top eigenvectors of a symmetric matrix, where how many are wanted depends on the eigenvalues.

These are the three steps of LAPACK's syevd, with the last taken only for the vectors that are kept. scipy's wrappers of
them would stop every other thread by holding the GIL.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from scipy.linalg import cython_lapack


def top_eigenpairs(matrix: np.ndarray, how_many: Callable[[np.ndarray], int]) -> tuple[np.ndarray, np.ndarray]:
    """The largest eigenvalues, ascending, and their vectors as rows. `matrix` is overwritten."""
    n, stride, real = len(matrix), max(len(matrix), 1), matrix.dtype
    (values, beside, reflections), vectors = np.empty((3, n), real), np.empty((n, n), real)
    work, indices = np.empty(n * (n + 64) + 4200, real), np.empty(5 * n + 3, np.intc)
    _lapack("sytrd", real, b"L", n, matrix, stride, values, beside, reflections, work, len(work))
    _lapack("stedc", real, b"I", n, values, beside, vectors, stride, work, len(work), indices, len(indices))
    first = n - how_many(values)
    kept = vectors[first:]
    _lapack("ormtr", real, b"L", b"L", b"N", n, len(kept), matrix, stride, reflections, kept, stride, work, len(work))
    return values[first:], kept


def _lapack(name: str, real: np.dtype[Any], *arguments: Any) -> None:
    failed = ctypes.c_int()
    _routine(("s" if real == np.float32 else "d") + name)(*map(_pointer, arguments), ctypes.byref(failed))
    if failed.value:
        raise np.linalg.LinAlgError(f"{name} failed")


def _pointer(argument: bytes | int | np.ndarray) -> Any:
    if isinstance(argument, np.ndarray):
        return ctypes.c_void_p(argument.ctypes.data)
    return argument if isinstance(argument, bytes) else ctypes.byref(ctypes.c_int(argument))


@cache
def _routine(name: str) -> Any:
    return ctypes.CFUNCTYPE(None)(get_cython_function_address(cython_lapack.__name__, name))
