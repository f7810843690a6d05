"""Cancelling and retrying a run from its own address."""

from dash import Input, Output

from callbacks.components.background import job_callback
from pages.components.view import go_to
from pages.components.waiting import ACTION, PROBLEM
from pathtracer_core.errors import InputError
from pathtracer_core.workspace.current import workspace


@job_callback(Output(PROBLEM, "children"), Input(ACTION, "data"))
def act(click: dict[str, str] | None) -> str | None:
    if click:
        try:
            {"cancel": workspace().cancel, "retry": workspace().retry}[click["action"]](click["target"])
        except InputError as error:
            return str(error)
        go_to()
    return None
