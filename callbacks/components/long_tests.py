"""Permutation tests that are too long for a request: starting, following and cancelling them."""

from typing import Any
from urllib.parse import quote

import pandas as pd
from dash import ClientsideFunction, Input, Output, clientside_callback, html, no_update, set_props

from callbacks.components.background import job_callback
from callbacks.components.panels import panel
from pages.components.models import OUTCOME, TESTED, adjusted, question
from pages.components.view import View
from pages.components.waiting import action_button, progress, watcher
from pages.outcomes import ADJUSTMENT, PERMUTATIONS, Id, Panel
from pathtracer_core.downstream.screens import ModelSpec, design_of, screen, takes_long
from pathtracer_core.errors import InputError
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.association import name_of_test
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.jobs import Associate, Status

_REFUSAL = "test-refusal"


def asked_for(view: View) -> ModelSpec:
    asked = adjusted(view, question(view, OUTCOME))
    return asked.changed(permutations=int(PERMUTATIONS.value(view)), adjustment=ADJUSTMENT.value(view))


def _long_test(view: View, layer: str = "") -> Associate | None:
    """The job leaves out the p-value adjustment, so changing that does not repeat the permutations."""
    asked, layer = asked_for(view), layer or TESTED.value(view)
    task = Associate(view.run_id or "", asked.changed(adjustment="bh").settings, layer, asked.cap)
    return task if takes_long(view.run, asked, layer) else None


def finished_screen(view: View, layer: str = "") -> pd.DataFrame:
    """The screen that the view asks for; or, while its shuffles are not done, the one without them."""
    asked, layer, task = asked_for(view), layer or TESTED.value(view), _long_test(view, layer)
    if task is None:
        return screen(view.run, asked, layer)
    table, shuffled = screen(view.run, asked.changed(permutations=0), layer), workspace().tests.result(task)
    if shuffled is not None:
        table = table.assign(p=shuffled["p"], fdr=adjust(shuffled["p"], asked.settings.adjustment))
        table.attrs["test"] = name_of_test(design_of(view.run, asked), asked.settings)
    return table


@panel(Panel.QUEUE, quiet=True)
def queued_test(view: View) -> Any:
    if (task := _long_test(view)) is None:
        return None
    status = workspace().tests.status(task)
    if status is not None and status.state == "done":
        return None
    content = _offer(status, task.settings.permutations, f"{view.run_id}?{view.query}")
    return html.Div([*content, html.P(id=_REFUSAL, className="refusal", role="alert")], className="card queued-test")


def _offer(status: Status | None, shuffles: int, target: str) -> list[Any]:
    meanwhile = "Until they are done, p below is the model's own."
    if status is not None and status.active:
        return [
            html.Span(f"Running {shuffles:,} shuffles; you can close this tab. {meanwhile}"),
            progress(status),
            action_button("Cancel", Id.ACTION, "cancel", target, variant="default"),
            watcher(f"/api/tests/{quote(status.id)}", [status], Id.MOVED),
        ]
    before = (
        "" if status is None else f"The test failed: {status.error} " if status.error else "The test was cancelled. "
    )
    return [
        html.Span(f"{before}{shuffles:,} shuffles take a while, so they go through the queue. {meanwhile}"),
        action_button("Start the shuffles", Id.ACTION, "submit", target),
    ]


@job_callback(Output(Id.ANSWER, "data"), Input(Id.ACTION, "data"))
def act(click: dict[str, Any] | None) -> Any:
    if not click:
        return no_update
    tests = workspace().tests
    try:
        if task := _long_test(View(*click["target"].split("?", 1))):
            {"submit": tests.submit, "cancel": tests.cancel}[click["action"]](task)
    except InputError as error:
        set_props(_REFUSAL, {"children": str(error)})
        return no_update
    return click


for store in (Id.ANSWER, Id.MOVED):
    clientside_callback(
        ClientsideFunction("pathtracer", "testChanged"), Input(store, "data"), prevent_initial_call=True
    )
