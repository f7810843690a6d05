"""The pathways that differ between any groups."""

from functools import partial
from typing import Any
from weakref import ref

import pandas as pd
from dash import dcc, html

from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.themes import collapsible
from pages.components.choices import PATHWAY, colour_by, score_label
from pages.components.grid import Column
from pages.components.groups import GROUP, SHOWN, SLOPED, contrast_controls, contrast_title, group_spec, model_controls
from pages.components.models import name_columns, slope_control
from pages.components.summary import folded_summary
from pages.components.view import View
from pages.groups import BOXED, Panel
from pages.pathways import SEARCH
from pathtracer_core.downstream.filters import passing
from pathtracer_core.downstream.groups.comparison import GroupComparison, compare_groups, needs_shuffles
from pathtracer_core.downstream.groups.summaries import leading_means
from pathtracer_core.downstream.screens import titles
from pathtracer_core.errors import InputError
from pathtracer_core.figures.groups import contrast_volcano, dot_plot
from pathtracer_core.figures.theme import p_phrase
from pathtracer_core.figures.views import compared_scores, group_boxes
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.workspace.deferred import Deferred

_SHUFFLED = Deferred("Scoring again with the groups shuffled", kept=4)
_unshuffled = per_run(compare_groups)


def comparison(view: View) -> GroupComparison:
    run, spec = view.run, group_spec(view)
    if needs_shuffles(run, spec):
        return _SHUFFLED.get((ref(run), spec), partial(compare_groups, run, spec, workers=1))
    return _unshuffled(run, spec)


def shown_contrast(view: View) -> pd.DataFrame:
    return comparison(view).contrast(SHOWN.value(view))


def _opens(view: View) -> Click:
    return Click(PATHWAY.key, view.onward("pathway", list=Panel.TABLE), colour_by(GROUP.value(view)))


@panel(Panel.CONTRAST)
def contrast_menus(view: View) -> list[Any]:
    return contrast_controls(view, width=200)


@panel(Panel.MODEL)
def model_menus(view: View) -> list[Any]:
    return model_controls(view)


@panel(Panel.SLOPES)
def slopes(view: View) -> Any:
    return slope_control(view, SLOPED)


@panel(Panel.SUMMARY, quiet=True)
def summary(view: View) -> Any:
    result = comparison(view)
    design = result.design
    line = f"Patients: {design.summary}." + f" {result.caution}." * bool(result.caution)
    return folded_summary(view, line, design.model.rows, design.findings)


@panel(Panel.TABLE)
def contrast_table(view: View) -> Table:
    run, tests, test = view.run, shown_contrast(view), comparison(view).tests[SHOWN.value(view)]
    table = tests[passing(run, SEARCH.value(view), None, None)[tests.index]].join(run.pathways["description"])
    shown = [
        *name_columns(run),
        Column(
            "stands_out", "Stands out", "mark", f"Both FDRs are below {LEVEL}, and so is that of any difference", 62
        ),
        Column("direction", "Direction", "direction", "Which way most of the genes' shift goes"),
        Column("effect", "Effect", help=f"The difference in {score_label(run)}, adjusted for any covariates", width=66),
        Column("t", "t", help="The effect in standard errors", width=66),
        Column("fdr", "FDR", "p", f"That the score differs ({test or 'no valid test'})", 72),
        Column(
            "fdr_specific",
            "Specific FDR",
            "p",
            "That its genes move more than other genes, one way or both",
            72,
        ),
    ]
    counts = (
        f"{tests['stands_out'].sum():,} of {len(tests):,} pathways stand out; {(tests['fdr'] < LEVEL).sum():,} differ."
    )
    link = dcc.Link("See them on the map", view.onward("map", result="groups"))
    note = html.P([html.B(contrast_title(view)), f". {counts} ", link], className="hint")
    return collapsible(
        view, Table(table, shown, note, Click(BOXED.key), "max(260px, 100vh - 385px)", subject=contrast_title(view))
    )


def _boxed(view: View) -> str:
    return BOXED.value(view) if BOXED.value(view) in view.run.pathways.index else shown_contrast(view).index[0]


@panel(Panel.BOXED, quiet=True)
def boxed_pathway(view: View) -> Any:
    name = _boxed(view)
    return dcc.Link(
        html.B(titles(view.run)[name]), view.href("pathway", **{PATHWAY.key: name}, **colour_by(GROUP.value(view)))
    )


@panel(Panel.BOXES)
def boxes(view: View) -> Chart:
    run, result = view.run, comparison(view)
    design, name = result.design, _boxed(view)
    tested = bool(result.contrasts.loc[[name], "p"].notna().any())
    told = [
        f"p: against {design.against or 'the rest'}, by {' or '.join(dict.fromkeys(result.tests.values()))}."
    ] * tested
    if tested and len(design.levels) > 2:
        told.append(f"Any difference between the groups: {p_phrase(result.pathways.at[name, 'p'])}.")
    table = pd.concat(compared_scores(run, result, name), axis=1).rename_axis("sample")
    figure = group_boxes(run, result, name)
    return Chart(figure, table, html.Div([html.P(line, className="hint") for line in told]), subject=name)


@panel(Panel.DOTS)
def dots(view: View) -> Chart:
    run, result = view.run, comparison(view)
    means = leading_means(run, result)
    figure = dot_plot(result, means, titles(run), signed=run.method.signed)
    return Chart(
        figure, lambda: result.contrasts.loc[means.index], click=_opens(view), subject=f"By {GROUP.value(view)}"
    )


@panel(Panel.VOLCANO)
def volcano_plot(view: View) -> Chart:
    tests = shown_contrast(view)
    if tests["p"].isna().all():
        raise InputError("There is no valid p to plot.")
    figure = contrast_volcano(tests, titles(view.run), f"Difference in {score_label(view.run)}")
    return Chart(figure, tests, contrast_title(view), _opens(view), subject=contrast_title(view))


@panel(Panel.CONTRASTS)
def all_contrasts(view: View) -> Table:
    return Table(comparison(view).contrasts, subject=GROUP.value(view))


@panel(Panel.OVERALL)
def overall(view: View) -> Table:
    return Table(comparison(view).pathways, subject=GROUP.value(view))
