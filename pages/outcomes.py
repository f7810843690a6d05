"""All pathways against any outcome, with covariates and an interaction."""

from enum import StrEnum
from typing import Any

from dash import dcc

from pages.components.choices import ONLY
from pages.components.controls import Choice
from pages.components.models import COVARIATES, INTERACTION, OUTCOME, missing_columns, score_control
from pages.components.panels import columns, figure_card, slot, table_card, toolbar
from pages.components.themes import BY_THEME
from pages.components.view import View
from pages.registry import Page
from pathtracer_core.settings import ADJUSTMENTS


class Panel(StrEnum):
    CODING = "outcome-controls"
    SLOPES = "outcome-slopes"
    EFFECT = "effect-menu"
    SUMMARY = "outcome-summary"
    QUEUE = "queued-test"
    BARS = "leading-pathways"
    VOLCANO = "volcano"
    TABLE = "outcome-tests"


class Id(StrEnum):
    #: Stores for a click on Start or Cancel, the queue's reply, and a change in the test's state.
    ACTION = "test-action"
    ANSWER = "test-answer"
    MOVED = "test-moved"


def _shuffles(view: View) -> dict[str, str]:
    counts = sorted({0, 1_000, 10_000, 100_000, 1_000_000, view.run.settings.permutations})
    return {str(count): f"{count:,}" if count else "None" for count in counts}


OF_INTERACTION = "interaction"

PERMUTATIONS = Choice("permutations", "Shuffles", _shuffles, lambda view: str(view.run.settings.permutations))
ADJUSTMENT = Choice("adjustment", "Adjustment", ADJUSTMENTS, lambda view: view.run.settings.adjustment)
EFFECT = Choice("effect", "Rank by", {OF_INTERACTION: "Interaction", "score": "Score"})


def layout(view: View) -> list[Any]:
    if len(OUTCOME.choices(view)) == 1:
        how = "An outcome is survival, a number or a grouping. Add one on the Details page; nothing is scored again."
        return [missing_columns(view, "This run has no phenotype column to test against", how)]
    controls = [
        OUTCOME.render(view, w=206),
        slot(Panel.CODING, view),
        COVARIATES.render(view, w=130, placeholder="Add"),
        INTERACTION.render(view, w=112),
        slot(Panel.SLOPES, view),
        ONLY.render(view, w=132, placeholder="All samples"),
        score_control(view),
        PERMUTATIONS.render(view, w=98),
        ADJUSTMENT.render(view, w=164),
    ]
    height = "max(360px, 100vh - 310px)"
    bars = "Longer is stronger evidence; the dotted line is p = 0.05. Pale bars do not survive the adjustment."
    points = "Each dot is a pathway; coloured ones survive the adjustment. Click to open."
    rows = "Smallest p first, and failed fits last. Click one to open it."
    return [
        toolbar(*controls),
        slot(Panel.SUMMARY, view),
        slot(Panel.QUEUE, view),
        columns(
            figure_card(Panel.BARS, view, "Leading pathways", bars, height=height, controls=[slot(Panel.EFFECT, view)]),
            figure_card(Panel.VOLCANO, view, "Volcano plot", points, height=height),
            widths="6fr 5fr",
        ),
        table_card(Panel.TABLE, view, "All pathways", rows, controls=[BY_THEME.render(view)]),
        *(dcc.Store(id=name) for name in Id),
    ]


PAGE = Page("outcomes", "Outcomes", layout, order=60)
