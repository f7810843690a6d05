"""The method of a new run, the inputs that it needs, and whether they will do."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from callbacks.new.panels import file_at_fault, form_panel, problem
from pages.components.study_design import SETTINGS
from pages.components.view import View
from pages.new.form import (
    CONTROLS,
    METHOD,
    checked_draft,
    chosen_draft,
    field,
    method_settings,
    phenotype,
    proposal,
    proposals,
)
from pages.new.page import Panel, fields, fold
from pathtracer_core.errors import InputError
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Study
from pathtracer_core.runs.planning import limits_of_design, panel_cautions
from pathtracer_core.settings import METHOD_NAMES, OPTIONS

_CHOSEN_FURTHER_DOWN = ("subset", "exclude", "correct_batch", "survival", "event_value", *SETTINGS)
#: Any other control is folded away or further down, so a refusal brings a copy of it.
_IN_SIGHT = ("method", "reference", "outcome", "survival")


@form_panel(Panel.PROPOSAL)
def why_proposed(view: View) -> Any:
    proposed, chosen = proposal(view), METHOD.value(view)
    title = get_method(proposed.method).title
    lead = (
        f"{title} is proposed: "
        if chosen == proposed.method
        else f"{get_method(chosen).title} is chosen, in place of the proposed {title}: "
    )
    return html.P([html.Strong(lead), f"{proposed.reason}."], className="hint") if proposed.reason else None


@form_panel(Panel.METHOD)
def methods(view: View) -> Any:
    proposal(view)  # redrawn when the proposal changes, not at each choice
    records = {name: get_method(name) for name in METHOD_NAMES}
    radios = [
        dmc.Radio(value=name, label=one.title, description=one.summary, size="xs") for name, one in records.items()
    ]
    named: dict[str, Any] = {"aria-label": METHOD.label}
    return dmc.RadioGroup(radios, id=METHOD.id, value=METHOD.value(view.unwatched()), className="methods", **named)


@form_panel(Panel.NEEDS)
def needs(view: View) -> Any:
    """What the method needs and what the phenotype suggests; the rest folded away."""
    method, found, has_columns = get_method(METHOD.value(view)), proposals(view), not phenotype(view).columns.empty
    outcome = CONTROLS["outcome"].value(view)
    may_have_reference = found.reference or view.unwatched().get("reference") or not view.get(METHOD.key)
    wanted = {"reference": method.needs_reference or may_have_reference, "outcome": method.supervised or outcome}
    groups = [name for name, is_wanted in wanted.items() if is_wanted]
    # Without columns there is nothing to choose, but an earlier table's choice must be open to clearing.
    idle = not has_columns and not (outcome or view.unwatched().get("reference"))
    shown = groups + ["event_value"] * bool(outcome)
    others = [
        name
        for name, option in OPTIONS.items()
        if option.group in ("samples", "outcome") and name not in (*shown, *_CHOSEN_FURTHER_DOWN)
    ]
    return [
        fields(*_controls(view, shown, disabled=idle), widths="1fr " * max(len(shown), 2)),
        fold("Method options", fields(*_controls(view, method_settings(view), explained=True))),
        fold("Outcome, covariates and more", fields(*_controls(view, others, explained=True))),
    ]


def _controls(view: View, names: list[str], *, explained: bool = False, **props: Any) -> list[Any]:
    return [field(view, name, explained=explained, **props) for name in names]


@form_panel(Panel.CHECK)
def check(view: View) -> Any:
    try:
        inputs = checked_draft(view)
    except InputError as error:
        if file_at_fault(error) or (not error.setting and phenotype(view).empty):
            return None
        return problem(view, error, settle=error.setting not in _IN_SIGHT)
    limits = limits_of_design(inputs.study(), len(inputs.pathways()[0]))
    cautions = panel_cautions(get_method(METHOD.value(view)), len(chosen_draft(view).selection().rows))
    return [
        *(html.P(line, className="hint") for line in _described(inputs.study())),
        *(html.P(limit.detail, className="doubt") for limit in limits),
        *(html.P(f"{caution}.", className="doubt") for caution in cautions),
    ]


def _described(study: Study) -> list[str]:
    lines = []
    if study.references is not None and study.others is not None:
        pairs = "" if study.pairs is None else f"; {len(study.pairs):,} patients have both"
        lines.append(f"{study.references.sum():,} references and {study.others.sum():,} other samples{pairs}.")
    if study.design is not None:
        lines.append(f"{study.design.findings[0]}.")
    return lines
