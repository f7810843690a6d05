"""Whether a new run can start, its command line, and starting it."""

from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, State, html

from callbacks.components.background import job_callback
from callbacks.new.panels import file_at_fault, form_panel, working
from pages.components.view import View, go_to
from pages.new.form import RUN_NAME, checked_draft
from pages.new.page import TITLES, Id, Panel
from pathtracer_core.cli.grammar import run_command
from pathtracer_core.errors import InputError
from pathtracer_core.methods import get_method
from pathtracer_core.runs.planning import limits_of_design
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import when_ready


@form_panel(Panel.READINESS, working)
def readiness(view: View) -> Any:
    """The classes "blocked" and "working" turn the button off (assets/new.js)."""
    try:
        inputs = checked_draft(view)
    except InputError as error:
        role = file_at_fault(error)
        reason = f"See the message under {TITLES[role]}." if role in TITLES else str(error)
        return html.P([html.Strong("Not ready. "), reason], className="blocked", title=str(error))
    settings, pathways = inputs.study().settings, len(inputs.pathways()[0])
    outcome = "survival" if settings.survival else settings.outcome
    plan = [
        f"{get_method(settings.method).title} will score {inputs.study().n_samples:,} samples on {pathways:,} "
        f"pathway{'s' * (pathways != 1)}",
        f"with {settings.reference} as reference" if settings.reference else "",
        f"and test the scores against {outcome}" if outcome else "",
    ]
    advice = [html.Span(f" {limit.advice}", className="limit") for limit in limits_of_design(inputs.study(), pathways)]
    return html.P([html.Strong("Ready. "), ", ".join(filter(None, plan)), ".", *advice], className="ready")


@form_panel(Panel.COMMAND)
def command(view: View) -> Any:
    try:
        inputs = checked_draft(view)
    except InputError:
        return html.P("Shown when the run is ready to start.", className="hint")
    names = {role: file.name for role in inputs.task.files if (file := inputs.file(role))}
    settings = replace(inputs.settings, probe_table=names.pop("probe_table", None))
    line = run_command({role: names.get(role, key) for role, key in inputs.keys.items() if key}, settings)
    copy = dmc.CopyButton("Copy", value=line, copiedChildren="Copied", variant="subtle", size="compact-xs")
    return html.Div([html.Code(line), copy], className="command")


@job_callback(Output(Id.REFUSAL, "children"), Input(Id.STARTED, "data"), State(RUN_NAME.id, "value"))
def start(click: dict[str, str] | None, name: str | None) -> str | None:
    """The form is checked again, as the click may have overtaken its last change."""
    if not click:
        return None
    try:
        inputs = when_ready(lambda: checked_draft(View(None, click["query"])))
        run_id = workspace().submit(inputs.task, (name or "").strip() or inputs.default_name())
    except InputError as error:
        return str(error)
    go_to(View(run_id).href("pathways"))
    return None
