"""The one way that curve kernels are compiled."""

from typing import Any

from numba import njit

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Arithmetic is not reordered, so a sample's numbers do not depend on its place in a batch. Nor is it fused: a kernel
# is optimised again inside each caller, and a first run would then round otherwise than those that load the cache.
_IN_ORDER = {"nnan", "nsz"}

#: A kernel that Python calls.
kernel = njit(**_OPTIONS, fastmath=_IN_ORDER)
#: A kernel whose sums may be taken in any order, so that they can use vector instructions.
summing_kernel = njit(**_OPTIONS, fastmath=_IN_ORDER | {"reassoc", "contract"})
