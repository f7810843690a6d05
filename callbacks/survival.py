"""Kaplan-Meier curves, a Cox screen of all pathways, and a Cox model with covariates."""

from contextlib import suppress
from dataclasses import replace
from html import unescape
from typing import Any

import numpy as np
import pandas as pd
from dash import dcc, html

from callbacks.components.kaplan_meier import curves_chart, factor, score_chart, split_by_score, trained_remark
from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.themes import collapsible
from pages.components.choices import PATHWAY
from pages.components.clusters import K, cluster_query, cluster_tests, describe_clusters, sample_clusters
from pages.components.controls import Choice
from pages.components.grid import Column
from pages.components.kaplan_meier import SPLIT, WITHIN
from pages.components.models import (
    TESTED,
    adjusted,
    missing_survival,
    model_words,
    name_columns,
    outcome_query,
    own_test_link,
    reason_column,
    slope_control,
    survival_spec,
)
from pages.components.panels import facts
from pages.components.view import View
from pages.survival import BASELINES, BY, CLUSTERS, COLUMN, FURTHER, SCORE, WITH_PATHWAY, Panel, cards
from pathtracer_core.downstream.screens import ModelSpec, design_of, gene_directions, screen, with_ratios
from pathtracer_core.downstream.survival import SurvivalView, by_clusters, by_column, pathways_cox
from pathtracer_core.errors import InputError
from pathtracer_core.figures.forest import forest_figure, ratio_text
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.theme import cluster_colours, format_p, group_colours
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.columns import condition, levels
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import with_themes
from pathtracer_core.stats.survival.cox import CoxModel

_NARROW = 130
_HEIGHT = 380


@panel(Panel.BODY)
def body(view: View) -> Any:
    return missing_survival(view) or cards(view)


def _groups(view: View) -> pd.Series:
    by = BY.value(view)
    return sample_clusters(view) if by == CLUSTERS else known_values(view.run.phenotype[by.removeprefix(COLUMN)])


def _largest_cluster(view: View) -> str | None:
    """Clusters have no natural first, and C1 is often the normal samples."""
    return str(_groups(view).mode()[0]) if BY.value(view) == CLUSTERS else None


def _drawn_groups(view: View) -> list[str]:
    """Only a group with patients in it can be the reference."""
    return levels(_groups(view).iloc[design_of(view.run, survival_spec(view)).rows])


_AGAINST = Choice("against", "Reference", _drawn_groups, _largest_cluster)


@panel(Panel.GROUPING)
def grouping_control(view: View) -> Any:
    return {SCORE: SPLIT.render(view, w=130), CLUSTERS: K.render(view, w=96)}.get(BY.value(view))


@panel(Panel.REFERENCE, quiet=True)
def reference_menu(view: View) -> Any:
    return None if BY.value(view) == SCORE else _AGAINST.render(view, w=100 if BY.value(view) == CLUSTERS else 140)


def _comparison(view: View) -> SurvivalView:
    if BY.value(view) == SCORE:
        return split_by_score(view, TESTED.value(view))
    if BY.value(view) == CLUSTERS:
        design = design_of(view.run, survival_spec(view))
        return by_clusters(view.run, design, _groups(view), factor(view), _AGAINST.value(view), cluster_tests(view))
    name = BY.value(view).removeprefix(COLUMN)
    return _by_column(view.run, survival_spec(view), name, WITHIN.value(view), _AGAINST.value(view))


@per_run
def _by_column(run: Run, spec: ModelSpec, name: str, within: str, reference: str) -> SurvivalView:
    groups, strata = known_values(run.phenotype[name]), run.phenotype[within] if within else None
    return by_column(run, design_of(run, spec), groups, strata, reference)


@panel(Panel.CURVES)
def curves(view: View) -> Chart:
    if BY.value(view) == SCORE:
        return score_chart(view, TESTED.value(view), _HEIGHT)
    result, groups = _comparison(view), _groups(view)
    colours = (cluster_colours if BY.value(view) == CLUSTERS else group_colours)(groups)
    remarks = [describe_clusters(view)] if BY.value(view) == CLUSTERS else []
    if result.trained:
        remarks.append(
            "The scores behind the clusters were trained on this outcome or chosen by it, so there is no valid p."
        )
    if all(len(part.curves) == 1 for part in result.comparisons.values()):
        remarks.append("The patients fall in one group, so there is nothing to compare. Choose another grouping.")
    chart = curves_chart(view, result, f"By {groups.name}", remarks, colours, height=_HEIGHT)
    if BY.value(view) != CLUSTERS:
        return chart
    link = dcc.Link("See or change them in the heatmap.", view.href("heatmap", **cluster_query(view)))
    return replace(chart, note=html.P([chart.note, " ", link], className="hint"))


@panel(Panel.GROUPS)
def group_table(view: View) -> Table:
    result = _comparison(view)
    table = result.stacked(lambda part: part.table.assign(reference=part.table.index == part.reference).reset_index())
    table["median_text"] = [_median_text(row) for row in table.itertuples()]
    table["ratio_text"] = [ratio_text(row, row.reference) for row in table.itertuples()]
    parts = [table[name].map(told_apart(table[name], 22)).map(unescape) for name in table.filter(["within", "group"])]
    table["name"] = pd.concat(parts, axis=1).agg(", ".join, axis=1)
    shown = [
        Column("name", "Group", "name", width=84),
        Column("n", "n", "count", "Patients", 54),
        Column("events", "Events", "count", width=60),
        Column("median_text", "Median (95% CI)", "text", "When half have had the event. NR: not reached", 140),
        Column("ratio_text", "HR (95% CI)", "text", "Against the reference group, adjusted for nothing", 134),
        Column("p", "p", "p", "Wald test of the hazard ratio", 62),
    ]
    unbounded = dict.fromkeys(table["note"][table["hazard_ratio"].isna()])
    notes = [html.P(f"{note.capitalize()}.", className="hint") for note in unbounded]
    return Table(table, shown, html.Div(notes), height=240)


def _median_text(row: Any) -> str:
    median, low, high = (
        "NR" if pd.isna(time) else f"{time:.0f}" if time >= 100 else f"{time:.3g}"
        for time in (row.median, row.median_low, row.median_high)
    )
    return "not reached" if median == low == "NR" else f"{median} ({low} to {high})"


@panel(Panel.PATIENTS)
def patients(view: View) -> Table:
    table = _comparison(view).stacked(lambda part: part.patients)
    return Table(table.set_index(view.run.samples[table.pop("row")].rename("sample")))


def _screened(view: View) -> ModelSpec:
    """Each score alone; but supervised scores have a p only in the model that they were made with."""
    asked, settings = survival_spec(view), view.run.settings
    own = asked.changed(covariates=settings.covariates, interaction=settings.interaction, slopes=settings.slopes)
    with suppress(InputError):
        if view.run.method.supervised and judge(view.run, design_of(view.run, own)).own_p is not None:
            return own
    return asked


def _screen_note(view: View, asked: ModelSpec, table: pd.DataFrame) -> Any:
    run, design = view.run, design_of(view.run, asked)
    if way_out := own_test_link(view, design):
        why = "Largest effect first. The genes were chosen on this outcome, so only the run's own model has a p. "
        return html.P([why, way_out], className="hint")
    small, hits = (table[["p", "fdr"]] < 0.05).sum()
    counts = f"{small:,} of {len(table):,} have p < 0.05; {hits:,} have FDR < 0.05. "
    if table["p"].isna().all():
        counts = f"No pathway has a result ({table['note'].mode()[0]}). "
    if judge(run, design).circular == "outcome":  # Any other covariates would leave no p.
        own = f"p is {run.method.title}'s own, for {model_words(asked.settings)}; the HR is cross-validated."
        return html.P(counts + own, className="hint")
    link = dcc.Link("Adjust for covariates", view.href("outcomes", **outcome_query(view), layer=TESTED.value(view)))
    return html.P([counts, link], className="hint")


@panel(Panel.SCREEN)
def cox_screen(view: View) -> Table:
    asked = _screened(view)
    tests = screen(view.run, asked, TESTED.value(view))
    table = with_ratios(tests).assign(description=view.run.pathways["description"])
    table = table.iloc[np.lexsort((-(table["coef"] / table["se"]).abs(), table["p"]))]
    table["direction"] = gene_directions(view.run, asked)
    shown = [
        *name_columns(view.run),
        Column("ratio", "HR", help="Hazard ratio per SD of the score", width=56),
        Column("direction", "Direction", "direction", "How its genes go with earlier events"),
        Column("p", "p", "p", tests.attrs["test"], 66),
        Column("fdr", "FDR", "p", "Benjamini-Hochberg, over all pathways", 66),
        *reason_column(table),
    ]
    if shown[-1].field == "note":  # The card is narrow, so the names make room for the notes.
        shown = [replace(column, width=_NARROW) if column.kind == "name" else column for column in shown]
    if own_test_link(view, design_of(view.run, asked)):
        shown = [column for column in shown if column.field not in ("p", "fdr", "note")]
    click, note = Click(PATHWAY.key, also={BY.key: SCORE}), _screen_note(view, asked, table)
    return collapsible(view, Table(with_themes(view.run, table), shown, note, click, height=226))


@panel(Panel.BASELINES)
def baseline_menu(view: View) -> Any:
    baselines = BASELINES.render(view, w=150, placeholder="The first") if BASELINES.choices(view) else None
    return [baselines, slope_control(view)]


def _model_spec(view: View) -> tuple[ModelSpec, tuple[str, ...]]:
    baselines = dict(condition(view.run.phenotype, text) for text in BASELINES.value(view))
    asked = replace(adjusted(view, survival_spec(view)), reference_levels=tuple(baselines.items()))
    pathways = ([PATHWAY.value(view)] if WITH_PATHWAY.value(view) else []) + FURTHER.value(view)
    return asked, tuple(dict.fromkeys(pathways))


@per_run
def _model(run: Run, asked: ModelSpec, pathways: tuple[str, ...], layer: str) -> CoxModel:
    return pathways_cox(run, design_of(run, asked), pathways, layer)


@panel(Panel.FOREST)
def forest(view: View) -> Chart:
    run, (asked, pathways) = view.run, _model_spec(view)
    model, design = _model(run, asked, pathways, TESTED.value(view)), design_of(run, asked)
    shown = {"Patients": f"{model.n:,}", "Events": f"{model.events:,}"}
    remarks = [str(found) for found in design.findings if found not in design_of(run, survival_spec(view)).findings]
    remarks = [f"{remark}." for remark in remarks if remark != str(design.findings[0])]
    remarks += [f"{row.term} {row.level}".strip() + f": {row.note}." for row in model.table.itertuples() if row.note]
    if pathways and judge(run, design).circular == "outcome":
        remarks.append(trained_remark(run, pathways[0]))
    else:
        shown |= {"Concordance": f"{model.concordance:.3f}", "Likelihood-ratio p": format_p(model.likelihood_ratio.p)}
    if pathways and design.interacting:
        remarks.append("A row with × is the factor by which the score's HR changes. Other terms are at the mean score.")
    if model.events < 10 * model.terms["degrees_of_freedom"].sum():
        remarks.append("With fewer than ten events for each hazard ratio, the estimates are unsteady.")
    note = [facts(shown), *(html.P(remark, className="hint") for remark in remarks)]
    return Chart(forest_figure(model.table), model.table, note, subject=f"Cox model of {model_words(asked.settings)}")


@panel(Panel.HAZARDS)
def hazards(view: View) -> Table:
    model = _model(view.run, *_model_spec(view), TESTED.value(view))
    whole = [model.terms["degrees_of_freedom"].sum(), model.likelihood_ratio.p, model.proportional_hazards.p]
    overall = pd.DataFrame([whole], pd.Index(["Whole model"], name="term"), model.terms.columns)
    shown = [
        Column("term", "Term", "name", width=120),
        Column("p", "p of term", "p", "Wald test of all its levels; likelihood-ratio test for the whole model", 80),
        Column("p_proportional", "p of change", "p", "Score test on scaled Schoenfeld residuals", 94),
    ]
    return Table(pd.concat([model.terms, overall]), shown, height=320)
