"""The six curves of the consensus fit."""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.curves.fitting import fit_coarse
from pathtracer_core.curves.starts import unlabelled_starts

#: More rounds only let curves drift, which makes scores less stable and separates the groups less well.
_TOLERANCE, _ROUNDS = 0.001, 6


@kernel
def consensus_curves(points: np.ndarray, df: float) -> np.ndarray:
    """Curves by components by vertices. They depend neither on labels nor on the order of the samples."""
    return fit_coarse(points, unlabelled_starts(points), df, _TOLERANCE, _ROUNDS)
