"""The study design of a new run."""

from typing import Any

from dash import html

from callbacks.new.panels import form_panel
from pages.components.study_design import CELL, SETTINGS, design_fault
from pages.components.view import View
from pages.new.form import CONTROLS, DESIGN, EVENT, TIME, chosen_draft, field, phenotype
from pages.new.page import Panel
from pathtracer_core.errors import InputError


@form_panel(Panel.DESIGN)
def controls(view: View) -> Any:
    # Without columns there is nothing to choose, but an earlier table's choice must be open to clearing.
    if phenotype(view).columns.empty and not any(view.unwatched().all(key) for key in (*SETTINGS, TIME.key)):
        return html.P(
            "Add a phenotype table to say which samples are patients, batches or normals.",
            className="hint design-empty",
        )
    # These decide what the other controls of the row propose and offer.
    TIME.value(view), EVENT.value(view)
    survival = [TIME.render(view, **CELL), EVENT.render(view, **CELL)]
    return DESIGN.control_cells(
        view, survival + ([] if CONTROLS["outcome"].value(view) else [field(view, "event_value")])
    )


@form_panel(Panel.MEANING)
def meaning(view: View) -> Any:
    if phenotype(view).columns.empty:
        return None
    try:
        inputs = chosen_draft(view, *SETTINGS, "reference", "correct_batch", "survival", "outcome", "event_value")
        return list(DESIGN.meaning_cells(inputs.selection().phenotype, inputs.study_design(), inputs.settings.survival))
    except InputError as error:
        return design_fault(error)
