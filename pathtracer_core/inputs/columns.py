"""Phenotype columns as users name them: by any case, and as COLUMN=VALUE."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, suggestion
from pathtracer_core.inputs.formats.headings import heading

#: Text with more levels than this names samples; it does not group them.
MOST_LEVELS = 24
#: Whole numbers with at most this many levels (a grade, an event, a batch) can serve as groups too.
MOST_NUMERIC_LEVELS = 8


def _folded(value: object) -> str:
    return " ".join(str(value).split()).casefold()


def column(phenotype: pd.DataFrame, name: str, *, setting: str | None = None) -> pd.Series:
    """The column of that name; an exact match wins over one that ignores case, spaces and punctuation."""
    if name in phenotype.columns:
        return phenotype[name]
    alike = [known for known in phenotype.columns if heading(known) == (heading(name) or None)]
    alike = [known for known in alike if _folded(known) == _folded(name)] or alike
    if len(alike) != 1:
        hint = suggestion(name, map(str, phenotype.columns))
        raise InputError(f"The phenotype table has no column '{name}'. {hint}", source="phenotype", setting=setting)
    return phenotype[alike[0]]


def is_numeric(values: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(values)


def labels(values: pd.Series) -> pd.Series:
    """The column as text, with 1 rather than 1.0, and NaN where missing."""
    return (values.map("{:.15g}".format, na_action="ignore") if is_numeric(values) else values).astype(object)


def natural_key(text: str) -> list[str | float]:
    """Sorts 'T2' before 'T10'."""
    return [float(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", text.casefold()))]


def levels(values: pd.Series) -> list[str]:
    """The column's distinct values, in the one order that every page uses."""
    if is_numeric(values) or isinstance(values.dtype, pd.CategoricalDtype):
        return labels(values.dropna().drop_duplicates().sort_values()).tolist()
    return sorted(values.dropna().unique(), key=natural_key)


def is_grouping(values: pd.Series) -> bool:
    """Whether the column sorts samples into a few groups."""
    distinct = values.dropna().unique()
    if is_numeric(values):
        return 2 <= len(distinct) <= MOST_NUMERIC_LEVELS and bool(np.all(distinct % 1 == 0))
    return 2 <= len(distinct) <= MOST_LEVELS and len(distinct) < values.count()


def grouping_columns(phenotype: pd.DataFrame) -> list[str]:
    return [name for name, values in phenotype.items() if is_grouping(values)]


def numeric_columns(phenotype: pd.DataFrame) -> list[str]:
    return [name for name, values in phenotype.items() if is_numeric(values) and values.nunique() > 1]


def level(values: pd.Series, typed: str, *, setting: str | None = None) -> str:
    """The column's own spelling of a value that a user typed."""
    known = levels(values)
    wanted = labels(pd.to_numeric(pd.Series([typed]), errors="coerce"))[0] if is_numeric(values) else typed
    alike = [name for name in known if name == wanted] or [n for n in known if _folded(n) == _folded(wanted)]
    if not alike:
        message = f"No sample has '{typed}' in the column '{values.name}'. {suggestion(typed, known)}"
        raise InputError(message, source="phenotype", setting=setting)
    return alike[0]


def named_value(phenotype: pd.DataFrame, text: str, *, setting: str | None = None) -> tuple[pd.Series, str]:
    """The column of COLUMN=VALUE, and the value as it was typed. Either may itself hold an equals sign."""
    splits = [(text[: sign.start()], text[sign.end() :]) for sign in re.finditer("=", text) if sign.start()]
    if not splits:
        raise InputError(f"'{text}' is not of the form COLUMN=VALUE, as in tissue=normal.", setting=setting)
    name, typed = next((split for split in splits if split[0] in phenotype.columns), splits[0])
    return column(phenotype, name, setting=setting), typed


def condition(phenotype: pd.DataFrame, text: str, *, setting: str | None = None) -> tuple[str, str]:
    """COLUMN=VALUE as the table spells the two."""
    values, typed = named_value(phenotype, text, setting=setting)
    return str(values.name), level(values, typed, setting=setting)


def having(phenotype: pd.DataFrame, wanted: Iterable[tuple[str, str]]) -> np.ndarray:
    """Which rows have any of these values, each given with its column."""
    masks = [(labels(phenotype[name]) == value).to_numpy() for name, value in wanted]
    return np.any([np.zeros(len(phenotype), bool), *masks], axis=0)


def matching(phenotype: pd.DataFrame, conditions: Iterable[str], *, setting: str | None = None) -> np.ndarray:
    """Which rows meet the conditions. Values of one column add up; different columns narrow."""
    wanted: dict[str, list[str]] = {}
    for text in conditions:
        name, value = condition(phenotype, text, setting=setting)
        wanted.setdefault(name, []).append(value)
    keep = np.ones(len(phenotype), bool)
    for name, values in wanted.items():
        keep &= labels(phenotype[name]).isin(values).to_numpy()
    return keep


def reference_groups(phenotype: pd.DataFrame, reference: str) -> tuple[np.ndarray, np.ndarray]:
    """Which samples are references and which are compared with them. A sample with no value is neither."""
    name, value = condition(phenotype, reference, setting="reference")
    references = (labels(phenotype[name]) == value).to_numpy()
    others = phenotype[name].notna().to_numpy() & ~references
    if not others.any():
        raise InputError(
            f"Every sample with a value in the column '{name}' is '{value}', so none is left to compare with "
            "the references. Choose another reference group, or keep more samples.",
            source="phenotype",
            setting="reference",
        )
    return references, others
