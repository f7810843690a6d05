"""Statistics of very many scores against one model, compiled: a score to each lane, so that no sum waits for another.

Samples are in the solver's order; the solver's i-th is in column `columns[i]` of the scores. `x` is work space,
samples by lanes.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import (
    Lanes,
    aligned,
    filled,
    fused,
    lane_count,
    load,
    sqrt,
    store,
    where_less,
    width,
)
from pathtracer_core.stats.models.risk_sets import RiskSets, sum_at_risk
from pathtracer_core.stats.models.solver import LEAST_INFORMATION


def score_rows(
    values: np.ndarray, columns: np.ndarray, sets: RiskSets, vectors: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """For each model, each row's score and its variance: 0 and 0 where the covariates leave it no variance.

    A model's `vectors` are the residuals, the variances, the relative risks, then the directions that the covariates
    account for. Its `shares` are, per event, one over the squared sum of the risks.
    """
    result = np.empty((len(vectors), 2, len(values) + lane_count()))
    x, sums = aligned((2, len(columns), lane_count()))
    _scores(values, columns, sets, vectors, shares, x, sums, result)
    return result[:, :, : len(values)]


def shuffled(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`vectors[:, rows]`, several times faster."""
    result = np.empty((len(vectors), *rows.shape), vectors.dtype)
    _gather(vectors, rows, result)
    return result


@inlined
def standardise(scores: np.ndarray, first: int, columns: np.ndarray, x: np.ndarray) -> Lanes:
    """Fills `x` with the rows from `first` on, at mean 0 and SD 1.

    Returns what they were multiplied by, or 0 if their SD is mere rounding.
    """
    n, count = len(columns), width(x)
    for i in range(n):
        for lane in range(count):
            x[i, lane] = scores[np.uintp(min(first + lane, len(scores) - 1)), np.uintp(columns[i])]
    mean = squares = filled(x, 0)
    for i in range(n):
        mean = mean + load(x, i * count)
    mean = mean / n
    for i in range(n):
        centred = load(x, i * count) - mean
        squares = fused(centred, centred, squares)
    spread = sqrt(squares / (n - 1))
    scale = where_less(1e-12 * max(mean, 0 - mean), spread, 1 / spread, 0)
    for i in range(n):
        store(x, i * count, (load(x, i * count) - mean) * scale)
    return scale


@kernel
def _scores(
    values: np.ndarray,
    columns: np.ndarray,
    sets: RiskSets,
    vectors: np.ndarray,
    shares: np.ndarray,
    x: np.ndarray,
    sums: np.ndarray,
    result: np.ndarray,
) -> None:
    n, count = len(columns), width(x)
    for first in range(0, len(values), count):
        scale = standardise(values, first, columns, x)
        for model in range(len(vectors)):
            score = variance = explained = filled(x, 0)
            for i in range(n):
                value = load(x, i * count)
                score = fused(value, vectors[model, 0, i], score)
                variance = fused(value * value, vectors[model, 1, i], variance)
            sum_at_risk(sets, vectors[model, 2], x, 1, sums)
            for event in range(shares.shape[1]):
                at_risk = load(sums, event * count)
                explained = fused(at_risk * at_risk, shares[model, event], explained)
            for direction in range(3, vectors.shape[1]):
                along = filled(x, 0)
                for i in range(n):
                    along = fused(load(x, i * count), vectors[model, direction, i], along)
                explained = fused(along, along, explained)
            unit = where_less(LEAST_INFORMATION * n, variance - explained, 1 / scale, 0)
            store(result, 2 * model * result.shape[2] + first, score * unit)
            store(result, (2 * model + 1) * result.shape[2] + first, max(variance - explained, 0) * unit * unit)


@kernel
def _gather(vectors: np.ndarray, rows: np.ndarray, result: np.ndarray) -> None:
    for vector in range(len(vectors)):
        for k in range(len(rows)):
            for j in range(rows.shape[1]):
                result[vector, k, j] = vectors[vector, np.uintp(rows[k, j])]
