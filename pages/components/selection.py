"""Samples selected in a figure: who they are, and what sets them apart. Any page with such a figure shows this."""

from enum import StrEnum
from typing import Any

from pages.components.controls import Selection
from pages.components.panels import columns, slot, table_card
from pages.components.saving import save_form
from pages.components.view import View

SELECTED = Selection("selected", "Selected samples")
GENES_HINT = "The genes made these groups, so there is no p."


class Panel(StrEnum):
    SECTION = "selection"
    MEMBERS = "selected-samples"
    PHENOTYPES = "selection-phenotypes"
    GENES = "selection-genes"


def section(view: View) -> Any:
    """Empty until something is selected."""
    return slot(Panel.SECTION, view)


def cards(view: View, count: int) -> Any:
    title = f"{count:,} selected sample{'s' * (count > 1)}"
    form = save_form(Panel.GENES, "Save selection", "selection")
    tested = "Shares or means. Ignore the FDR of a column that you selected by."
    return columns(
        table_card(Panel.MEMBERS, view, title, "Click one to open it. Saved, they become a column.", controls=[form]),
        table_card(Panel.PHENOTYPES, view, "Phenotypes that differ", tested),
        table_card(Panel.GENES, view, "Genes that differ", GENES_HINT),
        widths="8fr 11fr 9fr",
    )
