"""What runs of earlier formats lack, filled in as they are opened. Their files never change."""

from dataclasses import replace
from typing import Any

import numpy as np

from pathtracer_core.methods.pathtracer.shapes import references_split
from pathtracer_core.runs.contrast import gene_tests
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import themed


def upgrade(version: int, contents: dict[str, Any], phenotype: list[dict[str, Any]]) -> None:
    """Bring the two JSON files of a store up to the current format, in place."""
    if version < 2:
        contents["steps"] = {}
        for column in phenotype:
            column.setdefault("derived", " (supervised)" in column["name"])


def upgrade_run(version: int, run: Run) -> Run:
    """The run with the columns that its format's table lacked."""
    if version >= 2:
        return run
    run = replace(run, pathways=run.pathways.assign(set_size=np.nan))
    if run.method.finds_loops:
        run = _with_folds(run)
    if run.settings.reference:
        run = replace(run, pathways=run.pathways.join(gene_tests(run).drop(columns="share_up")))
    return themed(run)


def _with_folds(run: Run) -> Run:
    """Format 1 had no loop test, and called every curve that doubles back a loop. Those now read as folds."""
    table = run.pathways.assign(
        shape=run.pathways["shape"].replace("loop", "fold"),
        references_split=[references_split(pds) for pds in run.layers["pds"].to_numpy()[:, run.references]],
        **dict.fromkeys(("hollowness", "p_loop", "fdr_loop"), np.nan),
    )
    untested = {"loop_test": np.full(2, np.nan), "n_loop_curves": np.array([0])}
    return replace(run, pathways=table, models={name: {**untested, **model} for name, model in run.models.items()})
