"""The few pathways that best tell the groups apart."""

import pandas as pd

from pathtracer_core.downstream.groups.comparison import GroupComparison
from pathtracer_core.runs.run import Run

_ROWS = 20


def leading_means(run: Run, result: GroupComparison) -> pd.DataFrame:
    """Pathways by groups: each contrast's best in turn, with each group's mean score in SDs from the mean of all."""
    design, names = result.design, list[str]()
    for group in design.compared:
        fresh = result.contrast(group).index.difference(names, sort=False)
        names += fresh[: max(_ROWS // len(design.compared), 1)].tolist()
    scores = run.layers[run.testable_layer].loc[names].iloc[:, design.model.rows].T.astype(float)
    standard = ((scores - scores.mean()) / scores.std()).fillna(0)
    return standard.groupby(design.labels).mean().T[list(design.levels)]
