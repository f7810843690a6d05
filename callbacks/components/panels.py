"""Panels: functions from a view to a figure, a table or components. One callback draws them, one route exports them."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any, TypeVar

import orjson
import pandas as pd
import plotly.graph_objects as go
from dash import MATCH, ClientsideFunction, Input, Output, callback, clientside_callback, ctx, html, no_update
from plotly.utils import PlotlyJSONEncoder
from werkzeug.utils import secure_filename

from pages.components.grid import Column, grid, sorted_as_shown
from pages.components.models import subset_words
from pages.components.panels import notice, part
from pages.components.view import View
from pathtracer_core.errors import InputError
from pathtracer_core.figures.theme import CONFIG, SELECTING_CONFIG, name_subset, wrapped
from pathtracer_core.workspace.deferred import NotReady

Draw = TypeVar("Draw", bound=Callable[[View], Any])

PANELS: dict[str, Callable[[View], Any]] = {}


@dataclass(frozen=True)
class Click:
    """What a click does with a point's customdata (its first item, if a list) or a row's first column."""

    #: The key of the address that takes the value.
    key: str
    #: The address to open with it; by default the current view changes.
    href: str | None = None
    also: Mapping[str, str] = field(default_factory=dict)
    #: Whether the value joins those that the key has already.
    adds: bool = False


@dataclass(frozen=True)
class Chart:
    figure: go.Figure
    #: The numbers behind the figure, or a function that makes them when they are downloaded.
    data: pd.DataFrame | Callable[[], pd.DataFrame]
    #: Text or components, shown under the figure.
    note: Any = None
    click: Click | None = None
    #: The key of the address that takes a box or lasso `Selection` of points, whose customdata are their positions.
    select: str | None = None
    #: The pathway or sample shown, for the name and title of a download.
    subject: str = ""


@dataclass(frozen=True)
class Table:
    #: All of it is downloaded; `columns` are shown. A named index counts as a column.
    data: pd.DataFrame
    columns: Sequence[Column] = ()
    note: Any = None
    click: Click | None = None
    height: int | str = 400
    subject: str = ""
    #: The rows shown, where there are too many to send to the browser.
    most_rows: int | None = None


@dataclass(frozen=True)
class Pending:
    """A result that is not ready. The browser polls, with one request for all panels that wait for the same work."""

    waiting_for: str
    #: Components to show until then. By default the panel keeps what it has.
    meanwhile: Any = None


def panel(name: str, *, quiet: bool = False) -> Callable[[Draw], Draw]:
    """Declare what fills the panel of that name. An InputError it raises is shown in the panel's place.

    A `quiet` panel is left empty instead, as others on its page give the reason.
    """

    def declare(draw: Draw) -> Draw:
        if name in PANELS:
            raise ValueError(f"Two panels are named '{name}'.")
        PANELS[name] = partial(_quietly, draw) if quiet else draw
        return draw

    return declare


def _quietly(draw: Callable[[View], Any], view: View) -> Any:
    with suppress(InputError):
        return draw(view)


@callback(
    Output(part(MATCH, "result"), "data"),
    Output(part(MATCH, "body"), "children"),
    Input(part(MATCH, "request"), "data"),
    prevent_initial_call=True,
)
def fill(request: dict[str, Any]) -> tuple[Any, Any]:
    name, view = ctx.outputs_list[0]["id"]["panel"], View(request["run"], request["query"])
    try:
        drawing, body = _shown(name, PANELS[name](view), view)
    except NotReady as work:
        drawing, body = {"pending": str(work)}, html.P(f"{work}…", className="hint working")
    except InputError as error:
        drawing, body = {}, notice(str(error))
    except Exception:
        logging.getLogger(__name__).exception("The panel %s failed", name)
        drawing, body = {}, notice("This could not be drawn", "The server's log says why.", kind="fault")
    result = {"panel": name, "run": view.run_id, "query": view.query, "used": sorted(view.used), **drawing}
    return _encoded(result), body if body is no_update else _encoded(body)


def _encoded(value: object) -> orjson.Fragment:
    """Left to Dash, every cell of a table and every point's label would first be visited in Python."""
    options = orjson.OPT_SERIALIZE_NUMPY | orjson.OPT_NON_STR_KEYS
    return orjson.Fragment(orjson.dumps(value, PlotlyJSONEncoder().default, options))


def file_stem(name: str, content: object, view: View) -> str:
    """What a panel's downloads are called."""
    told = (content.subject, subset_words(view)) if isinstance(content, Chart | Table) else ()
    return "-".join(filter(None, (view.run_id, name, *(secure_filename(words)[:60] for words in told))))


def sort_of(name: str, view: View) -> str:
    """How the user has sorted that panel's table."""
    return view.unwatched().get(f"sort-{name}") or ""


def saved_table(name: str, content: Chart | Table, view: View) -> pd.DataFrame:
    if isinstance(content, Chart):
        return content.data() if callable(content.data) else content.data
    scores = {column.field: column.label for column in content.columns if column.kind == "score"}
    return sorted_as_shown(content.data, sort_of(name, view)).rename(columns=scores)


def note_of(content: Chart | Table) -> Any:
    return html.P(content.note, className="hint") if isinstance(content.note, str) else content.note


def _saved(name: str, chart: Chart, view: View) -> dict[str, str]:
    """What the browser needs to save a figure, and to tell which pathway is in view."""
    title = "<br>".join(filter(None, (wrapped(words, 50, 4) for words in (chart.subject, subset_words(view)))))
    is_pathway = view.run_id and chart.subject in view.run.pathways.index
    return {"title": title, "file": file_stem(name, chart, view), "pathway": chart.subject if is_pathway else ""}


def _shown(name: str, content: Any, view: View) -> tuple[dict[str, Any], Any]:
    """What the browser's drawing code gets, and what goes into the panel's body."""
    if isinstance(content, Pending):
        keeps = content.meanwhile is None
        return {"pending": content.waiting_for, "keeps": keeps}, no_update if keeps else content.meanwhile
    if not isinstance(content, Chart | Table):
        return {}, content
    click = asdict(content.click) if content.click else None
    if isinstance(content, Chart):
        if subset := subset_words(view):
            name_subset(content.figure, subset)
        acts = {"click": click, "select": content.select}
        return {
            "figure": content.figure,
            "config": SELECTING_CONFIG if content.select else CONFIG,
            "saved": _saved(name, content, view),
            **acts,
        }, note_of(content)
    return {}, [
        grid(
            content.data.iloc[: content.most_rows],
            content.columns,
            height=content.height,
            click=click,
            sort_key=f"sort-{name}",
            sort=sort_of(name, view),
        ),
        note_of(content),
    ]


clientside_callback(
    ClientsideFunction("pathtracer", "showPanel"),
    Output(part(MATCH, "body"), "lang"),
    Input(part(MATCH, "result"), "data"),
    prevent_initial_call=True,
)
for kind, value in (("control", "value"), ("switch", "checked")):
    clientside_callback(
        ClientsideFunction("pathtracer", "controlChanged"),
        Output({kind: MATCH}, "className"),
        Input({kind: MATCH}, value),
        Input({kind: MATCH}, "id"),
        prevent_initial_call=True,
    )
