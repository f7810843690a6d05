"""A run's findings in its validation cohorts."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, Table, panel
from pages.components.choices import PATHWAY, score_label
from pages.components.controls import Choice
from pages.components.grid import Column
from pages.components.models import COVARIATES, OUTCOME, coding_controls, name_columns, question
from pages.components.panels import facts, notice
from pages.components.view import View
from pages.validate.cohorts import cohorts_of
from pages.validate.page import CARRY, USED, Panel
from pathtracer_core.downstream import validation as words
from pathtracer_core.downstream.screens import ModelSpec, design_of, screen, titles
from pathtracer_core.downstream.survival import by_pathway, by_values
from pathtracer_core.downstream.validation import Validation
from pathtracer_core.errors import InputError
from pathtracer_core.figures import validation as figures
from pathtracer_core.figures.curves.curve import curve_data
from pathtracer_core.figures.survival import curve_table
from pathtracer_core.figures.theme import p_phrase
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.cohorts.attached import DISCOVERY, ValidationCohort
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.runs.run import Run

_BY_PATHWAY = Click(PATHWAY.key)


def validation_of(view: View) -> Validation:
    asked, used = question(view, OUTCOME).changed(covariates=tuple(COVARIATES.value(view))), USED.value(view)
    cohorts = tuple(cohort for cohort in cohorts_of(view) if cohort.id in used or not used)
    return _validation(view.run, asked, cohorts, CARRY.value(view))


@per_run
def _validation(run: Run, asked: ModelSpec, cohorts: tuple[ValidationCohort, ...], carried: str) -> Validation:
    return Validation(
        screen(run, asked, "scores"), design_of(run, asked), cohorts, carried, asked.settings.subset, asked.cap
    )


def _menu(view: View) -> Choice:
    return Choice(PATHWAY.key, "Pathway", titles(view.run)[validation_of(view).pathways.index].to_dict())


@panel(Panel.CONTROLS, quiet=True)
def controls(view: View) -> list[Any]:
    return [*coding_controls(view, OUTCOME), USED.render(view, w=210, placeholder="All cohorts")]


def counts(validation: Validation) -> dict[str, str]:
    verdicts = validation.pathways["verdict"]
    untested = {"Not scored in any cohort": f"{count:,}"} if (count := (verdicts == words.UNTESTED).sum()) else {}
    differing = {"Cohorts differ": f"{count:,}"} if (count := (verdicts == words.DIFFERING).sum()) else {}
    return {
        "Validation cohorts": f"{len(validation.cohorts):,}",
        "Their samples": f"{sum(len(cohort.design.rows) for cohort in validation.cohorts):,}",
        "Carried forward": f"{(verdicts != words.LEFT).sum():,} of {len(verdicts):,}",
        "Replicated": f"{(verdicts == words.REPLICATED).sum():,}",
        "Opposite": f"{(verdicts == words.OPPOSITE).sum():,}",
        **differing,
        **untested,
    }


@panel(Panel.SUMMARY)
def summary(view: View) -> Any:
    try:
        validation = validation_of(view)
    except InputError as error:
        return html.Div(notice(str(error)), className="card blocking")
    lacking = [cohort.name for cohort in validation.cohorts if cohort.scores.isna().all(axis=1).mean() > 0.5]
    cautions = [
        f"'{name}' lacks the genes of most pathways. Under Cohorts, below, you can refit the run on the shared genes."
        for name in lacking
    ]
    lines = [html.P(text, className="caution") for text in cautions]
    return html.Div([facts(counts(validation)), *lines], className="card compare-summary")


@panel(Panel.PATHWAY_MENU)
def pathway_menu(view: View) -> Any:
    return _menu(view).render(view, w=None, flex=1, label=None, **{"aria-label": "Pathway"})


@panel(Panel.FOREST)
def forest(view: View) -> Chart:
    validation, pathway = validation_of(view), _menu(view).value(view)
    effects, row = validation.effects(pathway), validation.pathways.loc[pathway]
    spread = f"Heterogeneity: I² = {row['i2']:.0%}, τ² = {row['tau2']:.2g}, {p_phrase(row['p_heterogeneity'])}"
    figure = figures.pooled_forest(effects, validation.design.kind, spread if row["cohorts"] > 1 else "")
    tested = f"replication {p_phrase(row['p_replication'])}, and FDR = {row['fdr']:.2g}"
    verdict = {
        words.LEFT: "Not carried forward, so its p is not corrected for the choice of pathway.",
        words.DIFFERING: "The cohorts differ by more than chance, so their average is uncertain. Read each on its own.",
        words.UNTESTED: "No cohort has an estimate: its genes were not measured, or the model failed.",
    }.get(row["verdict"], f"{row['verdict'].capitalize()}: {tested} over the pathways carried forward.")
    if row["verdict"] in (words.REPLICATED, words.OPPOSITE) and row["p"] >= LEVEL:
        verdict += " These cohorts agree, but are too few to narrow the pooled interval, which allows for others."
    return Chart(figure, effects, verdict, subject=pathway)


@panel(Panel.SCATTER)
def scatter(view: View) -> Chart:
    validation = validation_of(view)
    table, chosen = validation.pathways, _menu(view).value(view)
    figure = figures.replication_scatter(table, titles(view.run), validation.design.kind, chosen)
    return Chart(figure, table, click=_BY_PATHWAY)


@panel(Panel.CURVES)
def curves(view: View) -> Chart:
    run, validation, pathway = view.run, validation_of(view), _menu(view).value(view)
    if validation.design.kind != "survival":
        raise InputError("This outcome is not survival, so it has no Kaplan-Meier curves.")
    views = {DISCOVERY: by_pathway(run, validation.design, pathway)}
    for cohort in validation.cohorts:
        if cohort.scores.loc[pathway].nunique() > 1:
            with suppress(InputError):  # The note names it.
                views[cohort.name] = by_values(cohort.design, cohort.scores.loc[pathway], "median")
    lacking = [cohort.name for cohort in validation.cohorts if cohort.name not in views]
    note = f"{score_label(run)} of {titles(run)[pathway]}." + f" No split in {', '.join(lacking)}." * bool(lacking)
    steps = {name: each.stacked(curve_table) for name, each in views.items()}
    data = pd.concat(steps, names=["cohort"]).reset_index(level="cohort")
    return Chart(figures.survival_by_cohort(views), data, note, subject=pathway)


@panel(Panel.PLACED)
def placed(view: View) -> Chart:
    run, pathway = view.run, _menu(view).value(view)
    own = run.trace(pathway)
    cohorts = [cohort for cohort in validation_of(view).cohorts if cohort.scores.loc[pathway].notna().any()]
    traces = {cohort.name: (run.trace(pathway, cohort.expression), cohort.phenotype.index) for cohort in cohorts}

    def data() -> pd.DataFrame:
        parts = {DISCOVERY: (own, run.samples), **traces}.items()
        return pd.concat(curve_data(trace, pd.Series(name, samples, name="cohort")) for name, (trace, samples) in parts)

    return Chart(figures.cohorts_on_curve(own, run.samples, traces), data, subject=pathway)


@panel(Panel.TABLE)
def replication(view: View) -> Table:
    validation = validation_of(view)
    table, (name, ratio) = validation.pathways, words.EFFECTS[validation.design.kind]
    shown_as = {f"effect{side}": table[f"coef{side}"] for side in ("_discovery", "")}
    table = table.assign(**{key: np.exp(coef.clip(upper=99)) if ratio else coef for key, coef in shown_as.items()})
    shown = [
        *(replace(column, width=76 if column.kind == "text" else 150) for column in name_columns(view.run)),
        Column("verdict", "Verdict", "text", width=108),
        Column("effect_discovery", "Discovery", help=f"{name} per SD", width=86),
        Column("effect", "Validation", help=f"Pooled {name.lower()} per SD", width=88),
        Column("p_replication", "Replication p", "p", "That these cohorts show an effect", 98),
        Column("fdr", "FDR", "p", "Over the pathways carried forward", 70),
        Column("i2", "I²", help="The share of the variation that lies between cohorts", width=56),
    ]
    return Table(table.join(view.run.pathways["description"]), shown, click=_BY_PATHWAY, height=400)


@panel(Panel.SCORES)
def scores(view: View) -> Table:
    parts = {cohort.name: cohort.scores.T for cohort in cohorts_of(view)}
    if not parts:
        raise InputError("This run has no validation cohort. Attach one on the Validate page.")
    return Table(pd.concat(parts, names=["cohort"]))


@panel(Panel.METHODS)
def methods(view: View) -> Any:
    paragraph = validation_of(view).paragraph
    copy = dmc.CopyButton("Copy", value=paragraph, copiedChildren="Copied", variant="subtle", size="compact-xs")
    return html.P([paragraph, " ", copy], className="prose")
