"""The curve round a hole: closed where the samples close it, and otherwise open at their widest gap.

Points and vertices are float64, components by count. A closed curve's last vertex repeats its first. A *turn* is a
position on it as a share of its length.
"""

import numpy as np

from pathtracer_core.curves.fitting import fit_coarse
from pathtracer_core.curves.projection import arc_lengths, interpolate, project
from pathtracer_core.curves.smoothing import GRID_SEGMENTS

_ROUNDS = 4
#: A ring is open at a gap that is at least this share of its length, is this many times as wide as any other, and
#: has less than this chance among evenly spread samples.
_LEAST_OPENING, _OPENING_RATIO, _OPENING_P = 0.04, 1.5, 0.05
#: A gap may hold one sample in this many, so that a few strays do not close a horseshoe.
_SAMPLES_PER_STRAY = 500


def fit_round(points: np.ndarray, bend: np.ndarray, df: float) -> np.ndarray:
    """The curve through samples that lie round the centroid of `bend`, a stretch of vertices."""
    turns = _angles(points, bend)
    for _ in range(_ROUNDS):
        ring = _smooth_periodic(points, turns, df)
        turns = turns_on(points, ring)
    opening = _opening(turns)
    if opening is None:
        return ring
    return fit_coarse(points, ((turns - opening) % 1)[None], df, 0.0, _ROUNDS)[0]


def is_closed(vertices: np.ndarray) -> bool:
    first = vertices[:, 0].tolist()
    return bool(first == vertices[:, -1].tolist() and first != vertices[:, 1].tolist())


def turns_on(points: np.ndarray, ring: np.ndarray) -> np.ndarray:
    arcs, turns = arc_lengths(ring), np.empty(points.shape[1])
    interpolate(arcs / arcs[-1], project(points, ring)[0], turns)
    return turns


def start_at(ring: np.ndarray, turn: float, direction: int) -> np.ndarray:
    """The same ring with evenly spaced vertices, from this turn once round, forwards (1) or backwards (-1)."""
    arcs = arc_lengths(ring)
    turns = (turn + direction * (np.arange(len(arcs)) % (len(arcs) - 1)) / (len(arcs) - 1)) % 1
    return np.array([np.interp(turns * arcs[-1], arcs, coordinate) for coordinate in ring])


def _angles(points: np.ndarray, bend: np.ndarray) -> np.ndarray:
    """In turns, about the bend's centroid and in the plane that fits it best."""
    centre = bend.mean(axis=1, keepdims=True)
    x, y = np.linalg.svd(bend - centre, full_matrices=False)[0][:, :2].T @ (points - centre)
    return np.arctan2(y, x) / (2 * np.pi) % 1


def _smooth_periodic(points: np.ndarray, turns: np.ndarray, df: float) -> np.ndarray:
    """A Fourier series with its curvature penalised, by as much as leaves `df` degrees of freedom on even turns."""
    harmonics = np.arange(1, GRID_SEGMENTS // 4 + 1)
    roughness = np.concatenate([[0], harmonics, harmonics]) ** 4.0
    weights = np.geomspace(1e-5, 1, 200)
    weight = weights[abs((1 / (1 + weights[:, None] * roughness)).sum(axis=1) - df).argmin()]

    def basis(at: np.ndarray) -> np.ndarray:
        waves = np.sqrt(2) * np.exp(2j * np.pi * harmonics[:, None] * at)
        return np.vstack([np.ones(len(at)), waves.real, waves.imag])

    design = basis(turns)
    coefficients = np.linalg.solve(design @ design.T + np.diag(len(turns) * weight * roughness), design @ points.T)
    ring = coefficients.T @ basis(np.arange(GRID_SEGMENTS) / GRID_SEGMENTS)
    return np.ascontiguousarray(np.hstack([ring, ring[:, :1]]))


def _opening(turns: np.ndarray) -> float | None:
    """The turn in the middle of the widest gap, if it stands out from the gaps elsewhere."""
    ordered, span = np.sort(turns), 1 + len(turns) // _SAMPLES_PER_STRAY
    gaps = np.concatenate([ordered[span:], ordered[:span] + 1]) - ordered
    widest = gaps.argmax()
    elsewhere = np.roll(gaps, -widest)[span : len(gaps) - span + 1]
    by_chance = 1 - (_OPENING_P / len(turns)) ** (1 / (len(turns) - 1))
    if gaps[widest] < max(_LEAST_OPENING, by_chance, _OPENING_RATIO * elsewhere.max()):
        return None
    return float(ordered[widest] + gaps[widest] / 2)
