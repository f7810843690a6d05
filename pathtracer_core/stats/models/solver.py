"""Newton's method for Cox, logistic and linear models, compiled.

Columns are standardised, so that one set of tolerances serves all. Adjusted-for columns come first and tested ones
last, where the Cholesky factor gives their precision directly. `x` is columns by samples.
For Cox models, samples are in the order of their risk sets.
"""

from typing import NamedTuple

import numpy as np

from pathtracer_core.compute.compiled import compiler
from pathtracer_core.stats.models.risk_sets import RiskSets, cox_moments

COX, LOGISTIC, LINEAR = 0, 1, 2
OK, CONSTANT, COLLINEAR, SEPARATION, NO_CONVERGENCE, TOO_FEW = range(6)

#: The columns of `fit_rows`' result. The last four are about the interaction.
STATUS, COEF, SE, LOGLIK, SCORE_TEST, JOINT_STATUS, JOINT_COEF, JOINT_WALD, JOINT_LOGLIK, JOINT_SE = range(10)

_MOST_ROUNDS = 100
#: Squared steps, in standard errors. Convergence is quadratic, so one step after CLOSE is as good as EXACT.
_CLOSE, _EXACT = 1e-9, 1e-16
#: A column with less information than this per sample, given the earlier ones, has none.
LEAST_INFORMATION = 1e-11
#: A coefficient that still moves by this much when the likelihood has stopped rising is on its way to infinity.
RUNAWAY_STEP = 1e-4


class Problem(NamedTuple):
    """An outcome, in the solver's order of samples."""

    family: int
    response: np.ndarray
    #: Empty, unless the family is Cox.
    sets: RiskSets


@compiler()
def _cox(x: np.ndarray, problem: Problem, terms: np.ndarray, means: np.ndarray) -> float:
    """As `_glm`. Also fills `means`, columns by events, with the mean of those at risk."""
    residuals, weights, ends = terms[0], terms[1], problem.sets.ends
    shrinking, hazards = np.empty(len(ends)), np.empty(means.shape[1])
    # Risks are relative to the largest so far, so that they never overflow or all vanish.
    shift, loglik, start = -np.inf, 0.0, 0
    for time in range(len(ends)):
        before = shift
        for i in range(np.uint64(start), np.uint64(ends[time])):
            shift = max(shift, weights[i])
        shrinking[time] = np.exp(before - shift) if shift > before else 1.0
        for i in range(np.uint64(start), np.uint64(ends[time])):
            loglik += problem.response[i] * (weights[i] - shift)
            weights[i] = np.exp(weights[i] - shift)
        start = ends[time]
    cox_moments(problem.sets, x, shrinking, weights, hazards, means)
    for event in range(len(hazards)):
        loglik += np.log(hazards[event])
    for i in range(len(weights)):
        residuals[i] = problem.response[i] - weights[i]
    return loglik


@compiler()
def _glm(problem: Problem, terms: np.ndarray) -> float:
    """From linear predictors in the second row of `terms` to residuals and weights. Returns the log-likelihood, which
    for a linear model is minus half the residual sum of squares."""
    loglik = 0.0
    for i in range(terms.shape[1]):
        eta, y = terms[1, i], problem.response[i]
        if problem.family == LINEAR:
            terms[0, i], terms[1, i] = y - eta, 1.0
            loglik -= (y - eta) * (y - eta) / 2
        else:
            odds = np.exp(-abs(eta))
            terms[0, i], terms[1, i] = y - (1.0 if eta > 0 else odds) / (1 + odds), odds / ((1 + odds) * (1 + odds))
            loglik += y * eta - max(eta, 0.0) - np.log1p(odds)
    return loglik


@compiler("reassoc", "contract")
def _evaluate(
    x: np.ndarray, problem: Problem, beta: np.ndarray, gradient: np.ndarray, information: np.ndarray
) -> float:
    """Fills in the gradient and the lower half of the information. Returns the log-likelihood."""
    (p, n), n_events = x.shape, len(problem.sets.gone)
    terms, means = np.zeros((2, n)), np.empty((p, n_events))
    for j in range(p):
        slope = beta[j]
        for i in range(n):
            terms[1, i] += slope * x[j, i]
    loglik = _cox(x, problem, terms, means) if problem.family == COX else _glm(problem, terms)
    for j in range(p):
        total = 0.0
        for i in range(n):
            total += terms[0, i] * x[j, i]
        gradient[j] = total
        for k in range(j + 1):
            total = 0.0
            for i in range(n):
                total += terms[1, i] * x[j, i] * x[k, i]
            for event in range(n_events):
                total -= means[j, event] * means[k, event]
            information[j, k], information[k, j] = total, total if j == k else 0.0
    return loglik


@compiler()
def _solve(lower: np.ndarray, step: np.ndarray, least: float) -> float:
    """In place, information becomes its Cholesky factor and the gradient a step. Returns gradient . step.

    A column without information gets zeros, and so stays where it is.
    """
    p, gain = len(step), 0.0
    for j in range(p):
        for i in range(j, p):
            for k in range(j):
                lower[i, j] -= lower[i, k] * lower[j, k]
        scale = 1 / np.sqrt(lower[j, j]) if lower[j, j] > least else 0.0
        for i in range(j, p):
            lower[i, j] *= scale
        for k in range(j):
            step[j] -= lower[j, k] * step[k]
        step[j] *= scale
        gain += step[j] * step[j]
    for j in range(p - 1, -1, -1):
        for i in range(j + 1, p):
            step[j] -= lower[i, j] * step[i]
        step[j] = step[j] / lower[j, j] if lower[j, j] > 0 else 0.0
    return gain


@compiler()
def newton(
    x: np.ndarray, problem: Problem, beta: np.ndarray, tested: int, lower: np.ndarray, step: np.ndarray
) -> tuple[int, float, float]:
    """Moves `beta` to the maximum. Returns the status, the log-likelihood and the score test of the start.

    Only the columns from `tested` on can fail: a covariate's level with no events runs off without harm to the
    rest. `lower` is left as the factor of the information, and `step` as the step that would come next.
    """
    p = len(beta)
    taken, best, score_test, close = np.zeros(p), -np.inf, np.nan, False
    for attempt in range(_MOST_ROUNDS):
        loglik = _evaluate(x, problem, beta, step, lower)
        if not loglik >= best - 1e-11 * (1 + abs(best)):
            for j in range(p):
                taken[j] /= 2
                beta[j] -= taken[j]
            continue
        best, gain = loglik, _solve(lower, step, LEAST_INFORMATION * x.shape[1])
        if attempt == 0:
            score_test = gain
        longest = 0.0
        for j in range(tested, p):
            if lower[j, j] == 0:
                return (SEPARATION if attempt else COLLINEAR), loglik, score_test
            longest = max(longest, abs(step[j]))
        if close or gain < _EXACT:
            return (SEPARATION if longest > RUNAWAY_STEP else OK), loglik, score_test
        close = gain < _CLOSE
        # From a start in a flat region a full step can land in another, where no information is left.
        size = 1.0
        for j in range(p):
            size = max(size, abs(step[j]) / (2 + abs(beta[j])))
        for j in range(p):
            taken[j] = step[j] / size
            beta[j] += taken[j]
    return NO_CONVERGENCE, best, score_test


@compiler("reassoc", "contract")
def _standardise(values: np.ndarray, order: np.ndarray, out: np.ndarray) -> float:
    """Fills `out` with the reordered values at mean 0 and SD 1. Returns their SD, or 0 if it is mere rounding."""
    n, mean, squares = len(order), 0.0, 0.0
    for i in range(n):
        out[i] = values[order[i]]
    for i in range(n):
        mean += out[i]
    mean /= n
    for i in range(n):
        squares += (out[i] - mean) * (out[i] - mean)
    spread = np.sqrt(squares / (n - 1))
    if not spread > 1e-12 * abs(mean):
        return 0.0
    scale = 1 / spread
    for i in range(n):
        out[i] = (out[i] - mean) * scale
    return spread


@compiler()
def fit_rows(
    scores: np.ndarray, order: np.ndarray, problem: Problem, base: np.ndarray, start: np.ndarray, factors: np.ndarray
) -> np.ndarray:
    """Adds each row of scores to the `base` model, then also its products with `factors`. Per unit of score."""
    (n, k), q = base.shape, factors.shape[1]
    result, x = np.empty((len(scores), 10)), np.empty((k + 1 + q, n))
    lower, step = np.empty((k + 1, k + 1)), np.empty(k + 1)
    wide_lower, wide_step = np.empty((k + 1 + q, k + 1 + q)), np.empty(k + 1 + q)
    for i in range(n):
        for j in range(k):
            x[j, i] = base[i, j]
    for row in range(len(scores)):
        out, spread = result[row], _standardise(scores[row], order, x[k])
        for j in range(len(out)):
            out[j] = np.nan
        if spread == 0:
            out[STATUS] = out[JOINT_STATUS] = CONSTANT
            continue
        beta = np.zeros(k + 1 + q)
        for j in range(k):
            beta[j] = start[j]
        for j in range(q):
            for i in range(n):
                x[k + 1 + j, i] = x[k, i] * factors[i, j]
        status, out[LOGLIK], out[SCORE_TEST] = newton(x[: k + 1], problem, beta[: k + 1], k, lower, step)
        out[COEF], out[SE] = beta[k] / spread, 1 / (lower[k, k] * spread)
        out[STATUS] = out[JOINT_STATUS] = status
        if q and status == OK:
            out[JOINT_STATUS], out[JOINT_LOGLIK], _ = newton(x, problem, beta, k, wide_lower, wide_step)
            out[JOINT_COEF], out[JOINT_SE] = beta[-1] / spread, 1 / (wide_lower[-1, -1] * spread)
            out[JOINT_WALD] = 0.0
            for j in range(k + 1, len(beta)):
                whitened = 0.0
                for i in range(j, len(beta)):
                    whitened += wide_lower[i, j] * beta[i]
                out[JOINT_WALD] += whitened * whitened
    return result
