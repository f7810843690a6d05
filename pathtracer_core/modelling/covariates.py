"""Phenotype columns as the terms of a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.numbers import whole_numbers
from pathtracer_core.stats.models.terms import Term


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


def make_term(values: pd.Series, reference: str | None = None, *, grouped: bool = False) -> Term:
    """The term for a column with nothing missing. Numbers are groups if `grouped`, or given a reference level."""
    name, levels = str(values.name), columns.levels(values)
    if len(levels) < 2:
        raise _refusal(
            f"The column '{name}' is {examples(levels)} for all {len(values):,} samples in the model, so it has no "
            "effect to estimate. Leave it out of the model, or keep more samples."
        )
    if columns.is_numeric(values) and reference is None and not grouped:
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
        if 0 < len(whole_numbers(table[term.name])) <= columns.MOST_LEVELS
    ]


def _refusal(message: str) -> InputError:
    return InputError(message, source="phenotype", setting="covariates")
