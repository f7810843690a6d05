"""Batches as a term of a model."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.findings import remark
from pathtracer_core.inputs.clinical.batches import allowance_remark, confounding, no_p_remark
from pathtracer_core.inputs.columns import MOST_LEVELS
from pathtracer_core.modelling.covariates import factor
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.terms import Term

#: With fewer samples for each of its coefficients, a logistic or Cox model's p is too small.
_SAMPLES_PER_LEVEL = 15
_LEVELS_ALWAYS_KEPT = 4
#: A linear model holds its level with any number, but its time grows with their square.
_MOST_LINEAR_LEVELS = 60


def batch_term(batches: pd.Series, others: np.ndarray, blocks: np.ndarray | None = None) -> Term:
    """The batches' indicators, less those that follow from the other terms, the `blocks` and each other."""
    term = factor(batches)
    both = pd.DataFrame(np.hstack([others, term.values]))
    centred = (both - both.groupby(np.zeros(len(both)) if blocks is None else blocks).transform("mean")).to_numpy()
    basis, kept = np.empty((len(both), 0)), []
    for at, column in enumerate(centred.T, -others.shape[1]):
        rest = column - basis @ (column @ basis)
        if (length := np.linalg.norm(rest)) > 1e-6 * np.linalg.norm(column):
            basis = np.column_stack([basis, rest / length])
            kept += [at] * (at >= 0)
    return Term(term.name, term.values[:, kept], (term.levels[0], *(term.levels[at + 1] for at in kept)))


def with_batches(design: Design, batches: pd.Series | None) -> Design:
    """The design with a last term for the batches, or with the reason why its outcome cannot be told from them."""
    if batches is None or batches.iloc[design.rows].nunique() < 2:
        return design
    outcome = design.time if design.kind == "survival" else design.response
    if reason := confounding(batches, design.rows, outcome, f"'{design.columns[-1]}'"):
        return _remarked(replace(design, batches=batches, confounded=reason), no_p_remark(reason))
    term = outcome_term(batches, design, design.covariates)
    design = _remarked(replace(design, batches=batches), allowance_remark(batches, design.rows, "The model"))
    if not term.values.size:
        return design
    return replace(
        design,
        covariates=np.hstack([design.covariates, term.values]),
        covariate_names=(*design.covariate_names, *term.coefficient_names),
        terms=(*design.terms, (term.name, term.levels)),
    )


def outcome_term(batches: pd.Series, design: Design, others: np.ndarray) -> Term:
    """The term of all samples' `batches` in a model of the design's outcome, beside `others`."""
    own = batches.iloc[design.rows]
    return batch_term(own.map(_merged(own, design)), others)


def _remarked(design: Design, sentence: str) -> Design:
    return replace(design, findings=(*design.findings, remark(sentence)))


def _merged(batches: pd.Series, design: Design) -> dict[str, str]:
    """Each batch's level in the model. Of too many, those most alike in outcome share one: they cannot confound it."""
    exposure = design.time if design.kind == "survival" else np.ones(len(batches))
    sums = pd.DataFrame({"outcome": design.response, "exposure": exposure, "n": 1.0}).groupby(batches.to_numpy()).sum()
    sums = sums.assign(rate=sums["outcome"] / sums["exposure"].clip(lower=1e-9)).sort_values("rate", kind="stable")
    members, rates, sizes = [[name] for name in sums.index], sums["rate"].to_numpy(), sums["n"].to_numpy()
    most = np.clip(len(batches) // _SAMPLES_PER_LEVEL, _LEVELS_ALWAYS_KEPT, MOST_LEVELS)
    while len(members) > (_MOST_LINEAR_LEVELS if design.kind == "continuous" else most):
        at = int(np.argmin(np.diff(rates) ** 2 / (1 / sizes[1:] + 1 / sizes[:-1])))  # Ward's criterion
        pair = slice(at, at + 2)
        rates[at], sizes[at] = np.average(rates[pair], weights=sizes[pair]), sizes[pair].sum()
        rates, sizes = np.delete(rates, at + 1), np.delete(sizes, at + 1)
        members[at] += members.pop(at + 1)
    return {name: min(names) + f" and {len(names) - 1} more" * (len(names) > 1) for names in members for name in names}
