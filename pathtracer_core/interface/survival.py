"""Clusters, survival curves and Cox models of a run, as the dashboard's pages make them."""

from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

import pandas as pd

from pathtracer_core.downstream import defaults
from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.downstream.screens import ModelSpec, design_of, endpoint_alone
from pathtracer_core.downstream.survival import SurvivalView, by_clusters, by_column, by_pathway, pathways_cox
from pathtracer_core.errors import InputError, check_choice, examples
from pathtracer_core.findings import log_findings
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.columns import column, levels
from pathtracer_core.options.keywords import CoxOptions, SurvivalOptions
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.clustering import DISTANCES, LINKAGES
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.survival.cox import CoxModel
from pathtracer_core.stats.survival.splits import SPLITS

Split = Literal["median", "tertiles", "quartiles", "best"]


@documented
def clusters(run: Run, k: int = defaults.SAMPLE_CLUSTERS, *, how: Clustering | None = None) -> pd.Series:
    """Each sample's cluster, from C1 at the left of the heatmap; NaN for those outside the subset."""
    if k < 1:
        raise InputError(f"There must be at least one cluster, not {k}.")
    return cut_samples(run, how or clustering(run), k)


@documented
def clustering(
    run: Run,
    *,
    most_variable: int | None = defaults.MOST_VARIABLE,
    standardised: bool | None = None,
    linkage: str = Clustering.linkage,
    distance: str = Clustering.distance,
    subset: Sequence[str] = (),
) -> Clustering:
    """How to cluster a run's scores, for `clusters` and `plot.heatmap`. The defaults are the Heatmap page's.

    most_variable: Cluster on this many pathways, those with the largest variance; None for all.
    standardised: Bring each pathway to mean 0 and SD 1 first. By default, unless scores are distances from references.
    linkage: ward, average or complete.
    distance: euclidean or correlation.
    """
    return Clustering(
        layer=run.testable_layer,
        only=Settings.from_mapping({"subset": subset}).subset,
        most_variable=most_variable,
        standardised=defaults.standardises(run) if standardised is None else standardised,
        linkage=check_choice("Linkage", linkage, LINKAGES),
        distance=check_choice("Distance", distance, DISTANCES),
    )


@documented
def survival_curves(
    run: Run,
    pathway: str | None = None,
    *,
    by: str | pd.Series | None = None,
    split: Split = "median",
    within: str | None = None,
    against: str | None = None,
    cap: float | None = None,
    **options: Unpack[SurvivalOptions],
) -> SurvivalView:
    """Kaplan-Meier curves by a pathway's score or by groups. `.table` has medians, hazard ratios and log-rank tests.

    Survival is the run's own, unless given. Scores that were trained on it get no log-rank or Wald p.
    """
    if (pathway is None) == (by is None):
        raise InputError("Name either a pathway, or the groups with by=.")
    design, factor = (
        _design(run, cap, _settings(options, SurvivalOptions)),
        column(run.phenotype, within) if within else None,
    )
    if pathway is not None:
        run.rows(pathway)  # refuses an unknown name
        return by_pathway(run, design, pathway, "scores", check_choice("Split", split, SPLITS), factor)
    groups = known_values(by.reindex(run.samples) if isinstance(by, pd.Series) else column(run.phenotype, str(by)))
    if against is not None:
        check_choice("Reference", against, levels(groups.iloc[design.rows]))
    # Groups from outside the phenotype may have been made from the scores.
    return (by_clusters if isinstance(by, pd.Series) else by_column)(run, design, groups, factor, against)


@documented
def cox(
    run: Run, pathways: str | Sequence[str] = (), *, cap: float | None = None, **options: Unpack[CoxOptions]
) -> CoxModel:
    """One Cox model of these pathways' scores, per SD, and any covariates. `.table` has the hazard ratios.

    Survival is the run's own, unless given.
    """
    names = [pathways] if isinstance(pathways, str) else list(pathways)
    for name in names:
        run.rows(name)  # refuses an unknown name
    return pathways_cox(run, _design(run, cap, _settings(options, CoxOptions)), names)


def _settings(options: Mapping[str, object], taken: type) -> Settings:
    settings = Settings.from_mapping(options)
    for name in options.keys() - taken.__annotations__:
        raise InputError(f"This model does not take '{name}'. Its options are {examples(taken.__annotations__)}.")
    return settings


def _design(run: Run, cap: float | None, given: Settings) -> Design:
    if not (survival := given.survival or run.settings.survival):
        raise InputError("This run has no survival of its own. Give survival=(TIME, EVENT).", setting="survival")
    settings = endpoint_alone(run, survival, given.subset, given.event_value)
    slopes = (*settings.slopes, *given.slopes)
    design = design_of(run, ModelSpec(settings, cap).changed(covariates=given.covariates, slopes=slopes))
    log_findings(design.findings)
    return design
