"""What a run's scores were made from, and the one gate that says whether a test of them is valid.

Scores that have seen a column agree with it even where there is nothing to find. So do any scores with a column
that follows the batches. Whatever tests scores, or groups made from them, against the phenotype therefore takes its
scores and batches from `judge`, and withholds p where that says so.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.batches import batches_of, confounding, reference_batches
from pathtracer_core.inputs.clinical.endpoints import survival_columns
from pathtracer_core.inputs.clinical.patients import one_per_patient
from pathtracer_core.inputs.columns import column, is_grouping, is_numeric, reference_groups
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import prepare
from pathtracer_core.stats.models.terms import batch_terms

#: Outcomes that correlate this much, as deaths from the disease do with all deaths, share a selection's optimism.
_CLOSELY_RELATED = 0.7
_IDENTICAL = 0.999
#: On noise, an outcome that correlates this much with the reference group has 5 to 9% of p-values under 0.05.
_RELATED = 0.3


@dataclass(frozen=True, eq=False)
class Verdict:
    """Whether an ordinary test of some scores against an outcome or a column holds its level."""

    #: Pathways by samples: the scores to test and to show. They are cross-validated if they have seen an outcome.
    scores: pd.DataFrame
    #: Why it does not: the genes were chosen on this "outcome", the scores are measured from these "references",
    #: the column was itself "derived" from the scores or their genes, or it differs only by "batch". None if valid.
    circular: Literal["outcome", "references", "derived", "batch"] | None = None
    reason: str = ""
    #: The run's own test, where that answers the same question and allows for the circle.
    own_test: str = ""
    own_p: pd.Series | None = None
    #: Each sample's batch, if the test must compare samples only within batches.
    batches: pd.Series | None = None


def judge(
    run: Run,
    against: Design | pd.Series,
    layer: str = "scores",
    chosen_on: Collection[str] = (),
    *,
    matched: bool = False,
) -> Verdict:
    """`against` is an outcome model, or a named column with a value for each of the run's samples that is tested.

    For groups made from some of the pathways, `chosen_on` has the tests that picked those: "references", "outcome".
    A `matched` test compares samples of like score, so a column may go with the references unless it nearly is them.
    """
    scores = run.layers[run.testable_layer if layer == "scores" else layer]
    if isinstance(against, Design):
        batches, confounded = against.batches, against.confounded
    else:
        batches, known = batches_of(run.phenotype, run.study_design, [against.name]), against.notna().to_numpy()
        confounded = confounding(batches, known, against[known], f"'{against.name}'")
    if _columns(against).intersection(run.study_design.derived):
        return Verdict(scores, "derived", "this column was made from the run's own expression")
    if confounded:
        return Verdict(scores, "batch", confounded)
    if "outcome" in chosen_on and _follows_outcome(run, against):
        return Verdict(scores, "outcome", "the pathways were chosen by their link with it", batches=batches)
    if "references" in chosen_on and _follows_references(run, against):
        return Verdict(scores, "references", "the pathways were chosen by their link with it", batches=batches)
    return replace(_by_method(run, against, layer, scores, matched), batches=batches)


def _by_method(run: Run, against: Design | pd.Series, layer: str, scores: pd.DataFrame, matched: bool) -> Verdict:
    if run.method.supervised and _follows_outcome(run, against):
        trained = _training_design(run)
        own = (f"{run.method.title}'s own test, which allows for its choice of genes", run.pathways["p"])
        same = trained and _is_as_stored(run, trained) and _is_same_model(trained, against)
        return Verdict(scores, "outcome", "the scores' genes were chosen on it", *(own if same else ()))
    if run.method.needs_reference and _follows_references(run, against, matched):
        own = ("the run's own test against its references", run.pathways["p_reference"])
        identical = _likeness(pd.Series(run.references), against) >= _IDENTICAL
        same = layer == "scores" and identical and _is_reference_model(run, against)
        return Verdict(scores, "references", "scores are measured from this group", *(own if same else ()))
    return Verdict(scores)


def _columns(against: Design | pd.Series) -> set[object]:
    return set(against.columns) if isinstance(against, Design) else {against.name}


def _follows_outcome(run: Run, against: Design | pd.Series) -> bool:
    trained = _training_design(run)
    alike = trained and _likeness(pd.Series(trained.response, trained.rows), against) > _CLOSELY_RELATED
    return bool(alike or _columns(against) & _outcome_columns(run))


def _outcome_columns(run: Run) -> set[str]:
    survival, outcome = run.settings.survival, str(run.settings.outcome)
    found = survival_columns(run.phenotype, survival) if survival else [column(run.phenotype, outcome)]
    return {str(values.name) for values in found}


@per_run
def _training_design(run: Run) -> Design | None:
    """None for a run of an earlier release, if its outcome is refused today."""
    try:
        return build_design(run.phenotype, run.settings, run.study_design)
    except InputError:
        return None


def _is_as_stored(run: Run, design: Design) -> bool:
    """Whether the run's table counts these samples and events. An earlier release may have read them otherwise."""
    if "n" not in run.pathways:  # The table is being made.
        return True
    events_agree = design.kind == "continuous" or run.pathways["events"].max() == design.response.sum()
    return events_agree and run.pathways["n"].max() == len(design.rows)


def _follows_references(run: Run, against: Design | pd.Series, matched: bool = False) -> bool:
    """Whether the outcome or column goes with the reference group, beyond what a model's covariates explain."""
    if not isinstance(against, Design):
        least = _CLOSELY_RELATED if matched else _beyond_chance(against.count())
        return _likeness(pd.Series(run.references), against) > least
    terms = np.column_stack([np.ones(len(against.rows)), against.covariates])
    both = np.column_stack([np.asarray(run.references)[against.rows], _outcome_values(against)]).astype(float)
    references, outcome = (both - terms @ np.linalg.lstsq(terms, both)[0]).T
    if np.allclose(references, 0) or np.allclose(outcome, 0):
        return False
    return abs(np.corrcoef(references, outcome)[0, 1]) > _beyond_chance(len(against.rows))


def _outcome_values(design: Design) -> np.ndarray:
    """A number for each sample. For survival it is the martingale residual: the events less those to be expected."""
    if design.kind != "survival":
        return design.response
    null = prepare(design)
    return null.moments[0][null.places]


def _beyond_chance(n: int) -> float:
    """The least correlation that counts. One that chance could give is part of the null, and does the level no harm."""
    return float(np.clip(3 / np.sqrt(max(n, 1)), _RELATED, _CLOSELY_RELATED))


def _is_same_model(trained: Design, against: Design | pd.Series) -> bool:
    """The same samples, outcome and covariates."""
    if not isinstance(against, Design):
        return against.name in trained.columns
    parts = ("rows", "response", "time", "covariates")
    return all(np.array_equal(getattr(trained, part), getattr(against, part)) for part in parts)


def _is_reference_model(run: Run, against: Design | pd.Series) -> bool:
    """Whether it compares all the patients that `p_reference` does, and adjusts for the same batches and no more."""
    if not isinstance(against, Design) or against.kind == "survival" or len(against.terms) > len(batch_terms(against)):
        return False
    own, asked = (
        None if each is None else each.name
        for each in (reference_batches(run.phenotype, run.study_design), against.batches)
    )
    if own != asked:
        return False
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    return (
        len(against.rows) >= one_per_patient(run.phenotype, run.study_design, references | others, within=others).sum()
    )


def _likeness(seen: pd.Series, against: Design | pd.Series) -> float:
    """The largest correlation, of values or of ranks, of any group or number with `seen`, indexed by position."""
    if isinstance(against, Design):
        tested = pd.DataFrame(against.response, against.rows)
    else:
        known = against.reset_index(drop=True).dropna()
        tested = pd.get_dummies(known) if is_grouping(known) else pd.DataFrame(known if is_numeric(known) else None)
    both = pd.concat([seen.to_frame(), tested], axis=1, join="inner").astype(float)
    correlations = [values.corr().abs().to_numpy()[0, 1:] for values in (both, both.rank())]
    return float(np.nan_to_num(correlations).max(initial=0))
