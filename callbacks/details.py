"""A new run from a stored one, and adding or removing phenotype columns."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import Input, Output, callback, html

from callbacks.components.background import job_callback
from callbacks.components.panels import Table, panel
from pages.components.choices import ONLY
from pages.components.controls import Choice
from pages.components.grid import Column
from pages.components.panels import bullets, toolbar
from pages.components.study_design import CELL, design_fault, stated
from pages.components.view import View, go_to, redraw_panels
from pages.components.waiting import action_button
from pages.details import DESIGN, EVENT, EVENT_VALUE, REFERENCE, REMOVED, TIME, Id, Panel
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.endpoints import OF_AN_ENDPOINT
from pathtracer_core.inputs.clinical.resolving import resolve, revised
from pathtracer_core.inputs.columns import condition, matching
from pathtracer_core.runs.analysis import keeps_fits, make_study
from pathtracer_core.runs.annotation import remove_column
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.cohorts import add_uploaded_columns
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import when_ready
from pathtracer_core.workspace.jobs import Derive
from pathtracer_core.workspace.stored_inputs import sheets_of


@panel(Panel.CHOICES)
def choices(view: View) -> list[Any]:
    return [REFERENCE.render(view, w=220), ONLY.render(view, w=None, flex=1, miw=180, placeholder="All samples")]


@panel(Panel.DESIGN)
def design_controls(view: View) -> list[Any]:
    TIME.value(view), EVENT.value(view)  # They decide what the next control proposes and offers.
    survival = [control.render(view, **CELL) for control in (TIME, EVENT)]
    return DESIGN.control_cells(view, [*survival, EVENT_VALUE.render(view, **CELL, placeholder="Automatic")])


@panel(Panel.MEANING)
def design_meaning(view: View) -> Any:
    try:
        settings = _derived_settings(view)
        table = _narrowed(view.run, settings)
        return list(DESIGN.meaning_cells(table, resolve(table, settings, view.run.study_design), settings.survival))
    except InputError as error:
        return design_fault(error)


@panel(Panel.PLAN)
def plan(view: View) -> Any:
    try:
        text = _plan(view.run, _derived_settings(view))
    except InputError as error:
        text = str(error)
    return html.P(text, className="hint")


@job_callback(Output(Id.REFUSAL, "children"), Input(Id.START, "data"))
def start(click: dict[str, str] | None) -> str | None:
    if not click:
        return None
    run_id, view = click["run"], View(click["run"], click["query"])
    try:
        settings = _derived_settings(view)
        _plan(view.run, settings)
        only, reference = ONLY.value(view), settings.reference
        entry, changes = workspace().entry(run_id), [*only, *([f"against {reference}"] if reference else [])]
        if (
            replace(settings, reference=view.run.settings.reference, subset=view.run.settings.subset)
            != view.run.settings
        ):
            changes.append("another study design")
        new_id = workspace().submit(Derive(run_id, settings), ", ".join([entry.name if entry else run_id, *changes]))
    except InputError as error:
        return str(error)
    go_to(View(new_id).href("pathways"))
    return None


def _derived_settings(view: View) -> Settings:
    run, only = view.run, ONLY.value(view)
    # Values of one column add up, so a new choice in a column takes the place of the old one.
    narrowed = {condition(run.phenotype, text)[0] for text in only}
    kept = [text for text in run.settings.subset if condition(run.phenotype, text)[0] not in narrowed]
    settings = replace(run.settings, reference=REFERENCE.value(view) or None, subset=(*kept, *only))
    time, event = TIME.value(view), EVENT.value(view)
    if time and not event:
        raise InputError(f"Choose the event column that goes with '{time}'.")
    if (time, event) != (TIME.value(own := View(view.run_id)), EVENT.value(own)):
        cleared: dict[str, Any] = dict.fromkeys(("outcome", *OF_AN_ENDPOINT))
        settings = replace(settings, survival=f"{time},{event}" if time else None, **cleared)
    chosen: dict[str, Any] = {name: value for name in DESIGN.controls if (value := stated(view, name))}
    if time and EVENT_VALUE.value(view):
        chosen["event_value"] = EVENT_VALUE.value(view)
    return revised(settings, chosen)


def _narrowed(run: Run, settings: Settings) -> pd.DataFrame:
    return run.cohort.phenotype[matching(run.cohort.phenotype, settings.subset)]


def _plan(run: Run, settings: Settings) -> str:
    """What the new run would be; an InputError if it cannot be made."""
    if settings == run.settings:
        raise InputError("To make a new run, change the table, choose another reference group, or narrow the samples.")
    study = make_study(_narrowed(run, settings), settings, run.study_design)
    references = "" if study.references is None else f", {study.references.sum():,} of them references"
    work = "The curves are kept, so this is quick." if keeps_fits(run, settings) else "Every pathway is fitted again."
    return f"{study.n_samples:,} samples{references}. {work}"


@panel(Panel.PHENOTYPE)
def phenotype(view: View) -> Table:
    table = view.run.phenotype.rename_axis(_free_name(view.run.phenotype))
    shown = [Column(name, name, "text", width=150) for name in (table.index.name, *table.columns)]
    return Table(table, shown, height=230)


def _free_name(table: pd.DataFrame) -> str:
    name = "sample"
    while name in table:
        name += "_id"
    return name


@panel(Panel.REMOVAL)
def removal(view: View) -> Any:
    if not REMOVED.choices(view):
        return None
    button = action_button("Remove for good", Id.COLUMNS, "remove", variant="default", c="red.9")
    return toolbar(REMOVED.render(view, w=220, mt=6), button)


@callback(Output(Id.ADDED, "children"), Input(Id.UPLOAD, "data"), prevent_initial_call=True)
def report_upload(upload: dict[str, Any] | None) -> Any:
    if not upload or upload["state"] == "uploading":
        return None
    redraw_panels()
    said = bullets(upload["said"]) if upload["state"] == "done" else _refused(upload["error"])
    return [said, _sheet_form(upload.get("key") or "", View(None))]


@callback(Output(Id.ADDED, "children", allow_duplicate=True), Input(Id.COLUMNS, "data"), prevent_initial_call=True)
def change_columns(click: dict[str, str] | None) -> Any:
    if not click:
        return None
    view, key = View(click["run"], click["query"]), click["target"]
    try:
        if click["action"] == "add":
            said = bullets(add_uploaded_columns(workspace(), click["run"], key, _chosen(_sheets(key), view)))
        else:
            with workspace().changing(click["run"]) as folder:
                remove_column(folder, name := _chosen(REMOVED, view))
            said = bullets([f"Removed '{name}'."])
    except InputError as error:
        said = _refused(str(error))
    redraw_panels()
    return [said, _sheet_form(key, view)]


def _chosen(menu: Choice, view: View) -> str:
    if not (value := menu.value(view)):
        raise InputError(f"Choose one under '{menu.label}' first.")
    return value


def _sheets(key: str) -> Choice:
    names = when_ready(lambda: sheets_of(workspace().uploads, key, "phenotype"))
    # A key for each file, so that the sheet chosen in one is not taken from the next.
    return Choice(f"sheet-{key.partition(':')[2]}", "Sheet", names, blank="Choose one")


def _sheet_form(key: str, view: View) -> Any:
    """For a file with several sheets, any of which may be added."""
    menu = _sheets(key)
    button = action_button("Add this sheet", Id.COLUMNS, "add", key)
    return toolbar(menu.render(view, w=220), button) if len(menu.choices(view)) > 1 else None


def _refused(reason: str) -> Any:
    return html.P(reason, className="refusal")
