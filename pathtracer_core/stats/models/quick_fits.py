"""Cox and logistic fits of very many scores by plain Newton steps, a score to each lane.

A fit that needs more care than that is left to the solver. Samples are in the solver's order, and every number has
lanes as its last axis. `x` is columns by samples: the covariates, then the score. A row of `system` holds a column's
information with the columns up to it, and last its gradient.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import (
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
from pathtracer_core.stats.models.null_model import NullModel
from pathtracer_core.stats.models.risk_sets import cox_moments
from pathtracer_core.stats.models.screening import standardise
from pathtracer_core.stats.models.solver import COX, Problem

#: The largest linear predictor that `_exp` takes.
_LARGEST_PREDICTOR = 32.0
#: By precision: the move of the predictors at which steps end. Less information than this per event is rounding.
_TOLERANCES = {np.dtype(np.float64): 5e-7, np.dtype(np.float32): 5e-4}
_MOST_STEPS = 12
#: A covariate that has run off is held, which is right until a score moves its samples this far back.
_SHORT_MOVE = 6.0


def quick_fits(scores: np.ndarray, null: NullModel, fitted: np.ndarray | None = None) -> np.ndarray:
    """Each row's Wald statistic, or infinity if it is left to the solver. `fitted` gets its linear predictors."""
    (n, k), lanes, real = null.free_columns.shape, lane_count(scores.dtype), scores.dtype
    work, system = aligned((k + 3, n, lanes), real), aligned((k + 1, k + 2, lanes), real)
    per_event = aligned((k + 2, len(null.events), lanes), real)
    walds, model = np.empty(len(scores) + lanes, real), (null.order, null.problem, null.predictor, null.free_columns)
    limits = _TOLERANCES[real], _SHORT_MOVE if k < null.rank else 1e9
    _fit(scores, *model, *limits, work, per_event, system, walds, scores[:0] if fitted is None else fitted)
    return walds[: len(scores)]


@kernel
def _fit(
    scores: np.ndarray,
    order: np.ndarray,
    problem: Problem,
    start: np.ndarray,
    covariates: np.ndarray,
    tolerance: float,
    longest_move: float,
    work: np.ndarray,
    per_event: np.ndarray,
    system: np.ndarray,
    walds: np.ndarray,
    fitted: np.ndarray,
) -> None:
    (n, k), count, least = covariates.shape, width(work), 0.0
    predictors, expected, x = work[0], work[1], work[2:]
    hazards, means = per_event[0], per_event[1:]
    for i in range(n):
        least += tolerance * problem.response[i]
        for j in range(k):
            store(x, (j * n + i) * count, filled(x, covariates[i, j]))
    for first in range(0, len(scores), count):
        standardise(scores, first, order, x[k])
        for i in range(n):
            store(predictors, i * count, filled(x, start[i]))
        slope, moved, wald, going = filled(x, 0), filled(x, 0), filled(x, np.inf), filled(x, 1)
        for _ in range(_MOST_STEPS):
            going = where_less(_fill_risks(predictors, problem.family, expected), _LARGEST_PREDICTOR, going, 0)
            if problem.family == COX:
                cox_moments(problem.sets, x, 1, expected, hazards, means)
            _fill_system(x, expected, means, problem, system)
            going = _eliminate(system, least, where_less(moved, longest_move, going, 0))
            move = _step(x, system, going, predictors)
            slope, moved = slope + load(system[k], (k + 1) * count), moved + move
            settled = where_less(move, tolerance, going, 0)
            wald = where_less(0, settled, slope * sqrt(max(load(system[k], k * count), 0)), wald)
            going = going - settled
            if greatest(going) == 0:
                break
        store(walds, first, wald)
        for lane in range(min(count, len(fitted) - first)):
            for i in range(n):
                fitted[first + lane, i] = predictors[i, lane]


@inlined
def _fill_system(x: np.ndarray, expected: np.ndarray, means: np.ndarray, problem: Problem, system: np.ndarray) -> None:
    """From each sample's expected events or its chance, and for a Cox model the means of those at risk."""
    (p, n, _), n_events, count = x.shape, means.shape[1], width(x)
    for j in range(p):
        for other in range(j + 1):
            gradient = information = filled(x, 0)
            for i in range(n):
                mean, own = load(expected, i * count), load(x, (j * n + i) * count)
                variance = mean if problem.family == COX else mean * (1 - mean)
                gradient = gradient + (problem.response[i] - mean) * own
                information = information + variance * own * load(x, (other * n + i) * count)
            for event in range(n_events):
                own = load(means, (j * n_events + event) * count)
                information = information - own * load(means, (other * n_events + event) * count)
            store(system[j], other * count, information)
            store(system[j], p * count, gradient)


@inlined
def _fill_risks(predictors: np.ndarray, family: int, risks: np.ndarray) -> Lanes:
    """Relative risks, or for a logistic model chances. Returns the largest size of a predictor."""
    largest = filled(risks, 0)
    for i in range(0, risks.size, width(risks)):
        predictor = load(predictors, i)
        risk, largest = _exp(predictor), max(largest, max(predictor, 0 - predictor))
        store(risks, i, risk if family == COX else risk / (1 + risk))
    return largest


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
def _eliminate(system: np.ndarray, least: float, going: Lanes) -> Lanes:
    """Leaves on the diagonal each column's information given those before it. A lane with too little stops going."""
    p, count = len(system), width(system)
    for j in range(p):
        pivot = load(system[j], j * count)
        going = where_less(least, pivot, going, 0)
        for later in range(j + 1, p):
            row, share = system[later], load(system[later], j * count) / pivot
            for other in range(j + 1, later + 1):
                store(row, other * count, load(row, other * count) - share * load(system[other], j * count))
            store(row, p * count, load(row, p * count) - share * load(system[j], p * count))
    return going


@inlined
def _step(x: np.ndarray, system: np.ndarray, going: Lanes, predictors: np.ndarray) -> Lanes:
    """The gradient becomes the step, which the lanes still going take. Returns the most that a predictor moves."""
    p, count, largest = len(x), width(x), filled(x, 0)
    for j in range(p - 1, -1, -1):
        rest = load(system[j], p * count)
        for later in range(j + 1, p):
            rest = rest - load(system[later], j * count) * load(system[later], p * count)
        store(system[j], p * count, where_less(0, going, rest / load(system[j], j * count), 0))
    for i in range(0, predictors.size, count):
        move = filled(x, 0)
        for j in range(p):
            move = fused(load(x, j * predictors.size + i), load(system, (j * (p + 1) + p) * count), move)
        store(predictors, i, load(predictors, i) + move)
        largest = max(largest, max(move, 0 - move))
    return largest
