"""Carrying out each kind of job."""

import os
from dataclasses import replace
from typing import Any

from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.limits import Limit
from pathtracer_core.inputs.loading import load_cohort, select_samples
from pathtracer_core.parallel import Progress, available_workers
from pathtracer_core.runs import disk, memory
from pathtracer_core.runs.analysis import analyse, change_reference
from pathtracer_core.runs.associations import associate_run
from pathtracer_core.runs.examples import example_cohort
from pathtracer_core.runs.jobs import Associate, Derive, Example, Job, Score
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import save_run
from pathtracer_core.runs.workspace import Workspace
from pathtracer_core.settings import OPTIONS


def carry_out(workspace: Workspace, job: Job, progress: Progress) -> None:
    """Compute the job's result and publish it. Nothing of it is visible before all of it is on disk."""
    task = job.task
    if isinstance(task, Associate):
        progress("Opening the run", 0)
        table = associate_run(workspace.open(task.run), task.settings, layer=task.layer, **_execution(progress))
        workspace.queue.finish(job, lambda: workspace.tests.store(job, table))
        return
    run = _make_run(workspace, task, progress)
    progress("Saving", 0)
    draft = workspace.scratch("job")
    try:
        # Written twice: as arrays, and as text of about twice their size.
        disk.require_space(workspace.data_dir, 4 * (run.cohort.expression.size + 3 * run.scores.size))
        save_run(run, draft)
        workspace.queue.finish(job, lambda: draft.rename(workspace.folder(job.id)))
    finally:
        disk.remove(draft)


def _execution(progress: Progress) -> dict[str, Any]:
    workers = Limit("PATHTRACER_WORKERS", available_workers(), "threads").most
    scheduler = os.environ.get("PATHTRACER_SCHEDULER") or None
    return {"workers": workers, "scheduler": scheduler, "progress": progress}


def _make_run(workspace: Workspace, task: Score | Derive | Example, progress: Progress) -> Run:
    execution = _execution(progress)
    progress("Reading the data", 0)
    if isinstance(task, Derive):
        parent, reference = workspace.open(task.run), task.settings.reference
        if reference and replace(parent.settings, reference=reference) == task.settings:
            return change_reference(parent, reference, workers=execution["workers"], progress=progress)
        _check_read_alike(parent, task)
        cohort = select_samples(parent.cohort, task.settings)
    else:
        cohort = example_cohort(task) if isinstance(task, Example) else _read(workspace, task)
    memory.require_for_cohort(cohort, task.settings)
    progress("Preparing", 0)
    return analyse(cohort, task.settings, **execution)


def _check_read_alike(parent: Run, task: Derive) -> None:
    """A stored run holds its matrix as it was read, so another way of reading needs the files."""
    for name, option in OPTIONS.items():
        if option.group == "reading" and getattr(task.settings, name) != getattr(parent.settings, name):
            raise InputError(f"{option.label} cannot be changed on a stored run. Start a new run.", setting=name)


def _read(workspace: Workspace, task: Score) -> Cohort:
    keys = {"expression": task.expression, "gene_sets": task.gene_sets, "phenotype": task.phenotype}
    files = {role: workspace.uploads.get(key) for role, key in keys.items() if key and key not in GENE_SET_FILES}
    paths = {role: file.path for role, file in files.items()}
    gene_sets = paths.get("gene_sets", task.gene_sets)
    cohort = load_cohort(paths["expression"], gene_sets, paths.get("phenotype"), task.settings)
    named = {role: {**cohort.sources.get(role, {}), "name": file.name} for role, file in files.items()}
    return replace(cohort, sources={**cohort.sources, **named})
