"""Every page and panel of a run, called as the server calls them but without a browser."""

from contextlib import suppress
from urllib.parse import urlencode

from dash._utils import to_json
from dash.development.base_component import Component

import callbacks
from callbacks.components.panels import PANELS, Chart, Pending, Table, _shown, saved_table
from callbacks.router import show_page
from pages.components.view import View
from pages.registry import all_pages
from pathtracer_core.errors import InputError
from pathtracer_core.runs.tables import spreadsheet_tsv
from pathtracer_core.workspace.deferred import when_ready
from tests.serving import wait_for

#: The sections that a page leaves closed at first.
_OPENED = {"pathway": [{"survival": "true", "selected": "z"}], "loops": [{}, {"part": "arms"}, {"part": "scores"}]}


def panel_names():
    callbacks.register()
    return list(PANELS)


def addresses():
    """The slug and query of every part of a run's pages."""
    return [(page.slug, query) for page in all_pages() if page.of_run for query in _OPENED.get(page.slug, [{}])]


def components(tree):
    if isinstance(tree, Component):
        yield tree
        yield from components(list(tree.to_plotly_json()["props"].values()))
    elif isinstance(tree, list | tuple):
        for child in tree:
            yield from components(child)


def visit(run_id, slug, query):
    """The page's components, and the content of each panel that it shows or offers. A fault is raised."""
    text = urlencode(query, doseq=True)
    layout, _ = show_page({"path": f"/runs/{run_id}/{slug}" if run_id else f"/{slug}", "query": text})
    to_json(layout)
    found, contents = list(components(layout)), {}
    for component in found:  # grows as panels bring further panels
        name = getattr(component, "data-panel", None) or getattr(component, "data-download", None)
        if name and name not in contents and (name != "report" or slug == "details"):
            contents[name] = None
            with suppress(InputError):
                contents[name], body = _filled(name, View(run_id, text))
                found += components(body)
    return found, contents


def _filled(name, view):
    (content,) = wait_for(
        lambda: [c for c in [when_ready(lambda: PANELS[name](view))] if not isinstance(c, Pending)], name
    )
    if isinstance(content, bytes):
        return content, None
    only_a_file = isinstance(content, Table) and not content.columns
    drawing, body = ({}, None) if only_a_file else _shown(name, content, view)
    to_json([drawing, body])
    if isinstance(content, Chart | Table):
        spreadsheet_tsv(saved_table(name, content, view))
    return content, body
