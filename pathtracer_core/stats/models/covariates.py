"""Phenotype columns as the terms of a model."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.columns import words
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.endpoints import known_values

#: A term is collinear when the earlier ones leave less than this share of its spread. Rounding to six
#: digits in a file leaves about 1e-6.
_COLLINEAR = 1e-5
#: The words of a column's name that say whether its whole numbers are an amount, or the codes of unordered groups.
_QUANTITY = re.compile(
    r"\b(age|count|(number|no) of|^n|^num|size|dose|score|nodes?|percent|weight"
    r"|time|hours?|days?|weeks?|months?|years?)\b"
)
_GROUPS = re.compile(
    r"(batch|plate|lane|run|site|cent(er|re)|hospital|cohort|study|clust(er)?|type|class|group|arm|race|ethnicity"
    r"|histology|patient|donor|subject|code|\bid)( (number|num|no|nr))?$"
)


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


def _whole_numbers(values: pd.Series) -> np.ndarray:
    """The distinct values in order, if they are three or more whole numbers. With two, groups and a slope agree."""
    distinct = np.sort(values.dropna().unique()) if columns.is_numeric(values) else np.empty(0)
    return distinct if len(distinct) > 2 and np.all(distinct % 1 == 0) else distinct[:0]


def names_groups(values: pd.Series) -> bool:
    """Whether whole numbers are labels by the column's name, as a batch's or a cluster's are."""
    return bool(len(_whole_numbers(values)) and _GROUPS.search(words(values.name)))


def codes_groups(values: pd.Series) -> bool:
    """Whether a column enters a model as groups: text, and a few whole numbers unless they are named as an amount."""
    if not columns.is_numeric(values) or names_groups(values):
        return True
    distinct = _whole_numbers(values)
    if not 0 < 3 * len(distinct) <= values.count() or _QUANTITY.search(words(values.name)):
        return False
    numbered = np.array_equal(distinct, np.arange(1, len(distinct) + 1))
    return len(distinct) <= (columns.MOST_LEVELS if numbered else columns.MOST_NUMERIC_LEVELS)


def coded_columns(phenotype: pd.DataFrame) -> list[str]:
    """The columns of numbers that are taken for groups, unless they are given as slopes."""
    known = (known_values(values) for _, values in phenotype.items())
    return [str(values.name) for values in known if columns.is_numeric(values) and codes_groups(values)]


def obstacles(phenotype: pd.DataFrame) -> dict[str, str]:
    """The columns that cannot enter a model, each with the reason in a few words."""
    return {str(name): reason for name, values in phenotype.items() if (reason := _obstacle(known_values(values)))}


def _obstacle(values: pd.Series) -> str:
    if (count := values.nunique()) < 2:
        return "one value only" if count else "no values"
    if columns.is_numeric(values) or columns.is_grouping(values):
        return ""
    text = _not_numbers(values)
    if len(text) * 2 < count:
        return f"{examples(text[:1])} is not a number"
    return (
        "a different value in every sample"
        if count == values.count()
        else f"{count:,} groups; at most {columns.MOST_LEVELS}"
    )


def _not_numbers(values: pd.Series) -> list[str]:
    distinct = pd.Series(columns.levels(values))
    return distinct[pd.to_numeric(distinct, errors="coerce").isna()].tolist()


def slopes(phenotype: pd.DataFrame, settings: Settings) -> set[str]:
    """The columns that the user wants as numbers, whatever they look like."""
    return {str(columns.column(phenotype, name, setting="slopes").name) for name in settings.slopes}


def make_term(values: pd.Series, reference: str | None = None, *, slope: bool = False) -> Term:
    """The term for a column with nothing missing. Numbers are groups if given a reference level, even with `slope`."""
    name, levels = str(values.name), columns.levels(values)
    if len(levels) < 2:
        raise _refusal(
            f"The column '{name}' is {examples(levels)} for all {len(values):,} samples in the model, so it has no "
            "effect to estimate. Leave it out of the model, or keep more samples."
        )
    if columns.is_numeric(values) and reference is None and (slope or not codes_groups(values)):
        return Term(name, values.to_numpy(float)[:, None])
    if len(levels) > columns.MOST_LEVELS:
        text = _not_numbers(values)
        raise _refusal(
            f"The column '{name}' has {len(levels):,} different values, and a model takes at most "
            f"{columns.MOST_LEVELS} groups. Merge them or, if it is meant to be a number, "
            + (f"correct {examples(text, 3)}." if text else "give it as a slope.")
        )
    return factor(values, reference)


def factor(values: pd.Series, reference: str | None = None) -> Term:
    levels = columns.levels(values)
    if reference is not None:
        levels.insert(0, levels.pop(levels.index(columns.level(values, reference, setting="covariates"))))
    indicators = columns.labels(values).to_numpy()[:, None] == np.array(levels[1:], object)
    return Term(str(values.name), indicators.astype(float), tuple(levels))


def describe_codes(table: pd.DataFrame, terms: Sequence[Term]) -> list[Finding]:
    """Says how each column of a few whole numbers was modelled, since either way may be meant."""
    return [
        remark(
            f"The numbers in '{term.name}' are modelled as "
            + (f"{len(term.levels)} groups" if term.levels else "a slope")
        )
        for term in terms
        if 0 < len(_whole_numbers(table[term.name])) <= columns.MOST_LEVELS
    ]


def _refusal(message: str) -> InputError:
    return InputError(message, source="phenotype", setting="covariates")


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
        raise _refusal(
            f"The column '{owners[at]}' is collinear with {examples(causes)}: among the samples in the model one "
            "follows from the other, so their effects cannot be told apart. Leave one out of the covariates."
        )
