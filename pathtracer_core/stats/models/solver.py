"""Newton's method for Cox, logistic and linear models, compiled.

Columns are standardised, so that one set of tolerances serves all. Adjusted-for columns come first and tested ones
last, where the Cholesky factor gives their precision directly.

For Cox models, samples run from the longest time to the shortest, events after the censored at the same time:
the first `ends[b]` are at risk at the b-th event time, and the last `deaths[b]` of those are its events.
"""

from typing import NamedTuple

import numpy as np

from pathtracer_core.compiled import compiler, inlined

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
    ends: np.ndarray
    deaths: np.ndarray
    #: 1 for Efron's handling of ties, 0 for Breslow's.
    efron: float


@inlined
def _clear(matrix: np.ndarray, first_row: int) -> None:
    for i in range(first_row, len(matrix)):
        for j in range(matrix.shape[1]):
            matrix[i, j] = 0.0


@compiler()
def _cox(x: np.ndarray, problem: Problem, beta: np.ndarray, gradient: np.ndarray, information: np.ndarray) -> float:
    p = x.shape[1]
    # Weighted sums over those at risk, in the first half of the rows, and over this time's events, in the second.
    first, second, mean = np.empty((2, p)), np.empty((2 * p, p)), np.empty(p)
    _clear(first, 0)
    _clear(second, 0)
    total, shift, loglik, start = 0.0, -np.inf, 0.0, 0
    for block in range(len(problem.ends)):
        end, deaths = problem.ends[block], problem.deaths[block]
        tied_total = 0.0
        _clear(first, 1)
        _clear(second, p)
        for i in range(start, end):
            eta = 0.0
            for j in range(p):
                eta += x[i, j] * beta[j]
            if eta > shift:  # Weights are relative to the largest so far, so that they never overflow or all vanish.
                factor, shift = np.exp(shift - eta), eta
                total, tied_total = total * factor, tied_total * factor
                for part in range(2):
                    for j in range(p):
                        first[part, j] *= factor
                        for k in range(j + 1):
                            second[part * p + j, k] *= factor
            weight, event = np.exp(eta - shift), i >= end - deaths
            total += weight
            for part in range(1 + event):
                for j in range(p):
                    first[part, j] += weight * x[i, j]
                    for k in range(j + 1):
                        second[part * p + j, k] += weight * x[i, j] * x[i, k]
            if event:
                tied_total, loglik = tied_total + weight, loglik + eta
                for j in range(p):
                    gradient[j] += x[i, j]
        for death in range(deaths):
            gone = problem.efron * death / deaths
            at_risk = total - gone * tied_total
            loglik -= np.log(at_risk) + shift
            for j in range(p):
                mean[j] = (first[0, j] - gone * first[1, j]) / at_risk
                gradient[j] -= mean[j]
                for k in range(j + 1):
                    information[j, k] += (second[j, k] - gone * second[p + j, k]) / at_risk - mean[j] * mean[k]
        start = end
    return loglik


@compiler()
def _glm(x: np.ndarray, problem: Problem, beta: np.ndarray, gradient: np.ndarray, information: np.ndarray) -> float:
    """For a linear model the log-likelihood is minus half the residual sum of squares."""
    loglik = 0.0
    for i in range(len(x)):
        eta, y = 0.0, problem.response[i]
        for j in range(len(beta)):
            eta += x[i, j] * beta[j]
        if problem.family == LINEAR:
            residual, weight = y - eta, 1.0
            loglik -= residual * residual / 2
        else:
            odds = np.exp(-abs(eta))
            residual, weight = y - (1.0 if eta > 0 else odds) / (1 + odds), odds / ((1 + odds) * (1 + odds))
            loglik += y * eta - max(eta, 0.0) - np.log1p(odds)
        for j in range(len(beta)):
            gradient[j] += residual * x[i, j]
            for k in range(j + 1):
                information[j, k] += weight * x[i, j] * x[i, k]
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
        _clear(lower, 0)
        for j in range(p):
            step[j] = 0.0
        loglik = _cox(x, problem, beta, step, lower) if problem.family == COX else _glm(x, problem, beta, step, lower)
        if not loglik >= best - 1e-11 * (1 + abs(best)):
            for j in range(p):
                taken[j] /= 2
                beta[j] -= taken[j]
            continue
        best, gain = loglik, _solve(lower, step, LEAST_INFORMATION * len(x))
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
    result, score = np.empty((len(scores), 10)), np.empty(n)
    x, lower, step = np.empty((n, k + 1)), np.empty((k + 1, k + 1)), np.empty(k + 1)
    wide, wide_lower, wide_step = np.empty((n, k + 1 + q)), np.empty((k + 1 + q, k + 1 + q)), np.empty(k + 1 + q)
    for i in range(n):
        for j in range(k):
            x[i, j] = wide[i, j] = base[i, j]
    for row in range(len(scores)):
        out, spread = result[row], _standardise(scores[row], order, score)
        for j in range(len(out)):
            out[j] = np.nan
        if spread == 0:
            out[STATUS] = out[JOINT_STATUS] = CONSTANT
            continue
        beta = np.zeros(k + 1 + q)
        for j in range(k):
            beta[j] = start[j]
        for i in range(n):
            x[i, k] = wide[i, k] = score[i]
            for j in range(q):
                wide[i, k + 1 + j] = score[i] * factors[i, j]
        status, out[LOGLIK], out[SCORE_TEST] = newton(x, problem, beta[: k + 1], k, lower, step)
        out[COEF], out[SE] = beta[k] / spread, 1 / (lower[k, k] * spread)
        out[STATUS] = out[JOINT_STATUS] = status
        if q and status == OK:
            out[JOINT_STATUS], out[JOINT_LOGLIK], _ = newton(wide, problem, beta, k, wide_lower, wide_step)
            out[JOINT_COEF], out[JOINT_SE] = beta[-1] / spread, 1 / (wide_lower[-1, -1] * spread)
            out[JOINT_WALD] = 0.0
            for j in range(k + 1, len(beta)):
                whitened = 0.0
                for i in range(j, len(beta)):
                    whitened += wide_lower[i, j] * beta[i]
                out[JOINT_WALD] += whitened * whitened
    return result
