"""The form that saves groups of samples as a phenotype column."""

from typing import Any

import dash_mantine_components as dmc
from dash import html

from pages.components.panels import part, toolbar


def save_form(panel: str, label: str, name: str) -> Any:
    """The groups are saved for the view that `panel` was last drawn with, by its function in `saving.SAVED`."""
    field = dmc.TextInput(id=part(panel, "column"), label="Column name", value=name, w=170)
    status = html.Div(id=part(panel, "saved"), role="status", className="saved")
    return html.Div([toolbar(field, dmc.Button(label, id=part(panel, "save"))), status])
