"""One patient's profile, for a sample of the run or a new one."""

from enum import StrEnum
from typing import Any

from dash import html

from pages.components.panels import card, columns, figure_card, slot, table_card, toolbar
from pages.components.view import View
from pages.pathways import SEARCH
from pages.registry import Page
from pages.samples import new_samples

_HEIGHT = "max(420px, 100vh - 278px)"


class Panel(StrEnum):
    CHOOSER = "sample-menu"
    PRINT = "profile-link"
    SHEET = "printable-profile"
    WARNINGS = "sample-warnings"
    ANSWER = "sample-answer"
    PROFILE = "profile"
    PATHWAY_MENU = "profile-pathway-menu"
    PLACE = "sample-place"
    TABLE = "sample-pathways"
    ABOUT = "about-sample"


def caption(view: View) -> str:
    """How to read the profile."""
    reach = ", and its line the range over curves" if view.run.method.range_layers else ""
    return f"The red dot is this sample{reach}. Solid bands hold a group's middle 90%."


def layout(view: View) -> list[Any]:
    controls = toolbar(
        new_samples.SOURCE.render(view, w=170),
        slot(Panel.CHOOSER, view),
        html.Div(className="spacer"),
        *new_samples.matrix_zone(view),
        slot(Panel.PRINT, view),
    )
    profile = figure_card(
        Panel.PROFILE, view, "What is unusual about this sample, in SDs from the cohort", caption(view), height=_HEIGHT
    )
    ranking = "Unusual is how far the score or the genes lie from the cohort's, in SDs. Click a pathway to place it."
    table = table_card(Panel.TABLE, view, "All pathways of this sample", ranking, controls=[SEARCH.render(view)])
    about = card("About this sample", "", slot(Panel.ABOUT, view))
    results = [
        slot(Panel.WARNINGS, view),
        slot(Panel.ANSWER, view),
        columns(profile, _place(view)),
        columns(table, about, widths="2fr 1fr"),
    ]
    return [
        controls,
        new_samples.refusal(),
        slot(new_samples.Panel.READING, view),
        html.Div(results, className="stack blockable"),
    ]


def _place(view: View) -> Any:
    curved = view.run.method.trace is not None
    title, hint = (
        (
            "Its place on the curve",
            "The large red dot is this sample. Drag to rotate; click a row on the left for another pathway.",
        )
        if curved
        else (
            "Its place in the cohort",
            "The red line is this sample, among the run's. Click a row on the left for another pathway.",
        )
    )
    height, controls = f"calc({_HEIGHT} - 98px)", [slot(Panel.PATHWAY_MENU, view)]
    return figure_card(Panel.PLACE, view, title, hint, height=height, controls=controls, three_d=curved)


PAGE = Page("samples", "Samples", layout, order=70)
