"""Which of the matrix's columns were taken, and the controls that change that."""

from collections.abc import Sequence
from typing import Any

from dash import html

from callbacks.new.panels import form_panel
from pages.components.view import View
from pages.new.form import draft, field, file_key
from pages.new.page import TAKING, Panel, fields, fold
from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs.orientation import IN_ROWS
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.stored_inputs import outline_of

_MOST_NAMED = 24


@form_panel(Panel.TAKEN)
def taken_columns(view: View) -> Any:
    if not file_key(view, "expression"):
        return None
    if outline_of(workspace().uploads, file_key(view, "expression")):
        return _cells(view)
    try:
        read = draft(view).overview()
    except InputError as error:
        # The refusal brings its own control. An earlier choice may be its cause, so that stays at hand too.
        return _controls(
            view, [name for name in TAKING if view.get(name) and not error.choices and name != error.setting]
        )
    taken, aside = read.file_columns.taken, read.file_columns.set_aside
    kind = "samples" if read.reading["orientation"] == IN_ROWS else "genes"
    title = f"Columns taken as {kind}: {len(taken):,} of {len(taken) + len(aside):,}"
    listed = html.P(examples(taken, _MOST_NAMED), className="hint")
    return fold(title, listed, _controls(view, TAKING), key=Panel.TAKEN)


def _cells(view: View) -> Any:
    """An AnnData says which are its samples. What is left to choose is its matrix, and whether to pool its cells."""
    pooling = field(view, "aggregate"), field(view, "min_cells")
    controls = field(view, "layer"), field(view, "aggregate_by", placeholder="Add"), *pooling
    hint = "Unless they are pooled, each cell is a sample. To compare donors or conditions, pool by donor."
    return [fields(*controls, widths="2fr 3fr 2fr 2fr"), html.P(hint, className="hint")]


def _controls(view: View, names: Sequence[str]) -> Any:
    return (
        fields(*(field(view, name, placeholder="Automatic") for name in names), widths="1fr " * len(TAKING))
        if names
        else None
    )
