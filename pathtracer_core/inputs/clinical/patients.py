"""Which samples come from one patient, and which of them stands for the patient."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.barcodes import barcode_patient, is_normal, is_tumour, type_code
from pathtracer_core.inputs.clinical.record import FROM_BARCODES, StudyDesign

#: Even as exact copies, this share of a group raises a test's level only from 5% to about 6%.
_FEW_REPEATS = 0.05


def normal_samples(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """A mask of the samples that are normal tissue."""
    by_barcode = [study_design.normal_by_barcode and is_normal(str(name)) for name in phenotype.index]
    return columns.having(phenotype, study_design.normal) | np.array(by_barcode, bool)


def no_tumours(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """A mask of normal tissue, and of what a barcode marks as a control, a cell line or a xenograft."""
    by_barcode = [study_design.normal_by_barcode and not is_tumour(str(name)) for name in phenotype.index]
    return columns.having(phenotype, study_design.normal) | np.array(by_barcode, bool)


def patient_ids(phenotype: pd.DataFrame, study_design: StudyDesign) -> pd.Series:
    """Each sample's patient: from the patient column, else the barcode, else the sample's own name.

    Identical samples are one patient's, whatever these say.
    """
    patients = _named_patients(phenotype, study_design.patient)
    if study_design.copies is None:
        return patients
    codes, names = patients.factorize(sort=True)
    copies, merged = phenotype[study_design.copies].factorize()[0], pd.Series(codes)
    while not (least := merged.where(copies < 0, merged.groupby(copies).transform("min"))).equals(merged):
        merged = least.groupby(codes).transform("min")
    return pd.Series(names[merged], phenotype.index, name=patients.name)


def further_copies(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """A mask of the samples that are identical to an earlier one."""
    if study_design.copies is None:
        return np.zeros(len(phenotype), bool)
    names = phenotype[study_design.copies]
    return (names.notna() & names.duplicated()).to_numpy()


def _named_patients(phenotype: pd.DataFrame, source: str | None) -> pd.Series:
    patients = pd.Series(phenotype.index.astype(str), phenotype.index, name="patient")
    if source is None:
        return patients
    if source == FROM_BARCODES:
        return patients.map(barcode_patient)
    named = columns.labels(phenotype[source]).rename(patients.name)
    return named.where(named.notna(), patients[named.isna()].map(barcode_patient))


def _preference(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """Sample positions, best first. Names break ties, so that the order of rows does not matter."""
    names, reference = phenotype.index.to_numpy(str), study_design.reference
    codes, secondary = np.array([type_code(name) for name in names]), columns.having(phenotype, study_design.secondary)
    references = columns.matching(phenotype, [reference] if reference else [], setting="reference")
    # Normal comes before reference: with wild-type tumours as references, a patient's normal must still lose.
    return np.lexsort((names, codes, secondary, references, no_tumours(phenotype, study_design)))


def one_per_patient(
    phenotype: pd.DataFrame,
    study_design: StudyDesign,
    among: np.ndarray | None = None,
    *,
    within: np.ndarray | None = None,
) -> np.ndarray:
    """A mask of one sample per patient, out of the mask `among`: not normal, not a reference, then primary.

    With `within`, a value per sample, each patient keeps one sample for each of their values. If values differ
    within patients, a tumour and a normal that share one both stay: dropping the normal only there would leave
    common values with fewer normals than rare ones, and so make a difference where there is none.
    """
    order = _preference(phenotype, study_design)
    if among is not None:
        order = order[among[order]]
    units = pd.DataFrame({"patient": patient_ids(phenotype, study_design).to_numpy(), "within": within}).iloc[order]
    if units.drop_duplicates()["patient"].duplicated().any():
        units = units.assign(normal=normal_samples(phenotype, study_design)[order])
    chosen = np.zeros(len(phenotype), bool)
    chosen[order] = ~units.duplicated().to_numpy()
    return chosen


def repeats_within_groups(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """A mask of each patient's further samples among the references, and among the others: if many, or copies."""
    if not study_design.reference:
        return np.zeros(len(phenotype), bool)
    references, others = columns.reference_groups(phenotype, study_design.reference)

    def matter(repeats: np.ndarray) -> bool:
        many = any(repeats[group].mean() > _FEW_REPEATS for group in (references, others))
        return many or bool(further_copies(phenotype, study_design).any())

    # At most these are repeats, and they are quicker to count than to choose.
    at_most = pd.MultiIndex.from_arrays([patient_ids(phenotype, study_design), references, others]).duplicated()
    if not matter(at_most):
        return np.zeros(len(phenotype), bool)
    repeats = (references | others) & ~one_per_patient(phenotype, study_design, references | others, within=others)
    return repeats & matter(repeats)


def matched_pairs(phenotype: pd.DataFrame, study_design: StudyDesign) -> np.ndarray:
    """(reference, other) sample positions, one row for each patient who has both."""
    if not study_design.reference:
        return np.empty((0, 2), np.int64)
    patients, order = patient_ids(phenotype, study_design).to_numpy(), _preference(phenotype, study_design)
    references, others = (order[group[order]] for group in columns.reference_groups(phenotype, study_design.reference))
    # These are the positions of each patient's first, and so preferred, sample.
    _, left, right = np.intersect1d(patients[references], patients[others], return_indices=True)
    return np.column_stack([references[left], others[right]])
