"""Under the curve: the groups and the genes along it."""

from enum import StrEnum
from typing import Any

from dash import html

from pages.components import selection
from pages.components.choices import PATHWAY
from pages.components.controls import MultiChoice
from pages.components.panels import columns, figure_card, slot
from pages.components.view import View
from pages.pathway.curve import CURVE
from pathtracer_core.downstream.loops.trends import Trends, trends_along


class Panel(StrEnum):
    HEATMAP = "gene-trends"
    LINES = "gene-lines"
    GENE_MENU = "gene-lines-menu"


def trends_of(view: View) -> Trends:
    return trends_along(view.run, PATHWAY.value(view), int(CURVE.value(view)))


DRAWN_GENES = MultiChoice("trend", "Genes", lambda view: trends_of(view).table.index)


def section(view: View) -> list[Any]:
    along = "Groups, then genes in the order of their peaks. The pointer or ← → moves a marker in 3D. Click a gene."
    lines = "Each dot is a sample. Drag across to select some."
    pair = columns(
        figure_card(Panel.HEATMAP, view, "Along the curve", along),
        figure_card(Panel.LINES, view, "Chosen genes", lines, height=300, controls=[slot(Panel.GENE_MENU, view)]),
        widths="13fr 7fr",
    )
    walk: dict[str, Any] = {"aria-label": "Along the curve. The left and right arrow keys move the marker."}
    return [html.Div(pair, className="along", tabIndex="0", role="group", **walk), selection.section(view)]
