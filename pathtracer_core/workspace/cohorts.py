"""From uploaded files to a cohort that is scored on a run and ready to be attached."""

from dataclasses import dataclass, replace

from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import ValidationCohort, scored_cohort
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.deferred import Deferred
from pathtracer_core.workspace.jobs import Score
from pathtracer_core.workspace.stored_inputs import open_inputs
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

    def read() -> ValidationCohort:
        inputs = open_inputs(workspace.uploads, task)
        cohort = read_for(run, inputs.expression, inputs.phenotype, inputs.settings)
        sources = {role: {**source, "name": stored[role].name} for role, source in cohort.sources.items()}
        settings = replace(files.settings, probe_table=stored["probe_table"].name if "probe_table" in stored else None)
        return scored_cohort(run, replace(cohort, sources=sources), "", settings, files.like)

    return _READING.get((files, id(run), tuple(stored.values())), read)
