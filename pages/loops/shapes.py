"""Which curves loop or fold, and one of them at close range: the first part of the Loops page."""

from enum import StrEnum
from typing import Any

import pandas as pd
from dash import html

from pages.components import selection
from pages.components.choices import COLOUR, PATHWAY
from pages.components.controls import Choice
from pages.components.panels import columns, figure_card, slot, toolbar
from pages.components.view import View
from pages.pathway import curve
from pages.pathways import SHAPE
from pathtracer_core.downstream.loops.shapes import answer, by_evidence, explanation
from pathtracer_core.downstream.screens import titles
from pathtracer_core.figures.curves import gallery

PAGE_SIZE = gallery.COLUMNS * gallery.ROWS
SCATTER_HINT = "Where the dots fall again, PDS misleads. Drag over samples to select them."


class Panel(StrEnum):
    HISTOGRAM = "pts-pds-correlations"
    MAP = "loop-index"
    PAGER = "gallery-pager"
    GALLERY = "curve-gallery"
    CHOOSER = "loop-chooser"
    FACTS = "loop-facts"
    SCATTER = "pts-against-pds"
    CURVE = "loop-curve"


def ordered(view: View) -> pd.DataFrame:
    table = by_evidence(view.run)
    return table.sort_values("hollowness", ascending=False, kind="stable") if ORDER.value(view) == "hollow" else table


def gallery_table(view: View) -> pd.DataFrame:
    table, shape = ordered(view), SHAPE.value(view)
    return table[table["shape"] == shape] if shape else table


def _pages(view: View) -> dict[str, str]:
    count = len(gallery_table(view))
    starts = range(0, count, PAGE_SIZE)
    return {str(at): f"{start + 1:,} to {min(start + PAGE_SIZE, count):,}" for at, start in enumerate(starts, 1)}


ORDER = Choice("order", "Order", {"evidence": "Evidence", "hollow": "Hollowness"})
GALLERY_PAGE = Choice("page", "Curves", _pages)
LOOPED = Choice(
    PATHWAY.key,
    PATHWAY.label,
    lambda view: titles(view.run)[by_evidence(view.run).index].to_dict(),
    lambda view: next(iter(gallery_table(view).index), None),
)


def answer_card(headline: str, text: str) -> Any:
    return html.Section([html.H2(headline), html.P(text, className="hint")], className="card answer")


def layout(view: View) -> list[Any]:
    low = "A low r means that the two scores disagree: the curve comes back, or the references sit in its middle."
    kinds = "Each dot is a pathway; click one. High: the curve comes back. Low on the left: references sit mid-curve."
    tiles = "The diamond is the reference point. Click a curve to open it below."
    order = ORDER.render(view) if view.run.loops_tested else None
    paging = [SHAPE.render(view), order, slot(Panel.PAGER, view)]
    return [
        answer_card(answer(view.run), explanation(view.run)),
        html.Div(figure_card(Panel.GALLERY, view, "Curves", tiles, height=400, controls=paging), className="gallery"),
        _one_pathway(view),
        selection.section(view),
        columns(
            figure_card(Panel.HISTOGRAM, view, "Agreement of PDS and PTS on the lead curve", low, height=200),
            figure_card(Panel.MAP, view, "Every curve's shape", kinds, height=200),
        ),
    ]


def _one_pathway(view: View) -> Any:
    controls = [slot(Panel.CHOOSER, view), COLOUR.render(view, w=152), slot(curve.Panel.GENE_MENU, view)]
    pair = columns(
        figure_card(Panel.SCATTER, view, "PTS against PDS", SCATTER_HINT, height=350),
        figure_card(Panel.CURVE, view, "Principal curve", "Drag to rotate, scroll to zoom.", height=380, three_d=True),
    )
    return html.Div([toolbar(*controls), slot(Panel.FACTS, view), pair], className="stack one-loop")
