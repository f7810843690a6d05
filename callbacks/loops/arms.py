"""The screen of all curves' arms, and one curve's arms in full."""

from dataclasses import replace
from typing import Any
from weakref import ref

import pandas as pd

from callbacks.components.differences import difference_columns, gene_table, phenotype_table
from callbacks.components.kaplan_meier import curves_chart
from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.saving import SAVED
from callbacks.loops.shapes import scatter_chart
from pages.components.choices import ONLY, default_group
from pages.components.grid import Column
from pages.components.models import name_columns, survival_spec
from pages.components.view import View
from pages.loops.arms import ARMED, BY, COLUMN, OWN_GENES, SCOPE, SURVIVAL, Panel
from pages.loops.shapes import answer_card
from pathtracer_core.downstream.loops import arms
from pathtracer_core.downstream.loops.differences import gene_differences, phenotype_differences
from pathtracer_core.downstream.screens import design_of, titles
from pathtracer_core.errors import InputError
from pathtracer_core.figures.curves.loops import ARM_COLOURS, shade_arms
from pathtracer_core.workspace.deferred import Deferred

_SCREENS = Deferred("Comparing the arms of every curve", 6)
_ARM_LABELS = ("First arm", "Second arm")


def _screen(view: View) -> pd.DataFrame:
    run, by = view.run, BY.value(view)
    if not by:
        raise InputError("This run has no phenotype columns to compare. The Details page adds some.")
    if by == SURVIVAL:
        spec = survival_spec(view)
        return _SCREENS.get((ref(run), spec), lambda: arms.survival_screen(run, spec))
    asked = by.removeprefix(COLUMN), tuple(ONLY.value(view))
    return _SCREENS.get((ref(run), asked), lambda: arms.column_screen(run, *asked))


@panel(Panel.ANSWER)
def answer(view: View) -> Any:
    table, trait = _screen(view), BY.value(view).removeprefix(COLUMN)
    if table["p"].isna().all():
        return answer_card(f"The arms cannot be tested against {trait}", f"{table['note'].mode()[0].capitalize()}.")
    how = (
        "Samples on a curve's two arms have like PTS but differ in the pathway's genes, which one score cannot show. "
        f"FDR < {arms.LEVEL}; pathways share genes, so these are not independent findings."
    )
    return answer_card(arms.screen_answer(table, trait), how)


@panel(Panel.SCREEN)
def screen(view: View) -> Table:
    table = _screen(view).join(view.run.pathways["description"])
    results = difference_columns(_ARM_LABELS, "curves")
    if BY.value(view) == SURVIVAL:
        ratio = Column("hazard_ratio", "HR", help="The second arm against the first, adjusted for PTS", width=70)
        results = [Column("events", "Events", "count", width=70), ratio, Column("p", "p", "p", width=76), results[-1]]
    shown = [*name_columns(view.run), Column("shape", "Shape", "text", width=76), *results]
    return Table(table, shown, click=Click(ARMED.key), height=352)


def _labels(view: View) -> pd.Series:
    return arms.arm_labels(view.run, arms.arms_of(view.run, ARMED.value(view)))


@panel(Panel.SCATTER)
def scatter(view: View) -> Chart:
    run, name, by, labels = view.run, ARMED.value(view), BY.value(view), _labels(view)
    column = default_group(view) if by == SURVIVAL else by.removeprefix(COLUMN)
    chart = scatter_chart(view, name, run.phenotype[column] if column else labels)
    shade_arms(chart.figure, run.layers["pds"].loc[name], labels)
    return replace(chart, data=pd.concat([chart.data, labels], axis=1).rename_axis("sample"))


@panel(Panel.PHENOTYPES)
def phenotypes(view: View) -> Table:
    name = ARMED.value(view)
    tests = phenotype_differences(view.run, arms.arms_of(view.run, name), tuple(ONLY.value(view)))
    return phenotype_table(tests, _ARM_LABELS, name)


@panel(Panel.GENES)
def genes(view: View) -> Table:
    run, name = view.run, ARMED.value(view)
    among = name if SCOPE.value(view) == OWN_GENES else None
    table = gene_differences(run, arms.arms_of(run, name), tuple(ONLY.value(view)), among)
    return gene_table(table, _ARM_LABELS, name)


@panel(Panel.SURVIVAL)
def survival(view: View) -> Chart:
    run, name = view.run, ARMED.value(view)
    result, reason = arms.arm_survival(run, name, design_of(run, survival_spec(view)))
    remarks = ["The hazard ratio and p are from a Cox model with PTS; the curves are not adjusted.", reason]
    return curves_chart(view, result, f"Arms of {titles(run)[name]}", remarks, ARM_COLOURS, height=340)


SAVED[Panel.PHENOTYPES] = lambda view: (_labels(view), {ARMED.key: ARMED.value(view)})
