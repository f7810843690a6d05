"""Carrying out each kind of job."""

import os
from typing import Any

from pathtracer_core.compute.parallel import Progress, available_workers
from pathtracer_core.inputs.loading import select_samples
from pathtracer_core.limits import Limit
from pathtracer_core.runs.analysis import analyse, keeps_samples, reanalyse
from pathtracer_core.runs.associations import associate_run, required_design
from pathtracer_core.runs.cohorts.attached import ValidationCohort, attached_cohorts, load_cohort_of, save_cohort
from pathtracer_core.runs.cohorts.refit import without_genes
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import save_run
from pathtracer_core.workspace import disk, memory
from pathtracer_core.workspace.examples import example_cohort, example_validation
from pathtracer_core.workspace.jobs import Associate, Derive, Example, Job, Score
from pathtracer_core.workspace.stored_inputs import read_cohort
from pathtracer_core.workspace.workspace import Workspace


def carry_out(workspace: Workspace, job: Job, progress: Progress) -> None:
    """Compute the job's result and publish it. Nothing of it is visible before all of it is on disk."""
    task = job.task
    if isinstance(task, Associate):
        progress("Opening the run", 0)
        run = workspace.open(task.run)
        design = required_design(run.phenotype, task.settings, run.study_design, cap=task.cap)
        table = associate_run(run, task.settings, layer=task.layer, design=design, **_execution(progress))
        workspace.queue.finish(job, lambda: workspace.tests.store(job, table))
        return
    run = _make_run(workspace, task, progress)
    cohorts = _validation_cohorts(workspace, task, run)
    progress("Saving", 0)
    staging = workspace.scratch("job")
    try:
        # Written twice: as arrays, and as text of about twice their size.
        disk.require_space(workspace.data_dir, 4 * (run.cohort.expression.size + 3 * run.scores.size))
        save_run(run, staging)
        for cohort in cohorts:
            save_cohort(staging, cohort)
        workspace.queue.finish(job, lambda: staging.rename(workspace.folder(job.id)))
    finally:
        disk.remove(staging)


def _validation_cohorts(workspace: Workspace, task: Score | Derive | Example, run: Run) -> list[ValidationCohort]:
    if isinstance(task, Derive) and task.genes_of:
        return [cohort.on(run) for cohort in attached_cohorts(workspace.open(task.run), workspace.folder(task.run))]
    return example_validation(task, run) if isinstance(task, Example) else []


def _execution(progress: Progress) -> dict[str, Any]:
    workers = Limit("PATHTRACER_WORKERS", available_workers(), "threads").most
    scheduler = os.environ.get("PATHTRACER_SCHEDULER") or None
    return {"workers": workers, "scheduler": scheduler, "progress": progress}


def _make_run(workspace: Workspace, task: Score | Derive | Example, progress: Progress) -> Run:
    execution = _execution(progress)
    progress("Reading the data", 0)
    if isinstance(task, Derive):
        parent = workspace.open(task.run)
        if not task.genes_of and keeps_samples(parent, task.settings):
            return reanalyse(parent, task.settings, workers=execution["workers"], progress=progress)
        cohort, settings = select_samples(parent.cohort, task.settings), task.settings
        if task.genes_of:
            cohort = without_genes(cohort, load_cohort_of(parent, workspace.folder(task.run), task.genes_of).absent)
    elif isinstance(task, Example):
        cohort, settings = example_cohort(task), task.settings
    else:
        cohort, settings = read_cohort(workspace.uploads, task)
    memory.require_for_cohort(cohort, settings)
    progress("Preparing", 0)
    return analyse(cohort, settings, **execution)
