"""Any result over all pathways, as a few themes."""

from enum import StrEnum
from typing import Any

from pages.components.controls import Choice
from pages.components.groups import GROUP
from pages.components.models import OUTCOME, missing_columns
from pages.components.panels import figure_card, slot, table_card, toolbar
from pages.components.view import View
from pages.registry import Page
from pathtracer_core.downstream.map.tiles import branches
from pathtracer_core.figures.views import HIERARCHY, NETWORK, THEMES


class Panel(StrEnum):
    CONTROLS = "map-controls"
    CONTRAST = "map-contrast"
    MODEL = "map-model"
    EXTENT = "map-extent"
    MAP = "map"
    THEMES = "themes"


REFERENCES, GROUPS, AN_OUTCOME, LOOPS = "references", "groups", "outcome", "loops"


def _results(view: View) -> dict[str, str]:
    run = view.run
    offered = {
        REFERENCES: ("Against the references", run.settings.reference),
        GROUPS: ("Between groups", GROUP.choices(view)),
        AN_OUTCOME: ("An outcome", len(OUTCOME.choices(view)) > 1),
        LOOPS: ("Loops", run.method.finds_loops),
    }
    return {name: label for name, (label, possible) in offered.items() if possible}


def _own_result(view: View) -> str | None:
    """The one that orders the run's own table."""
    run = view.run
    has_outcome = run.settings.survival or run.settings.outcome
    return AN_OUTCOME if run.method.supervised or (has_outcome and not run.settings.reference) else None


def _drawings(view: View) -> dict[str, str]:
    return {THEMES: "Themes", **({HIERARCHY: "Hierarchy"} if branches(view.run) else {}), NETWORK: "Network"}


RESULT = Choice("result", "Result", _results, _own_result)
DRAWING = Choice("draw", "Draw as", _drawings)
BRANCH = Choice("branch", "Within", lambda view: branches(view.run), blank="All of Reactome")


def layout(view: View) -> list[Any]:
    if not RESULT.choices(view):
        how = "A map shows which pathways differ between groups or follow an outcome. Add one on the Details page."
        return [missing_columns(view, "This run has no result to map", how)]
    controls = [
        DRAWING.render(view, w=170),
        BRANCH.render(view, w=260, comboboxProps={"width": 320}) if branches(view.run) else None,
        slot(Panel.EXTENT, view),
    ]
    hint = "Pathways that share most of their genes form a theme, named after the best of them. Click one to open it."
    listed = "Best first. A name can mislead: the genes in common show what holds a theme together."
    return [
        toolbar(
            RESULT.render(view, w=184), *(slot(name, view) for name in (Panel.CONTROLS, Panel.CONTRAST, Panel.MODEL))
        ),
        figure_card(Panel.MAP, view, "Map", hint, height="max(420px, 100vh - 270px)", controls=controls),
        table_card(Panel.THEMES, view, "Themes", listed),
    ]


PAGE = Page("map", "Map", layout, order=16)
