"""Samples and pathways, clustered under clinical tracks."""

from enum import StrEnum
from typing import Any

from dash import html

from pages.components import clusters
from pages.components.controls import Choice, MultiChoice, Number, Text, set_button
from pages.components.panels import aria, card, columns, figure_card, slot, table_card, toolbar
from pages.components.saving import save_form
from pages.components.view import View
from pages.pathways import LEAST_AUC, MOST_FDR, SEARCH
from pages.registry import Page
from pathtracer_core.downstream import defaults
from pathtracer_core.downstream.filters import fdr_column
from pathtracer_core.downstream.groups.directions import baseline
from pathtracer_core.figures.heatmap.tracks import can_be_track
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run

MOST_TRACKS = 16


class Panel(StrEnum):
    HEATMAP = "heatmap"
    MENUS = "heatmap-menus"
    TESTS = "track-tests"
    MEMBERS = "sample-clusters"
    PATHWAY_CLUSTERS = "pathway-clusters"
    DIRECTIONS = "cluster-directions"
    LINKS = "cluster-links"


@per_run
def _trackable(run: Run) -> list[str]:
    return [name for name, values in run.phenotype.items() if can_be_track(values)]


TRACKS = MultiChoice(
    "tracks", "Tracks", lambda view: _trackable(view.run), lambda view: defaults.heatmap_tracks(view.run)
)
ORDER = Choice("order", "Order samples by", lambda view: _trackable(view.run), blank="Clustering")
ROW_K = Number("rows", "Pathway clusters", 1, 12, default=lambda view: defaults.pathway_clusters(view.run))
#: The first column in view, the one past the last, and the same for rows, joined by dots.
ZOOM = Text("zoom", "Zoom")


def _settings(view: View) -> Any:
    controls = [
        SEARCH.render(view, placeholder="cell cycle", w=None),
        clusters.MOST_VARIABLE.render(view, placeholder="All", w=None),
        LEAST_AUC.render(view, w=None) if view.run.settings.reference else None,
        MOST_FDR.render(view, w=None) if fdr_column(view.run) else None,
        clusters.VALUES.render(view, w=None, comboboxProps={"width": 180}),
        clusters.SCALE.render(view, w=None),
        clusters.LINKAGE.render(view, w=None),
        clusters.DISTANCE.render(view, w=None),
        clusters.K.render(view, w=None),
        ROW_K.render(view, w=None),
        slot(Panel.MENUS, view),
    ]
    return html.Section(toolbar(*controls), className="card heatmap-settings", **aria(label="Settings"))


def _saving(view: View) -> Any:
    form = save_form(Panel.LINKS, "Save clusters", "cluster")
    hint = "Saved clusters become a phenotype column, to colour, filter and test by on every page."
    return card("Use these clusters", hint, form, slot(Panel.LINKS, view))


def layout(view: View) -> list[Any]:
    high = "Red is a high score" if view.run.method.signed else "Red is a high score, whichever way the genes go"
    ways = f"Each cluster's genes against {baseline(view.run)}, with the pathways in the heatmap's order."
    hint = f"{high}. Drag to zoom in, double-click to zoom out, click a cell to open its pathway."
    reset = set_button("Show all", {ZOOM.key: ""}, size="compact-xs", className="heatmap-reset")
    height = "max(440px, 100vh - 196px)"
    heatmap = figure_card(Panel.HEATMAP, view, "Heatmap", hint, height=height, controls=[reset])
    tests = "A small p says that the track differs between clusters. It is not adjusted for the number of tracks."
    return [
        html.Div([_settings(view), heatmap], className="heatmap-page"),
        table_card(Panel.DIRECTIONS, view, "Which way the genes go", ways),
        columns(table_card(Panel.TESTS, view, "Tracks against clusters", tests), _saving(view), widths="3fr 2fr"),
    ]


PAGE = Page("heatmap", "Heatmap", layout, order=40)
