"""A new run from a stored one, and more phenotype columns."""

from dataclasses import replace
from typing import Any

import pandas as pd
from dash import Input, Output, State, callback, html, no_update

from callbacks.components.background import job_callback
from callbacks.components.panels import Table, panel
from pages.components.choices import ONLY
from pages.components.grid import Column
from pages.components.view import View, go_to, redraw_panels
from pages.details import REFERENCE, Id, Panel
from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs.columns import condition, matching
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.runs.analysis import make_study
from pathtracer_core.runs.annotation import add_columns
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.jobs import Derive


@panel(Panel.CHOICES)
def choices(view: View) -> list[Any]:
    return [REFERENCE.render(view, w=220), ONLY.render(view, w=None, flex=1, miw=180, placeholder="All samples")]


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
    return replace(run.settings, reference=REFERENCE.value(view) or None, subset=(*kept, *only))


def _plan(run: Run, settings: Settings) -> str:
    """What the new run would be; an InputError if it cannot be made."""
    if settings == run.settings:
        raise InputError("Choose another reference group, or narrow the samples.")
    study = make_study(run.phenotype[matching(run.phenotype, settings.subset)], settings)
    references = "" if study.references is None else f", {study.references.sum():,} of them references"
    kept = settings.subset == run.settings.subset and run.method.can_rescore(settings)
    work = "The curves are kept, so this is quick." if kept else "Every pathway is fitted again."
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


@callback(Output(Id.ADDED, "children"), Input(Id.UPLOAD, "data"), State(Id.RUN, "data"), prevent_initial_call=True)
def add_uploaded_columns(upload: dict[str, Any], run_id: str) -> Any:
    if upload["state"] != "done":
        return html.P(upload["error"], className="refusal") if upload["state"] == "failed" else no_update
    try:
        path, run = workspace().uploads.get(upload["key"]).path, workspace().open(run_id)
        columns, findings = match_phenotype(path, run.samples, Settings())
        added = add_columns(workspace().folder(run_id), columns)
    except InputError as error:
        return html.P(str(error), className="refusal")
    redraw_panels()
    done = f"Added {examples(added.values(), 12)}." if added else "The run has all these columns already."
    return html.Ul([html.Li(str(line)) for line in (done, *findings)], className="findings")
