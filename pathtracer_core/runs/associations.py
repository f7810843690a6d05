"""A run's scores against any outcome, without rescoring."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.columns import matching
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.association import associate
from pathtracer_core.stats.design import Design
from pathtracer_core.stats.outcomes import build_design


def required_design(phenotype: pd.DataFrame, settings: Settings) -> Design:
    """The model that `settings` ask for, on the samples that their subset and exclusions keep."""
    keep = matching(phenotype, settings.subset, setting="subset") & ~phenotype.index.isin(settings.exclude)
    design = build_design(phenotype, settings, keep=keep)
    if design is None:
        raise InputError("Choose an outcome to test: survival, or another column.", setting="survival")
    return design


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
    design = design or required_design(run.phenotype, settings)
    trained = is_training_outcome(run, design)
    scores = run.layers[run.testable_layer if layer == "scores" else layer]
    model_settings = replace(settings, permutations=0) if trained else settings
    table = associate(scores, design, model_settings, workers=workers, scheduler=scheduler, progress=progress)
    if is_training_model(run, design):
        table["p"] = run.pathways["p"].where(table["coef"].notna())
        if "note" in run.pathways:
            table["note"] = table["note"].mask(
                run.pathways["note"].astype(bool) & run.pathways["note"].notna(), run.pathways["note"]
            )
        table.attrs["test"] = f"{run.method.title}'s own test, which allows for its choice of genes"
    elif trained:
        table["p"] = np.nan
        table["note"] = f"no valid p: genes were chosen on this outcome; run {run.method.title} with this model"
    if "n_selected" in run.pathways:
        table.loc[run.pathways["n_selected"] == 0, ["p", "note"]] = 1.0, "no component"
    table["fdr"] = adjust(table["p"].to_numpy(), settings.adjustment)
    return table


def is_training_outcome(run: Run, design: Design) -> bool:
    """Whether the run's genes were selected on this outcome, under its own name or another."""
    trained = _training_design(run)
    if trained is None:
        return False
    _, theirs, ours = np.intersect1d(trained.rows, design.rows, return_indices=True)
    alike = _same_order(trained.response[theirs], design.response[ours])
    return alike or not set(trained.columns).isdisjoint(design.columns)


def is_training_model(run: Run, design: Design) -> bool:
    """Whether the run's own `p` answers for this model: the same samples, outcome and covariates."""
    trained = _training_design(run)
    return trained is not None and all(
        np.array_equal(getattr(trained, part), getattr(design, part))
        for part in ("rows", "response", "time", "covariates")
    )


def training_columns(run: Run) -> tuple[str, ...]:
    """The phenotype columns that the run's genes were selected on."""
    trained = _training_design(run)
    return () if trained is None else trained.columns


def _training_design(run: Run) -> Design | None:
    return build_design(run.phenotype, run.settings) if run.method.supervised else None


def _same_order(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether one is the other in other units, or reversed."""
    ranks = [np.unique(values, return_inverse=True)[1] for values in (first, second, -second.astype(float))]
    return len(first) > 0 and any(np.array_equal(ranks[0], other) for other in ranks[1:])
