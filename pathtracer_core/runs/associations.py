"""A run's scores against any outcome, without rescoring."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.columns import matching, reference_groups
from pathtracer_core.inputs.patients import one_per_patient
from pathtracer_core.parallel import Progress
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.association import FRAGILE, associate
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.outcomes import build_design

#: Outcomes that correlate this much, as deaths from the disease do with all deaths, share a selection's optimism.
_CLOSELY_RELATED = 0.7
_IDENTICAL = 0.999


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

    Supervised scores are replaced by their cross-validated ones. Where scores were made from the outcome, a model
    gives too many small p-values even so; there `p` is the run's own test, or missing if that does not apply.
    """
    design = design or required_design(run.phenotype, settings)
    circular = is_circular(run, design)
    scores = run.layers[run.testable_layer if layer == "scores" else layer]
    model_settings = replace(settings, permutations=0) if circular else settings
    table = associate(scores, design, model_settings, workers=workers, scheduler=scheduler, progress=progress)
    if circular:
        _use_own_test(table, run, design, layer)
    if "n_selected" in run.pathways:
        table.loc[run.pathways["n_selected"] == 0, ["p", "note"]] = 1.0, "no component"
    table["fdr"] = adjust(table["p"].to_numpy(), settings.adjustment)
    return table


def _use_own_test(table: pd.DataFrame, run: Run, design: Design, layer: str) -> None:
    title, own = run.method.title, run.pathways
    # What was noted of the model's p does not hold for the one that replaces it.
    table["note"] = table["note"].str.replace(f"(; )?{FRAGILE}.*", "", regex=True)
    if is_training_model(run, design):
        table["p"], table.attrs["test"] = own["p"], f"{title}'s own test, which allows for its choice of genes"
        if "note" in own:
            table["note"] = table["note"].mask(own["note"].notna() & own["note"].astype(bool), own["note"])
    elif is_reference_test(run, design, layer):
        table["p"], table.attrs["test"] = own["p_reference"], "the run's own test against its references"
    else:
        table["p"] = np.nan
        table["note"] = (
            f"no valid p: genes were chosen on this outcome; run {title} with this model"
            if run.method.supervised
            else "no valid p: scores are measured from this group, or nearly; see the run's test against its references"
        )
    table["p"] = table["p"].where(table["coef"].notna())


def is_circular(run: Run, design: Design) -> bool:
    """Whether the scores were made from this outcome: their genes chosen on it, or their origin set by it."""
    if not run.method.needs_reference:
        return is_training_outcome(run, design)
    return _likeness_to_references(run, design) > _CLOSELY_RELATED


def is_reference_test(run: Run, design: Design, layer: str) -> bool:
    """Whether it asks just what the run's `p_reference` answers: do the other samples differ from the references?"""
    if not run.method.needs_reference or layer != "scores" or design.covariate_names:
        return False
    if _likeness_to_references(run, design) < _IDENTICAL:
        return False
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    return len(design.rows) >= one_per_patient(run.phenotype, run.settings, references | others, within=others).sum()


def is_training_outcome(run: Run, design: Design) -> bool:
    """Whether the run's genes were selected on this outcome, or on one that is nearly the same."""
    trained = _training_design(run)
    if trained is None:
        return False
    _, theirs, ours = np.intersect1d(trained.rows, design.rows, return_indices=True)
    related = _correlation(trained.response[theirs], design.response[ours]) > _CLOSELY_RELATED
    return related or not set(trained.columns).isdisjoint(design.columns)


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


@per_run(1)
def _training_design(run: Run) -> Design | None:
    return build_design(run.phenotype, run.settings) if run.method.supervised else None


def _likeness_to_references(run: Run, design: Design) -> float:
    if run.references is None or design.kind != "binary":
        return 0.0
    return _correlation(run.references[design.rows], design.response)


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    """The size of the rank correlation; 0 if either is constant."""
    ranks = pd.DataFrame({"first": first, "second": second}, dtype=float).rank()
    return float(np.nan_to_num(abs(ranks.corr().iat[0, 1])))
