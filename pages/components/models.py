"""The controls that state an outcome model. The Survival, Outcomes and Pathway pages share them."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from dash import dcc, html

from pages.components.choices import LAYER, ONLY
from pages.components.controls import Choice, MultiChoice, Number
from pages.components.grid import Column
from pages.components.panels import link_button, notice
from pages.components.summary import folded_summary
from pages.components.view import View
from pathtracer_core.downstream.defaults import reference_column
from pathtracer_core.downstream.screens import ModelSpec, design_of, outcome_alone, titles
from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import known_values, typed_levels
from pathtracer_core.inputs.clinical.endpoints import read_follow_up, stated_endpoint, survival_columns
from pathtracer_core.inputs.clinical.times import time_columns
from pathtracer_core.modelling import covariates
from pathtracer_core.modelling.outcomes import only_labels
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import NONE, OPTIONS, Settings
from pathtracer_core.stats.models.design import Design

#: An outcome in the address is one of these, followed by TIME,EVENT or by a column; or it is `_OTHER`.
_SURVIVAL, _COLUMN, _OTHER = "survival:", "column:", "other"


@per_run
def _endpoints(run: Run) -> dict[str, str]:
    """The run's own endpoint first, then those that its phenotype seems to hold."""
    return {_SURVIVAL + each.name: f"{each.time}, {each.event}" for each in run.study_design.endpoints}


@per_run
def _groupings(run: Run) -> list[str]:
    return columns.grouping_columns(run.phenotype)


@per_run
def _obstacles(run: Run) -> dict[str, str]:
    return covariates.obstacles(run.phenotype)


def _usable(run: Run) -> list[str]:
    """The columns that can enter a model."""
    return [name for name in run.phenotype if name not in _obstacles(run)]


def unusable(view: View) -> dict[str, str]:
    """The other columns, each with the reason, for a menu's `unavailable`."""
    return _obstacles(view.run)


def groupings(view: View) -> list[str]:
    return _groupings(view.run)


def _own(view: View, *names: str | None) -> list[str]:
    """Columns of the run's settings, as its phenotype spells them."""
    return [str(columns.column(view.run.phenotype, name).name) for name in names if name]


def _events(view: View) -> list[str]:
    return [name for name, count in view.run.phenotype.nunique().items() if 0 < count <= columns.MOST_NUMERIC_LEVELS]


def _outcomes(view: View) -> dict[str, str]:
    survival = {value: f"Survival: {label}" for value, label in _endpoints(view.run).items()}
    return {**survival, **{_COLUMN + name: name for name in _usable(view.run)}, _OTHER: "Survival: other columns"}


def _default_outcome(view: View) -> str | None:
    """The run's own; else survival; else a column that did not shape the scores, with two values if possible."""
    run = view.run
    if run.settings.outcome or not _endpoints(run):
        reference = reference_column(run)
        others = sorted(_usable(run), key=lambda name: (name == reference, run.phenotype[name].nunique() != 2))
        return next((_COLUMN + name for name in (*_own(view, run.settings.outcome), *others)), None)
    return next(iter(_endpoints(run)))


#: The two share a key, so that an endpoint can be handed from page to page.
ENDPOINT = Choice("outcome", "Endpoint", lambda view: {**_endpoints(view.run), _OTHER: "Other columns"})
OUTCOME = Choice("outcome", "Outcome", _outcomes, _default_outcome)
TIME = Choice("time", "Time", lambda view: time_columns(view.run.phenotype), blank="Choose")
EVENT = Choice("event", "Event", _events, blank="Choose")
#: These answer the questions that the study design may have about a time column.
TIME_UNIT = Choice("time_unit", "Time unit", OPTIONS["time_unit"].choices, blank="Auto")
OTHER_TIME = Choice("other_times", "Other time column", lambda view: [NONE, *TIME.choices(view)], blank="Auto")
CAP = Number("cap", "Follow-up cap", 0, 1e9, 0.5)
COVARIATES = MultiChoice(
    "covariates",
    "Covariates",
    lambda view: _usable(view.run),
    lambda view: _own(view, *view.run.settings.covariates),
    unavailable=unusable,
)
INTERACTION = Choice(
    "interaction",
    "Interaction with",
    lambda view: _usable(view.run),
    lambda view: next(iter(_own(view, view.run.settings.interaction)), None),
    blank="None",
    unavailable=unusable,
)


def coded_among(run: Run, *names: str) -> list[str]:
    """Those of the columns whose numbers are taken for groups."""
    return [name for name in names if name in run.study_design.groups]


def _coded_terms(view: View) -> list[str]:
    return coded_among(view.run, *dict.fromkeys(filter(None, [*COVARIATES.value(view), INTERACTION.value(view)])))


SLOPES = MultiChoice("slopes", "As a slope", _coded_terms)


def slope_control(view: View, menu: MultiChoice = SLOPES) -> Any:
    return menu.render(view, w=110, placeholder="None") if menu.choices(view) else None


def _tested_layers(view: View) -> dict[str, str]:
    """'scores' stands for the testable layer, as it does in the core."""
    labels, testable = LAYER.choices(view), view.run.testable_layer
    return {"scores": labels[testable]} | {name: labels[name] for name in labels if name not in ("scores", testable)}


TESTED = Choice(LAYER.key, LAYER.label, _tested_layers)


def score_control(view: View) -> Any:
    return TESTED.render(view, w=100) if len(TESTED.choices(view)) > 1 else None


def _chosen(view: View, menu: Choice) -> tuple[str | None, str | None]:
    """The settings `survival` and `outcome`; neither while other columns are still to be chosen."""
    chosen = menu.value(view)
    if chosen == _OTHER:
        time, event = TIME.value(view), EVENT.value(view)
        return f"{time},{event}" if time and event else None, None
    return (chosen.removeprefix(_SURVIVAL), None) if chosen.startswith(_SURVIVAL) else (None, chosen[len(_COLUMN) :])


def _coded_column(run: Run, survival: str | None, outcome: str | None) -> pd.Series | None:
    if survival:
        return known_values(survival_columns(run.phenotype, survival)[1])
    return known_values(columns.column(run.phenotype, outcome)) if outcome else None


@per_run
def _read_as_events(run: Run, survival: str) -> tuple[str, ...]:
    with suppress(InputError):  # The figures ask for the event value.
        return stated_endpoint(run.phenotype, Settings(survival=survival), run.study_design).events
    return ()


def _event_value(view: View, menu: Choice) -> Choice | MultiChoice | None:
    return _event_menu(view.run, *_chosen(view, menu))


@per_run
def _event_menu(run: Run, survival: str | None, outcome: str | None) -> Choice | MultiChoice | None:
    """The control for the values that mark an event or a case; None for an outcome that is a quantity.

    Its values name their column, so that a choice made for one outcome is not applied to the next.
    """
    values = _coded_column(run, survival, outcome)
    if values is None:
        return None
    labelled = only_labels(values, run.study_design)
    if not (survival or labelled or values.nunique() == 2 or columns.is_grouping(values)):
        return None
    options = {f"{values.name}={level}": level for level in columns.levels(values)[: columns.MOST_LEVELS]}
    own, levels = _coded_column(run, run.settings.survival, run.settings.outcome), []
    if run.settings.event_value is not None and own is not None and own.name == values.name:
        levels = typed_levels(values, run.settings.event_value)
    if survival and len(options) > 2:
        shown = [f"{values.name}={level}" for level in levels or _read_as_events(run, survival)]
        return MultiChoice("marks", "Event value", options, shown)
    default = f"{values.name}={','.join(levels)}" if levels else None
    options |= {default: ",".join(levels)} if default else {}
    if survival or values.nunique() <= 2:
        return Choice("marks", "Event value" if survival else "Case", options, default, "Auto")
    return Choice("marks", "Case, against the rest", options, default, None if labelled else "As a number")


def _marked(view: View, menu: Choice) -> str | None:
    """The setting `event_value`."""
    if (marks := _event_value(view, menu)) is None:
        return None
    chosen, survival = marks.value(view), _chosen(view, menu)[0]
    levels = tuple(marks.choices(view)[key] for key in ([chosen] if isinstance(chosen, str) else chosen) if key)
    # The menu of several starts with the automatic reading, which may also have used other columns.
    automatic = isinstance(marks, MultiChoice) and levels == _read_as_events(view.run, str(survival))
    return None if automatic else ",".join(levels) or None


def _may_restate_time(view: View, menu: Choice) -> bool:
    """Whether the chosen time column cannot be used as it is, so that its unit or another column is asked for."""
    survival = _chosen(view, menu)[0]
    return _asks_about_time(view.run, survival) if survival else False


@per_run
def _asks_about_time(run: Run, survival: str) -> bool:
    try:
        endpoint = stated_endpoint(run.phenotype, Settings(survival=survival), run.study_design)
        read_follow_up(run.phenotype, endpoint).require_both_kinds(np.ones(len(run.samples), bool))
    except InputError as error:
        return error.setting in (TIME_UNIT.key, OTHER_TIME.key)
    return False


def coding_controls(view: View, menu: Choice) -> list[Any]:
    """For a slot beside the menu: other time and event columns, the value that marks an event or case, and the cap."""
    controls = [TIME.render(view, w=130), EVENT.render(view, w=130)] if menu.value(view) == _OTHER else []
    if _may_restate_time(view, menu):
        controls += [TIME_UNIT.render(view, w=90), OTHER_TIME.render(view, w=130)]
    try:
        marks = _event_value(view, menu)
    except InputError:  # The figures say what is wrong with the columns; the controls must stay, to put it right.
        marks = None
    if isinstance(marks, MultiChoice):
        controls.append(marks.render(view, w=200, searchable=True, placeholder="Add"))
    elif marks:
        controls.append(marks.render(view, w=90 if max(map(len, marks.choices(view).values()), default=0) < 6 else 130))
    return [*controls, CAP.render(view, w=96, placeholder="None")] if _chosen(view, menu)[0] else controls


def question(view: View, menu: Choice) -> ModelSpec:
    """The outcome alone, on the chosen samples."""
    survival, outcome = _chosen(view, menu)
    if not (survival or outcome):
        raise InputError("Choose the Time and Event columns above.")
    settings = outcome_alone(view.run, survival, outcome, _marked(view, menu), tuple(ONLY.value(view)))
    if _may_restate_time(view, menu):
        others = tuple(filter(None, [OTHER_TIME.value(view)]))
        settings = replace(settings, time_unit=TIME_UNIT.value(view) or None, other_times=others)
    return ModelSpec(settings, (CAP.value(view) or None) if survival else None)


def survival_spec(view: View) -> ModelSpec:
    return question(view, ENDPOINT)


def adjusted(view: View, asked: ModelSpec) -> ModelSpec:
    return asked.changed(
        covariates=tuple(COVARIATES.value(view)),
        interaction=INTERACTION.value(view) or None,
        slopes=(*asked.settings.slopes, *SLOPES.value(view)),
    )


def outcome_query(view: View) -> Mapping[str, str | list[str]]:
    """The part of the address that states the endpoint and the samples, for `view.href`."""
    given = {
        key: view.all(key) for key in (TIME.key, EVENT.key, "marks", TIME_UNIT.key, OTHER_TIME.key, CAP.key, ONLY.key)
    }
    return {ENDPOINT.key: ENDPOINT.value(view), **{key: values for key, values in given.items() if values}}


def subset_words(view: View) -> str:
    """To which samples and follow-up a panel was narrowed, by the controls that it has read."""
    groups = [ONLY.choices(view)[key] for key in ONLY.value(view)] if ONLY.key in view.used and view.run_id else []
    cap = CAP.value(view) if CAP.key in view.used else None
    words = "; ".join([f"only {', '.join(groups)}"] * bool(groups) + ([f"follow-up capped at {cap:g}"] if cap else []))
    return words[:1].upper() + words[1:]


def model_words(settings: Settings) -> str:
    """The outcome and the terms beside the score."""
    outcome = f"survival ({settings.survival.replace(',', ', ')})" if settings.survival else str(settings.outcome)
    outcome += f" = {settings.event_value}" if settings.outcome and settings.event_value else ""
    terms = dict.fromkeys(filter(None, [*settings.covariates, settings.interaction]))
    return outcome + f", adjusted for {', '.join(terms)}" * bool(terms)


def model_summary(view: View, asked: ModelSpec) -> Any:
    """How the outcome was read and who was left out. It folds out to the reasons."""
    design = design_of(view.run, asked)
    coding, *others = design.findings
    line = f"{coding}." + (f" Follow-up is censored at {asked.cap:g}." if asked.cap else "")
    return folded_summary(view, line, design.rows, others)


def own_test_link(view: View, design: Design) -> Any:
    """The way out of a model for which supervised scores have no valid p; None for any other."""
    verdict = judge(view.run, design)
    if verdict.circular == "outcome" and verdict.own_p is None:
        return dcc.Link(f"See {view.run.method.title}'s own test", view.href("outcomes"))
    return None


def name_columns(run: Run) -> list[Column]:
    """The first columns of a table of tests: the description too, where names are only accessions."""
    if (titles(run) == run.pathways.index).all():
        return [Column("pathway", "Pathway", "name")]
    return [Column("pathway", "Pathway", "text", width=90), Column("description", "Description", "name", width=180)]


def reason_column(tests: pd.DataFrame) -> list[Column]:
    return [Column("note", "Note", "name", width=160)] if tests["note"].any() else []


def has_endpoints(view: View) -> bool:
    return bool(_endpoints(view.run))


def missing_survival(view: View) -> Any:
    """What to show in place of survival figures when there is no endpoint; None if there is one."""
    if has_endpoints(view) or _chosen(view, ENDPOINT)[0]:
        return None
    how = (
        "Survival needs a follow-up time and an event, such as os_months and os_event. If this run has them under "
        "other names, choose them above. Otherwise add them on the Details page; nothing has to be scored again."
    )
    return missing_columns(view, "This run has no survival columns that could be recognised", how)


def missing_columns(view: View, title: str, how: str) -> Any:
    return html.Section(
        notice(title, how, link_button("Add phenotype columns", view.href("details"))), className="card"
    )
