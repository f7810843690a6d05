"""The pathways that differ between any groups."""

from enum import StrEnum
from typing import Any

from pages.components.choices import ONLY
from pages.components.controls import Text
from pages.components.groups import GROUP
from pages.components.models import missing_columns
from pages.components.panels import columns, download_menu, figure_card, slot, table_card, toolbar
from pages.components.themes import BY_THEME
from pages.components.view import View
from pages.pathways import SEARCH
from pages.registry import Page
from pathtracer_core.figures.views import BOXES_HEIGHT


class Panel(StrEnum):
    CONTRAST = "contrast-controls"
    MODEL = "group-model-controls"
    SLOPES = "group-slopes"
    SUMMARY = "group-summary"
    TABLE = "contrast"
    BOXED = "boxed-pathway"
    BOXES = "group-boxes"
    DOTS = "pathways-by-groups"
    VOLCANO = "contrast-volcano"
    CONTRASTS = "contrasts"
    OVERALL = "group-means"


#: The pathway in the box plot; by default the first in the table.
BOXED = Text("name", "Pathway")


def layout(view: View) -> list[Any]:
    if not GROUP.choices(view):
        how = "Groups come from a phenotype column, such as treatment or subtype. Add one on the Details page."
        return [missing_columns(view, "This run has no column that sorts its samples into groups", how)]
    controls = [
        GROUP.render(view, w=160),
        ONLY.render(view, w=190, placeholder="All samples"),
        slot(Panel.CONTRAST, view),
        slot(Panel.MODEL, view),
        slot(Panel.SLOPES, view),
    ]
    table = "A pathway stands out if its score differs and its genes move more than others do. Click one to plot it."
    downloads = [
        download_menu(Panel.CONTRASTS, label="All contrasts"),
        download_menu(Panel.OVERALL, label="Group means"),
    ]
    boxes = "Each box holds the middle half of a group."
    dots = (
        "Large marks stand out, middling ones only differ. ▲ genes up, ▼ down, ◆ both ways, ■ the baseline. "
        "Click to open."
    )
    points = "Each dot is a pathway; coloured ones stand out. Click to open."
    return [
        toolbar(*controls),
        slot(Panel.SUMMARY, view),
        columns(
            table_card(
                Panel.TABLE,
                view,
                "Pathways",
                table,
                controls=[SEARCH.render(view, w=170), BY_THEME.render(view), *downloads],
            ),
            figure_card(
                Panel.BOXES,
                view,
                "Scores by group",
                boxes,
                height=BOXES_HEIGHT,
                controls=[slot(Panel.BOXED, view)],
            ),
            widths="5fr 3fr",
        ),
        columns(
            figure_card(Panel.DOTS, view, "Leading pathways in each group", dots),
            figure_card(Panel.VOLCANO, view, "Volcano plot", points, height=480),
            widths="5fr 3fr",
        ),
    ]


PAGE = Page("groups", "Groups", layout, order=13)
