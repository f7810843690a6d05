"""What is shown of a run until something else is asked for, on a page and in Python alike."""

import pandas as pd

from pathtracer_core.inputs.columns import condition, grouping_columns
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run

MOST_VARIABLE, SAMPLE_CLUSTERS = 300, 4
#: A heatmap of more pathways has no room for their names, and names its clusters' themes.
MOST_NAMED = 60
_TRACKS, _PATHWAY_CLUSTERS = 4, 6


def reference_column(run: Run) -> str | None:
    return condition(run.phenotype, run.settings.reference)[0] if run.settings.reference else None


def score_label(run: Run, layer: str | None = None) -> str:
    return run.method.layers[layer or run.testable_layer]


@per_run
def main_grouping(run: Run) -> str | None:
    """The reference column, else the outcome, else the first column that groups the samples."""
    groupings = grouping_columns(run.phenotype)
    return next((name for name in (reference_column(run), run.settings.outcome, *groupings) if name in groupings), None)


def groups_by(run: Run, column: str | None) -> pd.Series:
    """The samples' groups in this column or the main one. A run with neither has one group."""
    column = column or main_grouping(run)
    return run.phenotype[column] if column else pd.Series("all samples", run.samples, name="")


@per_run
def heatmap_tracks(run: Run) -> list[str]:
    """The reference column and the first few that group the samples."""
    return sorted(grouping_columns(run.phenotype), key=lambda name: name != reference_column(run))[:_TRACKS]


def pathway_clusters(run: Run) -> int:
    return _PATHWAY_CLUSTERS if len(run.pathways) > MOST_NAMED else 1


def standardises(run: Run) -> bool:
    """Distances from a reference share one scale; components grow with the size of their pathway."""
    return not run.method.needs_reference
