"""A design made ready for many scores: sorted, standardised and fitted with its covariates alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pathtracer_core.stats.models import solver
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.risk_sets import NO_RISK_SETS, FittedRisks, RiskSets, Ties, risk_sets

_FAMILIES = {"survival": solver.COX, "binary": solver.LOGISTIC, "continuous": solver.LINEAR}
#: The information left to a coefficient on its way to infinity, as for a level with no events, is below this.
_SPENT = 1e-4


@dataclass(frozen=True)
class NullModel:
    """Safe to share between threads. Arrays are in the solver's order of samples."""

    design: Design
    #: Positions among the design's rows.
    order: np.ndarray
    problem: solver.Problem
    #: The intercept, if the model has one, and the covariates, each divided by its entry of `scales`.
    base: np.ndarray
    scales: np.ndarray
    #: What a continuous response was divided by.
    response_scale: float
    coefficients: np.ndarray
    loglik: float
    #: The Cholesky factor of the information, with zeros for a column that has none.
    lower: np.ndarray
    #: The Newton step that would come next.
    step: np.ndarray
    converged: bool

    @cached_property
    def places(self) -> np.ndarray:
        """Where each of the design's rows is in the solver's order."""
        return np.argsort(self.order)

    @cached_property
    def has_events(self) -> bool:
        """Or cases, or a response that varies."""
        return bool(self.problem.response.any())

    @cached_property
    def rank(self) -> int:
        return int(np.count_nonzero(np.diag(self.lower)))

    @cached_property
    def whitening(self) -> np.ndarray:
        """W such that W'W is the covariance of the coefficients, taking those without information as fixed."""
        informative = np.flatnonzero(np.diag(self.lower))
        whitening = np.zeros((len(informative), len(self.lower)))
        whitening[:, informative] = np.linalg.inv(self.lower[np.ix_(informative, informative)])
        return whitening

    @cached_property
    def predictor(self) -> np.ndarray:
        return self.base @ self.coefficients

    @cached_property
    def free_columns(self) -> np.ndarray:
        """Those of `base` that a score could move: not one without information, nor one that has run off."""
        information = np.diag(self.lower) ** 2
        run_off = (np.abs(self.step) > solver.RUNAWAY_STEP) & (information < _SPENT)
        return np.ascontiguousarray(self.base[:, (information > 0) & ~run_off])

    @cached_property
    def events(self) -> np.ndarray:
        """The positions of a Cox model's events. Other models have none."""
        return np.flatnonzero(self.problem.response) if self.design.kind == "survival" else np.empty(0, int)

    @cached_property
    def risks(self) -> FittedRisks:
        return FittedRisks(self.problem.sets, self.predictor)

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's residual and its variance under the model."""
        predictor, response = self.predictor, self.problem.response
        if self.design.kind == "continuous":
            return response - predictor, np.ones(len(response))
        if self.design.kind == "binary":
            probability = (1 + np.tanh(predictor / 2)) / 2
            return response - probability, probability * (1 - probability)
        expected = self.risks.distribute(np.ones((len(self.events), 1)))[:, 0]
        return response - expected, expected

    @cached_property
    def score_terms(self) -> tuple[np.ndarray, np.ndarray]:
        """The `vectors` and `shares` of `screening.score_rows`, with Breslow's handling of ties."""
        if self.problem.sets.gone.any():
            return prepare(self.design, ties="breslow").score_terms
        residuals, variances = self.moments
        if self.design.kind == "survival":
            risk, crossed = self.risks.risk, self.risks.weighted(self.base, np.ones(len(self.events)))
            shares = 1 / self.risks.totals[:, 0] ** 2
        else:
            risk, crossed, shares = variances, variances[:, None] * self.base, np.empty(0)
        return np.ascontiguousarray(np.vstack([residuals, variances, risk, self.whitening @ crossed.T])), shares

    @cached_property
    def alone(self) -> "Subsets":
        return Subsets.of([self], [np.arange(len(self.order))])

    @cached_property
    def shuffled_terms(self) -> np.ndarray:
        """The vectors of `score_terms`, all but the risks, in the design's order."""
        return np.ascontiguousarray(np.delete(self.score_terms[0], 2, axis=0)[:, self.places])


@dataclass(frozen=True)
class Subsets:
    """A model, then the same on subsets of its rows, laid out so that one pass over a score serves them all."""

    nulls: Sequence[NullModel]
    #: Each one's rows among those of the first.
    rows: Sequence[np.ndarray]
    #: The first one's, with Breslow's handling of ties.
    sets: RiskSets
    #: Each one's `score_terms`, over the samples and events of the first, with zeros for those that it lacks.
    vectors: np.ndarray
    shares: np.ndarray

    @classmethod
    def of(cls, nulls: Sequence[NullModel], rows: Sequence[np.ndarray]) -> "Subsets":
        whole, most = nulls[0], max(len(null.score_terms[0]) for null in nulls)
        vectors = np.zeros((len(nulls), most, len(whole.order)))
        shares = np.zeros((len(nulls), len(whole.events)))
        for at, (null, kept) in enumerate(zip(nulls, rows, strict=True)):
            (own_vectors, own_shares), places = null.score_terms, whole.places[kept[null.order]]
            vectors[at][: len(own_vectors), places] = own_vectors
            shares[at, np.searchsorted(whole.events, places[null.events])] = own_shares
        breslow = whole.problem.sets._replace(gone=np.zeros(len(whole.events)))
        return cls(nulls, rows, breslow, vectors, shares)


def prepare(design: Design, *, ties: Ties = "efron") -> NullModel:
    """Fits the covariates alone. Pass the result in place of the design to reuse that fit for many scores."""
    if design.kind == "survival":
        order, sets = risk_sets(design.time, design.response, ties)
    else:
        order, sets = np.arange(len(design.response)), NO_RISK_SETS
    response = design.response[order].astype(float)
    response_scale = 1.0
    if design.kind == "continuous":
        response_scale = float(response.std()) or 1.0
        response = (response - response.mean()) / response_scale
    problem = solver.Problem(_FAMILIES[design.kind], response, sets)
    base = design.covariates[order].astype(float)
    scales = np.where(np.ptp(base, axis=0) > 0, base.std(axis=0), np.inf)
    base = (base - base.mean(axis=0)) / scales
    if design.kind != "survival":
        base, scales = np.column_stack([np.ones(len(order)), base]), np.append(1.0, scales)
    base, k = np.ascontiguousarray(base), len(scales)
    coefficients, lower, step = np.zeros(k), np.empty((k, k)), np.empty(k)
    status, loglik, _ = solver.newton(base.T.copy(), problem, coefficients, k, lower, step)
    return NullModel(
        design, order, problem, base, scales, response_scale, coefficients, loglik, lower, step, status == solver.OK
    )


def restrict(design: Design, which: np.ndarray) -> Design:
    """The design for some of its rows, given as a mask or as positions."""
    return replace(
        design,
        rows=design.rows[which],
        response=design.response[which],
        time=design.time[which] if design.kind == "survival" else design.time,
        covariates=design.covariates[which],
    )
