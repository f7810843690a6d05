"""The few pathways that best tell the groups apart."""

import pandas as pd

from pathtracer_core.downstream.groups.comparison import GroupComparison
from pathtracer_core.runs.run import Run

_ROWS = 20


def leading_means(run: Run, result: GroupComparison) -> pd.DataFrame:
    """Pathways by groups: each group's mean score, in SDs from the mean of all.

    Each contrast in turn brings its best pathways, but none from a theme that is there already.
    """
    design, names = result.design, list[str]()
    for group in design.compared:
        themes = result.contrast(group)["theme"]
        fresh = themes[~themes.isin(themes[names])].drop_duplicates().index
        names += fresh[: max(_ROWS // len(design.compared), 1)].tolist()
    scores = run.layers[run.testable_layer].loc[names].iloc[:, design.model.rows].T.astype(float)
    standard = ((scores - scores.mean()) / scores.std()).fillna(0)
    return standard.groupby(design.labels).mean().T[list(design.levels)]
