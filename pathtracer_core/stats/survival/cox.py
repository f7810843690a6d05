"""One Cox model in full: every term's hazard ratio, concordance and the check of proportional hazards.

The fit is the screens' own. lifelines only warns of an infinite estimate, and lacks the exact test of R's cox.zph.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.errors import InputError
from pathtracer_core.stats.distributions import Significance, chi_squared, critical_value, quadratic_test, upper_tail
from pathtracer_core.stats.models import solver
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel, prepare, restrict
from pathtracer_core.stats.models.regression import REASONS
from pathtracer_core.stats.models.terms import Term, design_terms, refuse_collinear, side_by_side
from pathtracer_core.stats.survival.kaplan_meier import kaplan_meier

#: Information per sample below which the likelihood is flat: an estimate has run off to infinity.
_FLAT = 1e-8
_UNBOUNDED = "no finite estimate: this group or its reference has no events, or the term predicts them perfectly"
_HAZARDS_TEST = "score test of proportional hazards"


@dataclass(frozen=True)
class CoxModel:
    n: int
    events: int
    #: A forest plot's rows: term, level ('' for a number), reference (True on the level that the others are compared
    #: with), n, events, coef, se, hazard_ratio, ci_low, ci_high (of the ratio), p (Wald) and note. With an interaction,
    #: `among` says in whom a score has that ratio, or what the row compares.
    table: pd.DataFrame
    #: By term: degrees_of_freedom, p (Wald, all levels together) and p_proportional, which is small if the
    #: term's hazard ratio changes over time.
    terms: pd.DataFrame
    #: Harrell's C.
    concordance: float
    likelihood_ratio: Significance
    proportional_hazards: Significance


def cox_model(design: Design, scores: Mapping[str, ArrayLike] | None = None) -> CoxModel:
    """The design's covariates, after any named scores: one value per sample of the phenotype table, taken per SD."""
    values = {name: np.asarray(score, float) for name, score in (scores or {}).items()}
    for score in values.values():
        design = restrict(design, np.isfinite(score[design.rows]))
    require_events(design)
    terms = []
    for name, score in values.items():
        if not np.ptp(column := score[design.rows, None]):
            raise InputError(f"'{name}' is the same for all {len(column):,} samples in the model. Leave it out.")
        terms.append(Term(name, (column - column.mean()) / column.std(ddof=1)))
    if terms and design.interacting:
        return _with_interaction(design, terms)
    terms += design_terms(design)
    if not terms:
        raise InputError("A Cox model needs a score or a covariate. Choose at least one.", setting="covariates")
    refuse_collinear(terms)
    return fit_terms(design, terms)


def _with_interaction(design: Design, scores: list[Term]) -> CoxModel:
    """A score then has no one hazard ratio. It gets a row for each group, or one at the mean of a number."""
    others, groups, changes = design_terms(design), *_modifiers(design)
    nested = {(score.name, among): score.values * inside for score in scores for among, inside in groups.items()}
    products = {(score.name, among): score.values * values for score in scores for among, values in changes.items()}
    crossed = [
        *(Term(f"{score.name} {next(iter(groups))}", score.values) for score in scores),
        *others,
        *_named(products),
    ]
    refuse_collinear([*scores, *crossed[len(scores) :]])
    model = fit_terms(design, crossed)
    # The same model, with a slope for each group in place of their differences.
    apart = fit_terms(design, [*_named(nested), *others]) if len(groups) > 1 else model
    members = np.hstack([*groups.values()] * len(scores))
    own = apart.table[: len(nested)].assign(n=members.sum(axis=0), events=(design.response @ members).astype(int))
    differences = model.table[-len(products) :]
    p = upper_tail((differences["coef"] / differences["se"]).to_numpy() ** 2, 1, design.interaction_df)
    rows = [own, model.table[len(scores) : -len(products)], differences.assign(p=p)]
    for part, keys in (0, nested), (2, products):
        rows[part] = rows[part].assign(term=[name for name, _ in keys], among=[among for _, among in keys])
    model.terms.iloc[-len(products) :, model.terms.columns.get_loc("p")] = p
    return replace(model, table=pd.concat(rows, ignore_index=True))


def _modifiers(design: Design) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Columns by their words: the patients for whom a score's ratio is given, and what the score is multiplied by."""
    values, first = design.covariates[:, design.interacting], design.covariate_names[design.interacting[0]]
    factor = next(term for term in design_terms(design) if first in term.coefficient_names)
    name, levels, distinct = factor.name, factor.levels, np.unique(values)
    if not levels and len(distinct) > 2:
        everyone = {f"at the mean {name}, {values.mean():.4g}": np.ones_like(values, bool)}
        return everyone, {f"× {name}, per unit": values - values.mean()}
    levels, indicators = levels or tuple(f"{value:g}" for value in distinct), values == values.max()
    members = np.hsplit(np.c_[~indicators.any(axis=1), indicators], len(levels))
    groups = {f"in {name} = {level}": inside for level, inside in zip(levels, members, strict=True)}
    return groups, {f"× {name} = {level}": inside for level, inside in zip(levels[1:], members[1:], strict=True)}


def _named(columns: Mapping[tuple[str, str], np.ndarray]) -> list[Term]:
    return [Term(" ".join(words), values) for words, values in columns.items()]


def require_events(design: Design) -> None:
    if design.kind != "survival":
        raise InputError("This needs survival columns: a follow-up time and an event.", setting="survival")
    if not design.response.any():
        raise InputError(
            f"The column '{design.columns[-1]}' has no events among the {len(design.rows):,} samples that have a "
            "score or group. Choose another endpoint, or keep more samples.",
            setting="survival",
        )


def term_ratios(design: Design, terms: Sequence[Term]) -> pd.DataFrame:
    """The `table` of `fit_terms`, without the model's checks, which take most of the time."""
    fit = _fit(design, terms)
    return _forest(fit, terms, *_covariance(fit))


def fit_terms(design: Design, terms: Sequence[Term]) -> CoxModel:
    """The model with these terms in place of the design's own."""
    n = len(design.rows)
    fit = _fit(design, terms)
    covariance, bounded = _covariance(fit)
    edges = np.cumsum([term.values.shape[1] for term in terms])
    spans = np.split(np.arange(edges[-1]), edges[:-1])
    trend, trend_covariance = _time_trend(fit, covariance)

    def term_test(name: str, vector: np.ndarray, variance: np.ndarray, span: np.ndarray) -> Significance:
        span = span[bounded[span]]
        return quadratic_test(name, vector[span], variance[np.ix_(span, span)])

    by_term = {
        "degrees_of_freedom": [len(span) for span in spans],
        "p": [term_test("Wald test", fit.coefficients, covariance, span).p for span in spans],
        "p_proportional": [term_test(_HAZARDS_TEST, trend, trend_covariance, span).p for span in spans],
    }
    deviance = 2 * (fit.loglik - prepare(replace(design, covariates=np.empty((n, 0)))).loglik)
    return CoxModel(
        n=n,
        events=int(design.response.sum()),
        table=_forest(fit, terms, covariance, bounded),
        terms=pd.DataFrame(by_term, pd.Index([term.name for term in terms], name="term")),
        concordance=_concordance(fit),
        likelihood_ratio=chi_squared("likelihood-ratio test", deviance, int(edges[-1]) if bounded.any() else 0),
        proportional_hazards=term_test(_HAZARDS_TEST, trend, trend_covariance, np.arange(edges[-1])),
    )


def _fit(design: Design, terms: Sequence[Term]) -> NullModel:
    return prepare(replace(design, covariates=side_by_side(terms, len(design.rows))))


def _information(fit: NullModel, weights: np.ndarray) -> np.ndarray:
    return fit.base.T @ fit.risks.weighted(fit.base, weights)


def _covariance(fit: NullModel) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients' covariance, and which of them have a finite estimate."""
    eigenvalues, directions = np.linalg.eigh(fit.lower @ fit.lower.T)
    flat = eigenvalues < _FLAT * len(fit.order)
    bounded = (np.linalg.norm(directions[:, flat], axis=1) < 1e-3) & (np.abs(fit.step) < solver.RUNAWAY_STEP)
    return (directions[:, ~flat] / eigenvalues[~flat]) @ directions[:, ~flat].T, bounded & fit.converged


def _time_trend(fit: NullModel, covariance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The score, and its covariance, for effects that change with Kaplan-Meier time (Grambsch and Therneau 1994)."""
    design = fit.design
    curve = kaplan_meier(design.time, design.response)
    km_time = 1 - np.append(1, curve.survival)[np.searchsorted(curve.time, design.time[fit.order[fit.events]])]
    km_time -= km_time.mean()
    crossed = _information(fit, km_time)
    schoenfeld = fit.base[fit.events] - fit.risks.means(fit.base)
    return km_time @ schoenfeld, _information(fit, km_time**2) - crossed @ covariance @ crossed


def _concordance(fit: NullModel) -> float:
    from lifelines.utils import concordance_index

    risk = (fit.base * fit.coefficients).sum(axis=1)  # A matrix product may round equal rows differently.
    sets = fit.problem.sets
    comparable = (sets.ends > sets.deaths).any()  # lifelines raises if nobody outlives an event.
    return concordance_index(fit.design.time[fit.order], -risk, fit.problem.response) if comparable else np.nan


def _forest(fit: NullModel, terms: Sequence[Term], covariance: np.ndarray, bounded: np.ndarray) -> pd.DataFrame:
    rows, variances = [], np.where(bounded, np.diag(covariance), np.nan)
    for term in terms:
        members = np.ones_like(term.values) if not term.levels else np.c_[1 - term.values.sum(axis=1), term.values]
        for at, (level, member) in enumerate(zip(term.levels or [""], members.T, strict=True)):
            reference = bool(term.levels) and at == 0
            rows.append((term.name, level, reference, int(member.sum()), int(member @ fit.design.response)))
    table = pd.DataFrame(rows, columns=["term", "level", "reference", "n", "events"])
    table.insert(2, "among", "")
    estimated = ~table["reference"].to_numpy()
    coef, se = np.zeros(len(table)), np.full(len(table), np.nan)
    coef[estimated] = np.where(np.isnan(variances), np.nan, fit.coefficients / fit.scales)
    se[estimated] = np.sqrt(variances) / fit.scales
    with np.errstate(over="ignore"):  # A ratio per unit of a very small-valued covariate may pass the largest float.
        ratio, low, high = np.exp([coef, coef - critical_value() * se, coef + critical_value() * se])
    note = np.where(np.isnan(coef), _UNBOUNDED if fit.converged else REASONS[solver.NO_CONVERGENCE], "")
    p = upper_tail((coef / se) ** 2, 1)
    return table.assign(coef=coef, se=se, hazard_ratio=ratio, ci_low=low, ci_high=high, p=p, note=note)
