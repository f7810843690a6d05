"""Random-effects meta-analysis of many pathways at once."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, ndtr, ndtri, stdtr, stdtrit

#: The p of heterogeneity below which cohorts are said to differ.
DIFFER_BELOW = 0.05
_MOST_STEPS, _TOLERANCE = 2000, 1e-10


def pool(effects: pd.DataFrame, errors: pd.DataFrame) -> pd.DataFrame:
    """Inverse-variance means of effects (pathways by cohorts), given their standard errors. Gaps are left out.

    `tau2` is the variance between cohorts by REML, `i2` its share of all the variance (Higgins and Thompson 2002),
    and `q` Cochran's statistic. These need two cohorts.

    `se` and `p_normal` take `tau2` as known, which is too bold when a few cohorts differ. So the interval and `p` are
    Hartung and Knapp's (2001). Where cohorts happen to agree closely theirs can shrink to nothing, so it is never
    allowed to be narrower than the normal interval.
    """
    y, variances = effects.to_numpy(float), errors.to_numpy(float) ** 2
    known = np.isfinite(y + variances) & (variances > 0)
    count = known.sum(axis=1)
    rows, df = count > 0, np.where(count > 1, count - 1, np.nan)[count > 0]
    y, variances = np.where(known, y, 0)[rows], np.where(known, variances, np.inf)[rows]
    tau2, fixed = _between(y, variances), 1 / variances
    weights = 1 / (variances + tau2[:, None])
    coef, se = _mean(y, weights), weights.sum(axis=1) ** -0.5
    q = (fixed * (y - _mean(y, fixed)[:, None]) ** 2).sum(axis=1) + 0 * df
    typical = df / (fixed.sum(axis=1) - _mean(fixed, fixed))
    hartung_knapp = np.sqrt(_mean((y - coef[:, None]) ** 2, weights) / df)
    margin, p_normal = np.fmax(ndtri(0.975) * se, stdtrit(df, 0.975) * hartung_knapp), 2 * ndtr(-np.abs(coef / se))
    columns = {
        "coef": coef,
        "se": se,
        "ci_low": coef - margin,
        "ci_high": coef + margin,
        "p": np.fmax(p_normal, 2 * stdtr(df, -np.abs(coef) / np.maximum(hartung_knapp, 1e-12 * se))),
        "p_normal": p_normal,
        "tau2": tau2 + 0 * df,
        "i2": tau2 / (tau2 + typical),
        "q": q,
        "p_heterogeneity": chdtrc(df, q),
    }
    return pd.DataFrame(columns, effects.index[rows]).reindex(effects.index).assign(cohorts=count)


def cohorts_differ(pooled: pd.DataFrame) -> pd.Series:
    """By Cochran's test. One cohort cannot."""
    return pooled["p_heterogeneity"] < DIFFER_BELOW


def replication_p(pooled: pd.DataFrame) -> pd.Series:
    """The p that these cohorts show an effect.

    Hartung and Knapp's test has one degree of freedom fewer than there are cohorts, however many patients they have.
    It would seldom confirm anything, so it decides only where the cohorts differ.
    """
    agree = (pooled["cohorts"] > 1) & ~cohorts_differ(pooled)
    return pooled["p_normal"].where(agree, pooled["p"])


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (weights * values).sum(axis=1) / weights.sum(axis=1)


def _between(y: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The fixed point of the REML equation (Viechtbauer 2005), from the effects' own variance down."""
    known = np.isfinite(variances)
    tau2 = _mean((y - _mean(y, known)[:, None]) ** 2, known)
    moving = np.flatnonzero(known.sum(axis=1) > 1)
    for _ in range(_MOST_STEPS):
        weights = 1 / (variances[moving] + tau2[moving, None])
        excess = (y[moving] - _mean(y[moving], weights)[:, None]) ** 2 - np.where(known, variances, 0)[moving]
        least = 1 / weights.sum(axis=1)
        before, tau2[moving] = tau2[moving], np.maximum(_mean(excess, weights**2) + least, 0)
        if not len(moving := moving[np.abs(tau2[moving] - before) > _TOLERANCE * least]):
            break
    return tau2
