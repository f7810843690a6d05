"""Columns of numbers: which label groups, and which hold a code in place of a missing value."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.record import Level, StudyDesign
from pathtracer_core.inputs.formats.headings import Known, mentions

_MISSING_CODES = [sign * int(digit * width) for digit in "89" for width in (2, 3, 4, 5) for sign in (1, -1)] + [-9]


def whole_numbers(values: pd.Series) -> np.ndarray:
    """The distinct values in order, if they are three or more whole numbers. With two, groups and a slope agree."""
    distinct = np.unique(values.dropna()) if columns.is_numeric(values) else np.empty(0)
    return distinct if len(distinct) > 2 and np.all(distinct % 1 == 0) else distinct[:0]


def are_labels(values: pd.Series) -> bool:
    """Whether whole numbers are labels by the column's name, as a batch's or a cluster's are."""
    return bool(len(whole_numbers(values))) and mentions(values.name, Known.LABEL, last=True)


def are_grades(values: pd.Series) -> bool:
    """Whether the column has a few whole numbers, and is not named as an amount."""
    distinct = whole_numbers(values)
    numbered = np.array_equal(distinct, np.arange(1, len(distinct) + 1))
    few = len(distinct) <= (columns.MOST_LEVELS if numbered else columns.MOST_NUMERIC_LEVELS)
    return few and 0 < 3 * len(distinct) <= values.count() and not mentions(values.name, Known.AMOUNT)


def holds_groups(values: pd.Series, study_design: StudyDesign) -> bool:
    """Whether a test takes the column for groups, and not for a number."""
    if columns.is_numeric(values) and values.nunique() > 2:
        return values.name in study_design.groups and values.nunique() <= columns.MOST_LEVELS
    return columns.is_grouping(values)


def possible_codes(values: pd.Series) -> list[Level]:
    """The column's numbers that tables commonly put in place of a missing value."""
    found = np.intersect1d(values, _MISSING_CODES) if columns.is_numeric(values) else ()
    return [(str(values.name), f"{code:.0f}") for code in found]


def missing_codes(values: pd.Series) -> list[Level]:
    """Those that lie twice the range of the other values away from them, or are the only ones below 0."""
    if not (codes := possible_codes(values)) or (others := values[~values.isin(_MISSING_CODES)]).nunique() < 2:
        return []
    low, high = others.min(), others.max()
    least, most = 0 if low >= 0 else low - 2 * (high - low), high + 2 * (high - low)
    return [(name, code) for name, code in codes if not least <= float(code) <= most]


def without_codes(phenotype: pd.DataFrame, study_design: StudyDesign) -> pd.DataFrame:
    """The table as every test and page reads it: with a gap in place of each code for a missing value."""
    if not study_design.missing_codes:
        return phenotype
    table = phenotype.copy()
    for name, code in study_design.missing_codes:
        table[name] = table[name].mask(columns.having(table, [(name, code)]))
    return table
