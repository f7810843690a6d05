"""Scoring by any method, from DataFrames, AnnData or files."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import pandas as pd

from pathtracer_core.findings import log_findings
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.formats.annotated import AnnData
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.options.keywords import ScoreOptions
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings

Table: TypeAlias = pd.DataFrame | str | Path
Expression: TypeAlias = Table | AnnData
GeneSets: TypeAlias = Mapping[str, GeneSet | Iterable[str]] | Table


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
