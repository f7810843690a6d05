"""The three inputs of a new run: where each comes from, and what was read or went wrong."""

from contextlib import suppress
from functools import partial
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Input, Output, State, callback, clientside_callback, html, set_props

from callbacks.components.panels import Pending, panel
from callbacks.new.panels import file_at_fault, form_panel, problem, working
from pages.components.controls import Choice, set_button
from pages.components.view import View
from pages.components.waiting import data
from pages.new.form import draft, file_key
from pages.new.page import TITLES, UPLOADS, Id, Panel, source_panel, status_panel, upload_refusal, upload_store
from pathtracer_core.data import GENE_SET_TITLES
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats.tables import numbered
from pathtracer_core.inputs.gene_sets import pasted_gene_set
from pathtracer_core.settings import OPTIONS
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import NotReady
from pathtracer_core.workspace.disk import size_in_words
from pathtracer_core.workspace.drafts import ROLES, Draft


def _sources(view: View, role: str) -> dict[str, str]:
    """Built-in collections, earlier uploads and the host's files; and the one in use, whatever it is."""
    uploads, key = workspace().uploads, file_key(view, role)
    built_in = {name: f"{title} (built in)" for name, title in GENE_SET_TITLES.items() if role == "gene_sets"}
    files = {file.key: file for file in uploads.available(role)}
    with suppress(InputError):
        files |= {} if key in files or key in built_in or not key else {key: uploads.get(key)}
    labels = numbered(
        f"{file.name} ({size_in_words(file.size)}{'' if file.role else ', on the server'})" for file in files.values()
    )
    offered = built_in | dict(zip(files, labels, strict=True))
    return offered if key in offered or not key else offered | {key: "A file that has been removed"}


def source(role: str, view: View) -> Any:
    key, offered = file_key(view, role), _sources(view, role)
    if not offered:
        return None
    title = TITLES.get(role) or OPTIONS[role].label
    choice = Choice(role, "", offered, key, None if role == "gene_sets" else "Or choose a file that is already here")
    labelled: dict[str, Any] = {
        "aria-label": title,
        "clearButtonProps": {"aria-label": f"Do without the {title.lower()}"},
    }
    removal = _removal(role, key, offered[key]) if key.startswith("upload:") else None
    return html.Div([choice.render(view, w=None, flex=1, **labelled), removal], className="file-source")


def _removal(role: str, key: str, label: str) -> Any:
    confirm = dmc.MenuItem(
        f"Erase {label} from the server", color="red.9", **data(store=Id.REMOVE, action=role, target=key)
    )
    button = dmc.Button("Remove", variant="subtle", size="compact-xs")
    return dmc.Menu([dmc.MenuTarget(button), dmc.MenuDropdown(confirm)], position="bottom-end", shadow="md")


def status(role: str, view: View) -> Any:
    if not file_key(view, role):
        return (
            html.P("Optional, but needed for a reference group or survival.", className="hint")
            if role == "phenotype"
            else None
        )
    inputs = draft(view)
    try:
        summary = _SUMMARIES[role](inputs)
    except InputError as error:
        return problem(view, error, _swap(inputs, role, error))
    shown = html.P(summary, className="hint was-read")
    try:
        inputs.matched()
    except NotReady as work:
        return Pending(str(work), shown)
    except InputError as error:
        if file_at_fault(error) == role:
            return problem(view, error, _swap(inputs, role, error))
    return shown


def _matrix_summary(inputs: Draft) -> str:
    read = inputs.overview()
    return f"{read.n_features:,} genes by {read.n_samples:,} samples"


def _phenotype_summary(inputs: Draft) -> str:
    columns = traits.columns if (traits := inputs.traits()) else {}
    rows = len(next(iter(columns.values()), ()))
    return f"{rows:,} rows, {len(columns):,} column{'s' * (len(columns) != 1)}"


def _sets_summary(inputs: Draft) -> str:
    sets = inputs.gene_sets()
    return f"{len(sets.sets):,} gene set{'s' * (len(sets.sets) != 1)} of {len(sets.genes):,} genes"


_SUMMARIES = {"expression": _matrix_summary, "phenotype": _phenotype_summary, "gene_sets": _sets_summary}


def _swap(inputs: Draft, role: str, error: InputError) -> Any:
    """Where a reader suspects a mix-up, or the matrix is the smaller file, a button that trades two files."""
    try:
        sizes = {given: file.size for given in ROLES if (file := inputs.file(given))}
    except InputError:
        return None
    others = [other for other in sizes if other != role and role in sizes]
    if "swapped" not in str(error):
        smaller = role != "gene_sets" and 0 < sizes.get("expression", 0) < sizes.get("phenotype", 0)
        others = [other for other in others if smaller and other != "gene_sets"]
    buttons = [
        set_button(f"Swap with the {TITLES[other].lower()}", {role: inputs.keys[other], other: inputs.keys[role]})
        for other in others
    ]
    return html.Div(buttons, className="toolbar")


for _role in ROLES:
    panel(source_panel(_role))(partial(source, _role))
    form_panel(status_panel(_role), working)(partial(status, _role))


@panel(Panel.PROBES)
def probes(view: View) -> Any:
    option = OPTIONS["probe_table"]
    return [html.P(f"{option.label}. {option.help}", className="hint"), source("probe_table", view)]


@callback(
    Output(Id.PASTE_REFUSAL, "children"),
    Input(Id.PASTE, "n_clicks"),
    State(Id.PASTED, "value"),
    State(Id.PASTED_NAME, "value"),
    prevent_initial_call=True,
)
def use_pasted_genes(clicks: int, text: str | None, typed_name: str | None) -> str | None:
    """The list is kept as a GMT file, so that it can be used again like any upload."""
    name = " ".join((typed_name or "").split()) or "Pasted genes"
    try:
        genes = pasted_gene_set(text or "", name)[name].genes
        file = workspace().uploads.add(f"{name}.gmt", "gene_sets", "\t".join([name, "", *genes]).encode() + b"\n")
    except InputError as error:
        return str(error)
    set_props(Id.CHOSEN, {"data": {"gene_sets": file.key}})
    set_props(Id.PASTE_BOX, {"opened": False})
    return None


@callback(Input(Id.REMOVE, "data"), prevent_initial_call=True)
def remove(click: dict[str, str] | None) -> None:
    if not click:
        return
    role = click["action"]
    try:
        workspace().remove_upload(click["target"])
    except InputError as error:
        set_props(upload_refusal(role), {"children": str(error)})
    else:
        set_props(Id.CHOSEN, {"data": {role: "", "at": click["at"]}})


for _role in UPLOADS:
    clientside_callback(
        ClientsideFunction("pathtracer", "uploadChanged"),
        Input(upload_store(_role), "data"),
        State(upload_store(_role), "id"),
        prevent_initial_call=True,
    )
clientside_callback(ClientsideFunction("pathtracer", "fileChosen"), Input(Id.CHOSEN, "data"), prevent_initial_call=True)
clientside_callback(
    ClientsideFunction("pathtracer", "settled"),
    Output({"settles": MATCH}, "className"),
    Input({"settles": MATCH}, "value"),
    Input({"settles": MATCH}, "id"),
    prevent_initial_call=True,
)
