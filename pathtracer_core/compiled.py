"""The one way that kernels are compiled, and how their machine code is kept between starts."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def sources_hash(package: Path = Path(__file__).parent) -> str:
    """A hash of every file that defines a kernel. The constants that a kernel reads belong in such a file."""
    sources = (path.read_bytes() for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"compiled import" in text)).hexdigest()


class _Cache(FunctionCache):
    """A kernel holds the code of those it calls, yet numba discards it only when its own file has changed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = sources_hash()


def compiler(*fastmath: str) -> Callable[[Callable[..., Any]], Any]:
    """A decorator for kernels that may take these of LLVM's fast-math liberties."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        compiled = njit(**_OPTIONS, fastmath=set(fastmath))(function)
        compiled._cache = _Cache(function)
        return compiled

    return compile_lazily


#: Arithmetic is not reordered, so a sample's numbers do not depend on its place in a batch. Nor is it fused: a kernel
#: is optimised again inside each caller, and a first run would then round otherwise than those that load the cache.
kernel = compiler("nnan", "nsz")
#: A kernel whose sums may be taken in any order, so that they can use vector instructions.
summing_kernel = compiler("nnan", "nsz", "reassoc", "contract")
