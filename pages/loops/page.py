"""PTS against PDS: the curves that loop, and which of the two scores says more."""

from enum import StrEnum
from typing import Any

from dash import html

from pages.components.choices import COLOUR, ONLY, PATHWAY
from pages.components.controls import Choice, Selection, Text
from pages.components.models import ENDPOINT
from pages.components.panels import card, columns, figure_card, link_button, notice, slot, table_card, toolbar
from pages.components.view import View, address
from pages.pathway import curve
from pages.pathways import SHAPE
from pages.registry import Page
from pathtracer_core.downstream.loops import most_looped
from pathtracer_core.figures.curves import gallery
from pathtracer_core.inputs.columns import numeric_columns
from pathtracer_core.stats.comparison import CORRELATIONS, PROLIFERATION

PAGE_SIZE = gallery.COLUMNS * gallery.ROWS
BUILT_IN, TYPED, COLUMN = "proliferation", "genes", "column:"


class Panel(StrEnum):
    HISTOGRAM = "pts-pds-correlations"
    MAP = "loop-index"
    PAGER = "gallery-pager"
    GALLERY = "curve-gallery"
    FACTS = "loop-facts"
    SCATTER = "pts-against-pds"
    CURVE = "loop-curve"
    GENES_BOX = "signature-genes"
    CODING = "comparison-event-controls"
    BOXES = "trait-correlations"
    SUMMARY = "trait-correlation-summary"
    SHARE_LINES = "cox-shares"
    SHARES = "cox-share-table"


def gallery_pathways(view: View) -> list[str]:
    table, shape = most_looped(view.run), SHAPE.value(view)
    return (table[table["shape"] == shape] if shape else table).index.tolist()


def _pages(view: View) -> dict[str, str]:
    count = len(gallery_pathways(view))
    starts = range(0, count, PAGE_SIZE)
    return {str(at): f"{start + 1:,} to {min(start + PAGE_SIZE, count):,}" for at, start in enumerate(starts, 1)}


def _traits(view: View) -> dict[str, str]:
    numeric = {COLUMN + name: name for name in numeric_columns(view.run.phenotype)}
    return {BUILT_IN: "Proliferation signature", TYPED: "A signature of my own", **numeric}


def _default_trait(view: View) -> str:
    measured = view.run.cohort.expression.index.isin(PROLIFERATION).any()
    return BUILT_IN if measured else next((key for key in _traits(view) if key.startswith(COLUMN)), BUILT_IN)


PART = Choice("part", "Part", {"shapes": "Shapes of the curves", "scores": "Which score says more?"})
GALLERY_PAGE = Choice("page", "Curves", _pages)
LOOPED = Choice(PATHWAY.key, PATHWAY.label, lambda view: most_looped(view.run).index)
SELECTED = Selection("selected", "Selected samples")
TRAIT = Choice("trait", "Correlate with", _traits, _default_trait)
SIGNATURE = Text("genes", "Genes of the signature")
CORRELATION = Choice("correlation", "Correlation", {kind: label.split()[0] for kind, label in CORRELATIONS.items()})


def _shapes(view: View) -> list[Any]:
    low = "A low r means that the two scores disagree: the curve loops, or the references sit in its middle."
    kinds = "Each dot is a pathway. Loops lie high; low on the left, the references sit mid-curve."
    tiles = "Most looped first. The diamond is the reference point. Click a curve to open it below."
    paging = [SHAPE.render(view, w=110), slot(Panel.PAGER, view)]
    return [
        columns(
            figure_card(Panel.HISTOGRAM, view, "Agreement of PTS and PDS", low, height=164),
            figure_card(Panel.MAP, view, "Loop or two-sided?", kinds, height=164),
        ),
        html.Div(figure_card(Panel.GALLERY, view, "Curves", tiles, height=272, controls=paging), className="gallery"),
        _one_pathway(view),
    ]


def _one_pathway(view: View) -> Any:
    controls = [
        LOOPED.render(view, w=None, className="pathway-menu"),
        LOOPED.stepper(-1, "‹ Previous"),
        LOOPED.stepper(1, "Next ›"),
        COLOUR.render(view, w=152),
        slot(curve.Panel.GENE_MENU, view),
        slot(Panel.FACTS, view),
    ]
    hook = "A fall on the right marks a loop. Drag over samples to light them up in 3D."
    pair = columns(
        figure_card(Panel.SCATTER, view, "PTS against PDS", hook, height=350),
        figure_card(Panel.CURVE, view, "Principal curve", "Drag to rotate, scroll to zoom.", height=380, three_d=True),
    )
    return html.Div([toolbar(*controls), pair], className="stack one-loop")


def _scores(view: View) -> list[Any]:
    controls = [
        ONLY.render(view, placeholder="All samples"),
        TRAIT.render(view, w=200),
        slot(Panel.GENES_BOX, view),
        CORRELATION.render(view, w=110),
        ENDPOINT.render(view, w=200),
        slot(Panel.CODING, view),
    ]
    boxes = "Each box holds the middle half of the pathways. Higher means that the score follows the trait better."
    lines = "The higher a line, the more pathways that score finds linked to survival."
    summary = "PTS and PDS come from the same lead curve; the consensus is the run's main score."
    height = "max(260px, 100vh - 400px)"
    return [
        toolbar(*controls),
        columns(
            figure_card(Panel.BOXES, view, "Correlation with a trait", boxes, height=height),
            figure_card(Panel.SHARE_LINES, view, "Pathways significant in a Cox model", lines, height=height),
        ),
        columns(
            table_card(Panel.SUMMARY, view, "Correlations over all pathways", summary),
            table_card(Panel.SHARES, view, "Share of pathways under each threshold", "A ratio above 1 favours PTS."),
        ),
    ]


def _parts(view: View) -> Any:
    def link(key: str, label: str) -> Any:
        current = {"aria-current": "true"} if key == PART.value(view) else {}
        return html.A(label, href=view.href("loops", part=key), className="route", **current)  # type: ignore[arg-type]

    return html.Nav([link(key, label) for key, label in PART.choices(view).items()], className="loop-parts")


def layout(view: View) -> list[Any]:
    if not view.run.method.finds_loops:
        why = f"They are two distances on one PathTracer curve, and this run used {view.run.method.title}."
        remedy = link_button("Start a PathTracer run", address("/new"))
        return [card("Loops", "", notice("This run has no PTS and PDS to compare", why, remedy))]
    return [_parts(view), *(_scores if PART.value(view) == "scores" else _shapes)(view)]


PAGE = Page("loops", "Loops", layout, order=30)
