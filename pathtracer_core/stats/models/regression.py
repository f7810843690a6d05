"""One outcome model for each of many scores: Cox, linear or logistic.

Scores are finite, with one row per score and one column per row of the design. Every function takes a design or,
to save sorting and fitting its covariates again, `prepare(design)`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from pathtracer_core.stats.distributions import upper_tail
from pathtracer_core.stats.models import screening, solver
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel, Subsets, prepare, restrict
from pathtracer_core.stats.models.quick_fits import quick_fits

__all__ = ["REASONS", "TESTS", "Fits", "fit_each", "prepare", "restrict", "score_statistics", "wald_statistics"]

TESTS = {"survival": "Cox score test", "continuous": "F test", "binary": "likelihood-ratio test"}
#: Why a fit failed, by the solver's status.
REASONS = (
    "",
    "the score is constant",
    "the score is collinear with the covariates, or constant where it counts",
    "separation: the outcome is predicted perfectly, so the effect has no finite estimate",
    "the fit did not converge",
    "too few samples or events have a score",
)
#: A model that leaves less than this share of the outcome's variance, or of its deviance, predicts it perfectly.
_PERFECT = 1e-9


@dataclass(frozen=True)
class Fits:
    """One value per score, and per unit of score. A failed fit has NaN throughout, but p = 1 for a constant score.

    `coef`, `se`, `z` and `p` come from the model without the interaction, so they are the effect over all groups.
    """

    test: str
    coef: np.ndarray
    se: np.ndarray
    z: np.ndarray
    p: np.ndarray
    #: 0 for a good fit; else an index into REASONS.
    status: np.ndarray
    #: Residual degrees of freedom; infinite unless the outcome is continuous.
    residual_df: float
    #: NaN without an interaction. A factor of many levels has a joint Wald p and no single coefficient.
    coef_interaction: np.ndarray
    se_interaction: np.ndarray
    p_interaction: np.ndarray
    status_interaction: np.ndarray

    @property
    def notes(self) -> list[str]:
        """Why each fit failed, or ''."""
        return [
            REASONS[status] or (REASONS[joint] and f"interaction not tested: {REASONS[joint]}")
            for status, joint in zip(self.status, self.status_interaction, strict=True)
        ]


def _prepared(design: Design | NullModel) -> NullModel:
    return design if isinstance(design, NullModel) else prepare(design)


def _rows(scores: np.ndarray, null: NullModel, dtype: DTypeLike = np.float64) -> np.ndarray:
    """One dtype and layout, so that the solver compiles once. It checks no bounds itself."""
    if scores.ndim != 2 or scores.shape[1] != len(null.order):
        raise ValueError(f"Scores of shape {scores.shape} do not fit a design of {len(null.order)} rows.")
    scores = np.ascontiguousarray(scores, dtype)
    return scores if scores.flags.writeable else scores.copy()


def _solve(scores: np.ndarray, null: NullModel, interacting: tuple[int, ...]) -> np.ndarray:
    """The solver's table, with failures blanked and a linear model's scale put back."""
    design = null.design
    offset = null.base.shape[1] - design.covariates.shape[1]
    factors = np.ascontiguousarray(null.base[:, [offset + at for at in interacting]])
    table = solver.fit_rows(scores, null.order, null.problem, null.base, null.coefficients, factors)
    main, joint = table[:, : solver.JOINT_STATUS], table[:, solver.JOINT_STATUS :]
    if design.kind == "continuous":
        _scale_linear(table, null, len(interacting))
    if failure := _failure(null):
        main[(main[:, 0] != solver.CONSTANT) | (failure == solver.TOO_FEW), 0] = failure
    joint[:, 0] = np.where(main[:, 0] == solver.OK, joint[:, 0], main[:, 0])
    for part in main, joint:
        part[part[:, 0] != solver.OK, 1:] = np.nan
    return table


def _failure(null: NullModel) -> int:
    """The status that the covariates alone give every fit."""
    if len(null.order) < null.rank + 2 or not null.has_events:
        return solver.TOO_FEW
    if not null.converged:
        return solver.NO_CONVERGENCE
    return solver.SEPARATION if null.loglik > -_PERFECT * len(null.order) else solver.OK


def _scale_linear(table: np.ndarray, null: NullModel, n_interacting: int) -> None:
    """The solver takes the residual variance as 1."""
    for status, loglik, coef, se, statistic, terms in (
        (solver.STATUS, solver.LOGLIK, solver.COEF, solver.SE, solver.SCORE_TEST, 1),
        (
            solver.JOINT_STATUS,
            solver.JOINT_LOGLIK,
            solver.JOINT_COEF,
            solver.JOINT_SE,
            solver.JOINT_WALD,
            1 + n_interacting,
        ),
    ):
        perfect = table[:, loglik] >= _PERFECT * null.loglik
        table[perfect & (table[:, status] == solver.OK), status] = solver.SEPARATION
        variance = np.where(perfect, np.nan, -2 * table[:, loglik]) / max(len(null.order) - null.rank - terms, 1)
        table[:, coef] *= null.response_scale
        table[:, se] *= null.response_scale * np.sqrt(variance)
        table[:, statistic] /= variance


def fit_each(scores: np.ndarray, design: Design | NullModel) -> Fits:
    """Fits `outcome ~ score + covariates` to each row and, if the design has one, also tests the interaction."""
    null = _prepared(design)
    kind, interacting = null.design.kind, null.design.interacting
    table = _solve(_rows(scores, null), null, interacting).T
    df = len(null.order) - null.rank - 1 if kind == "continuous" else np.inf
    statistic = 2 * (table[solver.LOGLIK] - null.loglik) if kind == "binary" else table[solver.SCORE_TEST]
    joint_df = min(df - len(interacting), null.design.interaction_df)
    single = len(interacting) == 1
    unit = null.scales[interacting[0] - null.design.covariates.shape[1]] if single else np.nan
    return Fits(
        test=TESTS[kind],
        coef=table[solver.COEF],
        se=table[solver.SE],
        z=table[solver.COEF] / table[solver.SE],
        p=np.where(table[solver.STATUS] == solver.CONSTANT, 1.0, upper_tail(statistic, 1, df)),
        status=table[solver.STATUS].astype(int),
        residual_df=df,
        coef_interaction=table[solver.JOINT_COEF] / unit,
        se_interaction=table[solver.JOINT_SE] / unit,
        p_interaction=upper_tail(table[solver.JOINT_WALD], max(len(interacting), 1), joint_df),
        status_interaction=table[solver.JOINT_STATUS].astype(int),
    )


def wald_statistics(scores: np.ndarray, design: Design | NullModel) -> np.ndarray:
    """`fit_each(...).z`, NaN for a failed fit, many times faster. Float32 scores get about four digits."""
    null = _prepared(design)
    if null.design.kind == "continuous":
        slope, se = score_statistics(scores, null)
        return slope / np.where(se > 0, se, np.nan)
    z = _quick_fits(scores, null)
    if (left := np.isinf(z)).any():
        table = _solve(_rows(scores[left], null), null, ())
        z[left] = table[:, solver.COEF] / table[:, solver.SE]
    return z


def likelihood_ratios(scores: np.ndarray, null: NullModel) -> np.ndarray:
    """As `wald_statistics`, the chi-squared that each row adds to a logistic model."""
    predictors, loglik = np.empty(scores.shape, _precision(scores)), np.empty(len(scores))
    left = np.isinf(_quick_fits(scores, null, predictors))
    against = predictors[~left] * (1 - 2 * null.problem.response).astype(predictors.dtype)
    loglik[~left] = -np.log1p(np.exp(against)).sum(axis=1, dtype=float)
    if left.any():
        table = _solve(_rows(scores[left], null), null, ())
        loglik[left] = np.where(table[:, solver.STATUS] == solver.CONSTANT, null.loglik, table[:, solver.LOGLIK])
    return np.maximum(2 * (loglik - null.loglik), 0)


def _quick_fits(scores: np.ndarray, null: NullModel, fitted: np.ndarray | None = None) -> np.ndarray:
    if _failure(null):
        return np.full(len(scores), np.inf)
    return quick_fits(_rows(scores, null, _precision(scores)), null, fitted)


def _precision(scores: np.ndarray) -> DTypeLike:
    return np.float32 if scores.dtype == np.float32 else np.float64


def score_statistics(values: np.ndarray, design: Design | NullModel) -> tuple[np.ndarray, np.ndarray]:
    """Per row, given the covariates: the Cox (Breslow) or logistic score and its SD at 0, or the slope and its SE.

    A row that is constant or follows from the covariates gets 0 and 0.
    """
    effects, spreads = subset_score_statistics(values, _prepared(design).alone)
    return effects[0], spreads[0]


def subset_score_statistics(values: np.ndarray, subsets: Subsets) -> tuple[np.ndarray, np.ndarray]:
    """`score_statistics` in each subset of the samples, as subsets by genes."""
    whole = subsets.nulls[0]
    result = screening.score_rows(_rows(values, whole), whole.order, subsets.sets, subsets.vectors, subsets.shares)
    for own, null in zip(result, subsets.nulls, strict=True):
        own[0], own[1] = _effects_and_errors(own[0], own[1], null)
    return result[:, 0], result[:, 1]


def shuffled_score_statistics(values: np.ndarray, null: NullModel, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`score_statistics` of centred values, as shuffles by genes. Shuffle k gives sample j the row `rows[k, j]`.

    Moving the model and not the values makes this a few matrix products, in the values' precision. The Cox variance
    then lacks the term for the risk sets' means, which after a shuffle is a share of about log(n) / n, and alike for
    all genes.
    """
    residuals, variances, *directions = screening.shuffled(null.shuffled_terms.astype(values.dtype), rows)
    variance = variances @ np.square(values.T) - sum((part @ values.T) ** 2 for part in directions)
    return _effects_and_errors(residuals @ values.T, np.maximum(variance, 0), null)


def _effects_and_errors(score: np.ndarray, variance: np.ndarray, null: NullModel) -> tuple[np.ndarray, np.ndarray]:
    if null.design.kind != "continuous":
        return score, np.sqrt(variance)
    variance[variance == 0] = np.inf
    slope = score / variance
    unexplained = -2 * null.loglik - slope * score
    unexplained[unexplained <= -2 * _PERFECT * null.loglik] = 0
    se = np.sqrt(unexplained / max(len(null.order) - null.rank - 1, 1) / variance)
    return slope * null.response_scale, se * null.response_scale
