"""One function per method, on DataFrames, AnnData or files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import pandas as pd

from pathtracer_core.findings import log_findings
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.formats.annotated import AnnData
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.options.keywords import (
    AespcaOptions,
    PathifierOptions,
    PathtracerOptions,
    RunOptions,
    ScoreOptions,
)
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings

Table: TypeAlias = pd.DataFrame | str | Path
Expression: TypeAlias = Table | AnnData
GeneSets: TypeAlias = Mapping[str, GeneSet | Iterable[str]] | Table


@documented
def pathtracer(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[PathtracerOptions]
) -> Run:
    """PathTracer scores (PTS, and PDS as `run.layers["pds"]`). Needs `reference="COLUMN=VALUE"`."""
    return score(expression, gene_sets, phenotype, method="pathtracer", **options)


@documented
def pathifier(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[PathifierOptions]
) -> Run:
    """Pathifier's deregulation scores. Needs `reference="COLUMN=VALUE"`."""
    return score(expression, gene_sets, phenotype, method="pathifier", **options)


@documented
def aespca(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[AespcaOptions]
) -> Run:
    """AES-PCA scores and sparse loadings."""
    return score(expression, gene_sets, phenotype, method="aespca", **options)


@documented
def superpca(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[RunOptions]
) -> Run:
    """SuperPCA scores. Needs `survival=(TIME, EVENT)` or `outcome=COLUMN`."""
    return score(expression, gene_sets, phenotype, method="superpca", **options)


@documented
def ssgsea(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[RunOptions]
) -> Run:
    """Single-sample GSEA scores."""
    return score(expression, gene_sets, phenotype, method="ssgsea", **options)


@documented
def gsva(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[RunOptions]
) -> Run:
    """GSVA scores."""
    return score(expression, gene_sets, phenotype, method="gsva", **options)


@documented
def zscore(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[RunOptions]
) -> Run:
    """Combined z-scores. A gene set may also be a mapping of gene to weight."""
    return score(expression, gene_sets, phenotype, method="zscore", **options)


@documented
def score(
    expression: Expression, gene_sets: GeneSets, phenotype: Table | None = None, **options: Unpack[ScoreOptions]
) -> Run:
    """Any method, chosen by `method=`."""
    settings, execution = parted(options)
    run = analyse(load_cohort(expression, gene_sets, phenotype, settings), settings, **execution)
    log_findings(run.findings)
    return run


def parted(options: Mapping[str, Any]) -> tuple[Settings, dict[str, Any]]:
    """What decides the numbers, and what says only how they are computed."""
    execution = {name: options.get(name) for name in ("workers", "scheduler", "progress")}
    return Settings.from_mapping({name: options[name] for name in options.keys() - execution}), execution
