"""One function per method, and the outcome models, on DataFrames or files."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.loading import load_cohort, load_scores, match_phenotype
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import associate_run
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings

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
