"""Outcome models as the pages ask for them: many times over, and by several panels at once."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.downstream.groups.directions import outcome_directions
from pathtracer_core.runs.associations import associate_run, required_design
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.association import name_of_test
from pathtracer_core.stats.models.design import Design

#: Multiplications that shuffles may take within a request: about a fifth of a second.
_MOST_IN_A_REQUEST = 2e9
#: Drawing one value of a shuffle costs about as much as this many.
_DRAW = 400
#: By kind of outcome: the coefficient, its exponential, and what a positive one means.
OUTCOME_WORDS = {
    "survival": ("log hazard ratio", "HR", "a higher score goes with earlier events"),
    "binary": ("log odds ratio", "OR", "cases score higher"),
    "continuous": ("slope", "", "the outcome rises with the score"),
}


@dataclass(frozen=True)
class ModelSpec:
    """Hashable key for cached model results. `settings.subset` narrows the run's own samples."""

    settings: Settings
    cap: float | None = None
    #: (covariate, the level that its others are compared with).
    reference_levels: tuple[tuple[str, str], ...] = ()

    def changed(self, **settings: object) -> "ModelSpec":
        return replace(self, settings=replace(self.settings, **settings))  # type: ignore[arg-type]


def outcome_alone(
    run: Run, survival: str | None, outcome: str | None, event_value: str | None, subset: tuple[str, ...]
) -> Settings:
    """An outcome with no other term, on some of the run's samples, under its study design."""
    of_endpoint: dict[str, Any] = {} if survival == run.settings.survival else {"time_unit": None, "other_times": ()}
    return replace(
        run.settings,
        **of_endpoint,
        survival=survival,
        outcome=outcome,
        event_value=event_value,
        subset=subset,
        exclude=(),
        covariates=(),
        interaction=None,
        permutations=0,
        adjustment="bh",
    )


def endpoint_alone(run: Run, survival: str, subset: tuple[str, ...], event_value: str | None = None) -> Settings:
    """Unless it is given, the value that marks an event is the study design's."""
    return outcome_alone(run, survival, None, event_value, subset)


@per_run
def design_of(run: Run, spec: ModelSpec) -> Design:
    return required_design(
        run.phenotype, spec.settings, run.study_design, cap=spec.cap, reference_levels=dict(spec.reference_levels)
    )


@per_run
def screen(run: Run, spec: ModelSpec, layer: str) -> pd.DataFrame:
    """Every pathway's test. The table is shared, so do not change it."""
    design = design_of(run, spec)
    if judge(run, design, layer).circular or not (spec.settings.permutations and _is_stored(run, spec, layer)):
        return associate_run(run, spec.settings, layer=layer, design=design)
    table = screen(run, spec.changed(permutations=0), layer).assign(p=run.pathways["p"], fdr=run.pathways["fdr"])
    table.attrs["test"] = name_of_test(design, spec.settings)
    return table


@per_run
def gene_directions(run: Run, asked: ModelSpec) -> pd.Series:
    """Which way each pathway's genes go with the outcome."""
    return outcome_directions(run, design_of(run, asked), run.pathways.index)


def takes_long(run: Run, spec: ModelSpec, layer: str) -> bool:
    """Whether the screen's shuffles belong in the queue."""
    design = design_of(run, spec)
    each = len(run.pathways) * (3 + design.covariates.shape[1]) + _DRAW
    heavy = spec.settings.permutations * len(design.rows) * each > _MOST_IN_A_REQUEST
    return heavy and not (_is_stored(run, spec, layer) or judge(run, design, layer).circular)


def with_ratios(table: pd.DataFrame) -> pd.DataFrame:
    """With exp(coef) and its interval: hazard ratios or odds ratios."""
    with np.errstate(over="ignore"):
        ratio, low, high = np.exp(table[["coef", "ci_low", "ci_high"]].to_numpy()).T
    return table.assign(ratio=ratio, ratio_low=low, ratio_high=high)


@per_run
def titles(run: Run) -> pd.Series:
    """Each pathway's name, with its description where the name is only an accession such as WP195."""
    names, descriptions = run.pathways.index.to_series(), run.pathways["description"]
    bare = names.str.fullmatch(r"[A-Za-z:_.-]{0,8}[0-9]+") & ~descriptions.str.match(r"(?i)https?:|(na)?$")
    return names.mask(bare, names + " " + descriptions)


def _is_stored(run: Run, spec: ModelSpec, layer: str) -> bool:
    """Whether this is the very test that the run was made with."""
    own = replace(run.settings, subset=(), exclude=())
    return layer == "scores" and spec == ModelSpec(own)
