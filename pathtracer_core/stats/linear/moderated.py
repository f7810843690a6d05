"""Linear models with variances moderated across rows (Smyth 2004), as limma's lmFit and eBayes fit them.

Every run with references comes through here, so the fit itself needs nothing from scipy, which is slow to import.
"""

import math
from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.slices import for_row_slices
from pathtracer_core.stats.distributions import upper_tail
from pathtracer_core.stats.stratified import TwoGroups

#: A variance of 0 has no logarithm. In estimating the prior, none counts as less than this share of the median.
_LEAST_VARIANCE = 1e-5
_BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30}


@dataclass(frozen=True)
class GroupModel:
    """value ~ group + covariates [+ patient]."""

    #: Positions, among all samples, of those in the model. The arrays below follow this order.
    rows: np.ndarray
    #: Each one's group, numbered from 0.
    groups: np.ndarray
    #: Rows by terms, with no intercept.
    covariates: np.ndarray
    #: Each one's patient or stratum, numbered from 0 and ascending. All 0 if the model has neither.
    blocks: np.ndarray

    @classmethod
    def of_two(cls, compared: TwoGroups) -> "GroupModel":
        """The first group, numbered 1, against the second within their strata."""
        order = np.argsort(compared.strata, kind="stable")
        groups = compared.first[order].astype(int)
        return cls(compared.rows[order], groups, np.empty((len(order), 0)), compared.strata[order])

    @property
    def terms(self) -> np.ndarray:
        """Rows by coefficients: the covariates, then an indicator for each group but the first."""
        return np.hstack([self.covariates, self.groups[:, None] == np.arange(1, self.groups.max() + 1)])

    @property
    def residual_df(self) -> int:
        return int(len(self.rows) - self.blocks[-1] - 1 - self.covariates.shape[1] - self.groups.max())

    def centred(self, values: np.ndarray) -> np.ndarray:
        """Each row less its mean in each block, which fits the intercept or the patients without a column for each."""
        sizes = np.bincount(self.blocks)
        means = np.add.reduceat(values, np.cumsum(sizes) - sizes, axis=1, dtype=float) / sizes
        return values - (means if len(sizes) == 1 else means[:, self.blocks])


@dataclass(frozen=True)
class GroupFit:
    """One model fitted to many rows. A contrast is a weight for each group; the weights add up to 0."""

    #: Rows by groups: each group's adjusted difference from the first.
    differences: np.ndarray
    #: Groups by groups: their covariance at a residual variance of 1.
    unscaled: np.ndarray
    #: Per row: the sum of squares that the groups explain, and the residual variance.
    explained: np.ndarray
    variance: np.ndarray
    residual_df: int
    #: The prior that all rows' variances are drawn towards.
    prior_variance: float
    prior_df: float

    @property
    def moderated_variance(self) -> np.ndarray:
        own = self.residual_df / (self.residual_df + self.prior_df)
        return np.maximum(own * self.variance + (1 - own) * self.prior_variance, 1e-30)

    @property
    def df(self) -> float:
        """Of the moderated t. The prior cannot know more than all rows together do."""
        return min(self.residual_df + self.prior_df, self.residual_df * len(self.variance))

    def effects(self, contrasts: np.ndarray) -> np.ndarray:
        """Rows by contrasts, from `contrasts` as contrasts by groups."""
        return self.differences @ contrasts.T

    def t(self, contrasts: np.ndarray) -> np.ndarray:
        unscaled = np.sum(contrasts @ self.unscaled * contrasts, axis=1)
        return self.effects(contrasts) / np.sqrt(self.moderated_variance[:, None] * unscaled)

    def t_p(self, contrasts: np.ndarray) -> np.ndarray:
        return upper_tail(self.t(contrasts) ** 2, 1, self.df)

    @property
    def f(self) -> np.ndarray:
        """For any difference between the groups."""
        return self.explained / (len(self.unscaled) - 1) / self.moderated_variance

    @property
    def f_p(self) -> np.ndarray:
        terms = len(self.unscaled) - 1
        return upper_tail(self.f * terms, terms, self.residual_df + self.prior_df)


def fit_groups(values: np.ndarray, model: GroupModel) -> GroupFit:
    """`values` are rows by all samples, with none missing. With no residual degree of freedom, every test is NaN."""
    basis, triangle = np.linalg.qr(model.centred(model.terms.T).T)
    projected, squares = np.empty((len(values), basis.shape[1])), np.empty(len(values))

    def fit(rows: slice) -> None:
        centred = model.centred(values[rows].take(model.rows, axis=1))
        projected[rows], squares[rows] = centred @ basis, np.einsum("ij,ij->i", centred, centred)

    for_row_slices(fit, *values.shape)
    first = model.covariates.shape[1]
    variance = np.maximum(squares - np.sum(projected**2, axis=1), 0) / max(model.residual_df, 1)
    # The groups' terms come last, so their part of the basis is free of the covariates.
    to_groups = np.pad(np.linalg.inv(triangle[first:, first:]), ((1, 0), (0, 0)))
    return GroupFit(
        projected[:, first:] @ to_groups.T,
        to_groups @ to_groups.T,
        np.sum(projected[:, first:] ** 2, axis=1),
        variance,
        model.residual_df,
        *_prior(variance, model.residual_df),
    )


def normal_scores(t: np.ndarray, df: float) -> np.ndarray:
    """The z with the same tail area as t (Hill 1970), which stays finite where that area is too small to store."""
    a = df - 0.5
    b, y = 48 * a**2, a * np.log1p(t**2 / df)
    series = (((-0.4 * y - 3.3) * y - 24) * y - 85.5) / (0.8 * y**2 + 100 + b)
    return np.sign(t) * ((series + y + 3) / b + 1) * np.sqrt(y)


def _prior(variances: np.ndarray, df: int) -> tuple[float, float]:
    """The scale and degrees of freedom that match the mean and variance of the log variances."""
    if df < 1:
        return math.nan, math.inf
    if len(variances) < 2:
        return 0.0, 0.0
    floored = np.maximum(variances, _LEAST_VARIANCE * (np.median(variances) or 1))
    logs = np.log(floored)
    excess = logs.var(ddof=1) - _trigamma(df / 2)
    if excess <= 0:  # They differ no more than chance would make them: one variance serves all.
        return float(floored.mean()), math.inf
    half = _inverse_trigamma(excess)
    return math.exp(logs.mean() - _log_bias(df / 2) + _log_bias(half)), 2 * half


def _log_bias(x: float) -> float:
    """digamma(x) - log(x): the mean log of a variance estimated on 2x degrees of freedom, whose true value is 1."""
    if x < 10:
        return _log_bias(x + 1) + math.log1p(1 / x) - 1 / x
    return -0.5 / x - sum(number / (k * x**k) for k, number in _BERNOULLI.items())


def _trigamma(x: float) -> float:
    """The variance of that log."""
    if x < 10:
        return _trigamma(x + 1) + x**-2
    return 1 / x + 0.5 / x**2 + sum(number / x ** (k + 1) for k, number in _BERNOULLI.items())


def _inverse_trigamma(y: float) -> float:
    low, high = 1e-6, 1e12
    for _ in range(50):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if _trigamma(middle) > y else (low, middle)
    return low
