"""Pathifier's curve, how much it moves between resamples, and the pruning of components that move it.

Points are float64, components by samples.
"""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import extent
from pathtracer_core.curves.fitting import fit_coarse, fit_fine
from pathtracer_core.curves.layouts import take
from pathtracer_core.curves.projection import project
from pathtracer_core.curves.starts import start_between
from pathtracer_core.methods.groups import Groups
from pathtracer_core.methods.placement import locate

_TOLERANCE, _ROUNDS = 0.0005, 200
_RESAMPLES, _RESAMPLED_SHARE = 100, 0.8
_STABLE_ENOUGH = 0.05


@dataclass(frozen=True)
class Pruning:
    """The positions of the components that stay, and the instability with all components and with those."""

    kept: np.ndarray
    before: float
    after: float


@kernel
def fit_between(
    points: np.ndarray, references: np.ndarray, others: np.ndarray, df: float
) -> tuple[np.ndarray, np.ndarray]:
    """The vertices and positions of the curve that starts on the line from the references to the others."""
    start, residual = start_between(points, references, others)
    return fit_fine(points, start, residual, df, _TOLERANCE, _ROUNDS)


def places_between(points: np.ndarray, groups: Groups) -> np.ndarray:
    """The samples' places on the coarse curve from the same start."""
    start, _ = start_between(points, groups.references, groups.others)
    curves = fit_coarse(points, start[None], groups.settings.degrees_of_freedom, _TOLERANCE, _ROUNDS)
    return project(points, curves[0])[0]


def draw_resamples(groups: Groups) -> np.ndarray:
    """Rows of sample positions: all references, and 80% of the other samples."""
    rng = np.random.default_rng(groups.settings.seed)
    # Samples in neither group are on the curve too, so they always stay, as the references do.
    staying, others = np.flatnonzero(~groups.others), np.flatnonzero(groups.others)
    size = max(int(_RESAMPLED_SHARE * len(others)), 1)
    return np.array([np.union1d(staying, rng.choice(others, size, replace=False)) for _ in range(_RESAMPLES)])


def prune(points: np.ndarray, groups: Groups, resamples: np.ndarray) -> Pruning:
    """Drops one component at a time for as long as that makes the curve clearly steadier."""
    k, labelled = len(points), (groups.references, groups.others, groups.settings.degrees_of_freedom)
    kept, rows = np.arange(k), np.array(resamples, np.uint32, order="C")
    before = current = _instability(points, *labelled, rows)
    while len(kept) >= max(int(0.8 * k), 6) and current > _STABLE_ENOUGH:
        vertices, _ = fit_between(points[kept], *labelled)
        residuals = np.square(points[kept] - locate(points[kept], vertices[None]).projections[0]).mean(axis=1)
        options = [np.delete(kept, worst) for worst in np.argsort(-residuals)[: max(5, k // 10)]]
        outcomes = [_instability(points[option], *labelled, rows) for option in options]
        if current - min(outcomes) < min(0.009, max(0.002, 1.5 / k)):
            break
        kept, current = options[np.argmin(outcomes)], min(outcomes)
    return Pruning(kept, before, current)


@kernel
def _instability(
    points: np.ndarray, references: np.ndarray, others: np.ndarray, df: float, resamples: np.ndarray
) -> float:
    """Each sample's SD of PDS over the resamples that hold it, averaged over samples."""
    n, size = points.shape[1], resamples.shape[1]
    counts, sums, squares = np.zeros(n), np.zeros(n), np.zeros(n)
    own_references, own_others = np.empty(size, np.bool_), np.empty(size, np.bool_)
    for row in range(len(resamples)):
        chosen = resamples[row]
        for i in range(size):
            own_references[i], own_others[i] = references[chosen[i]], others[chosen[i]]
        _, positions = fit_between(take(points, chosen), own_references, own_others, df)
        length = max(extent(positions)[1], 1e-12)
        for i in range(size):
            counts[chosen[i]] += 1
            sums[chosen[i]] += positions[i] / length
            squares[chosen[i]] += (positions[i] / length) ** 2
    total, n_held = 0.0, 0
    for i in range(n):
        if counts[i] > 1:
            total += np.sqrt(max(squares[i] - sums[i] ** 2 / counts[i], 0.0) / (counts[i] - 1))
            n_held += 1
    return total / max(n_held, 1)
