"""Who the selected samples are, and what sets them apart."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from callbacks.components.differences import gene_table, phenotype_table
from callbacks.components.panels import Click, Table, panel
from callbacks.components.saving import SAVED
from pages.components.choices import SAMPLE
from pages.components.controls import set_button
from pages.components.grid import Column
from pages.components.panels import toolbar
from pages.components.selection import SELECTED, Panel, cards
from pages.components.view import View
from pathtracer_core.downstream.loops.differences import Split, gene_differences, phenotype_differences, trait_names
from pathtracer_core.errors import InputError

_LABELS = ("Selected", "Rest")


def selection_note(view: View) -> Any:
    """For under the figure in which samples are selected."""
    if (selected := SELECTED.value(view)) is None:
        return None
    text = html.P(f"{selected.sum():,} of {len(selected):,} samples selected; see below.", className="hint")
    clear = set_button("Clear selection", {SELECTED.key: ""}, size="compact-xs")
    return html.Div(toolbar(text, clear), className="selection-note")


def _split(view: View) -> Split:
    if (selected := SELECTED.value(view)) is None:
        raise InputError("No sample is selected.")
    return Split(selected, ~selected)


@panel(Panel.SECTION)
def section(view: View) -> Any:
    selected = SELECTED.value(view)
    return None if selected is None else cards(view, int(selected.sum()))


@panel(Panel.MEMBERS)
def members(view: View) -> Table:
    table = view.run.phenotype[_split(view).first].drop(columns="sample", errors="ignore").rename_axis("sample")
    shown = [Column("sample", "Sample", "name", width=140)]
    shown += [Column(name, name, "text", width=84) for name in trait_names(view.run) if name != "sample"]
    return Table(table, shown, click=Click(SAMPLE.key, view.href("samples")), height=242)


@panel(Panel.PHENOTYPES)
def phenotypes(view: View) -> Table:
    return phenotype_table(phenotype_differences(view.run, _split(view)), _LABELS)


@panel(Panel.GENES)
def genes(view: View) -> Table:
    return gene_table(gene_differences(view.run, _split(view)), _LABELS)


def _to_save(view: View) -> tuple[pd.Series, dict[str, str]]:
    return pd.Series(np.where(_split(view).first, "selected", "rest"), view.run.samples, object), {}


SAVED[Panel.GENES] = _to_save
