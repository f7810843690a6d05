"""The columns that name patients, batches and normal tissue.

A role is filled in only where a whole, known heading has values that fit it. Anything weaker is an offer.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.barcodes import barcode_starts, is_tumour, sample_type
from pathtracer_core.inputs.clinical.coding import known_values, spaced
from pathtracer_core.inputs.clinical.record import FROM_BARCODES, Level, Question, StudyDesign
from pathtracer_core.inputs.formats.headings import Known, heading, mentions, names

# 'Normal-like' is a subtype of tumour.
_NORMAL = re.compile(r"\bnormal(?!.?like)|non.?(tumou?r|cancer|malignan)|healthy|benign|^nat$")
#: These mean normal tissue only beside tumours.
_NORMAL_BESIDE_TUMOUR = re.compile(r"adjacent|^(n|control)$")
_TUMOUR = re.compile(r"tumou?r|cancer|carcinoma|malignan|primary|metasta|^t$")
_SECONDARY = re.compile(r"metasta|recurr|relapse|additional")
_CONTROL = re.compile(r"\b(controls?|ctrl|ctl|reference|untreated|vehicle|dmso|baseline|mock|adjacent)\b")
#: One person's samples are seldom taken further apart, in years.
_AGE_SPAN = 3


@dataclass(frozen=True)
class Offer:
    """A role that a column may have. It changes nothing until the user gives `setting` this value."""

    setting: str
    value: str
    sentence: str


def _named(phenotype: pd.DataFrame, *wanted: Known) -> list[str]:
    """In the order of their names, since the order of the columns must not matter."""
    return sorted((name for name in phenotype if names(name, *wanted)), key=lambda name: (heading(name), name))


def _same_groups(first: pd.Series, second: pd.Series) -> bool:
    """Whether two columns sort the samples that have both into the same groups."""
    both = pd.DataFrame({"first": first, "second": second}).dropna().drop_duplicates()
    return len(both) > 0 and len(both) == both["first"].nunique() == both["second"].nunique()


def _holds_patients(values: pd.Series) -> bool:
    """Two values, or a few under the heading 'case', tell cases from controls and name nobody."""
    fewest = max(3, values.count() / 4) if heading(values.name) == "case" else 3
    return known_values(values).nunique() >= fewest


def _holds_specimens(values: pd.Series) -> bool:
    """IDs that recur, as those of the specimens that cells were taken from do."""
    ids = columns.levels(values)
    return 3 <= len(ids) <= values.count() / 2 and all(re.search(r"\d", each) for each in ids)


def _donor_columns(phenotype: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Those that name patients, and those that name specimens."""
    return (
        [name for name in _named(phenotype, Known.PATIENT) if _holds_patients(phenotype[name])],
        [name for name in _named(phenotype, Known.SPECIMEN) if _holds_specimens(phenotype[name])],
    )


def find_patients(phenotype: pd.DataFrame) -> tuple[str | None, Question | None]:
    """The column of patients, else the barcodes, else the column of specimens; and any doubt about it."""
    patients, specimens = _donor_columns(phenotype)
    if not patients and any(barcode_starts(str(name)) for name in phenotype.index):
        return FROM_BARCODES, None
    if not (found := sorted(patients or specimens, key=lambda name: -phenotype[name].count())):
        return None, None
    first = phenotype[found[0]]
    for other in (name for name in found[1:] if not _same_groups(first, phenotype[name])):
        text = f"Both '{first.name}' and '{other}' seem to say whose each sample is, and they disagree."
        return found[0], Question(f"{text} Choose the patient column.", "patient")
    return found[0], _same_people(phenotype, first)


def _same_people(phenotype: pd.DataFrame, patients: pd.Series) -> Question | None:
    """Short IDs such as 1 to 12 may start afresh in each group. Then one 'patient' has several ages or sexes."""
    shared = patients[patients.notna() & patients.duplicated(keep=False)]
    if shared.empty or max(map(len, columns.levels(shared))) > 3:
        return None
    for name in _named(phenotype, Known.AGE, Known.SEX):
        values = known_values(phenotype[name])[shared.index].groupby(shared, observed=True)
        is_age = names(name, Known.AGE) and columns.is_numeric(values.obj)
        differs = values.max() - values.min() > _AGE_SPAN if is_age else values.nunique() > 1
        if differs.mean() > 0.25:
            return Question(
                f"Samples with the same '{patients.name}' differ in '{name}' for {differs.sum():,} of "
                f"{len(differs):,} IDs. Does each ID name one person? If it does, choose '{patients.name}' as the "
                "patient column. If the IDs start afresh in each group, set the patient column to none.",
                "patient",
            )
    return None


def batch_columns(phenotype: pd.DataFrame) -> list[str]:
    """Those that could hold batches. Plates and dates may be far more numerous than the groups of any other column."""
    return [str(name) for name, values in phenotype.items() if 2 <= len(values.unique()) <= len(values) / 2]


def _possible_batches(phenotype: pd.DataFrame, titles: list[str]) -> list[str]:
    """A column with one value for each donor or specimen only numbers them."""
    donors = [name for found in _donor_columns(phenotype) for name in found] if titles else []
    return [
        name
        for name in batch_columns(phenotype[titles])
        if not any(_same_groups(phenotype[name], phenotype[donor]) for donor in donors)
    ]


def find_batches(phenotype: pd.DataFrame) -> tuple[str, ...]:
    found = _possible_batches(phenotype, _named(phenotype, Known.BATCH))
    return tuple(sorted(found, key=lambda name: phenotype[name].nunique()))


def _levels_saying(values: pd.Series, *patterns: re.Pattern[str]) -> list[str]:
    if columns.is_numeric(values) or values.nunique() > columns.MOST_LEVELS:
        return []
    return [level for level in columns.levels(values) if any(each.search(spaced(level)) for each in patterns)]


def _normal_levels(values: pd.Series) -> list[str]:
    """'Control' or 'normal' alone may be a trial's arm or a karyotype, so tumours or the heading must agree."""
    normal = _levels_saying(values, _NORMAL, _NORMAL_BESIDE_TUMOUR)
    if set(_levels_saying(values, _TUMOUR)) - set(normal):
        return normal
    return _levels_saying(values, _NORMAL) if names(values.name, Known.TISSUE) else []


def _tissue_columns(phenotype: pd.DataFrame, named: str | None = None) -> list[str]:
    found = _named(phenotype, Known.TISSUE, Known.GROUPING)
    return found + [name for name in phenotype if name == named and name not in found]


def find_normal(phenotype: pd.DataFrame, reference_column: str | None = None) -> tuple[Level, ...]:
    """The values that mark normal tissue. The column of the reference group needs no known heading."""
    titles = _tissue_columns(phenotype, reference_column)
    return tuple((name, level) for name in titles for level in _normal_levels(phenotype[name]))


def find_secondary(phenotype: pd.DataFrame) -> tuple[Level, ...]:
    titles = _named(phenotype, Known.TISSUE, Known.GROUPING)
    return tuple((name, level) for name in titles for level in _levels_saying(phenotype[name], _SECONDARY))


def with_sample_types(phenotype: pd.DataFrame) -> pd.DataFrame:
    """With a column of the barcodes' sample types, if some are no tumours and no column says which."""
    others = np.array([not is_tumour(name) for name in phenotype.index], bool)
    if not others.any() or others.all() or columns.having(phenotype, find_normal(phenotype))[others].all():
        return phenotype
    title, taken = "sample_type", set(map(heading, phenotype))
    while heading(title) in taken:
        title = f"barcode_{title}"
    return phenotype.assign(**{title: phenotype.index.map(sample_type).astype(object)})


def offers(phenotype: pd.DataFrame, study_design: StudyDesign) -> Iterator[Offer]:
    """For the roles that are still open, the columns whose heading only mentions them, or whose values alone fit."""
    table = phenotype.drop(columns=list(study_design.derived))
    weak = sorted(name for name in table if not names(name, Known.PATIENT, Known.SPECIMEN, Known.BATCH))
    if study_design.patient is None:
        for name in (name for name in weak if mentions(name, Known.PATIENT, Known.SPECIMEN, last=True)):
            if _holds_specimens(table[name]):
                yield Offer("patient", name, f"The column '{name}' may name patients")
    if not study_design.batches:
        for name in _possible_batches(table, [name for name in weak if mentions(name, Known.BATCH)]):
            yield Offer("batch", name, f"The column '{name}' may hold batches")
    if not (study_design.normal or study_design.normal_by_barcode):
        for name in sorted(set(table) - set(_tissue_columns(table))):
            for level in _normal_levels(table[name])[:1]:
                yield Offer("normal", f"{name}={level}", f"'{level}' in the column '{name}' may mark normal tissue")


def propose_reference(phenotype: pd.DataFrame) -> str | None:
    """COLUMN=VALUE for the group most likely to be normal tissue or controls, if any is named like one."""
    ranked = []
    for name in sorted(name for name in columns.grouping_columns(phenotype) if not mentions(name, Known.SUBTYPE)):
        values = phenotype[name]
        for level in _levels_saying(values, _NORMAL, _CONTROL):
            if (count := int((values == level).sum())) >= 2 and not re.search(r"\b(non|not) normal", spaced(level)):
                normal = level in _levels_saying(values, _NORMAL) or level in _normal_levels(values)
                fitness = (mentions(name, Known.TISSUE, Known.GROUPING), normal, -values.nunique(), count)
                ranked.append((fitness, f"{name}={level}"))
    return max(ranked, key=lambda each: each[0])[1] if ranked else None
