"""Phenotype columns added to a stored run, and removed from it."""

import threading
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.patients import patient_ids
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import read_roles, with_columns
from pathtracer_core.inputs.clinical.roles import find_patients
from pathtracer_core.inputs.columns import matching, named_value
from pathtracer_core.inputs.formats.headings import Known, heading, names
from pathtracer_core.inputs.joining import join
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.inputs.phenotype import RawPhenotype, parse_phenotype
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import load_run, save_phenotype
from pathtracer_core.settings import Settings, named_columns

_CHANGING = threading.Lock()


def add_columns(folder: Path, columns: pd.DataFrame, *, derived: bool = False) -> dict[str, str]:
    """Add columns indexed by sample, and return the name under which each new one was saved.

    `derived` marks columns made from the run's own expression or scores, so that these are not tested against them.
    Nothing is replaced, since the run's results rest on its columns: a column that is there already is passed
    over, and one that differs from its namesake becomes "name (2)".
    """
    with _CHANGING:
        cohort, added = load_run(folder).cohort, {}
        phenotype = cohort.phenotype.copy()
        for name, values in columns.reindex(phenotype.index).items():
            taken = {known.casefold(): known for known in phenotype.columns}
            for candidate in (f"{name} ({number})" if number > 1 else name for number in count(1)):
                if candidate.casefold() not in taken:
                    phenotype[candidate], added[name] = values, candidate
                    break
                if phenotype[taken[candidate.casefold()]].equals(values):
                    break
        if added:
            study_design = with_columns(cohort.study_design, phenotype, list(added.values()), derived=derived)
            later = cohort.added.union(added.values())
            save_phenotype(folder, replace(cohort, phenotype=phenotype, study_design=study_design, added=later))
    return added


def add_table(folder: Path, path: Path | RawPhenotype, sheet: str | None = None) -> list[str]:
    """Add the columns of a file with a row for each sample or each patient. Says what was done, then the findings."""
    run, reading = load_run(folder), Settings(phenotype_sheet=sheet)
    traits = parse_phenotype(path, reading)
    columns, findings = _by_patient(traits, run) or match_phenotype(traits, run.samples, reading)
    added = add_columns(folder, columns)
    done = f"Added {examples(added.values(), 12)}." if added else "The run has all these columns already."
    return [done, *map(str, findings)]


def _by_patient(traits: RawPhenotype, run: Run) -> tuple[pd.DataFrame, tuple[Finding, ...]] | None:
    """Each sample with its patient's row. None for a table of samples, even one that names their patients too."""
    source = run.study_design.patient or find_patients(run.phenotype.drop(columns=list(run.cohort.added)))[0]
    patients, matched = patient_ids(run.phenotype, replace(run.study_design, patient=source)), 0
    if traits.in_order or (patients == run.samples).all():
        return None
    with suppress(InputError):
        by_sample = join(traits, list(run.samples), Settings())
        if not names(by_sample.sample_column, Known.PATIENT):
            return None
        matched = len(by_sample.table)
    try:
        joined = join(traits, list(patients.unique()), Settings())
    except InputError:
        return None
    found = patients.isin(joined.table.index)
    if found.sum() < matched:
        return None
    how = f"'{traits.name}' was matched by its column of patients, so all of a patient's samples get the same values"
    findings = [remark(how, [joined.sample_column]), *joined.findings]
    if not found.all():
        findings.append(Finding("sample", "whose patient is not in the table", tuple(run.samples[~found]), False))
    return joined.table.reindex(patients).set_axis(run.samples), tuple(findings)


def with_later_table(run: Run, traits: pd.DataFrame) -> tuple[pd.DataFrame, StudyDesign]:
    """Another phenotype table for the run's samples, completed by the columns that have a role in its design.

    The run's design holds. The table's own columns can only fill the roles that it left open.
    """
    own, settings = run.study_design, run.settings
    reference = own.reference and named_value(run.phenotype, own.reference)[0].name
    roles = {own.patient, own.copies, reference, *own.batches, *(name for name, _ in (*own.normal, *own.secondary))}
    table = traits.join(run.phenotype[[name for name in run.phenotype if name in roles and name not in traits]])
    same = [name for name in table if name in roles or table[name].equals(run.cohort.phenotype.get(name))]
    new = [name for name in table if name not in same]
    found, changes = read_roles(table[new], Settings()), dict[str, Any]()
    for role, setting in {
        "patient": "patient",
        "batches": "batch",
        "normal": "normal",
        "secondary": "secondary",
    }.items():
        if not (getattr(own, role) or getattr(settings, setting)):
            changes[role] = getattr(found, role)
    if "patient" in changes:
        changes["question"] = found.question
    try:
        matching(table, filter(None, [own.reference]))
    except InputError:  # The later table has other values in the column of the references.
        changes["reference"] = None
    return table, with_columns(replace(own.within(same), **changes), table, new)


def removable_columns(run: Run) -> list[str]:
    """Those that were added. A run made from another inherits them, and keeps any that its settings name."""
    tested = run.study_design.endpoints[0].columns if run.settings.survival and run.study_design.endpoints else set()
    named = set(map(heading, named_columns(run.settings) | tested))
    return [name for name in run.phenotype if name in run.cohort.added and heading(name) not in named]


def remove_column(folder: Path, name: str) -> None:
    with _CHANGING:
        run = load_run(folder)
        if name not in removable_columns(run):
            raise InputError(f"'{name}' has been removed already, or is one of the columns that the run was made with.")
        cohort = run.cohort
        kept = cohort.phenotype.drop(columns=name)
        study_design = cohort.study_design.within(kept.columns)
        save_phenotype(folder, replace(cohort, phenotype=kept, study_design=study_design, added=cohort.added - {name}))
