"""One pathway: its curve or its loadings, its scores by group, and its genes."""

from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from typing import Any

from pages.components.choices import PATHWAY
from pages.components.controls import Choice, Text
from pages.components.panels import card, columns, download_menu, figure_card, slot, stack, toolbar
from pages.components.view import View
from pages.pathway import curve, loadings, trends
from pages.pathway import survival as pathway_survival
from pages.registry import Page


class Panel(StrEnum):
    CHOOSER = "pathway-chooser"
    FACTS = "pathway-facts"
    GROUPS = "scores-by-group"
    DRIVERS = "driver-genes"
    GENES = "pathway-genes"
    DATA = "pathway-data"


#: The panel of the table from which the pathway was opened. The rest of the address holds its filters and sort.
LIST = Text("list", "List")


def chooser(view: View, pathway: Choice = PATHWAY, listed: Iterable[str] = ()) -> list[Any]:
    """The pathway menu with its previous and next buttons. Those `listed` come first, and the buttons keep to them."""
    choices = pathway.choices(view)
    first = {name: choices[name] for name in listed if name in choices}
    menu = replace(pathway, options={**first, **choices}, default=pathway.value(view.unwatched()))
    among: dict[str, Any] = {"data-among": len(first or choices)}
    onward = f"Next of {len(first):,} ›" if 0 < len(first) < len(choices) else "Next ›"
    steps = [menu.stepper(-1, "‹ Previous"), menu.stepper(1, onward)]
    return [menu.render(view, w=None, className="pathway-menu", **among), *steps]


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
    choosing = [slot(Panel.CHOOSER, view)] if LIST.value(view) else chooser(view)
    downloads = toolbar(
        download_menu(Panel.DATA, label="Genes, scores and phenotype by sample"), download_menu(Panel.GENES)
    )
    return [
        toolbar(*choosing, component, slot(Panel.FACTS, view)),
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
