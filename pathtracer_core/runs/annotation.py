"""Phenotype columns added to a stored run, and removed from it."""

import threading
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.joining import join
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.inputs.patients import counts_every_row, names_patients, patient_ids
from pathtracer_core.inputs.phenotype import RawPhenotype, parse_phenotype
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import load_run, save_phenotype
from pathtracer_core.settings import Settings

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
            marked = cohort.derived.union(added.values() if derived else ())
            later = cohort.added.union(added.values())
            save_phenotype(folder, replace(cohort, phenotype=phenotype, derived=marked, added=later))
    return added


def add_table(folder: Path, path: Path, sheet: str | None = None) -> list[str]:
    """Add the columns of a file with a row for each sample or each patient. Says what was done, then the findings."""
    run, reading = load_run(folder), Settings(phenotype_sheet=sheet)
    traits = parse_phenotype(path, reading)
    columns, findings = _by_patient(traits, run) or match_phenotype(traits, run.samples, reading)
    added = add_columns(folder, columns)
    done = f"Added {examples(added.values(), 12)}." if added else "The run has all these columns already."
    return [done, *map(str, findings)]


def _by_patient(traits: RawPhenotype, run: Run) -> tuple[pd.DataFrame, tuple[Finding, ...]] | None:
    """Each sample with its patient's row. None for a table of samples, even one that names their patients too."""
    settings = replace(run.settings, patient=None) if counts_every_row(run.settings) else run.settings
    patients, matched = patient_ids(run.phenotype, settings), 0
    if traits.in_order or (patients == run.samples).all():
        return None
    with suppress(InputError):
        by_sample = join(traits, list(run.samples), Settings())
        if not names_patients(by_sample.sample_column):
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


def removable_columns(run: Run) -> list[str]:
    """Those that were added. A run made from another inherits them, and keeps any that its settings name."""
    stated = run.settings
    named = [stated.outcome, stated.batch, stated.patient, stated.interaction, *stated.covariates]
    named += (stated.survival or "").split(",")
    conditions = [stated.reference or "", *stated.subset]
    added = (name for name in run.phenotype if name in run.cohort.added and name not in named)
    return [name for name in added if not any(text.startswith(f"{name}=") for text in conditions)]


def remove_column(folder: Path, name: str) -> None:
    with _CHANGING:
        run = load_run(folder)
        if name not in removable_columns(run):
            raise InputError(f"'{name}' has been removed already, or is one of the columns that the run was made with.")
        cohort = run.cohort
        kept, derived, added = cohort.phenotype.drop(columns=name), cohort.derived - {name}, cohort.added - {name}
        save_phenotype(folder, replace(cohort, phenotype=kept, derived=derived, added=added))
