"""Patients and TCGA barcodes: which samples come from one patient, and which of them stands for the patient."""

import re

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.inputs.formats.headers import PATIENT_HEADING, heading
from pathtracer_core.settings import Settings

_TISSUE_COLUMN = re.compile(
    r".*(tissue|(sample|specimen)(type|class)|tumou?r(or|vs)?normal|sourcename).*|type|group|condition|class|definition"
)
# 'Normal-like' is a subtype of tumour.
_NORMAL = r"normal(?!.?like)|non.?tumou?r|adjacent|healthy|benign|^(?:nat|n|control)$"
_SECONDARY = r"metasta|recurr|relapse|additional"
#: Even as exact copies, this share of a group raises a test's level only from 5% to about 6%.
_FEW_REPEATS = 0.05
_BARCODE = re.compile(r"((tcga[-._]\w\w[-._][a-z0-9]{4})(?:[-._](\d\d))?)[a-z]?(?:[-._].*)?", re.IGNORECASE)


def barcode_starts(name: str) -> list[str]:
    """The parts of a TCGA barcode that name the patient and, if it goes on, the sample. Empty for any other name."""
    match = _BARCODE.fullmatch(name)
    return list(dict.fromkeys([match[2], match[1]])) if match else []


def sample_type(name: str) -> int:
    """TCGA's code, in which 1 is the primary tumour. A name without a code stands for that tumour."""
    return int(match[3]) if (match := _BARCODE.fullmatch(name)) and match[3] else 1


def is_normal(name: str) -> bool:
    return sample_type(name) >= 10


def names_patients(title: str) -> bool:
    return bool(PATIENT_HEADING.fullmatch(heading(title)))


def _holds_patients(values: pd.Series) -> bool:
    """Two values, or a few under the heading 'case', tell cases from controls and name nobody."""
    fewest = max(3, values.count() / 4) if heading(str(values.name)) == "case" else 3
    return names_patients(str(values.name)) and values.nunique() >= fewest


def patient_ids(phenotype: pd.DataFrame, settings: Settings) -> pd.Series:
    """Each sample's patient: from the patient column, else the TCGA barcode, else the sample's own name."""
    patients = pd.Series(phenotype.index.astype(str), phenotype.index, name="patient")
    if settings.patient and settings.patient.casefold() == "none":
        return patients
    patients[:] = [re.sub("[._]", "-", ids[0].upper()) if (ids := barcode_starts(name)) else name for name in patients]
    if settings.patient:
        named = columns.column(phenotype, settings.patient, setting="patient")
    else:
        named = next((values for _, values in phenotype.items() if _holds_patients(values)), patients)
    return patients.mask(named.notna(), columns.labels(named))


def _preference(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Sample positions, best first. Names break ties, so that the order of rows does not matter."""
    names = phenotype.index.to_numpy(str)
    normal, secondary = np.array([is_normal(name) for name in names], bool), np.zeros(len(phenotype), bool)
    for values in (values for name, values in phenotype.items() if _TISSUE_COLUMN.fullmatch(heading(str(name)))):
        text = values.astype(str).str.casefold()
        normal |= text.str.contains(_NORMAL).to_numpy()
        secondary |= text.str.contains(_SECONDARY).to_numpy()
    references = columns.matching(phenotype, [settings.reference] if settings.reference else [], setting="reference")
    # Normal comes before reference: with wild-type tumours as references, a patient's normal must still lose.
    return np.lexsort((names, np.array([sample_type(name) for name in names]), secondary, references, normal))


def one_per_patient(
    phenotype: pd.DataFrame, settings: Settings, among: np.ndarray | None = None, *, within: np.ndarray | None = None
) -> np.ndarray:
    """A mask of one sample per patient, out of the mask `among`: not normal, not a reference, then primary.

    With `within`, a value per sample, each patient keeps one sample for each of their values.
    """
    order = _preference(phenotype, settings)
    if among is not None:
        order = order[among[order]]
    units = pd.DataFrame({"patient": patient_ids(phenotype, settings).to_numpy(), "within": within})
    chosen = np.zeros(len(phenotype), bool)
    chosen[order] = ~units.iloc[order].duplicated().to_numpy()
    return chosen


def repeats_within_groups(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A mask of each patient's further samples among the references, and among the others, if they are many."""
    repeats = np.zeros(len(phenotype), bool)
    if not settings.reference or not patient_ids(phenotype, settings).duplicated().any():
        return repeats
    references, others = columns.reference_groups(phenotype, settings.reference)
    repeats = (references | others) & ~one_per_patient(phenotype, settings, references | others, within=others)
    return repeats & any(repeats[group].mean() > _FEW_REPEATS for group in (references, others))


def matched_pairs(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """(reference, other) sample positions, one row for each patient who has both."""
    if not settings.reference:
        return np.empty((0, 2), np.int64)
    patients = patient_ids(phenotype, settings).to_numpy()
    references, others = (
        np.flatnonzero(one_per_patient(phenotype, settings, group))
        for group in columns.reference_groups(phenotype, settings.reference)
    )
    _, left, right = np.intersect1d(patients[references], patients[others], assume_unique=True, return_indices=True)
    return np.column_stack([references[left], others[right]])
