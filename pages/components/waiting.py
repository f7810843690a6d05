"""What stands in for a run's pages until it is done."""

import json
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from pages.components.panels import aria, link_button, toolbar
from pages.components.view import address
from pathtracer_core.workspace.jobs import Status, signature, status_line
from pathtracer_core.workspace.workspace import RunEntry

ACTION, PROBLEM = "waiting-action", "waiting-problem"

_HEADINGS = {
    "queued": "Waiting for its turn",
    "running": "Working on this run",
    "failed": "This run failed",
    "cancelled": "This run was cancelled",
}
_MAY_LEAVE = "You can close this tab. The run goes on, and its results will be at this address."


def layout(entry: RunEntry, form: str | None) -> Component:
    """`form` is the address at which its settings can be changed."""
    buttons = [
        action_button("Cancel", ACTION, "cancel", entry.id, variant="default") if entry.active else None,
        action_button("Try again", ACTION, "retry", entry.id) if entry.can_retry else None,
        link_button("Change the settings", form) if form else None,
        None if entry.active or form else link_button("Start a new run", address("/new")),
        link_button("See all runs", address("/")),
    ]
    content = [
        html.H2(_HEADINGS[entry.state]),
        progress(entry) if entry.active else None,
        html.P(entry.error, className="reason", role="alert") if entry.error else None,
        html.P(_MAY_LEAVE, className="hint") if entry.active else None,
        toolbar(*buttons),
        html.P(id=PROBLEM, className="reason", role="alert"),
        watcher(f"/api/runs/{quote(entry.id)}", [entry]),
        dcc.Store(id=ACTION),
    ]
    return html.Section(content, className="card waiting", **data(job_state=entry.state))


def progress(status: Status) -> Component:
    """A bar and a line of text, which a `watcher` on the same page keeps up to date."""
    parts = [html.Progress(value=str(status.fraction), max=1, **aria(label="Progress")), html.Span(status_line(status))]
    return html.Div(parts, className="job-progress", **data(job=status.id))


def watcher(path: str, entries: Iterable[Status], store: str = "") -> Component:
    """Follows `path` (assets/watch.js). When more than progress changes, it sets `store`, or redraws the page."""
    return html.Div(hidden=True, **data(watch=address(path), seen=signature(entries), store=store))


def action_button(label: str, store: str | dict[str, str], action: str, target: str = "", **props: Any) -> Component:
    """A click sets `store` to {action, target, run, query, text}; `text` is the field's in the same `data-form`.

    Unlike n_clicks, drawing the button anew sets nothing; unlike a State, the query and text are never behind.
    """
    name = store if isinstance(store, str) else json.dumps(store)
    return dmc.Button(label, **props, **data(store=name, action=action, target=target))


def data(**values: str) -> dict[str, Any]:
    return {f"data-{name.replace('_', '-')}": value for name, value in values.items()}
