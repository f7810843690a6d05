"""Which samples come from one patient, and which of them stands for the patient."""

import re

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.settings import Settings

_PATIENT_COLUMN = re.compile(
    r"(bcr|tcga)?(patient|participant|subject|individual|donor)(id|identifier|barcode|code|name|number|no)?"
    r"|case(submitter)?id"
)
_TISSUE_COLUMN = re.compile(
    r".*(tissue|(sample|specimen)(type|class)|tumou?r(or|vs)?normal|sourcename).*|type|group|condition|class|definition"
)
# 'Normal-like' is a subtype of tumour.
_NORMAL = r"normal(?!.?like)|non.?tumou?r|adjacent|healthy|benign|^(?:nat|n|control)$"
_SECONDARY = r"metasta|recurr|relapse|additional"
#: Even as exact copies, this share of a group raises a test's level only from 5% to about 6%.
_FEW_REPEATS = 0.05
_BARCODE = r"(?i)^(TCGA[-._][0-9A-Z]{2}[-._][0-9A-Z]{4})(?:[-._]([0-9]{2})|$)"


def _columns_like(phenotype: pd.DataFrame, pattern: re.Pattern[str]) -> list[pd.Series]:
    return [values for name, values in phenotype.items() if pattern.fullmatch(re.sub("[^a-z]", "", str(name).lower()))]


def _barcodes(phenotype: pd.DataFrame) -> pd.DataFrame:
    """Per sample, the patient (0) and the sample type (1) of its TCGA barcode, or NaN."""
    return pd.Series(phenotype.index.astype(str), phenotype.index).str.extract(_BARCODE)


def patient_ids(phenotype: pd.DataFrame, settings: Settings) -> pd.Series:
    """Each sample's patient: from the patient column, else the TCGA barcode, else the sample's own name."""
    patients = pd.Series(phenotype.index.astype(str), phenotype.index, name="patient")
    if settings.patient and settings.patient.casefold() == "none":
        return patients
    if settings.patient:
        named = [columns.column(phenotype, settings.patient, setting="patient")]
    else:  # A column with two values tells patients from controls; it does not name them.
        named = [values for values in _columns_like(phenotype, _PATIENT_COLUMN) if values.nunique() > 2]
    from_barcode = _barcodes(phenotype)[0].str.upper().str.replace("[._]", "-", regex=True)
    for known in [from_barcode, *map(columns.labels, named[:1])]:
        patients = patients.mask(known.notna(), known)
    return patients


def _preference(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """Sample positions, best first. Names break ties, so that the order of rows does not matter."""
    sample_type = _barcodes(phenotype)[1].astype(float).fillna(1).to_numpy()
    normal, secondary = sample_type >= 10, np.zeros(len(phenotype), bool)
    for values in _columns_like(phenotype, _TISSUE_COLUMN):
        text = values.astype(str).str.casefold()
        normal |= text.str.contains(_NORMAL).to_numpy()
        secondary |= text.str.contains(_SECONDARY).to_numpy()
    references = columns.matching(phenotype, [settings.reference] if settings.reference else [], setting="reference")
    # Normal comes before reference: with wild-type tumours as references, a patient's normal must still lose.
    return np.lexsort((phenotype.index.to_numpy(str), sample_type, secondary, references, normal))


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
