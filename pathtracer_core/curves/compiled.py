"""The one way that curve kernels are compiled."""

from typing import Any

from numba import njit

# Arithmetic may be fused, but is never reordered, so a sample's numbers do not depend on its place in a batch.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_FUSED = {"contract", "nnan", "nsz"}

#: A kernel that Python calls.
kernel = njit(**_OPTIONS, fastmath=_FUSED)
#: A kernel whose sums may be taken in any order, so that they can use vector instructions.
summing_kernel = njit(**_OPTIONS, fastmath=_FUSED | {"reassoc"})
