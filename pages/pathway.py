"""One pathway: its curve or its loadings, its scores by group, and its genes."""

from enum import StrEnum
from typing import Any

from pages import curve
from pages.choices import PATHWAY
from pages.panels import columns, figure_card, slot, stack, table_card, toolbar
from pages.registry import Page
from pages.view import View


class Panel(StrEnum):
    FACTS = "pathway-facts"
    GROUPS = "scores-by-group"
    DRIVERS = "driver-genes"
    GENES = "pathway-genes"


def chooser(view: View) -> list[Any]:
    """The pathway menu with its previous and next buttons."""
    menu = PATHWAY.render(view, w=None, className="pathway-menu")
    return [menu, PATHWAY.stepper(-1, "‹ Previous"), PATHWAY.stepper(1, "Next ›")]


def layout(view: View) -> list[Any]:
    groups = figure_card(
        Panel.GROUPS, view, "Scores by group", "Each box holds the middle half of a group.", height=196
    )
    drivers = figure_card(
        Panel.DRIVERS,
        view,
        "Genes that drive the curve",
        "Red genes rise with the score. Click one to colour by it.",
        height=196,
    )
    return [
        toolbar(*chooser(view), slot(Panel.FACTS, view)),
        columns(curve.card(view), stack(groups, drivers), widths="13fr 7fr"),
        table_card(Panel.GENES, view, "All genes of this pathway", "Strongest first. Click one to colour by it."),
    ]


PAGE = Page("pathway", "Pathway", layout, order=20)
