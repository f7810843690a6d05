"""One function per method, and the outcome models, on DataFrames or files."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from pathtracer_core.downstream.groups.comparison import GroupComparison, compare_groups
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.batches import batch_names
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.loading import load_cohort, match_phenotype
from pathtracer_core.inputs.patients import IDENTICAL_TO, one_per_patient, patient_ids
from pathtracer_core.inputs.scores import load_scores
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import associate_run, required_design
from pathtracer_core.runs.cohorts.outcomes import frozen_tests, independent_design
from pathtracer_core.runs.projection import Projection
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import MANIFEST, STORE, load_run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.linear.design import GroupSpec
from pathtracer_core.stats.models import association

Table: TypeAlias = pd.DataFrame | str | Path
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


def ssgsea(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """Single-sample GSEA scores. Takes what `pathtracer` takes; needs neither reference nor outcome."""
    return score(expression, gene_sets, phenotype, method="ssgsea", **options)


def gsva(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """GSVA scores. Takes what `pathtracer` takes; needs neither reference nor outcome."""
    return score(expression, gene_sets, phenotype, method="gsva", **options)


def zscore(expression: Table, gene_sets: GeneSets, phenotype: Table | None = None, **options: Any) -> Run:
    """Combined z-scores. Takes what `pathtracer` takes; a gene set may also be a mapping of gene to weight."""
    return score(expression, gene_sets, phenotype, method="zscore", **options)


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
    scores: Run | Projection | Table,
    phenotype: Table | None = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Test each pathway's scores against `survival="TIME,EVENT"` or `outcome="COLUMN"`.

    `scores` is a run, a projection, or any pathways-by-samples table. The first two bring their own phenotype,
    unless one is given; a run also its own `patient`, `batch` and `reference`.
    `table.attrs["findings"]` says which samples the model left out, and how it read the outcome.
    """
    settings = Settings.from_mapping(options)
    execution: dict[str, Any] = {"workers": workers, "scheduler": scheduler, "progress": progress}
    findings: Sequence[Finding] = ()
    if isinstance(scores, Projection):
        samples = scores.scores.columns
        traits, findings = (
            (scores.phenotype, ()) if phenotype is None else match_phenotype(phenotype, samples, settings)
        )
        design = independent_design(traits, settings, scores.trained_on)
        return _noted(frozen_tests(scores.scores, design, settings, **execution), *findings, *design.findings)
    if isinstance(scores, Run):
        run, layer = scores, "scores"
        traits, findings = (
            (run.phenotype, ()) if phenotype is None else match_phenotype(phenotype, run.samples, settings)
        )
    elif phenotype is None:
        raise InputError("A table of scores needs a phenotype table with the outcome.", source="phenotype")
    else:
        table, traits, findings = load_scores(scores, phenotype, settings)
        if not (origin := _origin(scores, table)):
            design = required_design(traits, settings)
            return _noted(association.associate(table, design, settings, **execution), *findings, *design.findings)
        (run, layer), traits = origin, traits.reindex(origin[0].samples)
    traits = _with_origins_of(run, traits)
    settings = _with_samples_of(run, traits, settings)
    design = required_design(traits, settings)
    return _noted(associate_run(run, settings, layer=layer, design=design, **execution), *findings, *design.findings)


def groups(
    run: Run | str | Path,
    group: str,
    *,
    against: str | None = None,
    covariates: Sequence[str] = (),
    slopes: Sequence[str] = (),
    paired: bool = False,
    subset: Sequence[str] = (),
    exclude: Sequence[str] = (),
    batch: str | None = None,
    patient: str | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> GroupComparison:
    """The pathways that differ between the groups of the phenotype column `group`, in a run or a run's folder.

    Each group is compared with the group `against`, or else with the rest, by `score ~ group + covariates`; `paired`
    adds the patient. The other options are as for a run, whose own `batch` and `patient` are the defaults.
    """
    run = run if isinstance(run, Run) else load_run(run)
    chosen: dict[str, Any] = {"covariates": covariates, "slopes": slopes, "subset": subset, "exclude": exclude}
    settings = replace(
        run.settings, batch=batch or run.settings.batch, patient=patient or run.settings.patient, **chosen
    )
    spec = GroupSpec(settings, group, None if against is None else str(against), paired)
    return compare_groups(run, spec, workers=workers, progress=progress)


def _with_origins_of(run: Run, traits: pd.DataFrame) -> pd.DataFrame:
    """A later phenotype table, with the run's columns of copies and batches if it lacks them."""
    own = run.phenotype.columns.intersection([IDENTICAL_TO, *batch_names(run.phenotype, run.settings)])
    return traits.join(run.phenotype[own.difference(traits.columns)])


def _with_samples_of(run: Run, traits: pd.DataFrame, settings: Settings) -> Settings:
    """The run's patients, batches and references, unless others are given, so that the same samples are compared."""
    for name, check in ("patient", patient_ids), ("batch", batch_names), ("reference", one_per_patient):
        inherited = replace(settings, **{name: getattr(settings, name) or getattr(run.settings, name)})
        with suppress(InputError):  # A later phenotype table may lack the column.
            check(traits, inherited)
            settings = inherited
    return settings


def _noted(table: pd.DataFrame, *findings: Finding) -> pd.DataFrame:
    table.attrs["findings"] = findings
    return table


def _origin(source: Table, table: pd.DataFrame) -> tuple[Run, str] | None:
    """The run and layer of a file that lies in its run's folder, so that scores made from the outcome are known."""
    path = Path(source).resolve() if isinstance(source, str | PathLike) else None
    if path is None or not (path.with_name(MANIFEST).is_file() and path.with_name(STORE).is_dir()):
        return None
    run = load_run(path.parent)
    for name, layer in run.layers.items():
        if np.allclose(layer.reindex(index=table.index, columns=table.columns), table, equal_nan=True):
            return run, "scores" if name == run.testable_layer else name
    return None
