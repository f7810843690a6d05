"""From uploaded files to what a run can gain: a cohort that is scored on it, or more columns."""

from dataclasses import dataclass, replace
from pathlib import Path

from pathtracer_core.compute.isolation import isolated
from pathtracer_core.inputs.phenotype import parse_phenotype
from pathtracer_core.runs.annotation import add_table
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import ValidationCohort, scored_cohort
from pathtracer_core.runs.storage import load_run
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.deferred import Deferred
from pathtracer_core.workspace.jobs import Score
from pathtracer_core.workspace.stored_inputs import open_inputs
from pathtracer_core.workspace.uploads import Uploads
from pathtracer_core.workspace.workspace import Workspace

_READING = Deferred("Reading and scoring the cohort", kept=2)


@dataclass(frozen=True)
class CohortFiles:
    """Each file is a `StoredFile.key`, the settings' probe table too."""

    run: str
    expression: str
    phenotype: str | None
    settings: Settings
    like: tuple[str, ...]


def read_uploaded(workspace: Workspace, files: CohortFiles) -> ValidationCohort:
    """It has no name or outcome yet. Raises NotReady until the work is done."""
    run, task = workspace.open(files.run), Score(files.expression, "hallmark", files.phenotype, files.settings)
    stored = {role: workspace.uploads.get(key) for role, key in task.files.items()}
    arguments = workspace.folder(files.run), workspace.uploads, task, files.like
    return _READING.get(
        (files, id(run), tuple(stored.values())), lambda: isolated(_score, *arguments, name=stored["expression"].name)
    )


def _score(folder: Path, uploads: Uploads, task: Score, like: tuple[str, ...]) -> ValidationCohort:
    run, inputs = load_run(folder), open_inputs(uploads, task)
    cohort = read_for(run, inputs.expression, inputs.phenotype, inputs.settings)
    names = {role: uploads.get(key).name for role, key in task.files.items()}
    sources = {role: {**source, "name": names[role]} for role, source in cohort.sources.items()}
    settings = replace(task.settings, probe_table=names.get("probe_table"))
    return scored_cohort(run, replace(cohort, sources=sources), "", settings, like)


def add_uploaded_columns(workspace: Workspace, run_id: str, key: str, sheet: str | None = None) -> list[str]:
    """Says what was done. The file is read first, as that may take long and no run can be deleted during a change."""
    traits = parse_phenotype(workspace.uploads.get(key).path, Settings(phenotype_sheet=sheet))
    with workspace.changing(run_id) as folder:
        return add_table(folder, traits)
