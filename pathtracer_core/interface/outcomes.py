"""Outcome models, comparisons of groups and new samples, for a run or a table of scores."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress
from pathtracer_core.downstream.groups.comparison import GroupComparison, compare_groups
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, log_findings
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.inputs.scores import load_scores
from pathtracer_core.interface.scoring import Expression, Table, parted
from pathtracer_core.modelling.groups import GroupSpec
from pathtracer_core.options.keywords import (
    AssociateOptions,
    ProjectOptions,
)
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs import projection
from pathtracer_core.runs.annotation import with_later_table
from pathtracer_core.runs.associations import associate_run, required_design, stated_design
from pathtracer_core.runs.cohorts.outcomes import frozen_tests, independent_design
from pathtracer_core.runs.origin import of_frame
from pathtracer_core.runs.projection import Projection
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import MANIFEST, STORE, load_run
from pathtracer_core.stats.models import association
from pathtracer_core.stats.models.design import Design


@documented
def project(
    run: Run | str | Path,
    expression: Expression,
    phenotype: Table | None = None,
    *,
    align: bool = False,
    like: Sequence[str] | str = (),
    workers: int | None = None,
    **options: Unpack[ProjectOptions],
) -> Projection:
    """Score new samples on a run or its folder. With `survival=` or `outcome=`, test them against `phenotype`.

    align: First bring a whole cohort from another platform onto the scale of the run's comparable samples.
    like: COLUMN=VALUE, which narrows those samples.
    """
    placed = projection.project(run, expression, phenotype, align=align, like=like, workers=workers, **options)
    log_findings(placed.findings)
    return placed


@documented
def associate(
    scores: Run | Projection | Table,
    phenotype: Table | None = None,
    **options: Unpack[AssociateOptions],
) -> pd.DataFrame:
    """Test each pathway's scores against `survival=(TIME, EVENT)` or `outcome=COLUMN`.

    A run or a projection brings its own phenotype, unless one is given; a run also its study design.
    `table.attrs["findings"]` says which samples the model left out, and how it read the outcome.

    scores: A run, a projection, or any table of pathways by samples.
    """
    settings, execution = parted(options)
    findings: Sequence[Finding] = ()
    if isinstance(scores, Projection):
        samples = scores.scores.columns
        traits, findings = (
            (scores.phenotype, ()) if phenotype is None else match_phenotype(phenotype, samples, settings)
        )
        design = independent_design(traits, settings, scores.trained_on)
        return _noted(frozen_tests(scores.scores, design, settings, **execution), design, findings)
    if isinstance(scores, Run):
        run, layer = scores, "scores"
        traits, findings = (None, ()) if phenotype is None else match_phenotype(phenotype, run.samples, settings)
    elif phenotype is None:
        raise InputError("A table of scores needs a phenotype table with the outcome.", source="phenotype")
    else:
        table, traits, study_design, findings = load_scores(scores, phenotype, settings)
        if not (origin := _origin(scores, table)):
            design = stated_design(traits, settings, study_design)
            return _noted(association.associate(table, design, settings, **execution), design, findings)
        (run, layer), traits = origin, traits.reindex(origin[0].samples)
    settings = replace(settings, correct_batch=run.settings.correct_batch)
    if traits is None:
        design = required_design(run.cohort.phenotype, settings, run.study_design)
    else:
        traits, study_design = with_later_table(run, traits)
        design = stated_design(traits, settings, study_design)
    return _noted(associate_run(run, settings, layer=layer, design=design, **execution), design, findings)


@documented
def groups(
    run: Run | str | Path,
    group: str,
    *,
    against: str | None = None,
    covariates: Sequence[str] = (),
    slopes: Sequence[str] = (),
    categorical: Sequence[str] = (),
    paired: bool = False,
    subset: Sequence[str] = (),
    exclude: Sequence[str] = (),
    batch: str | None = None,
    patient: str | None = None,
    normal: Sequence[str] = (),
    workers: int | None = None,
    progress: Progress | None = None,
) -> GroupComparison:
    """The pathways that differ between the groups of the phenotype column `group`, in a run or a run's folder.

    Each group is compared with the group `against`, or else with the rest, by `score ~ group + covariates`.
    The run's study design holds, unless an option overrules it.

    paired: Compare each patient's samples with one another.
    """
    run = run if isinstance(run, Run) else load_run(run)
    chosen: dict[str, Any] = {"covariates": covariates, "subset": subset, "exclude": exclude}
    roles: dict[str, Any] = {
        "batch": batch,
        "patient": patient,
        "normal": normal,
        "slopes": slopes,
        "categorical": categorical,
    }
    settings = replace(run.settings, **chosen, **roles)
    spec = GroupSpec(settings, group, None if against is None else str(against), paired)
    result = compare_groups(run, spec, workers=workers, progress=progress)
    log_findings(result.findings)
    return result


def _noted(table: pd.DataFrame, design: Design, findings: Sequence[Finding]) -> pd.DataFrame:
    table.attrs |= {"findings": (*findings, *design.findings), "outcome": design.kind}
    log_findings(table.attrs["findings"])
    return table


def _origin(source: Table, table: pd.DataFrame) -> tuple[Run, str] | None:
    """The run and layer that a table came from, so that scores made from the outcome are known."""
    if isinstance(source, pd.DataFrame):
        found = of_frame(source, table)
    else:
        found = _of_file(Path(source).resolve(), table) if isinstance(source, str | PathLike) else None
    return found and (found[0], "scores" if found[1] == found[0].testable_layer else found[1])


def _of_file(path: Path, table: pd.DataFrame) -> tuple[Run, str] | None:
    """A file is known while it lies in its run's folder."""
    if not (path.with_name(MANIFEST).is_file() and path.with_name(STORE).is_dir()):
        return None
    run = load_run(path.parent)
    for name, layer in run.layers.items():
        if np.allclose(layer.reindex(index=table.index, columns=table.columns), table, equal_nan=True):
            return run, name
    return None
