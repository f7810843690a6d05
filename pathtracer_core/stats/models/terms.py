"""The terms of a model, each with the columns of the design that belong to it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.errors import InputError, examples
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


def batch_terms(design: Design) -> list[Term]:
    """The term for the batches, if the design has one."""
    return [] if design.batches is None else [term for term in design_terms(design) if term.name == design.batches.name]


def without_batches(design: Design) -> Design:
    """For a model with no expression in it, which batches do not touch."""
    added = batch_terms(design)
    kept = len(design.covariate_names) - sum(term.values.shape[1] for term in added)
    return replace(
        design,
        covariates=design.covariates[:, :kept],
        covariate_names=design.covariate_names[:kept],
        terms=design.terms[: len(design.terms) - len(added)],
        batches=None,
        confounded="",
    )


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
