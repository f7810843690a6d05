"""The list of runs."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from pages.components.dropzone import drop_zone
from pages.components.panels import card, notice, toolbar
from pages.components.view import View, address
from pages.components.waiting import action_button, data, progress, watcher
from pages.registry import Page
from pathtracer_core.methods import get_method
from pathtracer_core.settings import METHOD_NAMES
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.disk import size_in_words
from pathtracer_core.workspace.examples import EXAMPLES
from pathtracer_core.workspace.trash import KEPT_DAYS, DeletedRun
from pathtracer_core.workspace.uploads import UNUSED_DAYS, StoredFile
from pathtracer_core.workspace.workspace import RunEntry


class Id(StrEnum):
    LISTS = "home-lists"
    CHANGED = "home-changed"
    ACTION = "home-action"
    ARCHIVE = "home-archive"
    MESSAGE = "home-message"
    DIALOG = "home-dialog"
    NAME = "home-name"


_STATE_COLOURS = {"done": "teal.9", "failed": "red.9", "cancelled": "gray.7"}


def layout(view: View) -> list[Component]:
    pitch = [html.H1("Runs"), html.P("Each run scores every sample of a cohort on every pathway.", className="hint")]
    log_out = html.Form(html.Button("Log out", className="link-button"), action=address("/logout"), method="post")
    buttons = toolbar(
        log_out,
        drop_zone("archive", Id.ARCHIVE, "Import a run", classes="link-button", receiver="imports"),
        html.A("New run", href=address("/new"), className="link-button primary route"),
    )
    return [
        html.Div([html.Div(pitch), buttons], className="home-head"),
        html.Div(id=Id.MESSAGE, className="home-message", role="status"),
        html.Div(lists(), id=Id.LISTS, className="stack home-lists"),
        dmc.Modal(id=Id.DIALOG, centered=True, closeButtonProps={"aria-label": "Close"}),
        dcc.Store(id=Id.CHANGED),
        dcc.Store(id=Id.ACTION),
    ]


def lists() -> list[Component | None]:
    entries, deleted = workspace().entries(), workspace().trash.entries()
    files = [file for file in workspace().uploads.uploaded() if file.role != "archive"]
    own = [entry for entry in entries if entry.id not in EXAMPLES]
    examples = [entry for run_id in EXAMPLES for entry in entries if entry.id == run_id]
    empty = notice("No runs of your own yet", "Choose New run to score your data, or import a run from elsewhere.")
    cards = [
        card("Your runs", "", _run_table(own) if own else empty),
        card("Examples", "Click one to look around.", _run_table(examples)) if examples else None,
    ]
    kept = f"Kept for later runs. A file that no run has used goes after {UNUSED_DAYS} days."
    return [
        watcher("/api/runs", entries, Id.CHANGED),
        *(cards if own else reversed(cards)),
        _folded("Deleted runs", f"Each can be restored for {KEPT_DAYS} days.", [_deleted_row(run) for run in deleted]),
        _folded("Uploaded files", kept, [_file_row(file) for file in files]),
    ]


def _run_table(entries: list[RunEntry]) -> Component:
    titles = ("Name", "State", "Method", "Samples", "Pathways", "Started", html.Span("Actions", className="unseen"))
    head = html.Thead(html.Tr([html.Th(title, scope="col") for title in titles]))
    return html.Table([head, html.Tbody([_run_row(entry) for entry in entries])], className="listing runs")


def _run_row(entry: RunEntry) -> Component:
    name = [
        html.A(entry.name, href=address(f"/runs/{quote(entry.id)}/pathways"), className="route"),
        dmc.Badge("Simulated data", color="orange", variant="light", size="sm") if entry.simulated else None,
        html.P(entry.error, className="hint") if entry.error else None,
    ]
    cells = [
        name,
        progress(entry) if entry.active else dmc.Text(entry.state.capitalize(), c=_STATE_COLOURS[entry.state]),
        get_method(entry.method).title if entry.method in METHOD_NAMES else "",
        *(f"{size:,}" if size else "" for size in (entry.n_samples, entry.n_pathways)),
        _date(entry.created.timestamp()),
        _run_actions(entry),
    ]
    return html.Tr([html.Td(cell) for cell in cells], key=entry.id, **data(run_id=entry.id, job_state=entry.state))


def _run_actions(entry: RunEntry) -> list[Component | None]:
    named: dict[str, Any] = {"aria-label": f"Export {entry.name}"}
    export = html.A("Export", href=address(f"/api/runs/{quote(entry.id)}/archive"), download="", **named)
    return [
        export if entry.state == "done" else None,
        row_button("Cancel", "cancel", entry.id, entry.name) if entry.active else None,
        row_button("Try again", "retry", entry.id, entry.name) if entry.can_retry else None,
        row_button("Rename", "ask-name", entry.id, entry.name),
        row_button("Delete", "delete", entry.id, entry.name),
    ]


def _deleted_row(run: DeletedRun) -> list[Any]:
    buttons = [
        row_button("Restore", "restore", run.key, run.name),
        row_button("Remove for good", "ask-remove-run", run.key, run.name),
    ]
    return [run.name, f"Deleted {_date(run.deleted)}", f"{run.days_left} days left", buttons]


def _file_row(file: StoredFile) -> list[Any]:
    details = f"{file.role.replace('_', ' ').capitalize()}, {size_in_words(file.size)}"
    remove = row_button("Remove for good", "ask-remove-file", file.key, file.name)
    return [file.name, details, f"Uploaded {_date(file.created)}", remove]


def _folded(title: str, hint: str, rows: list[list[Any]]) -> Component | None:
    if not rows:
        return None
    table = html.Table(html.Tbody([html.Tr([html.Td(cell) for cell in row]) for row in rows]), className="listing")
    content = [html.Summary(f"{title} ({len(rows)})"), html.P(hint, className="hint"), table]
    return html.Details(content, className="card", **data(fold=title))


def row_button(label: str, action: str, target: str, name: str) -> Component:
    named: dict[str, Any] = {"aria-label": f"{label} {name}"}
    return action_button(label, Id.ACTION, action, target, variant="subtle", size="compact-xs", **named)


def _date(timestamp: float) -> str:
    """In the server's time zone, which the lab shares."""
    moment = datetime.fromtimestamp(timestamp, UTC).astimezone()
    return f"{moment.day} {moment:%b %Y, %H:%M}" if timestamp else ""


def name_form(entry: RunEntry) -> Component:
    field = dmc.TextInput(id=Id.NAME, label="Name", value=entry.name, size="sm", **data(autofocus="true"))
    return _form(field, action_button("Save", Id.ACTION, "rename", entry.id, size="sm"))


def removal_form(name: str, action: str, target: str) -> Component:
    warning = html.P(["“", name, "” will be erased from the server. This cannot be undone."])
    return _form(warning, action_button("Remove for good", Id.ACTION, action, target, color="red.9", size="sm"))


def _form(content: Component, confirm: Component) -> Component:
    back = action_button("Cancel", Id.ACTION, "close", "", variant="default", size="sm")
    return html.Div([content, toolbar(back, confirm)], className="stack home-form", **data(form=""))


PAGE = Page("", "Runs", layout, order=0, of_run=False)
