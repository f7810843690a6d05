"""The one way that kernels are compiled, and how their machine code is kept between starts."""

import hashlib
import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.extending import register_jitable

Decorator = Callable[[Callable[..., Any]], Any]

#: Set while a kernel is being compiled.
COMPILING = threading.Event()
_PACKAGE = Path(__file__).parents[1]
_log = logging.getLogger(__name__)


@cache
def sources_hash() -> str:
    """A hash of every file that uses numba or defines a kernel. A kernel's constants belong in such a file."""
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    compiled = (text for text in sources if b"from numba" in text or b"compiled import" in text)
    return hashlib.sha256(b"".join(compiled)).hexdigest()[:12]


def compiler(*fastmath: str) -> Decorator:
    """A decorator for kernels that may take these of LLVM's fast-math liberties."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        # A kernel holds the code of those it calls, yet numba discards it only when its own file has changed.
        # The cache goes by a function's name, so a name that follows all the sources never finds outdated code.
        function.__qualname__ += f"_{sources_hash()}"
        options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": set(fastmath)}
        try:
            return njit(cache=True, **options)(function)
        except RuntimeError:  # Numba found no folder that it can write to, and it reads from no other.
            _warn_once("No folder can hold compiled code, so every start compiles. Set NUMBA_CACHE_DIR to keep it.")
            return njit(**options)(function)

    return compile_lazily


@cache
def _warn_once(message: str) -> None:
    _log.warning(message)


class _Announcer(event.Listener):
    """Says why a first start is slow. Numba sends no event for code that it loads from the cache."""

    def __init__(self) -> None:
        self._depth = 0

    def on_start(self, compilation: event.Event) -> None:
        self._depth += 1
        if compilation.data["dispatcher"].py_func.__qualname__.endswith(sources_hash()):
            _warn_once("Compiling for this processor. It can take half a minute, and is done only once.")
            COMPILING.set()

    def on_end(self, compilation: event.Event) -> None:
        self._depth -= 1
        if not self._depth:
            COMPILING.clear()


event.register("numba:compile", _Announcer())

#: Arithmetic is not reordered, so a sample's numbers do not depend on its place in a batch. Nor is it fused, except
#: where a kernel asks: it is optimised inside each caller, and two of those could round it differently.
kernel = compiler("nnan", "nsz")
#: A kernel whose sums may be taken in any order, so that they can use vector instructions.
summing_kernel = compiler("nnan", "nsz", "reassoc", "contract")
#: A piece of kernels, which is compiled into each of them and is not for Python to call. It may take and give lanes.
inlined: Decorator = register_jitable(forceinline=True, error_model="numpy", fastmath={"nnan", "nsz"})
