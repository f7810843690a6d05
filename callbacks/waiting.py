"""Cancelling and retrying a run from its own address."""

from dash import Input, Output

from pages.view import go_to
from pages.waiting import ACTION, PROBLEM
from pathtracer_core.errors import InputError
from server.background import job_callback
from server.context import workspace


@job_callback(Output(PROBLEM, "children"), Input(ACTION, "data"))
def act(click: dict[str, str] | None) -> str | None:
    if click:
        try:
            {"cancel": workspace().cancel, "retry": workspace().retry}[click["action"]](click["target"])
        except InputError as error:
            return str(error)
        go_to()
    return None
