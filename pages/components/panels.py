"""The places on a page that a callback fills: figures, tables and free slots."""

from collections.abc import Iterable, Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from pages.components.view import View

_FIGURE_FORMATS = {"png": "Image (PNG)", "svg": "Vector image (SVG)", "tsv": "Data (TSV)", "xlsx": "Data (XLSX)"}
_TABLE_FORMATS = {"tsv": "Table (TSV)", "xlsx": "Table (XLSX)"}


def part(panel: Any, name: str) -> dict[str, Any]:
    """The ID of a panel's request, result or body."""
    return {"panel": panel, "part": name}


def slot(panel: str, view: View, *inside: Component, classes: str = "") -> Component:
    """A place for whatever the panel's function returns, dependent controls included."""
    return html.Div(
        [
            *inside,
            html.Div(id=part(panel, "body"), className="panel-body"),
            dcc.Store(id=part(panel, "request"), data={"run": view.run_id, "query": view.query}),
            dcc.Store(id=part(panel, "result")),
        ],
        className=f"panel {classes}",
        **{"data-panel": panel},  # type: ignore[arg-type]
    )


def figure_card(
    panel: str,
    view: View,
    title: str,
    hint: str,
    *,
    height: int | str = 320,
    controls: Sequence[Component | None] = (),
    three_d: bool = False,
) -> Component:
    """A figure with one line on how to read it. A figure that sets its own height overrides `height`."""
    formats = {"png": "", "svg": "", "pdf": "Vector image (PDF)"} if three_d else {}
    plot = html.Div(className="plot", style={"height": height}, role="img", **aria(label=title))
    content = slot(panel, view, plot, classes="has-plot")
    return card(title, hint, content, controls=controls, action=download_menu(panel, formats | _FIGURE_FORMATS))


def table_card(
    panel: str, view: View, title: str, hint: str, *, controls: Sequence[Component | None] = ()
) -> Component:
    return card(title, hint, slot(panel, view), controls=controls, action=download_menu(panel))


def card(
    title: str, hint: str, *content: Any, controls: Sequence[Component | None] = (), action: Component | None = None
) -> Component:
    heading = html.Div([html.H2(title), html.P(hint, className="hint") if hint else None])
    header = html.Header([heading, action])
    return html.Section([header, toolbar(*controls) if controls else None, *content], className="card")


def download_menu(panel: str, formats: dict[str, str] = _TABLE_FORMATS, label: str = "Download") -> Component:
    """Downloads of a panel as the address now has it. A panel may exist for this alone, with no slot."""
    items = [dmc.MenuItem(text, **{"data-download": panel, "data-format": kind}) for kind, text in formats.items()]
    button = dmc.Button(label, variant="subtle", size="compact-xs", leftSection=html.Span(className="icon-download"))
    return dmc.Menu([dmc.MenuTarget(button), dmc.MenuDropdown(items)], position="bottom-end", shadow="md")


def download_button(panel: str, file_format: str, label: str) -> Component:
    marks = {"data-download": panel, "data-format": file_format}
    return dmc.Button(label, variant="light", leftSection=html.Span(className="icon-download"), **marks)


def toolbar(*controls: Any) -> Component:
    return html.Div(list(controls), className="toolbar")


def columns(*cards: Any, widths: str = "") -> Component:
    """Cards side by side; `widths` as in "3fr 2fr". They stack on a narrow screen."""
    tracks = " ".join(f"minmax(0, {width})" for width in widths.split() or ["1fr"] * len(cards))
    return html.Div(list(cards), className="columns", style={"gridTemplateColumns": tracks})


def stack(*cards: Any) -> Component:
    return html.Div(list(cards), className="stack")


def notice(title: str, text: str = "", *actions: Component, kind: str = "empty") -> Component:
    """An empty state: what is missing, and how to add it."""
    content = [html.Strong(title), html.P(text) if text else None, toolbar(*actions) if actions else None]
    return html.Div(content, className=f"notice notice-{kind}", role="status")


def link_button(label: str, href: str) -> Component:
    return dcc.Link(label, href=href, className="link-button")


def facts(values: dict[str, Any]) -> Component:
    """A row of labelled numbers."""
    return html.Dl([html.Div([html.Dt(name), html.Dd(value)]) for name, value in values.items()], className="facts")


def bullets(lines: Iterable[object]) -> Component:
    return html.Ul([html.Li(str(line)) for line in lines], className="findings")


def aria(**values: str) -> dict[str, Any]:
    return {f"aria-{name}": value for name, value in values.items()}
