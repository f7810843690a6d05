"""A run's scores against any outcome, without rescoring."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.association import associate
from pathtracer_core.stats.design import Design
from pathtracer_core.stats.outcomes import build_design


def associate_run(
    run: Run,
    settings: Settings,
    *,
    layer: str = "scores",
    design: Design | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Test every pathway against the outcome in `settings` (or a `design` built from them on the run's samples).

    Supervised scores are replaced by their cross-validated ones. Against the outcome they were trained on
    even those give too many small p-values, so there `p` is the method's own.
    """
    design = design or build_design(run.phenotype, settings)
    if design is None:
        raise InputError("Choose an outcome to test: survival, or another column.", setting="survival")
    trained = is_training_outcome(run, design.columns)
    scores = run.layers[run.testable_layer if layer == "scores" else layer]
    model_settings = replace(settings, permutations=0) if trained else settings
    table = associate(scores, design, model_settings, workers=workers, progress=progress)
    if trained:
        table["p"] = _own_p(run, design, table)
    if "n_selected" in run.pathways:
        table.loc[run.pathways["n_selected"] == 0, ["p", "note"]] = 1.0, "no component"
    table["fdr"] = adjust(table["p"].to_numpy(), settings.adjustment)
    return table


def is_training_outcome(run: Run, columns: tuple[str, ...]) -> bool:
    """Whether the run's genes were selected on any of these phenotype columns."""
    trained = build_design(run.phenotype, run.settings) if run.method.supervised else None
    return trained is not None and not set(trained.columns).isdisjoint(columns)


def _own_p(run: Run, design: Design, table: pd.DataFrame) -> pd.Series | float:
    """The method's p, which answers for the model it was trained with and no other."""
    trained = build_design(run.phenotype, run.settings)
    assert trained is not None
    same = (trained.columns, trained.covariate_names) == (design.columns, design.covariate_names)
    if same and np.array_equal(trained.rows, design.rows) and np.array_equal(trained.time, design.time):
        return run.pathways["p"]
    table["note"] = f"no valid p: the genes were chosen on this outcome; run {run.method.title} with this model"
    return np.nan
