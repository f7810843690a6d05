"""Which of several curves through the same samples describes them best.

They are compared by likelihood, which penalises a long curve. The residual alone would prefer one that doubles back
through the noise of a straight cloud.
"""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import extent

_BINS = 16


@kernel
def put_lead_first(vertices: np.ndarray, projections: np.ndarray, arcs: np.ndarray, squares: np.ndarray) -> None:
    """Swaps the likeliest curve into first place in each of these arrays, whose first axis is the curve."""
    lead, least = 0, 1e300
    for curve in range(len(arcs)):
        loss = _negative_log_likelihood(arcs[curve], squares[curve], vertices.shape[1])
        if loss < least:
            lead, least = curve, loss
    for array in (vertices.reshape(len(arcs), -1), projections.reshape(len(arcs), -1), arcs, squares):
        for i in range(array.shape[1]):
            array[0, i], array[lead, i] = array[lead, i], array[0, i]


@kernel
def _negative_log_likelihood(arcs: np.ndarray, squares: np.ndarray, dimension: int) -> float:
    """Per sample and up to a constant: positions follow their histogram, and scatter is normal."""
    low, high = extent(arcs)
    if high - low < 1e-6:  # collapsed to a point
        return 1e299
    counts, residual, scale = np.zeros(_BINS), 0.0, _BINS / (high - low)
    for i in range(len(arcs)):
        counts[min(int((arcs[i] - low) * scale), _BINS - 1)] += 1
        residual += squares[i]
    entropy = np.log(high - low)
    for count in counts:
        entropy -= count / len(arcs) * np.log(max(count, 1.0) / len(arcs))
    return entropy + (dimension - 1) / 2 * np.log(max(residual, 1e-9))
