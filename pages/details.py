"""How a run was made, and the ways to build on it: a report, more columns, another study design."""

from enum import StrEnum
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from pages.components.choices import PATHWAY, groups_of
from pages.components.controls import Choice, MultiChoice
from pages.components.dropzone import drop_zone
from pages.components.panels import card, columns, download_button, download_menu, facts, slot, stack, toolbar
from pages.components.study_design import DesignTable, Menus, design_slots, menus
from pages.components.view import View
from pages.components.waiting import action_button
from pages.registry import Page
from pages.shell import REPORT
from pages.validate import page as validate
from pathtracer_core.downstream.wording import methods_paragraph, stated_settings
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.record import Endpoint
from pathtracer_core.inputs.columns import levels
from pathtracer_core.runs.annotation import removable_columns
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.run import Run

#: Keeps the file small enough to send by mail.
MOST_REPORTED = 30
_REPORTED_BY_DEFAULT = 6


class Panel(StrEnum):
    CHOICES = "derived-run-choices"
    DESIGN = "study-design"
    MEANING = "study-design-meaning"
    PLAN = "derived-run-plan"
    PHENOTYPE = "phenotype"
    REMOVAL = "column-removal"


class Id(StrEnum):
    COLUMNS = "details-columns"
    START = "details-start"
    REFUSAL = "details-refusal"
    UPLOAD = "details-upload"
    ADDED = "details-added"


def _leading(view: View) -> list[str]:
    """The pathway in view, then the best."""
    return list(dict.fromkeys([PATHWAY.value(view), *ranked(view.run).index[:_REPORTED_BY_DEFAULT]]))


REPORTED = MultiChoice("report", "Pathways to draw", PATHWAY.options, _leading)
REFERENCE = Choice(
    "reference",
    "Reference group",
    lambda view: groups_of(view.run),
    lambda view: view.run.settings.reference,
    "None",
)
REMOVED = Choice("remove", "Added and saved columns", lambda view: removable_columns(view.run), blank="Choose one")


@per_run
def _menus(run: Run) -> Menus:
    return menus(run.cohort.phenotype, run.study_design)


def _endpoint(view: View, time: str | None = None) -> Endpoint | None:
    """The design's endpoint with this time column, or else the one that the run tests."""
    endpoints = view.run.study_design.endpoints
    own = endpoints[:1] if view.run.settings.survival else ()
    return next((each for each in endpoints if each.time == time) if time else iter(own), None)


def _event_values(view: View) -> list[str]:
    return levels(known_values(view.run.phenotype[event])) if (event := EVENT.value(view)) else []


DESIGN = DesignTable(lambda view: _menus(view.run))
TIME: Choice = Choice(
    "time",
    "Survival time",
    lambda view: _menus(view.run).options["time"],
    lambda view: getattr(_endpoint(view), "time", None),
    "None",
)
EVENT = Choice(
    "event",
    "Survival event",
    lambda view: _menus(view.run).options["event"],
    lambda view: getattr(_endpoint(view, TIME.value(view)), "event", None),
    "None",
)
EVENT_VALUE = MultiChoice("event_value", "Event value", _event_values)


def layout(view: View) -> list[Any]:
    return [
        dcc.Store(id=Id.COLUMNS),
        dcc.Store(id=Id.START),
        columns(_methods(view), stack(_report(view), _phenotype(view)), widths="6fr 5fr"),
        _derive(view),
    ]


def _methods(view: View) -> Any:
    run, paragraph = view.run, methods_paragraph(view.run)
    files = {role.replace("_", " ").capitalize(): source["name"] for role, source in run.cohort.sources.items()}
    copy = dmc.CopyButton("Copy", value=paragraph, copiedChildren="Copied", variant="subtle", size="compact-xs")
    text = [
        html.P(paragraph, className="prose"),
        slot(validate.Panel.METHODS, view) if validate.has_cohorts(view) else None,
    ]
    return card("Methods", "A paragraph for your paper.", *text, facts(stated_settings(run) | files), action=copy)


def _report(view: View) -> Any:
    chosen = REPORTED.render(view, w=None, flex=1, maxValues=MOST_REPORTED, searchable=True)
    hint = "One HTML file with the methods, the leading pathways and their figures. It opens in any browser, offline."
    return card("Report", hint, toolbar(chosen, download_button(REPORT, "html", "Download the report")))


def _derive(view: View) -> Any:
    return card(
        "Study design",
        "Every test of this run follows this table. A change makes a new run from the same data, and keeps this one.",
        design_slots(Panel.DESIGN, Panel.MEANING, view),
        slot(Panel.PLAN, view),
        toolbar(
            action_button("Make the new run", Id.START, "derive", mt=8),
            html.Div(id=Id.REFUSAL, role="alert", className="refusal"),
        ),
        controls=[slot(Panel.CHOICES, view)],
    )


def _phenotype(view: View) -> Any:
    prompt = "Drop a table with a row for each sample or patient, or click to choose one"
    zone = drop_zone("phenotype", Id.UPLOAD, prompt, receiver=f"runs/{view.run_id}/columns")
    return card(
        "Add phenotype columns",
        "Survival, subtypes or any other trait, for use on every page. No column is replaced.",
        zone,
        html.Div(id=Id.ADDED, role="status"),
        slot(Panel.PHENOTYPE, view),
        slot(Panel.REMOVAL, view),
        action=download_menu(Panel.PHENOTYPE),
    )


PAGE = Page("details", "Details", layout, order=90)
