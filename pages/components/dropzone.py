"""A place to drop or choose a file, which assets/upload.js streams to the server."""

from typing import Any

from dash import ctx, dcc, html, set_props
from dash.development.base_component import Component

from pages.components.view import View, go_to
from pages.components.waiting import data


def drop_zone(role: str, store: str, *content: Any, classes: str = "drop-zone", receiver: str = "") -> Component:
    """The dcc.Store named `store` gets {state, name} as an upload begins, and as it ends if its page is in view.

    `state` is "uploading", then "done" with the file's `key` (see `Uploads.get`), or "failed" with an `error`.
    `receiver` is a route under /api that acts on the file, whatever page is in view by then. Its answer is `said`.
    """
    zone = html.Div(list(content), className=classes, **data(upload=role, store=store, receiver=receiver))
    return html.Div([zone, dcc.Store(id=store)])


def open_with(upload: dict[str, Any] | None, view: View, page: str, key: str) -> str | None:
    """From a drop zone's callback: open the page with a finished upload under `key`. Returns why an upload failed."""
    if upload and upload["state"] == "done":
        # The store outlives the redrawing of the page, and would report the same upload for ever.
        set_props(ctx.triggered_id, {"data": None})
        go_to(view.onward(page, **{key: upload["key"]}))
    return upload.get("error") if upload else None
