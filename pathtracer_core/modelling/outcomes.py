"""From a phenotype table and settings to the rows and numbers of an outcome model."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.batches import batches_of
from pathtracer_core.inputs.clinical.coding import Coding, case_of, code, known_values, typed_levels
from pathtracer_core.inputs.clinical.endpoints import read_follow_up
from pathtracer_core.inputs.clinical.numbers import without_codes
from pathtracer_core.inputs.clinical.patients import one_per_patient, patient_ids
from pathtracer_core.inputs.clinical.record import Endpoint, StudyDesign
from pathtracer_core.inputs.clinical.resolving import settled
from pathtracer_core.modelling import covariates
from pathtracer_core.modelling.batches import with_batches
from pathtracer_core.modelling.selection import SAME_PATIENT, Selection
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.terms import Term, refuse_collinear, side_by_side

#: A group needs this many samples for a slope of its own.
FEWEST_FOR_SLOPE = 3
#: With fewer events in a group, a Cox model's Wald statistic for its slope is far from normal.
_FEWEST_FOR_WALD = 10
#: A term for the patient has a coefficient for each, and a fit's time grows with their square.
_MOST_PATIENT_TERMS = 60
#: Pairing leaves out the other samples, so it is the default only where it keeps this share of them.
MOSTLY_PAIRED = 0.8
WITHIN_PATIENTS = "compared within each patient"


@dataclass(frozen=True)
class _Outcome:
    """The outcome of every sample, NaN where it is unknown."""

    kind: Literal["survival", "continuous", "binary"]
    columns: tuple[str, ...]
    response: np.ndarray
    time: np.ndarray = field(default_factory=lambda: np.empty(0))
    coding: Coding | None = None
    remarks: tuple[str, ...] = ()

    def refusal(self, message: str) -> InputError:
        return InputError(message, source="phenotype", setting="survival" if self.kind == "survival" else "outcome")

    def informative(self, rows: np.ndarray) -> bool:
        """Whether these rows have an event, or more than one value of the outcome."""
        response = self.response[rows]
        return bool(response.any()) if self.kind == "survival" else len(np.unique(response)) > 1


def build_design(
    phenotype: pd.DataFrame,
    settings: Settings,
    study_design: StudyDesign | None = None,
    *,
    cap: float | None = None,
    keep: np.ndarray | None = None,
    reference_levels: Mapping[str, str] | None = None,
) -> Design | None:
    """The model that the settings ask for, or None if they name no outcome.

    The settings overrule the `study_design`, which by default is the one that the table suggests.
    `cap` censors follow-up at that time, `keep` is a mask of the samples to consider, and `reference_levels`
    gives, by covariate, the level that the others are compared with (by default the first).
    """
    if not (settings.survival or settings.outcome):
        if settings.covariates or settings.interaction:
            raise InputError("Covariates and an interaction need an outcome or survival columns.", setting="outcome")
        return None
    study_design = settled(phenotype, settings, study_design)
    phenotype = without_codes(phenotype, study_design)
    selection = Selection(phenotype.index, np.ones(len(phenotype), bool) if keep is None else np.array(keep, bool))
    if settings.survival:
        outcome = _survival(phenotype, study_design.endpoints[0], cap, selection)
    else:
        outcome = _other_outcome(phenotype, settings, study_design, selection)
    named = [str(columns.column(phenotype, name, setting=setting).name) for name, setting in _term_names(settings)]
    selection.drop_normals(
        phenotype,
        study_design,
        [*named, *outcome.columns],
        lambda rows: outcome.kind != "binary" or outcome.informative(rows),
    )
    patients = _count_patients_once(phenotype, study_design, outcome, selection)
    table = _covariate_table(phenotype, settings, outcome, selection)
    _refuse_uninformative(outcome, selection)
    references = {str(columns.column(phenotype, name).name): level for name, level in (reference_levels or {}).items()}
    factor = columns.column(table, settings.interaction).name if settings.interaction else None
    for name, values in table.items():
        grouped = name in references or name in study_design.groups or not columns.is_numeric(values)
        _review_levels(values, outcome, selection, grouped=grouped, interacts=name == factor)
    terms = [
        covariates.make_term(values, references.get(str(name)), grouped=name in study_design.groups)
        for name, values in table[selection.kept].items()
    ]
    selection.findings += covariates.describe_codes(table, terms)
    paired = patients is not None and outcome.kind == "binary"
    if patients is not None and not paired and patients.name not in table:
        terms.append(covariates.factor(patients[selection.kept]))
    design = _assemble(outcome, terms, factor, selection)
    design = replace(design, pairs=pd.factorize(patients, sort=True)[0]) if paired else design
    design = with_batches(design, batches_of(phenotype, study_design, outcome.columns, named))
    return _with_few_events(design, table[factor]) if factor and design.kind == "survival" else design


def _survival(phenotype: pd.DataFrame, own: Endpoint, cap: float | None, selection: Selection) -> _Outcome:
    endpoint = read_follow_up(phenotype, own)
    endpoint.require_both_kinds(selection.kept)
    (times, events), time, response = endpoint.columns, endpoint.time, endpoint.coding.indicator
    selection.drop(np.isnan(time), f"with no time in '{times}'")
    selection.drop(time < 0, f"with a negative time in '{times}'")
    selection.drop(np.isnan(response), f"with no value in '{events}'")
    if cap is not None:
        if not cap > 0:
            raise InputError(f"The follow-up cap must be above 0, not {cap}.")
        if response[selection.kept].any() and not response[selection.kept & (time <= cap)].any():
            raise InputError(f"There are no events in '{events}' within the follow-up cap of {cap:g}. Raise it.")
        response, time = np.where(time > cap, 0.0, response), np.minimum(time, cap)
    return _Outcome("survival", endpoint.columns, response, time, endpoint.coding, endpoint.remarks)


def _other_outcome(
    phenotype: pd.DataFrame, settings: Settings, study_design: StudyDesign, selection: Selection
) -> _Outcome:
    values = known_values(columns.column(phenotype, str(settings.outcome), setting="outcome"))
    name = str(values.name)
    selection.drop(values.isna().to_numpy(), f"with no value in '{name}'")
    levels = columns.levels(values[selection.kept])
    labelled = only_labels(values, study_design)
    if len(levels) <= 2 or ((labelled or columns.is_grouping(values)) and settings.event_value is not None):
        values = values.where(selection.kept)
        coding = code(values, _cases(values, settings.event_value, study_design))
        return _Outcome("binary", (name,), coding.indicator, coding=coding)
    if labelled:
        raise InputError(
            f"The outcome '{name}' has {len(levels):,} values ({examples(levels)}), but must be an amount or have two. "
            "Give one as the event value, to compare it with all the rest, or keep only two groups.",
            source="phenotype",
            setting="event_value",
        )
    return _Outcome("continuous", (name,), values.to_numpy(float))


def only_labels(values: pd.Series, study_design: StudyDesign) -> bool:
    """Whether a column cannot be an outcome as a number."""
    return not columns.is_numeric(values) or values.name in set(study_design.groups) - set(study_design.graded)


def _cases(values: pd.Series, event_value: str | None, study_design: StudyDesign) -> list[str]:
    """The design has the case of a column with two values. A subset may leave two of a larger number."""
    if event_value is not None:
        return typed_levels(values, event_value)
    case = dict(study_design.cases).get(str(values.name))
    return [case] if case in columns.levels(values) else [case_of(values)] if values.count() else []


def _count_patients_once(
    phenotype: pd.DataFrame, study_design: StudyDesign, outcome: _Outcome, selection: Selection
) -> pd.Series | None:
    """Keeps one sample of a patient, or one for each value of the outcome. Returns the patients if the test is
    to compare samples within them.

    A few patients who are both case and control only make the test cautious. But several values of a number, taken
    as independent, would give small p-values to whatever else differs between patients.
    """
    patients = patient_ids(phenotype, study_design)
    if not patients[selection.kept].duplicated().any():
        return None
    within = None if outcome.kind == "survival" else outcome.response
    chosen = one_per_patient(phenotype, study_design, selection.kept, within=within)
    counts = patients[chosen].value_counts()
    repeated = outcome.kind == "continuous" and (counts > 1).mean() > 0.5 and 1 < len(counts) <= _MOST_PATIENT_TERMS
    repeated |= (
        outcome.kind == "binary" and len(counts) > 2 and counts[counts > 1].sum() >= MOSTLY_PAIRED * counts.sum()
    )
    if outcome.kind == "continuous" and not repeated and len(counts) > 1:
        chosen = one_per_patient(phenotype, study_design, selection.kept)
    selection.drop(~chosen, SAME_PATIENT)
    how = WITHIN_PATIENTS if repeated else "not paired"
    shared = patients.where(chosen).duplicated(keep=False).to_numpy()
    selection.note(shared, f"from patients with several values of '{outcome.columns[0]}', {how}")
    return (
        patients.rename(study_design.patient if study_design.patient in phenotype else "patient") if repeated else None
    )


def _term_names(settings: Settings) -> list[tuple[str, str]]:
    """Each covariate, and the setting that names it."""
    interaction = [(settings.interaction, "interaction")] if settings.interaction else []
    return [(name, "covariates") for name in settings.covariates] + interaction


def _covariate_table(
    phenotype: pd.DataFrame, settings: Settings, outcome: _Outcome, selection: Selection
) -> pd.DataFrame:
    table = {}
    for name, setting in _term_names(settings):
        values = known_values(columns.column(phenotype, name, setting=setting))
        if values.name in outcome.columns:
            raise InputError(f"The column '{values.name}' is the outcome, so it cannot explain it.", setting=setting)
        selection.drop(values.isna().to_numpy(), f"with no value in '{values.name}'")
        table[values.name] = values.array
    return pd.DataFrame(table, phenotype.index)


def _refuse_uninformative(outcome: _Outcome, selection: Selection) -> None:
    name, count = outcome.columns[-1], int(selection.kept.sum())
    if not count:
        causes = "; ".join(map(str, selection.findings)) or "the filter keeps none"
        raise outcome.refusal(
            f"No sample is left to test against '{name}' ({causes}). Choose other columns or samples."
        )
    if outcome.informative(selection.kept):
        return
    if outcome.kind == "survival":
        problem = f"The column '{name}' has no events among the {count:,} samples in the model"
    else:
        problem = f"The outcome '{name}' has only one value among the {count:,} samples in the model"
    raise outcome.refusal(f"{problem}, so there is nothing to test. Choose another outcome, or keep more samples.")


def _review_levels(
    values: pd.Series, outcome: _Outcome, selection: Selection, *, grouped: bool, interacts: bool
) -> None:
    """A level with no events does no harm as a covariate, but would make every test of an interaction fail."""
    kept = values[selection.kept]
    if not 2 <= kept.nunique() <= (columns.MOST_LEVELS if grouped else 2):
        return
    labels = columns.labels(values).to_numpy()
    lack = "no events" if outcome.kind == "survival" else "only one value of the outcome"
    problems = []
    for level in columns.levels(kept):
        members = selection.kept & (labels == level)
        informative = outcome.informative(members)
        problem = f"'{values.name}' = '{level}' has {'too few samples' if informative else lack}"
        if interacts and (not informative or members.sum() < FEWEST_FOR_SLOPE):
            selection.drop(members, f"as {problem} for an interaction")
            problems.append(problem)
        elif not informative:
            selection.note(members, f"with no bearing on the score's effect, as {problem}")
    if problems and values[selection.kept].nunique() < 2:
        raise InputError(
            f"The score's effect cannot be compared between groups: {problems[0]}. Choose another interaction.",
            source="phenotype",
            setting="interaction",
        )


def _with_few_events(design: Design, factor: pd.Series) -> Design:
    """The interaction's test, referred to a t or F distribution if one of its groups has few events."""
    if factor.iloc[design.rows].nunique() > len(design.interacting) + 1:  # a number, with no groups
        return design
    groups = pd.Series(design.response).groupby(columns.labels(factor).to_numpy()[design.rows]).agg(["size", "sum"])
    if (few := groups[groups["sum"] < _FEWEST_FOR_WALD]).empty:
        return design
    level = few["size"].idxmin()
    size, events = few.loc[level].astype(int)
    reason = f"'{factor.name}' = '{level}' has only {events} event(s), and p_interaction allows for that"
    # In simulations with 4 to 40 samples in the group, this holds the level at 2 to 6%; chi-squared gives up to 10%.
    return replace(design, interaction_df=2 * size, findings=(*design.findings, remark(reason)))


def _described(outcome: _Outcome, response: np.ndarray) -> Finding:
    name, count, ones = outcome.columns[-1], len(response), int(response.sum())
    if outcome.coding is None:
        return remark(f"The outcome '{name}' is modelled as a number, in {count:,} samples")
    one, zero = ("event", "censored") if outcome.kind == "survival" else ("case", "control")
    mapping = f"{examples(outcome.coding.ones)} as {one}"
    mapping += f" and {examples(outcome.coding.zeros)} as {zero}" if outcome.coding.zeros else ""
    counted = f"{ones:,} {one}{'' if ones == 1 else 's'} in {count:,} samples"
    return Finding(
        "file", ". ".join([f"The column '{name}' is read with {mapping}: {counted}", *outcome.remarks]), left_out=False
    )


def _assemble(outcome: _Outcome, terms: list[Term], factor: str | None, selection: Selection) -> Design:
    rows = np.flatnonzero(selection.kept)
    response = outcome.response[rows]
    owners = [term.name for term in terms for _ in term.coefficient_names]
    interacting = tuple(at for at, owner in enumerate(owners) if owner == factor)
    if len(rows) < (needed := len(owners) + len(interacting) + 3):
        raise outcome.refusal(
            f"The model of '{outcome.columns[-1]}' has {len(rows):,} samples and needs at least {needed}. "
            "Keep more samples, or use fewer covariates."
        )
    explained = [] if outcome.kind == "survival" else [Term(outcome.columns[0], response[:, None])]
    refuse_collinear([*terms, *explained])
    return Design(
        kind=outcome.kind,
        columns=outcome.columns,
        rows=rows,
        response=response,
        time=outcome.time[rows] if outcome.kind == "survival" else outcome.time,
        covariates=side_by_side(terms, len(rows)),
        covariate_names=tuple(name for term in terms for name in term.coefficient_names),
        interacting=interacting,
        findings=(_described(outcome, response), *selection.findings),
        terms=tuple((term.name, term.levels) for term in terms),
    )
