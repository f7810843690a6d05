"""A run's findings in other cohorts."""

from enum import StrEnum
from typing import Any

from dash import html

from pages.components.choices import ONLY
from pages.components.controls import Choice, MultiChoice
from pages.components.models import COVARIATES, OUTCOME, missing_columns
from pages.components.panels import card, columns, download_menu, figure_card, slot, table_card, toolbar
from pages.components.view import View
from pages.registry import Page
from pages.validate import cohorts
from pathtracer_core.downstream.validation import CARRIED
from pathtracer_core.runs.cohorts.attached import cohort_ids
from pathtracer_core.workspace.current import workspace


class Panel(StrEnum):
    CONTROLS = "validation-controls"
    SUMMARY = "validation-summary"
    PATHWAY_MENU = "validation-pathway-menu"
    FOREST = "pooled-effect"
    SCATTER = "discovery-against-validation"
    CURVES = "survival-in-each-cohort"
    TABLE = "replication"
    PLACED = "cohorts-on-the-curve"
    SCORES = "validation-scores"
    METHODS = "validation-methods"


CARRY = Choice("carry", "Carry forward", CARRIED)
USED = MultiChoice(
    "cohorts", "Validate in", lambda view: {cohort.id: cohort.name for cohort in cohorts.cohorts_of(view)}
)


def has_cohorts(view: View) -> bool:
    return bool(cohort_ids(workspace().folder(view.run_id or "")))


def layout(view: View) -> list[Any]:
    if len(OUTCOME.choices(view)) == 1:
        how = "A finding is a pathway's effect on survival or another outcome. Add one on the Details page."
        return [missing_columns(view, "This run has no outcome, so there is no finding to validate", how)]
    if not has_cohorts(view):
        return [cohorts.attach_card(view)]
    listed = card(
        "Cohorts",
        "They are kept and exported with the run.",
        slot(cohorts.Panel.LIST, view),
        action=download_menu(Panel.SCORES, label="Their scores"),
    )
    results = [
        toolbar(
            OUTCOME.render(view, w=222, label="Discovery outcome"),
            COVARIATES.render(view, w=150, placeholder="Add", label="Discovery covariates"),
            ONLY.render(view, w=140, placeholder="All samples", label="Discovery samples"),
            CARRY.render(view, w=190),
            slot(Panel.CONTROLS, view),
        ),
        slot(Panel.SUMMARY, view),
        html.Div(_results(view), className="stack blockable"),
    ]
    form = cohorts.attach_card(view)
    # A file that has just been dropped draws the page afresh, and the form must then be in sight.
    return [form, listed, *results] if view.get(cohorts.FILES["expression"].key) else [*results, listed, form]


def _results(view: View) -> list[Any]:
    forest = "The diamond pools the validation cohorts, without discovery. Its width is the 95% interval."
    scatter = "Each dot is a pathway. Those that replicate have one sign in both. Click one."
    curves = "Each cohort's patients, split at its own median score. Time is in each cohort's own unit."
    rows = "Replicated: the discovery's sign, and FDR < 0.05 over the pathways carried forward. Click one."
    placed = "Cohorts should lie among the run's grey samples."
    table = table_card(Panel.TABLE, view, "Which pathways replicate", rows)
    on_curve = figure_card(Panel.PLACED, view, "The cohorts on the curve", placed, height=400, three_d=True)
    return [
        columns(
            figure_card(Panel.FOREST, view, "Effect in each cohort", forest, controls=[slot(Panel.PATHWAY_MENU, view)]),
            figure_card(Panel.SCATTER, view, "Discovery against validation", scatter, height=330),
            widths="3fr 2fr",
        ),
        figure_card(Panel.CURVES, view, "Survival in each cohort", curves),
        columns(table, on_curve, widths="3fr 2fr") if view.run.method.trace else table,
        card("Methods paragraph", "", slot(Panel.METHODS, view)),
    ]


PAGE = Page("validate", "Validate", layout, order=65)
