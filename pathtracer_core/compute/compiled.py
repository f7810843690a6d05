"""The one way that kernels are compiled, and how their machine code is kept between starts."""

import hashlib
import logging
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from numba import types
from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.cpu import CPUContext
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys
from numba.extending import intrinsic

Decorator = Callable[[Callable[..., Any]], Any]

#: In bytes. A vector that straddles two takes twice as long to read, and numba would align arrays to half of one.
CACHE_LINE = 64
#: Set while a kernel is being compiled.
COMPILING = threading.Event()
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def sources_hash(package: Path = Path(__file__).parents[1]) -> str:
    """A hash of every file that defines a kernel. The constants that a kernel reads belong in such a file."""
    sources = (path.read_bytes() for path in sorted(package.rglob("*.py")))
    return hashlib.sha256(b"".join(text for text in sources if b"compiled import" in text)).hexdigest()


class _Cache(FunctionCache):
    """A kernel holds the code of those it calls, yet numba discards it only when its own file has changed."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = sources_hash()
        # Code is indexed before it is written. Meanwhile another process must not find older code under its name.
        self._cache_file._data_name_pattern = f"{sources_hash()[:16]}-{self._cache_file._data_name_pattern}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Machine code needs only numba's runtime. Numba's own version first imports its whole compiler, and scipy."""
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


class _Library(JITCodeLibrary):
    """Numba makes machine code of each function, and again inside each caller. Only what Python calls needs any."""

    @property
    def _entered(self) -> bool:
        return any(function.name.startswith("_ZN7cpython") for function in self._final_module.functions)

    @property
    def codegen(self) -> Any:
        return super().codegen if self._entered or not self._finalized else SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        """The whole module is optimised in the end, which is enough."""
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        if self._entered:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._entered:
            super()._finalize_final_module()
        self._finalized = True


@cache
def _announce() -> None:
    logging.getLogger(__name__).warning("Compiling for this processor. It takes some seconds, and is done only once.")


class _Compiler(Compiler):
    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Numba compiles one function at a time, so other people's functions never meet this library."""
        _announce()
        codegen = self.state.targetctx.codegen()
        codegen._library_class = _Library
        CPUContext.get_preferred_array_alignment = lambda *_: CACHE_LINE  # type: ignore[method-assign]
        COMPILING.set()
        try:
            return super().compile_extra(function)
        finally:
            COMPILING.clear()
            del codegen._library_class


class _Kernel(CPUDispatcher):
    """Other kernels call its `part`, which is spared the conversion of Python's objects."""

    part: Any
    _cache: Any

    @property
    def _numba_type_(self) -> Any:
        return self.part._numba_type_


class _Part(CPUDispatcher):
    """Numba would compile a function again for each constant that is passed to it."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(tuple(map(types.unliteral, args)), kws)


def _part(fastmath: tuple[str, ...], **options: bool) -> Decorator:
    own = {"nopython": True, "fastmath": set(fastmath), "no_cpython_wrapper": True, **options}
    return lambda function: _Part(function, targetoptions=_OPTIONS | own)


def compiler(*fastmath: str) -> Decorator:
    """A decorator for kernels that may take these of LLVM's fast-math liberties."""

    def compile_lazily(function: Callable[..., Any]) -> Any:
        options = _OPTIONS | {"nopython": True, "nogil": True, "fastmath": set(fastmath)}
        compiled = _Kernel(function, targetoptions=options, pipeline_class=_Compiler)
        compiled._cache, compiled.part = _Cache(function), _part(fastmath)(function)
        return compiled

    return compile_lazily


#: Arithmetic is not reordered, so a sample's numbers do not depend on its place in a batch. Nor is it fused, except
#: where a kernel asks: it is optimised inside each caller, and two of those could round it differently.
kernel = compiler("nnan", "nsz")
#: A kernel whose sums may be taken in any order, so that they can use vector instructions.
summing_kernel = compiler("nnan", "nsz", "reassoc", "contract")
#: A piece of kernels, which Python cannot call and which makes no array. It may take and give lanes.
inlined = _part(("nnan", "nsz"), forceinline=True, _nrt=False)
#: An instruction for kernels: a function from its arguments' types to its signature and a writer of its LLVM code.
instruction: Decorator = intrinsic
