"""What the buttons in the list of runs do."""

from collections.abc import Callable
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, callback, no_update, set_props

from pages.home import Id, lists, name_form, removal_form, row_button
from pathtracer_core.errors import InputError
from pathtracer_core.workspace.current import workspace

Click = dict[str, str]


def _say(*content: Any, problem: bool = False) -> None:
    alert = dmc.Alert(list(content), color="red" if problem else "brand", p="xs") if content else None
    set_props(Id.MESSAGE, {"children": alert})


def _ask(title: str, form: Any) -> None:
    set_props(Id.DIALOG, {"opened": True, "title": title, "children": form})


def _ask_name(click: Click) -> None:
    if entry := workspace().entry(click["target"]):
        _ask("Rename this run", name_form(entry))


def _delete(click: Click) -> None:
    workspace().delete(click["target"])
    if run := next((run for run in workspace().trash.entries() if run.id == click["target"]), None):
        _say(f"“{run.name}” was deleted. ", row_button("Undo", "restore", run.key, "the deletion"))


def _ask_remove_run(click: Click) -> None:
    if run := workspace().trash.find(click["target"]):
        _ask("Remove this run for good?", removal_form(run.name, "remove-run", run.key))


def _ask_remove_file(click: Click) -> None:
    file = workspace().uploads.get(click["target"])
    _ask("Remove this file for good?", removal_form(file.name, "remove-file", file.key))


_ACTIONS: dict[str, Callable[[Click], object]] = {
    "cancel": lambda click: workspace().cancel(click["target"]),
    "retry": lambda click: workspace().retry(click["target"]),
    "ask-name": _ask_name,
    "rename": lambda click: workspace().rename(click["target"], click["text"]),
    "delete": _delete,
    "restore": lambda click: workspace().restore(click["target"]),
    "ask-remove-run": _ask_remove_run,
    "remove-run": lambda click: workspace().trash.remove(click["target"]),
    "ask-remove-file": _ask_remove_file,
    "remove-file": lambda click: workspace().remove_upload(click["target"]),
    "close": lambda click: None,
}


@callback(Output(Id.LISTS, "children"), Input(Id.CHANGED, "data"), prevent_initial_call=True)
def redraw(_: object) -> Any:
    return lists()


@callback(Output(Id.LISTS, "children", allow_duplicate=True), Input(Id.ACTION, "data"), prevent_initial_call=True)
def act(click: Click | None) -> Any:
    if not click:
        return no_update
    _say()
    set_props(Id.DIALOG, {"opened": False})
    try:
        _ACTIONS[click["action"]](click)
    except InputError as error:
        _say(str(error), problem=True)
    # Left alone under a dialog, so that the focus can return to the button that opened it.
    return no_update if click["action"].startswith(("ask-", "close")) else lists()


@callback(Output(Id.LISTS, "children", allow_duplicate=True), Input(Id.ARCHIVE, "data"), prevent_initial_call=True)
def report_import(upload: dict[str, Any] | None) -> Any:
    if not upload:
        return no_update
    if upload["state"] == "uploading":
        _say(f"Uploading and checking “{upload['name']}”…")
    elif upload["state"] == "failed":
        _say(upload["error"], problem=True)
    else:
        _say(*upload["said"])
    return lists()
