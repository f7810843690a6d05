"""The form that saves groups of samples as a phenotype column."""

from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from pages.components.panels import part, toolbar
from pages.components.waiting import action_button, data


def save_form(panel: str, label: str, name: str) -> Any:
    """The groups are saved as the controls show them, by the function that `panel` has in `saving.SAVED`."""
    field = dmc.TextInput(label="Column name", value=name, w=170)
    status = html.Div(id=part(panel, "saved"), role="status", className="saved")
    form = html.Div(toolbar(field, action_button(label, part(panel, "save"), "save")), **data(form=""))
    return html.Div([form, status, dcc.Store(id=part(panel, "save"))])
