"""The pathway page's lower section: survival by the pathway's score, and by each of its genes."""

from enum import StrEnum
from typing import Any

from pages.components.choices import PATHWAY
from pages.components.controls import Choice, Switch
from pages.components.kaplan_meier import BANDS, SPLIT, WITHIN, Shared, endpoint_controls
from pages.components.models import has_endpoints
from pages.components.panels import card, columns, figure_card, slot, stack, table_card, toolbar
from pages.components.view import View
from pathtracer_core.downstream.drivers import gene_drivers


class Panel(StrEnum):
    SECTION = "pathway-survival"
    BODY = "pathway-survival-cards"
    BY_SCORE = "survival-by-score"
    GENE_MENU = "survival-gene-menu"
    GENES = "cox-by-gene"
    BY_GENE = "survival-by-gene"


#: Closed at first, so that stepping through pathways does not wait for models that nobody is looking at.
OPEN = Switch("survival", "Show survival")
#: Strongest first, which makes that the default.
CUT_GENE = Choice("cut", "Gene", lambda view: gene_drivers(view.run, PATHWAY.value(view)).index)


def section(view: View) -> list[Any]:
    hint = "Kaplan-Meier curves by this pathway's score and by single genes, and a Cox model for each gene."
    return [card("Survival", hint, action=OPEN.render(view)), slot(Panel.SECTION, view)]


def opened(view: View) -> Any:
    controls = [*endpoint_controls(view), SPLIT.render(view, w=130), WITHIN.render(view, w=130), BANDS.render(view)]
    body = cards(view) if has_endpoints(view) else slot(Panel.BODY, view)
    return stack(toolbar(*controls), slot(Shared.SUMMARY, view), body)


def cards(view: View) -> Any:
    falls = "The curve that falls sooner does worse."
    genes = "HR per SD of each gene alone, in all patients. Click one to see its curves."
    return stack(
        figure_card(
            Panel.BY_SCORE, view, "By the pathway's score", f"{falls} Choose a factor above for a panel per level."
        ),
        columns(
            table_card(Panel.GENES, view, "Cox model for each gene", genes),
            figure_card(Panel.BY_GENE, view, "By one gene", falls, controls=[slot(Panel.GENE_MENU, view)]),
            widths="5fr 6fr",
        ),
    )
