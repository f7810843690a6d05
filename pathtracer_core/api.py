"""One function per method, and the outcome models, on DataFrames or files."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.loading import load_cohort, match_phenotype
from pathtracer_core.inputs.scores import load_scores
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import associate_run, required_design
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import load_run
from pathtracer_core.settings import Settings
from pathtracer_core.stats import association

Table = pd.DataFrame | str | Path
GeneSets = Mapping[str, GeneSet | Iterable[str]] | str | Path


def pathtracer(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """PathTracer scores (PTS, and PDS as `run.layers["pds"]`). Needs `reference="COLUMN=VALUE"`.

    `expression` is genes by samples and `phenotype` is indexed by sample. `gene_sets` maps names to genes, or names
    a file or a built-in collection. `options` are the fields of Settings, `workers`, `scheduler` and `progress`.
    """
    return score(expression, gene_sets, phenotype, method="pathtracer", **options)


def pathifier(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """Pathifier's deregulation scores. Takes what `pathtracer` takes."""
    return score(expression, gene_sets, phenotype, method="pathifier", **options)


def aespca(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """AES-PCA scores and sparse loadings. Takes what `pathtracer` takes; needs neither reference nor outcome."""
    return score(expression, gene_sets, phenotype, method="aespca", **options)


def superpca(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """SuperPCA scores. Takes what `pathtracer` takes; needs `survival="TIME,EVENT"` or `outcome="COLUMN"`."""
    return score(expression, gene_sets, phenotype, method="superpca", **options)


def score(
    expression: Table,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> Run:
    """Any method, chosen by `method=`."""
    settings = Settings.from_mapping(options)
    cohort = load_cohort(expression, gene_sets, phenotype, settings)
    return analyse(cohort, settings, workers=workers, scheduler=scheduler, progress=progress)


def associate(
    scores: Run | Table,
    phenotype: Table | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Test each pathway's scores against `survival="TIME,EVENT"` or `outcome="COLUMN"`.

    `scores` is a run, or any pathways-by-samples table. A run brings its own phenotype, unless one is given.
    `table.attrs["findings"]` says which samples the model left out, and how it read the outcome.
    """
    settings = Settings.from_mapping(options)
    execution: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    run = scores if isinstance(scores, Run) else _supervised_run_of(scores)
    findings: Sequence[Finding] = ()
    if run is None:
        if phenotype is None:
            raise InputError("A table of scores needs a phenotype table with the outcome.", source="phenotype")
        table, traits, findings = load_scores(scores, phenotype, settings)
    elif phenotype is None:
        traits = run.phenotype
    else:
        traits, findings = match_phenotype(phenotype, run.samples, settings)
    design = required_design(traits, settings)
    if run is None:
        result = association.associate(table, design, settings, **execution)
    else:
        result = associate_run(run, settings, design=design, **execution)
    result.attrs["findings"] = (*findings, *design.findings)
    return result


def _supervised_run_of(scores: Table) -> Run | None:
    """The run that a file of scores lies in, if those scores have seen an outcome and so need the run's care."""
    if isinstance(scores, pd.DataFrame):
        return None
    path = Path(scores).resolve()
    if path.name not in ("scores.tsv", "scores_cv.tsv") or not path.with_name("scores_cv.tsv").exists():
        return None
    return load_run(path.parent)
