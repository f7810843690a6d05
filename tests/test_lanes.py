import numpy as np
import pytest
from numba import njit

from pathtracer_core.compute import lanes
from pathtracer_core.compute.lanes import (
    count_less,
    filled,
    fused,
    greatest,
    least,
    load,
    store,
    total,
    where_less,
    width,
)


@njit
def exercise(a, b, doubles, out):
    x, y, step = load(a, 1), load(b, 0), width(a)
    results = x + y, 2 - x, x * 0.5, min(x, y), max(x, 0), fused(x, y, 3), lanes.sqrt(x * x), where_less(x, y, x, 7)
    for row, result in enumerate(results):
        store(out, row * step, result)
    store(out, 8 * step, lanes.load_as(a, doubles, 1))
    return least(x), greatest(x), total(x + filled(a, 1)), count_less(x, y)


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_lanes_do_what_numpy_does(dtype):
    n = lanes.BYTES // np.dtype(dtype).itemsize
    a, b = np.random.default_rng(0).integers(-20, 20, (2, n + 1)).astype(dtype)  # so that nothing is rounded
    x, y, out = a[1:], b[:-1], np.empty((9, n), dtype)
    thirds = np.arange(n + 1) / 3
    assert exercise(a, b, thirds, out) == (x.min(), x.max(), (x + 1).sum(), (x < y).sum())
    expected = x + y, 2 - x, x / 2, np.minimum(x, y), x.clip(0), x * y + 3, abs(x), np.where(x < y, x, 7)
    np.testing.assert_array_equal(out, [*expected, thirds[1:].astype(dtype)])
