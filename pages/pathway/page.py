"""One pathway: its curve or its loadings, its scores by group, and its genes."""

from enum import StrEnum
from typing import Any

from pages.components.choices import PATHWAY
from pages.components.controls import Choice
from pages.components.panels import card, columns, download_menu, figure_card, slot, stack, toolbar
from pages.components.view import View
from pages.pathway import curve, loadings, trends
from pages.pathway import survival as pathway_survival
from pages.registry import Page


class Panel(StrEnum):
    FACTS = "pathway-facts"
    GROUPS = "scores-by-group"
    DRIVERS = "driver-genes"
    GENES = "pathway-genes"
    DATA = "pathway-data"


def chooser(view: View, pathway: Choice = PATHWAY) -> list[Any]:
    """The pathway menu with its previous and next buttons."""
    menu = pathway.render(view, w=None, className="pathway-menu")
    return [menu, pathway.stepper(-1, "‹ Previous"), pathway.stepper(1, "Next ›")]


def layout(view: View) -> list[Any]:
    has_curve = view.run.method.trace is not None
    groups = figure_card(
        Panel.GROUPS, view, "Scores by group", "Each box holds the middle half of a group.", height=196
    )
    drivers = figure_card(
        Panel.DRIVERS,
        view,
        "Genes that drive the curve" if has_curve else "Genes that follow the score",
        "Red genes rise with the score. Click one to colour by it.",
        height=196,
    )
    component = loadings.COMPONENT.render(view, w=90) if len(loadings.COMPONENT.choices(view)) > 1 else None
    downloads = toolbar(
        download_menu(Panel.DATA, label="Genes, scores and phenotype by sample"), download_menu(Panel.GENES)
    )
    return [
        toolbar(*chooser(view), component, slot(Panel.FACTS, view)),
        columns(curve.card(view) if has_curve else loadings.cards(view), stack(groups, drivers), widths="13fr 7fr"),
        *(trends.section(view) if has_curve else []),
        card(
            "All genes of this pathway",
            f"{'Best explained by the curve' if has_curve else 'Strongest'} first. Click one to colour by it.",
            slot(Panel.GENES, view),
            action=downloads,
        ),
        *pathway_survival.section(view),
    ]


PAGE = Page("pathway", "Pathway", layout, order=20)
