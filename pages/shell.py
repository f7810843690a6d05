"""What surrounds every page: the theme, the top bar, and a run's tabs."""

import secrets
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from pages.components.panels import aria, download_button
from pages.components.view import GO_TO, View, address
from pages.registry import QUESTIONS, Page, all_pages, tab_groups
from pathtracer_core.figures.theme import FONT
from pathtracer_core.workspace.workspace import RunEntry

ADDRESS, CONTENT, TITLE = "address", "content", "title"
#: The panel that is a run's HTML report.
REPORT = "report"

_BRAND = ["#e8f3fa", "#d2e6f4", "#a3cbe8", "#71afdc", "#4897d2", "#2d88cb", "#0b6aa8", "#095c93", "#074f7e", "#044068"]
_SMALL = ("Select", "MultiSelect", "NumberInput", "TextInput", "Textarea", "Switch", "Checkbox", "Button")
_THEME = {
    "fontFamily": FONT,
    "colors": {"brand": _BRAND},
    "primaryColor": "brand",
    "defaultRadius": "sm",
    "fontSizes": {"xs": "13px", "sm": "14px", "md": "14px"},
    "components": {
        **{name: {"defaultProps": {"size": "xs"}} for name in _SMALL},
        # A closed menu would still build all its options, with every page and every redraw.
        "Combobox": {"defaultProps": {"keepMounted": False}},
    },
}


def layout() -> Component:
    stores = [dcc.Store(id=name) for name in (ADDRESS, GO_TO, TITLE)]
    first = html.Div(dmc.Loader(size="sm"), className="notice")
    return dmc.MantineProvider([*stores, html.Div(first, id=CONTENT)], theme=_THEME, forceColorScheme="light")


def frame(content: Any, current: Page | None, view: View, entry: RunEntry | None = None) -> list[Component]:
    """A page's content under the bars."""
    brand = html.A([html.Span(className="logo"), "PathTracer"], href=address("/"), className="brand route")
    links = [_link(page, address(f"/{page.slug}"), current) for page in all_pages() if not page.of_run]
    bars: list[Component] = [html.Header([brand, html.Nav(links, **aria(label="Main"))], className="top-bar")]
    if entry is not None:
        bars.append(_run_bar(entry, current, view))
    # A new ID makes the browser build the page afresh, so that no store or plot carries over from the last one.
    marks: dict[str, Any] = {"id": f"page-{secrets.token_hex(4)}", "data-run": view.run_id or ""}
    return [*bars, html.Main(content, className="page", **marks)]


def _run_bar(entry: RunEntry, current: Page | None, view: View) -> Component:
    name = [
        html.H1(entry.name, title=entry.name),
        dmc.Badge("Simulated data", color="orange", variant="light", size="sm") if entry.simulated else None,
    ]
    tabs = [_tab_group(pages, current, view) for pages in tab_groups()]
    nav = html.Nav(tabs, className="tabs", **aria(label="This run"))
    done = html.Div([nav, download_button(REPORT, "html", "Report")], className="run-links")
    return html.Div(
        [html.Div(name, className="run-name"), done if entry.state == "done" else None], className="run-bar"
    )


def _tab_group(pages: list[Page], current: Page | None, view: View) -> Component:
    """The current question's pages are tabs. Those of the others are in menus, which assets/tabs.js opens."""
    links, question = [_link(page, view.href(page.slug), current) for page in pages], pages[0].question
    if question is None:
        return links[0]
    named: dict[str, Any] = {"role": "group", "aria-label": question}
    if current in pages:
        return html.Div([html.Span(question), *links], className="question-current", **named)
    items = [
        html.Li([link, html.Span(QUESTIONS[question][page.slug], className="hint")])
        for page, link in zip(pages, links, strict=True)
    ]
    return html.Div([html.Button(question, **aria(expanded="false")), html.Ul(items)], className="question", **named)


def _link(page: Page, href: str, current: Page | None) -> Component:
    marks = aria(current="page") if page == current else {}
    return html.A(page.title, href=href, className="route", **marks)
