"""What differs between the two arms of a curve, over all pathways and in one: the second part of the Loops page."""

from enum import StrEnum
from typing import Any

from pages.components import selection
from pages.components.choices import ONLY, PATHWAY
from pages.components.controls import Choice
from pages.components.kaplan_meier import endpoint_controls
from pages.components.models import has_endpoints
from pages.components.panels import card, columns, figure_card, notice, slot, table_card, toolbar
from pages.components.saving import save_form
from pages.components.view import View
from pages.loops.shapes import LOOPED
from pages.pathway.page import chooser
from pathtracer_core.downstream.loops.arms import with_arms
from pathtracer_core.downstream.loops.differences import trait_names, trait_of

SURVIVAL, COLUMN, OWN_GENES = "survival", "column:", "pathway"


class Panel(StrEnum):
    ANSWER = "arm-answer"
    SCREEN = "arm-screen"
    SCATTER = "arms"
    PHENOTYPES = "arm-phenotypes"
    GENES = "arm-genes"
    SURVIVAL = "arm-survival"


def _traits(view: View) -> dict[str, str]:
    survival = {SURVIVAL: "Survival"} if has_endpoints(view) else {}
    return {COLUMN + name: name for name in trait_names(view.run)} | survival


def _default_trait(view: View) -> str:
    """The first column that can be tested."""
    valid = (COLUMN + name for name in trait_names(view.run) if not trait_of(view.run, name, ()).circular)
    return next(valid, SURVIVAL)


def _armed(view: View) -> dict[str, str]:
    armed = set(with_arms(view.run))
    return {name: title for name, title in LOOPED.choices(view).items() if name in armed}


BY = Choice("by", "Look for a split by", _traits, _default_trait)
ARMED = Choice(PATHWAY.key, PATHWAY.label, _armed)
SCOPE = Choice("scope", "Among", {OWN_GENES: "This pathway's genes", "all": "All measured genes"})


def layout(view: View) -> list[Any]:
    if with_arms(view.run).empty:
        why = "Only a loop, a fold or a two-sided curve has samples of like PTS in two different places."
        return [card("Arms", "", notice("Every curve of this run is open", why))]
    screen = "Each loop, fold and two-sided curve, surest first, with the shares or means in its arms. Click one."
    scatter = "Samples are compared with those at the same height on the other arm."
    samples = endpoint_controls(view) if has_endpoints(view) else [ONLY.render(view, placeholder="All samples")]
    return [
        toolbar(BY.render(view, w=180), *samples),
        slot(Panel.ANSWER, view),
        columns(
            table_card(Panel.SCREEN, view, "All curves with two arms", screen),
            figure_card(Panel.SCATTER, view, "The two arms", scatter, height=296, controls=chooser(view, ARMED)),
            widths="11fr 9fr",
        ),
        selection.section(view),
        *_one_pathway(view),
    ]


def _one_pathway(view: View) -> list[Any]:
    tested = "Shares or means in the arms of the chosen curve, at like PTS. Saved, the arms become a column."
    form = save_form(Panel.PHENOTYPES, "Save arms", "arm")
    cards = [
        table_card(Panel.PHENOTYPES, view, "Phenotypes that differ", tested, controls=[form]),
        table_card(Panel.GENES, view, "Genes that differ", selection.GENES_HINT, controls=[SCOPE.render(view, w=180)]),
    ]
    survival = figure_card(Panel.SURVIVAL, view, "Survival by arm", "The curve that falls sooner does worse.")
    return [columns(*cards, widths="11fr 9fr"), survival if has_endpoints(view) else None]
