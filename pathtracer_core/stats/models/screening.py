"""Statistics of very many scores against one model, compiled: a score to each lane, so that no sum waits for another.

Samples are in the solver's order; the solver's i-th is in column `columns[i]` of the scores. `x` is work space,
samples by lanes.
"""

import numpy as np

from pathtracer_core.compiled import inlined, kernel
from pathtracer_core.lanes import (
    Lanes,
    aligned,
    filled,
    fused,
    greatest,
    lane_count,
    load,
    sqrt,
    store,
    where_less,
    width,
)
from pathtracer_core.stats.models.solver import COX, LEAST_INFORMATION, Problem

#: The largest linear predictor that `_exp` takes.
_LARGEST_PREDICTOR = 32.0
#: By precision: the relative error at which steps end. Less information than this for each event is rounding.
_TOLERANCES = {np.dtype(np.float64): 5e-7, np.dtype(np.float32): 5e-4}


def lone_fits(scores: np.ndarray, columns: np.ndarray, problem: Problem, null_intercept: float) -> np.ndarray:
    """Cox or logistic models with no covariates, by plain steps: the Wald statistics, slopes and intercepts.

    The statistic is infinite where `fit_rows` must take more care.
    """
    lanes = lane_count(scores.dtype)
    x, weights = aligned((2, len(columns), lanes), scores.dtype)
    result = np.empty((3, len(scores) + lanes), scores.dtype)
    _lone_fits(scores, columns, problem, null_intercept, _TOLERANCES[scores.dtype], x, weights, result)
    return result[:, : len(scores)]


def score_rows(
    values: np.ndarray, columns: np.ndarray, ends: np.ndarray, vectors: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """For each model, each row's score and its variance: 0 and 0 where the covariates leave it no variance.

    A model's `vectors` are the residuals, the variances, the relative risks, then the directions that the covariates
    account for. Its `shares` are, per event time, the events over the squared sum of the risks.
    """
    result = np.empty((len(vectors), 2, len(values) + lane_count()))
    _scores(values, columns, ends, vectors, shares, aligned((len(columns), lane_count())), result)
    return result[:, :, : len(values)]


def shuffled(vectors: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """`vectors[:, rows]`, several times faster."""
    result = np.empty((len(vectors), *rows.shape), vectors.dtype)
    _gather(vectors, rows, result)
    return result


@inlined
def _standardise(scores: np.ndarray, first: int, columns: np.ndarray, x: np.ndarray) -> tuple[Lanes, Lanes, Lanes]:
    """Fills `x` with the rows from `first` on, at mean 0 and SD 1.

    Returns their mean; what they were multiplied by, or 0 if their SD is mere rounding; and the largest size in `x`.
    """
    n, count = len(columns), width(x)
    for i in range(n):
        for lane in range(count):
            x[i, lane] = scores[np.uintp(min(first + lane, len(scores) - 1)), np.uintp(columns[i])]
    mean = squares = reach = filled(x, 0)
    for i in range(n):
        mean = mean + load(x, i * count)
    mean = mean / n
    for i in range(n):
        centred = load(x, i * count) - mean
        squares, reach = fused(centred, centred, squares), max(reach, centred * centred)
    spread = sqrt(squares / (n - 1))
    scale = where_less(1e-12 * max(mean, 0 - mean), spread, 1 / spread, 0)
    for i in range(n):
        store(x, i * count, (load(x, i * count) - mean) * scale)
    return mean, scale, sqrt(reach) * scale


@inlined
def _exp(predictor: Lanes) -> Lanes:
    """To 1e-9, as a short series raised to the 256th power."""
    t = predictor * (1 / 256)
    value = fused(fused(fused(t, 1 / 5040, 1 / 720), t, 1 / 120), t, 1 / 24)
    value = fused(fused(fused(fused(value, t, 1 / 6), t, 1 / 2), t, 1), t, 1)
    for _ in range(8):
        value = value * value
    return value


@inlined
def _cox(x: np.ndarray, risks: np.ndarray, problem: Problem) -> tuple[Lanes, Lanes, Lanes]:
    """The gradient and information of a Cox model with one column, and how fast that information changes."""
    gradient = information = change = total = first = second = third = filled(x, 0)
    i = 0
    for block in range(len(problem.ends)):
        end, deaths = problem.ends[block], problem.deaths[block]
        others = total, first, second, third
        while i < end:
            value, risk = load(x, i * width(x)), load(risks, i * width(x))
            total, first = total + risk, first + risk * value
            second, third = second + risk * value * value, fused(risk * value * value, value, third)
            i += 1
            if i == end - deaths:
                others = total, first, second, third
        for death in range(deaths):
            gone = problem.efron * death / deaths  # Efron takes a growing share of the tied events out of the risk set.
            share = 1 / fused(others[0], gone, total * (1 - gone))
            mean = fused(others[1], gone, first * (1 - gone)) * share
            variance = fused(others[2], gone, second * (1 - gone)) * share - mean * mean
            skew = fused(others[3], gone, third * (1 - gone)) * share - mean * fused(mean, mean, 3 * variance)
            gradient = gradient + (load(x, (end - 1 - death) * width(x)) - mean)
            information, change = information + variance, change + skew
    return gradient, information, change


@inlined
def _logistic(x: np.ndarray, odds: np.ndarray, response: np.ndarray) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The slope's gradient and information given the intercept; the intercept's own step; the weighted mean of x."""
    residuals = gradient = total = first = second = filled(x, 0)
    for i in range(len(x)):
        value, control = load(x, i * width(x)), 1 / (1 + load(odds, i * width(x)))
        residual, weight = response[i] - 1 + control, load(odds, i * width(x)) * control * control
        residuals, gradient = residuals + residual, fused(residual, value, gradient)
        total, first, second = total + weight, fused(weight, value, first), fused(weight * value, value, second)
    mean = first / total
    return gradient - mean * residuals, second - mean * first, residuals / total, mean


@kernel
def _lone_fits(
    scores: np.ndarray,
    columns: np.ndarray,
    problem: Problem,
    null_intercept: float,
    tolerance: float,
    x: np.ndarray,
    weights: np.ndarray,
    result: np.ndarray,
) -> None:
    least = 0.0
    for event in problem.response:
        least += tolerance * event
    for first in range(0, len(scores), width(x)):
        centre, scale, reach = _standardise(scores, first, columns, x)
        slope, intercept, wald, going = filled(x, 0), filled(x, null_intercept), filled(x, np.inf), filled(x, 1)
        for attempt in range(12):
            if attempt:
                for i in range(0, x.size, width(x)):
                    store(weights, i, _exp(fused(load(x, i), slope * going, intercept * going)))
            else:
                for i in range(0, x.size, width(x)):
                    store(weights, i, _exp(intercept))
            shift = mean = change = filled(x, 0)
            if problem.family == COX:
                gradient, information, change = _cox(x, weights, problem)
            else:
                gradient, information, shift, mean = _logistic(x, weights, problem.response)
            going = where_less(least, information, going, 0)
            # Halley's step, where `change` is known. What is then left of the error is the square of the move.
            step = gradient / max(fused(change * 0.5, gradient / information, information), information * 0.5)
            step = where_less(0, going, step, 0)
            shift, information = where_less(0, going, shift - mean * step, 0), fused(change, step, information)
            slope, intercept, move = slope + step, intercept + shift, _largest(step, shift, reach)
            settled = where_less(move * move if problem.family == COX else move, tolerance, going, 0)
            wald = where_less(0, settled, slope * sqrt(max(information, 0)), wald)
            going = where_less(_largest(slope, intercept, reach), _LARGEST_PREDICTOR, going - settled, 0)
            if greatest(going) == 0:
                break
        store(result, first, wald)
        store(result, result.shape[1] + first, slope * scale)
        store(result, 2 * result.shape[1] + first, intercept - slope * scale * centre)


@inlined
def _largest(slope: Lanes, intercept: Lanes, reach: Lanes) -> Lanes:
    """A bound on the size of intercept + slope x."""
    return max(slope, 0 - slope) * reach + max(intercept, 0 - intercept)


@kernel
def _scores(
    values: np.ndarray,
    columns: np.ndarray,
    ends: np.ndarray,
    vectors: np.ndarray,
    shares: np.ndarray,
    x: np.ndarray,
    result: np.ndarray,
) -> None:
    n, count = len(columns), width(x)
    for first in range(0, len(values), count):
        scale = _standardise(values, first, columns, x)[1]
        for model in range(len(vectors)):
            score = variance = running = explained = filled(x, 0)
            block = 0
            for i in range(n):
                value = load(x, i * count)
                score, running = fused(value, vectors[model, 0, i], score), fused(value, vectors[model, 2, i], running)
                variance = fused(value * value, vectors[model, 1, i], variance)
                if block < len(ends) and i + 1 == ends[block]:
                    explained, block = fused(running * running, shares[model, block], explained), block + 1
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
