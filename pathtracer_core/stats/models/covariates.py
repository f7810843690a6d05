"""Phenotype columns as the terms of a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.stats.models.design import Design

#: A term is collinear when the earlier ones leave less than this share of its spread. Rounding to six
#: digits in a file leaves about 1e-6.
_COLLINEAR = 1e-5


@dataclass(frozen=True)
class Term:
    """One phenotype column in a model: a number, or an indicator for each level but the first."""

    name: str
    #: Rows by coefficients.
    values: np.ndarray
    #: The reference level first; empty for a number.
    levels: tuple[str, ...] = ()

    @property
    def coefficient_names(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] or [self.name]


def make_term(values: pd.Series, reference: str | None = None, *, setting: str = "covariates") -> Term:
    """The term for a column with nothing missing. Numbers become levels only if given a reference level."""
    name, levels = str(values.name), columns.levels(values)
    if len(levels) < 2:
        raise InputError(
            f"The column '{name}' is {examples(levels)} for all {len(values):,} samples in the model, so it has no "
            "effect to estimate. Leave it out of the model, or keep more samples.",
            source="phenotype",
            setting=setting,
        )
    if columns.is_numeric(values) and reference is None:
        return Term(name, values.to_numpy(float)[:, None])
    if len(levels) > columns.MOST_LEVELS:
        text = values[pd.to_numeric(values, errors="coerce").isna()].unique()
        raise InputError(
            f"The column '{name}' has {len(levels):,} different values, and a model takes at most "
            f"{columns.MOST_LEVELS} groups. Merge them or, if it is meant to be a number, correct {examples(text, 3)}.",
            source="phenotype",
            setting=setting,
        )
    if reference is not None:
        levels.insert(0, levels.pop(levels.index(columns.level(values, reference, setting=setting))))
    indicators = columns.labels(values).to_numpy()[:, None] == np.array(levels[1:], object)
    return Term(name, indicators.astype(float), tuple(levels))


def design_terms(design: Design) -> list[Term]:
    """The terms that a design's covariates were made from."""
    named = design.terms or tuple((name, ()) for name in design.covariate_names)
    edges = np.cumsum([0, *(max(len(levels) - 1, 1) for _, levels in named)])
    return [
        Term(name, design.covariates[:, start:end], levels)
        for (name, levels), start, end in zip(named, edges[:-1], edges[1:], strict=True)
    ]


def side_by_side(terms: Sequence[Term], n_rows: int) -> np.ndarray:
    return np.hstack([np.empty((n_rows, 0)), *(term.values for term in terms)])


def refuse_collinear(terms: Sequence[Term]) -> None:
    """Names the first term that follows from earlier ones, and those it follows from."""
    if len(terms) < 2:
        return
    owners = np.array([term.name for term in terms for _ in term.coefficient_names])
    values = np.hstack([term.values for term in terms])
    # A level that has lost all its samples is no fault of the other terms.
    varies = np.ptp(values, axis=0) > 0
    owners, values = owners[varies], (values - values.mean(axis=0))[:, varies]
    triangle = np.linalg.qr(values / np.linalg.norm(values, axis=0)).R
    for at in np.flatnonzero(np.abs(np.diag(triangle)) < _COLLINEAR):
        weights = np.linalg.solve(triangle[:at, :at], triangle[:at, at])
        causes = dict.fromkeys(name for name in owners[:at][np.abs(weights) > 1e-3] if name != owners[at])
        raise InputError(
            f"The column '{owners[at]}' is collinear with {examples(causes)}: among the samples in the model one "
            "follows from the other, so their effects cannot be told apart. Leave one out of the covariates.",
            source="phenotype",
            setting="covariates",
        )
