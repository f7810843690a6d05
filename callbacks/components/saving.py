"""Saving groups that were made from a run's expression as a phenotype column."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from dash import MATCH, Input, Output, callback, ctx, html

from pages.components.choices import colour_by
from pages.components.panels import part
from pages.components.view import View
from pathtracer_core.errors import InputError
from pathtracer_core.runs.annotation import add_columns
from pathtracer_core.workspace.current import workspace

#: By the panel of a `save_form`: what gives each sample's group, and the query of the pathway page that shows them.
SAVED: dict[str, Callable[[View], tuple[pd.Series, dict[str, str]]]] = {}


@callback(Output(part(MATCH, "saved"), "children"), Input(part(MATCH, "save"), "data"), prevent_initial_call=True)
def save(click: dict[str, str] | None) -> Any:
    if not click:
        return None
    view, name = View(click["run"], click["query"]), " ".join(click["text"].split())
    try:
        if not name:
            raise InputError("Give the column a name.")
        groups, query = SAVED[ctx.triggered_id["panel"]](view)
        with workspace().changing(click["run"]) as folder:
            added = add_columns(folder, groups.to_frame(name), derived=True)
    except InputError as error:
        return html.P(str(error), className="refusal")
    if not added:
        return html.P("These groups are saved already.")
    coloured = view.href("pathway", **query, **colour_by(added[name]))
    return html.P([f"Saved as the column '{added[name]}'. ", html.A("Colour by it", href=coloured, className="route")])
