"""The controls that decide the heatmap's clusters. Other pages get the same clusters from the same keys."""

import pandas as pd

from pages.components.choices import LAYER, ONLY, score_label
from pages.components.controls import Choice, Number
from pages.components.view import View
from pages.pathways import LEAST_AUC, MOST_FDR, SEARCH
from pathtracer_core.downstream import defaults
from pathtracer_core.downstream.clusters import Clustering, chosen_part, cut_samples
from pathtracer_core.downstream.filters import chosen_on
from pathtracer_core.stats.clustering import DISTANCES, LINKAGES


def _layers(view: View) -> dict[str, str]:
    """Clusters are tested against phenotypes, so scores that have seen an outcome are not offered."""
    run = view.run
    names = [run.testable_layer] if run.method.supervised else list(LAYER.choices(view))
    return {name: score_label(run, name) for name in names}


_AS_SCORED, _STANDARDISED = "scores", "z"

VALUES = Choice("values", "Score", _layers)
SCALE = Choice(
    "scale",
    "Scale",
    {_AS_SCORED: "As scored", _STANDARDISED: "Z-score"},
    lambda view: _STANDARDISED if defaults.standardises(view.run) else _AS_SCORED,
)
MOST_VARIABLE = Number("top", "Most variable", 1, 100_000, default=defaults.MOST_VARIABLE)
LINKAGE = Choice("linkage", "Linkage", LINKAGES)
DISTANCE = Choice("distance", "Distance", DISTANCES)
K = Number("k", "Sample clusters", 1, 12, default=defaults.SAMPLE_CLUSTERS)

CLUSTER_CONTROLS = (SEARCH, LEAST_AUC, MOST_FDR, MOST_VARIABLE, ONLY, VALUES, SCALE, LINKAGE, DISTANCE, K)


def clustering(view: View) -> Clustering:
    most_variable = MOST_VARIABLE.value(view)
    return Clustering(
        layer=VALUES.value(view),
        only=tuple(ONLY.value(view)),
        search=SEARCH.value(view),
        least_auc=LEAST_AUC.value(view),
        most_fdr=MOST_FDR.value(view),
        most_variable=None if most_variable is None else int(most_variable),
        standardised=SCALE.value(view) == _STANDARDISED,
        linkage=LINKAGE.value(view),
        distance=DISTANCE.value(view),
    )


def sample_clusters(view: View) -> pd.Series:
    """For all the run's samples, "C1", "C2", ... or NaN if filtered out. The tree is cached."""
    return cut_samples(view.run, clustering(view), int(K.value(view) or 1))


def cluster_tests(view: View) -> frozenset[str]:
    """The tests that chose the clustered pathways."""
    return chosen_on(view.run, LEAST_AUC.value(view), MOST_FDR.value(view))


def cluster_query(view: View) -> dict[str, str | list[str]]:
    """The part of the address that decides the clusters, for `view.href`."""
    given = {control.key: view.all(control.key) for control in CLUSTER_CONTROLS}
    return {key: values or "" for key, values in given.items() if values is not None}


def describe_clusters(view: View) -> str:
    """One sentence for a caption."""
    how = clustering(view)
    part, total = chosen_part(view.run, how), len(view.run.pathways)
    pathways = f"{part.passed:,} pathway{'s' * (part.passed > 1)}" + " within the filters" * (part.passed < total)
    if len(part.rows) < part.passed:
        pathways = f"the {len(part.rows):,} most variable of {pathways}"
    score = score_label(view.run, how.layer) + " as row z-scores" * how.standardised
    method = f"{LINKAGES[how.linkage]} linkage, {DISTANCES[how.distance]} distance"
    return f"{len(part.columns):,} samples clustered on {pathways} ({score}; {method})."
