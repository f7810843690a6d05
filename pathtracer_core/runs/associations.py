"""A run's scores against any outcome, without rescoring."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.description import design_findings
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.columns import matching
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.association import associate
from pathtracer_core.stats.models.design import Design


def required_design(
    phenotype: pd.DataFrame, settings: Settings, study_design: StudyDesign | None, **details: Any
) -> Design:
    """The model that `settings` ask for, on the samples that their subset and exclusions keep."""
    keep = matching(phenotype, settings.subset, setting="subset") & ~phenotype.index.isin(settings.exclude)
    design = build_design(phenotype, settings, study_design, keep=keep, **details)
    if design is None:
        raise InputError("Choose an outcome to test: survival, or another column.", setting="survival")
    return design


def stated_design(phenotype: pd.DataFrame, settings: Settings, known: StudyDesign | None = None) -> Design:
    """The same for samples that belong to no run, so that the model's findings have to state their study design."""
    study_design = resolve(phenotype, settings, known)
    design = required_design(phenotype, settings, study_design)
    return replace(design, findings=(*design.findings, *design_findings(phenotype, study_design, settings)))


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
    design = design or required_design(run.cohort.phenotype, settings, run.study_design)
    verdict = judge(run, design, layer)
    # The run's own p comes from all the samples, and the effect beside it must too.
    table = associate(
        verdict.scores,
        design,
        replace(settings, permutations=0) if verdict.circular else settings,
        keep_extremes=bool(verdict.circular),
        workers=workers,
        scheduler=scheduler,
        progress=progress,
    )
    if verdict.circular:
        _replace_p(table, run, verdict)
    if run.method.selects_genes and not design.confounded:
        table.loc[run.pathways["n_selected"] == 0, ["p", "note"]] = 1.0, "no component"
    table["fdr"] = adjust(table["p"].to_numpy(), settings.adjustment)
    return table


def _replace_p(table: pd.DataFrame, run: Run, verdict: Verdict) -> None:
    if verdict.own_p is None:
        reasons = {
            "outcome": f"genes were chosen on this outcome; run {run.method.title} with this model",
            "references": "it goes with the group that scores are measured from; adjust for that, or compare groups",
        }
        table["p"], table["note"] = np.nan, f"no valid p: {reasons.get(verdict.circular or '', verdict.reason)}"
        return
    table["p"], table.attrs["test"] = verdict.own_p.where(table["coef"].notna()), verdict.own_test
    if run.method.supervised:
        own = run.pathways["note"].fillna("")
        table["note"] = table["note"].mask(own != "", own)
