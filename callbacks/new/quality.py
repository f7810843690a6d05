"""A look at the samples before a run, and the choice of which to use."""

from typing import Any

import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, Table
from callbacks.new.panels import form_panel
from pages.components.grid import Column
from pages.components.panels import toolbar
from pages.components.view import View
from pages.new.form import COLOUR, CONTROLS, chosen_draft, field, phenotype
from pages.new.page import Panel, correction_cards
from pathtracer_core.errors import InputError
from pathtracer_core.figures.quality import sample_map, value_distributions
from pathtracer_core.inputs.clinical.batches import batch_labels
from pathtracer_core.inputs.columns import column, matching
from pathtracer_core.inputs.preprocessing.quality import SamplePca, batch_confounding

_LEAVE_OUT = Click("exclude", adds=True)


@form_panel(Panel.SAMPLES)
def sample_controls(view: View) -> Any:
    COLOUR.value(view)  # its default follows the reference group
    wide: dict[str, Any] = {"w": 380, "searchable": True}
    return toolbar(
        COLOUR.render(view, w=200),
        field(view, "subset", placeholder="A group", **wide),
        field(view, "exclude", placeholder="A sample's name", **wide),
    )


def _quality(view: View) -> tuple[pd.DataFrame, SamplePca]:
    try:
        return chosen_draft(view).quality()
    except InputError:
        raise InputError("This follows once the problem in red is settled.") from None


def _colour(view: View) -> pd.Series:
    table, column = phenotype(view), COLOUR.value(view)
    return table[column] if column else pd.Series("all samples", table.index, name="Group")


@form_panel(Panel.PCA)
def pca(view: View) -> Chart:
    found = _quality(view)[1]
    return Chart(sample_map(found, _colour(view)), found.coordinates, click=_LEAVE_OUT)


@form_panel(Panel.VALUES)
def values(view: View) -> Chart:
    quantiles = _quality(view)[0]
    return Chart(value_distributions(quantiles, _colour(view)), quantiles, click=_LEAVE_OUT)


@form_panel(Panel.BATCH_COLUMN)
def batch_column(view: View) -> Any:
    phenotype(view)
    return toolbar(field(view, "correct_batch", flex=1))


@form_panel(Panel.BATCH)
def batch(view: View) -> Any:
    inputs = chosen_draft(view, "batch", "correct_batch", "reference")
    table, reference = inputs.selection().phenotype, inputs.settings.reference
    names = inputs.study_design().batches
    if not (names and reference):
        lacking = "a reference group" if names else "a batch column under Study design"
        return html.P(f"Choose {lacking}.", className="hint")
    checks = (batch_confounding(table, name, reference) for name in names)
    found = max(checks, key=lambda check: (check.verdict == "wholly", check.strength))
    shown = [
        Column("batch", "Batch", "name", width=70),
        Column("references", "References", "count", width=100),
        Column("others", "Others", "count", width=76),
    ]
    verdict = html.P(found.sentence, className="refusal" if found.verdict == "wholly" else "hint")
    return Table(found.counts.rename_axis("batch"), shown, note=verdict, height=190)


@form_panel(Panel.CORRECTION)
def correction(view: View) -> Any:
    return correction_cards(view) if CONTROLS["correct_batch"].value(view) else None


@form_panel(Panel.BEFORE)
def before(view: View) -> Chart:
    return _by_batch(view, _quality(view)[1])


@form_panel(Panel.AFTER)
def after(view: View) -> Chart:
    return _by_batch(view, chosen_draft(view, "correct_batch", "reference", "normal").corrected_pca())


def _by_batch(view: View, found: SamplePca) -> Chart:
    values = column(phenotype(view), str(CONTROLS["correct_batch"].value(view)), setting="correct_batch")
    batches = batch_labels(values).loc[found.coordinates.index]
    reference = chosen_draft(view, "reference").settings.reference
    kinds = matching(phenotype(view).loc[batches.index], [reference] if reference else [], setting="reference")
    apart = ", beyond the references' difference from the others" if reference else ""
    note = f"Batch explains {found.explained_by(batches, kinds):.0%} of the spread drawn here{apart}."
    return Chart(sample_map(found, batches), found.coordinates.join(batches), note)
