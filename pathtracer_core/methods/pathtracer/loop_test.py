"""Do the samples go round a hole? Their hollowness, against that of filled clouds of the same size and flatness.

The null is uniform in an ellipsoid, the filled cloud that most resembles a ring. A Gaussian is too easy to beat.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import ascending
from pathtracer_core.curves.components import coordinates
from pathtracer_core.curves.consensus import consensus_curves
from pathtracer_core.curves.hollowness import hollowest_bend
from pathtracer_core.curves.layouts import take
from pathtracer_core.settings import Settings

_SUBSAMPLE = 300
#: The null's clouds have at most this many samples, so for a larger cohort p errs upwards. With more, the slight
#: hollow between three clusters would count as a loop.
_LARGEST_NULL = 150
#: Pathways share their draws within a cell of this grid. Width is the second component's SD over the first's, and
#: depth is the further components' root mean square SD over the second's. A narrower cloud is hollow by chance less
#: often, so the narrowest cell errs against calling it a loop.
_WIDTHS, _DEPTHS = (0.5, 0.7, 0.9), (0.1, 0.3, 0.5, 0.75)
_DRAWS_PER_BATCH = 32
#: (batches, low, high): more draws are made only while p lies between these bounds, where its precision matters.
_STAGES = ((1, 0.0, 0.4), (3, 0.0, 0.25), (8, 1e-7, 0.15), (32, 0.0, 0.0))
#: p is counted where at least this many draws are as large. The tail beyond is fitted to this share of the draws.
_FEWEST_BEYOND, _TAIL_SHARE = 10, 0.1


@dataclass(frozen=True)
class Hole:
    hollowness: float
    #: Components by vertices: the stretch of curve that goes round it.
    bend: np.ndarray


@dataclass(frozen=True)
class _Null:
    """All that the null's draws depend on."""

    n_samples: int
    #: Of each component, relative to the first.
    sds: tuple[float, ...]
    df: float
    seed: int


def find_hole(block: np.ndarray, points: np.ndarray, curves_through: Callable[[np.ndarray], np.ndarray]) -> Hole:
    """The hollowest bend. A large cohort is measured whole only if a subsample of it shows any hole."""
    if points.shape[1] > _SUBSAMPLE:
        hole = _hole(_subsample(block, points), curves_through)
        if hole.hollowness <= 1:
            return hole
    return _hole(points, curves_through)


def _hole(points: np.ndarray, curves_through: Callable[[np.ndarray], np.ndarray]) -> Hole:
    curves = curves_through(points)
    hollowness, curve, first, last = hollowest_bend(points, curves)
    return Hole(hollowness, curves[curve, :, first : last + 1])


@kernel
def _subsample(block: np.ndarray, points: np.ndarray) -> np.ndarray:
    """At evenly spaced ranks of the genes' sum, which no order of the samples changes even by rounding."""
    order = ascending(coordinates(block, np.ones((len(block), 1)))[0])
    for i in range(_SUBSAMPLE):
        order[i] = order[(2 * i + 1) * len(order) // (2 * _SUBSAMPLE)]
    return take(points, order[:_SUBSAMPLE])


def p_loop(hollowness: float, n_samples: int, variance: np.ndarray, settings: Settings) -> float:
    """The chance that a filled cloud with these components' variances is as hollow."""
    if not hollowness:
        return 1.0
    null = _Null(min(n_samples, _LARGEST_NULL), _grid_sds(variance), settings.degrees_of_freedom, settings.seed)
    for n_batches, low, high in _STAGES:
        p = _upper_tail(hollowness, _pool(null, n_batches))
        if not low < p < high:
            break
    return p


def _uniform_clouds(sds: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """Clouds by principal components by samples, drawn uniformly in an ellipsoid and scaled to just these SDs."""
    on_sphere = rng.standard_normal((_DRAWS_PER_BATCH, len(sds) + 2, n))
    # Dropping two coordinates fills the ball evenly.
    ball = on_sphere[:, 2:] / np.linalg.norm(on_sphere, axis=1, keepdims=True)
    ball -= ball.mean(axis=2, keepdims=True)
    left, _, right = np.linalg.svd(ball, full_matrices=False)
    return np.sqrt(n) * sds[:, None] * (left @ right)


def _grid_sds(variance: np.ndarray) -> tuple[float, ...]:
    first, second, *further = variance.tolist()
    second = max(second, _WIDTHS[0] ** 2 * first)
    own_width, own_depth = math.sqrt(second / first), math.sqrt(sum(further) / max(len(further), 1) / second)
    width = min(_WIDTHS, key=lambda cell: abs(cell - own_width))
    depth = min(_DEPTHS, key=lambda cell: abs(cell - own_depth))
    return (1.0, width, *[width * depth] * len(further))


def _upper_tail(hollowness: float, pool: np.ndarray) -> float:
    """Counted, or else continued by an exponential tail. The true one falls a little faster, so this errs upwards."""
    beyond = len(pool) - int(pool.searchsorted(hollowness))
    # Pathways share these draws, so the count's error does not average out over a run. Two SEs are added to it.
    counted = max(beyond, _FEWEST_BEYOND)
    p = min((counted + 2 * math.sqrt(counted)) / len(pool), 1.0)
    if beyond >= _FEWEST_BEYOND:
        return p
    tail = pool[-max(int(_TAIL_SHARE * len(pool)), _FEWEST_BEYOND) - 1 :]
    scale = max((tail[1:] - tail[0]).mean(), 0.01) * (1 + 1 / math.sqrt(len(tail) - 1))  # plus its SE
    return max(p * math.exp((pool[-_FEWEST_BEYOND] - hollowness) / scale), 1e-300)


@lru_cache(maxsize=512)
def _pool(null: _Null, n_batches: int) -> np.ndarray:
    return np.sort(np.concatenate([_draws(null, batch) for batch in range(n_batches)]))


@lru_cache(maxsize=4096)
def _draws(null: _Null, batch: int) -> np.ndarray:
    """Seeded by the null itself, so that a pathway's p depends neither on the other pathways nor on the threads."""
    rng = np.random.default_rng([null.seed, batch, *(round(1000 * sd) for sd in null.sds)])
    clouds = _uniform_clouds(np.array(null.sds), null.n_samples, rng)
    return np.array([hollowest_bend(cloud, consensus_curves(cloud, null.df))[0] for cloud in clouds])
