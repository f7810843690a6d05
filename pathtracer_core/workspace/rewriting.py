"""Opens an unpacked run and saves it afresh: `python -m pathtracer_core.workspace.rewriting SOURCE TARGET`.

It runs apart from the web server, as a run from elsewhere may take any amount of memory to open. A refusal is printed.
"""

import json
import sys
from pathlib import Path

from pathtracer_core import limits
from pathtracer_core.errors import InputError
from pathtracer_core.runs.cohorts.attached import attach, attached_cohorts
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import load_run, read_manifest, save_run
from pathtracer_core.runs.store.folders import MANIFEST, replace_file
from pathtracer_core.workspace import disk

#: Short enough for a pipe to hold until the process has ended.
_LONGEST_MESSAGE = 1000


def rewrite(source: Path, target: Path) -> None:
    """Saving reads every array, so a run that passes is whole. It keeps its own date and package versions."""
    run = load_run(source)
    limits.check_shape(len(run.cohort.expression), len(run.samples), source.name)
    limits.GENE_SETS.check(len(run.pathways), source.name)
    _try_out(run)
    save_run(run, target)
    for cohort in attached_cohorts(run, source):
        limits.check_shape(len(cohort.expression), len(cohort.phenotype), source.name)
        attach(run, target, cohort)
    provenance = {name: read_manifest(source)[name] for name in ("created", "versions")}
    replace_file(target / MANIFEST, (json.dumps(read_manifest(target) | provenance, indent=2) + "\n").encode())


def _try_out(run: Run) -> None:
    """Every pathway has its genes, and the scaling fits the matrix."""
    genes = set(run.cohort.expression.index)
    if len(run.scaling.spread) != len(genes) or run.scores.empty:
        raise ValueError("the arrays do not belong together")
    if not all(genes.issuperset(run.cohort.gene_sets[name].genes) for name in run.pathways.index):
        raise ValueError("a pathway has genes that the matrix lacks")


if __name__ == "__main__":
    try:
        with disk.explain_full_disk():
            rewrite(*map(Path, sys.argv[1:]))
    except InputError as error:
        sys.stdout.buffer.write(str(error)[:_LONGEST_MESSAGE].encode(errors="replace"))
        sys.exit(2)
