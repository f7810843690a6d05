"""Frozen scores against a new cohort's own outcome."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.runs.associations import stated_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.association import associate
from pathtracer_core.stats.models.design import Design


def independent_design(
    phenotype: pd.DataFrame, settings: Settings, seen: Collection[str], known: StudyDesign | None = None
) -> Design:
    """The model that `settings` ask for, without the samples that the run has `seen`."""
    if phenotype.columns.empty:
        raise InputError("Testing an outcome needs the new samples' phenotype table.", setting="phenotype")
    if len(seen) == len(phenotype):
        raise InputError("These are the run's own samples, so they cannot test it. Use a cohort of other patients.")
    design = stated_design(phenotype, replace(settings, exclude=(*settings.exclude, *seen)), known)
    left = Finding("sample", "not in the model, as the run was made from them", tuple(seen), left_out=False)
    return replace(design, findings=(*design.findings, left)) if seen else design


def frozen_tests(scores: pd.DataFrame, design: Design, settings: Settings, **execution: Any) -> pd.DataFrame:
    """As `associate` gives them. Scores that were frozen before these samples were seen need no special test."""
    table = associate(scores, design, settings, **execution)
    table.loc[scores.isna().all(axis=1), "note"] = "most of its genes were not measured"
    return table
