"""Cancelling and retrying a run from its own address."""

from dash import Input, Output, callback

from pages.view import go_to
from pages.waiting import ACTION, PROBLEM
from pathtracer_core.errors import InputError
from server.context import workspace


@callback(Output(PROBLEM, "children"), Input(ACTION, "data"), prevent_initial_call=True)
def act(click: dict[str, str] | None) -> str | None:
    if click:
        try:
            {"cancel": workspace().cancel, "retry": workspace().retry}[click["action"]](click["target"])
        except InputError as error:
            return str(error)
        go_to()
    return None
