"""Patients and TCGA barcodes: which samples come from one patient, and which of them stands for the patient."""

import re

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns
from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.settings import Settings

#: The phenotype column in which samples with identical values share a name.
IDENTICAL_TO = "identical_to"

_TISSUE_COLUMN = re.compile(
    r".*(tissue|(sample|specimen)(type|class)|tumou?r(or|vs)?normal|sourcename).*|type|group|condition|class|definition"
)
# 'Normal-like' is a subtype of tumour.
_NORMAL = re.compile(r"\bnormal(?!.?like)|non.?(tumou?r|cancer|malignan)|adjacent|healthy|benign|^(nat|n|control)$")
_TUMOUR = re.compile(r"tumou?r|cancer|carcinoma|malignan|primary|metasta|^t$")
_SECONDARY = re.compile(r"metasta|recurr|relapse|additional")
_SAMPLE_TYPES = {2: "recurrence", 4: "recurrence", 6: "metastasis", 7: "metastasis"}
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
    return 10 <= sample_type(name) < 20


def _says(values: pd.Series, pattern: re.Pattern[str]) -> np.ndarray:
    return values.isin([label for label in values.unique() if pattern.search(_spaced(label))]).to_numpy()


def _spaced(label: object) -> str:
    return re.sub("_|(?<=[a-z])(?=[A-Z])", " ", str(label)).casefold()


def tissue_columns(phenotype: pd.DataFrame) -> dict[str, np.ndarray]:
    """The columns that tell normal tissue from tumour, each with its mask of normal samples.

    'Control' or 'normal' alone may be a trial's arm or a karyotype, so the heading or the other values must agree.
    """
    found = {}
    for name, values in phenotype.select_dtypes(exclude="number").items():
        title = heading(str(name))
        by_heading = _TISSUE_COLUMN.fullmatch(title)
        if not (by_heading or values.nunique() <= 3) or not (normal := _says(values, _NORMAL)).any():
            continue
        others = {_spaced(label) for label in values[~normal].dropna().unique()}
        if by_heading:
            of_tissue = "tissue" in title and "control" not in map(_spaced, values[normal].unique())
            certain = of_tissue or any(map(_TUMOUR.search, others))
        else:
            certain = bool(others & {"tumour", "tumor", "primary tumour", "primary tumor"})
        if certain:
            found[str(name)] = normal
    return found


def normal_samples(phenotype: pd.DataFrame) -> np.ndarray:
    """A mask of the samples that are normal tissue for certain, by their barcode or by a column."""
    by_barcode = np.array([is_normal(str(name)) for name in phenotype.index], bool)
    return np.any([by_barcode, *tissue_columns(phenotype).values()], axis=0)


def with_sample_types(phenotype: pd.DataFrame) -> pd.DataFrame:
    """With a column of the barcodes' sample types, if some are normal and no column says which."""
    normal = np.array([is_normal(name) for name in phenotype.index], bool)
    if not normal.any() or normal.all() or any(mask[normal].all() for mask in tissue_columns(phenotype).values()):
        return phenotype
    types = np.where(normal, "normal", [_SAMPLE_TYPES.get(sample_type(name), "tumour") for name in phenotype.index])
    taken = "sampletype" in (heading(str(name)) for name in phenotype)
    return phenotype.assign(**{"barcode_sample_type" if taken else "sample_type": types.astype(object)})


def names_patients(title: str) -> bool:
    return headings.names(title, headings.Known.PATIENT)


def _holds_patients(values: pd.Series) -> bool:
    """Two values, or a few under the heading 'case', tell cases from controls and name nobody."""
    fewest = max(3, values.count() / 4) if heading(str(values.name)) == "case" else 3
    return names_patients(str(values.name)) and values.nunique() >= fewest


def counts_every_row(settings: Settings) -> bool:
    return (settings.patient or "").casefold() == "none"


def patient_ids(phenotype: pd.DataFrame, settings: Settings) -> pd.Series:
    """Each sample's patient: from the patient column, else the TCGA barcode, else the sample's own name.

    Identical samples are one patient's, whatever these say.
    """
    patients = _named_patients(phenotype, settings)
    if IDENTICAL_TO not in phenotype:
        return patients
    codes, names = patients.factorize(sort=True)
    copies, merged = phenotype[IDENTICAL_TO].factorize()[0], pd.Series(codes)
    while not (least := merged.where(copies < 0, merged.groupby(copies).transform("min"))).equals(merged):
        merged = least.groupby(codes).transform("min")
    return pd.Series(names[merged], phenotype.index, name=patients.name)


def further_copies(phenotype: pd.DataFrame) -> np.ndarray:
    """A mask of the samples that are identical to an earlier one."""
    names = phenotype.reindex(columns=[IDENTICAL_TO])[IDENTICAL_TO]
    return (names.notna() & names.duplicated()).to_numpy()


def _named_patients(phenotype: pd.DataFrame, settings: Settings) -> pd.Series:
    patients = pd.Series(phenotype.index.astype(str), phenotype.index, name="patient")
    if counts_every_row(settings):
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
    normal, secondary = normal_samples(phenotype), np.zeros(len(phenotype), bool)
    for values in (values for name, values in phenotype.items() if _TISSUE_COLUMN.fullmatch(heading(str(name)))):
        normal |= _says(values, _NORMAL)
        secondary |= _says(values, _SECONDARY)
    references = columns.matching(phenotype, [settings.reference] if settings.reference else [], setting="reference")
    # Normal comes before reference: with wild-type tumours as references, a patient's normal must still lose.
    return np.lexsort((names, np.array([sample_type(name) for name in names]), secondary, references, normal))


def one_per_patient(
    phenotype: pd.DataFrame, settings: Settings, among: np.ndarray | None = None, *, within: np.ndarray | None = None
) -> np.ndarray:
    """A mask of one sample per patient, out of the mask `among`: not normal, not a reference, then primary.

    With `within`, a value per sample, each patient keeps one sample for each of their values. If values differ
    within patients, a tumour and a normal that share one both stay: dropping the normal only there would leave
    common values with fewer normals than rare ones, and so make a difference where there is none.
    """
    order = _preference(phenotype, settings)
    if among is not None:
        order = order[among[order]]
    units = pd.DataFrame({"patient": patient_ids(phenotype, settings).to_numpy(), "within": within}).iloc[order]
    if units.drop_duplicates()["patient"].duplicated().any():
        units = units.assign(normal=normal_samples(phenotype)[order])
    chosen = np.zeros(len(phenotype), bool)
    chosen[order] = ~units.duplicated().to_numpy()
    return chosen


def repeats_within_groups(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A mask of each patient's further samples among the references, and among the others: if many, or copies."""
    if not settings.reference:
        return np.zeros(len(phenotype), bool)
    references, others = columns.reference_groups(phenotype, settings.reference)

    def matter(repeats: np.ndarray) -> bool:
        many = any(repeats[group].mean() > _FEW_REPEATS for group in (references, others))
        return many or bool(further_copies(phenotype).any())

    # At most these are repeats, and they are quicker to count than to choose.
    at_most = pd.MultiIndex.from_arrays([patient_ids(phenotype, settings), references, others]).duplicated()
    if not matter(at_most):
        return np.zeros(len(phenotype), bool)
    repeats = (references | others) & ~one_per_patient(phenotype, settings, references | others, within=others)
    return repeats & matter(repeats)


def matched_pairs(phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """(reference, other) sample positions, one row for each patient who has both."""
    if not settings.reference:
        return np.empty((0, 2), np.int64)
    patients, order = patient_ids(phenotype, settings).to_numpy(), _preference(phenotype, settings)
    references, others = (order[group[order]] for group in columns.reference_groups(phenotype, settings.reference))
    # These are the positions of each patient's first, and so preferred, sample.
    _, left, right = np.intersect1d(patients[references], patients[others], return_indices=True)
    return np.column_stack([references[left], others[right]])
