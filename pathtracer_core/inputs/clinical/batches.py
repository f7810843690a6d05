"""Which samples were processed together. Every test of expression compares samples only within these batches."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.errors import examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.patients import repeats_within_groups
from pathtracer_core.inputs.clinical.record import StudyDesign

#: Part of every finding that says a test was made within batches.
ALLOWS_FOR = "allows for the"

_UNKNOWN = "unknown"


def batch_labels(values: pd.Series) -> pd.Series:
    """As text. Samples without a batch share one."""
    return columns.labels(values).where(values.notna(), _UNKNOWN)


def batches_of(
    phenotype: pd.DataFrame,
    study_design: StudyDesign,
    tested: Collection[object] = (),
    adjusted: Collection[object] = (),
) -> pd.Series | None:
    """Each sample's batch, under the names of its columns.

    None if there is none to allow for: a batch column is itself `tested`, or all are `adjusted` for already.
    """
    names = study_design.batches
    if any(name in tested for name in names):
        return None
    batches = None
    for name in (name for name in names if name not in adjusted):
        labels = batch_labels(phenotype[name])
        if batches is None:
            batches = labels
        elif batches.nunique() < (both := batches + " / " + labels).nunique() <= len(both) / 2:
            batches = both.rename(f"{batches.name} / {name}")
    return batches


def confounding(batches: pd.Series | None, rows: np.ndarray, values: ArrayLike, what: str) -> str:
    """Why these samples' values cannot be tested, if they differ only between batches. Otherwise empty."""
    tested = pd.Series(np.asarray(values))
    if batches is None or tested.nunique() < 2 or tested.groupby(batches.to_numpy()[rows]).nunique().max() > 1:
        return ""
    return cannot_tell(batches, what)


def cannot_tell(batches: pd.Series, what: str) -> str:
    return f"{what} cannot be told from the batches in '{batches.name}'"


def reference_confounding(phenotype: pd.DataFrame, study_design: StudyDesign) -> str:
    if (
        batches := batches_of(phenotype, study_design, [columns.condition(phenotype, study_design.reference or "")[0]])
    ) is None:
        return ""
    references, others = columns.reference_groups(phenotype, study_design.reference or "")
    counted = (references | others) & ~repeats_within_groups(phenotype, study_design)
    return confounding(batches, counted, references[counted], "the reference group")


def reference_batches(phenotype: pd.DataFrame, study_design: StudyDesign) -> pd.Series | None:
    """The batches within which the references are compared with the others. None also if no batch has both."""
    name, _ = columns.condition(phenotype, study_design.reference or "")
    return None if reference_confounding(phenotype, study_design) else batches_of(phenotype, study_design, [name])


def no_p_remark(reason: str) -> str:
    return f"No p is given, as {reason}. If that column marks no technical batch, set the batch column to none"


def allowance_remark(batches: pd.Series, rows: np.ndarray, what: str) -> str:
    present = columns.levels(batches.iloc[rows])
    return f"{what} {ALLOWS_FOR} {len(present):,} batches in '{batches.name}' ({examples(present, 3)})"
