"""What a run's scores were made from, and the one gate that says whether a test of them is valid.

Scores that have seen a column agree with it even where there is nothing to find. So whatever tests scores, or
groups made from them, against the phenotype takes its scores from `judge`, and withholds p where that says so.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pathtracer_core.inputs.columns import is_grouping, is_numeric, reference_groups
from pathtracer_core.inputs.patients import one_per_patient
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.outcomes import build_design

#: Outcomes that correlate this much, as deaths from the disease do with all deaths, share a selection's optimism.
_CLOSELY_RELATED = 0.7
_IDENTICAL = 0.999


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether an ordinary test of some scores against an outcome or a column holds its level."""

    #: Pathways by samples: the scores to test and to show. They are cross-validated if they have seen an outcome.
    scores: pd.DataFrame
    #: Why it does not: the genes were chosen on this "outcome", the scores are measured from these "references",
    #: or the column was itself "derived" from the scores or their genes. None if the test is valid.
    circular: Literal["outcome", "references", "derived"] | None = None
    reason: str = ""
    #: The run's own test, where that answers the same question and allows for the circle.
    own_test: str = ""
    own_p: pd.Series | None = None


def judge(run: Run, against: Design | pd.Series, layer: str = "scores") -> Verdict:
    """`against` is an outcome model, or a named column with a value for each of the run's samples."""
    scores, title = run.layers[run.testable_layer if layer == "scores" else layer], run.method.title
    columns = set(against.columns) if isinstance(against, Design) else {against.name}
    if columns & run.cohort.derived:
        return Verdict(scores, "derived", "this column was made from the run's own expression")
    if trained := _training_design(run):
        outcome = pd.Series(trained.response, trained.rows)
        if columns & set(trained.columns) or _likeness(outcome, against) > _CLOSELY_RELATED:
            own = (f"{title}'s own test, which allows for its choice of genes", run.pathways["p"])
            same = _is_same_model(trained, against)
            return Verdict(scores, "outcome", "the scores' genes were chosen on it", *(own if same else ()))
    if run.method.needs_reference and not (isinstance(against, Design) and against.kind != "binary"):
        likeness = _likeness(pd.Series(run.references), against)
        if likeness > _CLOSELY_RELATED:
            own = ("the run's own test against its references", run.pathways["p_reference"])
            same = layer == "scores" and likeness >= _IDENTICAL and _is_reference_model(run, against)
            return Verdict(scores, "references", "scores are measured from this group", *(own if same else ()))
    return Verdict(scores)


@per_run(1)
def _training_design(run: Run) -> Design | None:
    return build_design(run.phenotype, run.settings) if run.method.supervised else None


def _is_same_model(trained: Design, against: Design | pd.Series) -> bool:
    """The same samples, outcome and covariates."""
    if not isinstance(against, Design):
        return against.name in trained.columns
    parts = ("rows", "response", "time", "covariates")
    return all(np.array_equal(getattr(trained, part), getattr(against, part)) for part in parts)


def _is_reference_model(run: Run, against: Design | pd.Series) -> bool:
    """Whether it compares all the patients that `p_reference` does, and adjusts for nothing."""
    if not isinstance(against, Design) or against.covariate_names:
        return False
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    return len(against.rows) >= one_per_patient(run.phenotype, run.settings, references | others, within=others).sum()


def _likeness(seen: pd.Series, against: Design | pd.Series) -> float:
    """The size of the rank correlation with `seen`, which is indexed by sample position; for groups, the largest."""
    if isinstance(against, Design):
        tested = pd.DataFrame(against.response, against.rows)
    else:
        known = against.reset_index(drop=True).dropna()
        tested = pd.get_dummies(known) if is_grouping(known) else pd.DataFrame(known if is_numeric(known) else None)
    ranks = pd.concat([seen, tested], axis=1, join="inner").astype(float).rank()
    return float(np.nan_to_num(ranks.corr().abs().to_numpy()[0, 1:]).max(initial=0))
