"""Placing an uploaded matrix on a run, and saying what was understood."""

from typing import Any

from dash import Input, Output, State, callback, html

from callbacks.components.panels import Table, panel
from pages.components.dropzone import open_with
from pages.components.panels import bullets, download_menu, facts, part, toolbar
from pages.components.view import View
from pages.samples.new_samples import READING, SOURCE, Id, Panel, reading_control
from pathtracer_core.errors import InputError
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.projection import Projection, project
from pathtracer_core.runs.run import Run, findings_table
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.stored_inputs import parsed_matrix

_MISSING_GENES = (
    "A missing gene is predicted from the run's own samples. A pathway gets no score for a sample in which "
    "such genes carry over half of its weight."
)


def projection_of(view: View) -> Projection | None:
    """The new samples that the address names; None if it names no file."""
    if not (key := view.get(SOURCE.key)):
        return None
    reading = tuple((name, control.value(view)) for name, control in READING.items())
    result = _attempt(view.run, key, workspace().uploads.get(key).created, reading)
    if isinstance(result, Projection):
        return result
    raise InputError(result[0], setting=result[1])


@per_run
def _attempt(
    run: Run, key: str, changed: float, reading: tuple[tuple[str, str], ...]
) -> Projection | tuple[str, str | None]:
    """Errors are cached too, as text: an exception's traceback would keep the run in memory."""
    uploads = workspace().uploads
    values: dict[str, Any] = dict(reading)
    used = [key, *filter(None, [values["probe_table"]])]
    try:
        if values["probe_table"]:
            values["probe_table"] = str(uploads.get(values["probe_table"]).path)
        projection = project(run, parsed_matrix(uploads, key, Settings.from_mapping(values)), **values)
    except InputError as error:
        return str(error), error.setting
    for file in used:  # or the address would stop working once the file counts as abandoned
        uploads.keep(file)
    return projection


@panel(Panel.READING)
def reading(view: View) -> Any:
    try:
        projection = projection_of(view)
    except InputError as error:
        return _refused(view, error)
    return projection and _understood(view, projection)


def _refused(view: View, error: InputError) -> Any:
    named = error.setting if error.setting in READING else None
    scale = " New samples always get the run's transform, so give them as its samples were given."
    content = [
        html.H2("These samples could not be placed"),
        html.P(str(error) + scale * (error.setting == "transform"), className="reason", role="alert"),
        toolbar(*reading_control(named, view)) if named else None,
        html.Details([html.Summary("Other ways to read the file"), _controls(view, but=named)], open=_changed(view)),
    ]
    return html.Section(content, className="card placed blocking")


def _understood(view: View, projection: Projection) -> Any:
    genes, read = len(projection.expression), projection.reading
    summary = {
        "New samples": f"{projection.scores.shape[1]:,}",
        "The run's genes found": f"{genes - len(projection.absent):,} of {genes:,}",
        "Pathways scored in all": f"{projection.scores.notna().all(axis=1).sum():,} of {len(projection.scores):,}",
        "Layout": read["orientation"].replace("-", " "),
        "Gene IDs": read["id_type"],
        "Values": read["scale"],
        "The run's transform": read["transform"],
    }
    count = len(projection.findings)
    details = [
        html.Summary(f"{count or 'No'} note{'' if count == 1 else 's'} on this file; missing genes; reading options"),
        bullets([*projection.findings, _MISSING_GENES]),
        toolbar(
            download_menu(Panel.FINDINGS, label="Everything left out or changed"),
            download_menu(Panel.DISTANCES, label="Distances from the run's samples"),
        ),
        _controls(view),
    ]
    head = toolbar(facts(summary), html.Div(className="spacer"), download_menu(Panel.SCORES, label="All their scores"))
    return html.Section([head, html.Details(details, open=_changed(view))], className="card placed")


def _controls(view: View, but: str | None = None) -> Any:
    return toolbar(*(control for name in READING if name != but for control in reading_control(name, view)))


def _changed(view: View) -> bool:
    return any(view.get(name) for name in READING)


def _required(view: View) -> Projection:
    if projection := projection_of(view):
        return projection
    raise InputError("No new samples have been placed. Drop a matrix on the Samples page.")


@panel(Panel.SCORES)
def scores(view: View) -> Table:
    return Table(_required(view).scores)


@panel(Panel.DISTANCES)
def distances(view: View) -> Table:
    return Table(_required(view).distance)


@panel(Panel.FINDINGS)
def findings(view: View) -> Table:
    return Table(findings_table(_required(view).findings))


@callback(Output(Id.REFUSAL, "children"), Input(Id.MATRIX, "data"), State(Id.RUN, "data"), prevent_initial_call=True)
def take_matrix(upload: dict[str, Any] | None, run_id: str) -> str | None:
    return open_with(upload, View(run_id), "samples", SOURCE.key)


@callback(
    Output(Id.REFUSAL, "children", allow_duplicate=True),
    Input(Id.PROBES, "data"),
    State(part(Panel.READING, "request"), "data"),
    prevent_initial_call=True,
)
def take_probes(upload: dict[str, Any] | None, request: dict[str, str]) -> str | None:
    return open_with(upload, View(request["run"], request["query"]), "samples", "probe_table")
