"""From an address to a page."""

from typing import Any
from urllib.parse import unquote

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, callback, clientside_callback, strip_relative_path

from pages.components import waiting
from pages.components.choices import PATHWAY
from pages.components.panels import link_button, notice, stack
from pages.components.view import GO_TO, View, address
from pages.registry import Page, find_page
from pages.reopening import form_address
from pages.shell import ADDRESS, CONTENT, TITLE, frame
from pathtracer_core.errors import InputError
from pathtracer_core.workspace.current import workspace

clientside_callback(ClientsideFunction("pathtracer", "goTo"), Output(ADDRESS, "data"), Input(GO_TO, "data"))
clientside_callback(ClientsideFunction("pathtracer", "setTitle"), Input(TITLE, "data"), prevent_initial_call=True)


@callback(Output(CONTENT, "children"), Output(TITLE, "data"), Input(ADDRESS, "data"), prevent_initial_call=True)
def show_page(location: dict[str, str]) -> tuple[Any, str]:
    parts = (strip_relative_path(location["path"]) or "").split("/")
    if parts[0] == "runs" and len(parts) in (2, 3):
        view = View(unquote(parts[1]), location["query"])
        return _run_page(find_page(parts[2] if len(parts) == 3 else "pathways", of_run=True), view)
    view, page = View(None, location["query"]), find_page("/".join(parts), of_run=False)
    if page is None:
        return frame(_missing("There is no page at this address"), None, view), "Not found"
    return frame(_content(page, view), page, view), page.title


def _run_page(page: Page | None, view: View) -> tuple[Any, str]:
    entry = workspace().entry(view.run_id or "")
    if entry is None or page is None:
        what = "There is no such run. It may have been deleted" if page else "There is no page at this address"
        return frame(_missing(what), None, view), "Not found"
    content = _content(page, view) if entry.state == "done" else waiting.layout(entry, form_address(entry))
    return frame(content, page, view, entry), f"{page.title} · {entry.name}"


def _content(page: Page, view: View) -> Any:
    try:
        content = page.layout(view)
        if page.of_run and (name := view.get(PATHWAY.key)) and name not in view.run.pathways.index:
            absent = f"This run has no pathway '{name}', so its first is shown. The Pathways tab lists those left out."
            return [
                dmc.Alert(absent, color="orange", p="xs"),
                stack(*content) if isinstance(content, list) else content,
            ]
        return content
    except InputError as error:
        return _missing(str(error))


def _missing(what: str) -> Any:
    return notice(what, "", link_button("See all runs", address("/")))
