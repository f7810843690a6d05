"""What runs of earlier formats lack, filled in as they are opened. Their stored numbers never change."""

import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import read_roles, resolve, with_columns
from pathtracer_core.inputs.copies import IDENTICAL_TO
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.methods.pathtracer.shapes import references_split
from pathtracer_core.runs.contrast import gene_tests
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import themed
from pathtracer_core.settings import NONE, Settings, named_columns


def upgrade(manifest: Mapping[str, Any], contents: dict[str, Any], phenotype: list[dict[str, Any]]) -> None:
    """Bring the two JSON files of a store up to the current format, in place."""
    version = int(manifest["format_version"])
    if version < 2:
        contents["steps"] = {}
        for column in phenotype:
            column.setdefault("derived", " (supervised)" in column["name"])
    # Format 1 did not record the sets' sizes, and so a run that was made from such a run lacks them too.
    if version < 3 and not any(size for _, _, *rest in contents["gene_sets"].values() for size in rest[1:]):
        _mark_saved_clusters(phenotype, Settings.from_mapping(manifest["settings"]))


def _mark_saved_clusters(phenotype: list[dict[str, Any]], settings: Settings) -> None:
    """Format 1 did not mark them. They hold C1, C2 and so on, and come after the columns that the run was made with."""
    named = {heading(name) for name in named_columns(settings)}
    for column in takewhile(lambda column: heading(column["name"]) not in named, reversed(phenotype)):
        values = set(column["values"]) - {None}
        if values and values == {f"C{number + 1}" for number in range(len(values))} and not column.get("added"):
            column.update(derived=True, added=True)


def earlier_design(
    phenotype: pd.DataFrame,
    settings: Settings,
    findings: Iterable[Finding] = (),
    added: Collection[str] = (),
    derived: Collection[str] = (),
) -> StudyDesign:
    """The study design of a run or cohort that was stored without one. It stays true to the stored tests."""
    own = phenotype.drop(columns=list(added))
    study_design = replace(read_roles(own, settings), question=None)
    said = " ".join(finding.reason for finding in findings)
    allowed_for = [name for text in re.findall("batches in '(.*?)'", said) for name in text.split(" / ") if name in own]
    study_design = replace(
        study_design,
        batches=tuple(dict.fromkeys(allowed_for)) or study_design.batches,
        copies=IDENTICAL_TO if IDENTICAL_TO in own else None,
    )
    study_design = with_columns(study_design, phenotype, derived, derived=True)
    study_design = with_columns(study_design, phenotype, set(added) - set(derived))
    # Before the two had an option each, the one that counted every row also kept normal tissue.
    if (settings.patient or "").casefold() == NONE:
        study_design = replace(study_design, normal=(), normal_by_barcode=False)
    # An endpoint or a role that is refused today must not keep the run from opening.
    for stated in replace(settings, survival=None), settings:
        with suppress(InputError):
            study_design = resolve(phenotype, stated, study_design)
    return study_design


def upgrade_run(version: int, run: Run) -> Run:
    """The run with the columns that its format's table lacked."""
    if version >= 2:
        return run
    run = replace(run, pathways=run.pathways.assign(set_size=np.nan))
    if run.method.finds_loops:
        run = _with_folds(run)
    if run.settings.reference:
        run = replace(run, pathways=run.pathways.join(gene_tests(run).drop(columns="share_up")))
    return themed(run)


def _with_folds(run: Run) -> Run:
    """Format 1 had no loop test, and called every curve that doubles back a loop. Those now read as folds."""
    table = run.pathways.assign(
        shape=run.pathways["shape"].replace("loop", "fold"),
        references_split=[references_split(pds) for pds in run.layers["pds"].to_numpy()[:, run.references]],
        **dict.fromkeys(("hollowness", "p_loop", "fdr_loop"), np.nan),
    )
    untested = {"loop_test": np.full(2, np.nan), "n_loop_curves": np.array([0])}
    return replace(run, pathways=table, models={name: {**untested, **model} for name, model in run.models.items()})
