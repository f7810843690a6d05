"""The runs that a new workspace starts with. They go through the queue like any other."""

import time

from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import ValidationCohort, scored_cohort
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.jobs import Example
from pathtracer_core.workspace.workspace import Workspace

SIMULATED = "example-simulated"
# A fifth of S090's copy numbers are -33 or -23, where no other value is under -3.
_TP53 = Settings(method="superpca", subset=("tissue=tumour",), exclude=("S090",), outcome="tp53_status")

#: Name and settings by id, in the order they are built and shown.
EXAMPLES = {
    "example-endometrial": ("Endometrial cancer, RNA", Settings(reference="tissue=normal")),
    SIMULATED: ("Simulated cohort with survival", Settings(reference="tissue=normal", survival="os_months,os_event")),
    "example-endometrial-protein": ("Endometrial cancer, protein", _TP53),
    "example-endometrial-copy-number": ("Endometrial cancer, copy number", _TP53),
}
_VALIDATION_SIZES = {"Simulated hospital A": 220, "Simulated hospital B": 140}
_BUNDLED = {
    "example-endometrial": ("rna.tsv.gz", "reactome"),
    "example-endometrial-protein": ("protein.tsv.gz", "wikipathways"),
    "example-endometrial-copy-number": ("copy_number.tsv.gz", "wikipathways"),
}


def queue_examples(workspace: Workspace) -> None:
    """Queue each example that this workspace has never had, so that a deleted one stays deleted."""
    path = workspace.data_dir / "examples.json"
    with workspace.queue.lock:
        offered = (disk.read_record(path, offered=list) or {}).get("offered", [])
        new = [run_id for run_id in EXAMPLES if run_id not in offered]
        for run_id in new:
            if workspace.entry(run_id) is None:
                name, settings = EXAMPLES[run_id]
                workspace.label(run_id, name=name, created=time.time(), simulated=run_id == SIMULATED)
                workspace.queue.push(run_id, Example(run_id, settings), bounded=False)
        if new:
            disk.write_record(path, {"offered": offered + new})


def example_cohort(task: Example) -> Cohort:
    from pathtracer_core.data.simulated import simulate_cohort
    from pathtracer_core.inputs.loading import load_cohort

    if task.run == SIMULATED:
        simulated = simulate_cohort()
        return load_cohort(simulated.expression, simulated.gene_sets, simulated.phenotype, task.settings)
    matrix, gene_sets = _BUNDLED[task.run]
    return load_cohort(ENDOMETRIAL / matrix, gene_sets, ENDOMETRIAL / "phenotype.tsv", task.settings)


def example_validation(task: Example, run: Run) -> list[ValidationCohort]:
    """The cohorts that an example comes with."""
    from pathtracer_core.data.simulated import simulate_cohort, simulate_validation

    if task.run != SIMULATED:
        return []
    first, settings, cohorts = simulate_cohort(), Settings(survival=task.settings.survival), []
    for seed, (name, size) in enumerate(_VALIDATION_SIZES.items(), 1):
        made = simulate_validation(first, size, seed=seed)
        cohorts.append(scored_cohort(run, read_for(run, made.expression, made.phenotype, settings), name, settings))
    return cohorts
