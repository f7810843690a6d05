"""What the Kaplan-Meier figures of the Survival and Pathway pages share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from callbacks.components.panels import Chart, panel
from pages.components.choices import PATHWAY
from pages.components.kaplan_meier import BANDS, SPLIT, WITHIN, Shared
from pages.components.models import ENDPOINT, TESTED, coding_controls, model_summary, model_words, survival_spec
from pages.components.view import View
from pathtracer_core.downstream.groups.directions import baseline
from pathtracer_core.downstream.screens import ModelSpec, design_of, titles
from pathtracer_core.downstream.survival import SurvivalView, by_pathway, split_directions
from pathtracer_core.figures.survival import curve_table, survival_figure
from pathtracer_core.figures.theme import p_phrase
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.direction import in_words
from pathtracer_core.runs.run import Run


@panel(Shared.CODING)
def coding(view: View) -> list[Any]:
    return coding_controls(view, ENDPOINT)


@panel(Shared.SUMMARY, quiet=True)
def summary(view: View) -> Any:
    return model_summary(view, survival_spec(view))


def factor(view: View) -> pd.Series | None:
    return view.run.phenotype[name] if (name := WITHIN.value(view)) else None


def split_by_score(view: View, layer: str) -> SurvivalView:
    choices = PATHWAY.value(view), layer, SPLIT.value(view), WITHIN.value(view)
    return _split_by_score(view.run, survival_spec(view), *choices)


@per_run
def _split_by_score(run: Run, asked: ModelSpec, pathway: str, layer: str, split: str, within: str) -> SurvivalView:
    return by_pathway(run, design_of(run, asked), pathway, layer, split, run.phenotype[within] if within else None)


def score_chart(view: View, layer: str, height: int) -> Chart:
    result, pathway = split_by_score(view, layer), PATHWAY.value(view)
    label = TESTED.choices(view)[layer]
    remarks = [
        cuts_remark(result, label),
        _genes_remark(view.run, result, pathway),
        trained_remark(view.run, pathway) if result.trained else "",
    ]
    return curves_chart(view, result, f"{label} of {titles(view.run)[pathway]}", remarks, height=height)


def curves_chart(
    view: View,
    result: SurvivalView,
    title: str,
    remarks: list[str],
    colours: Mapping[str, str] | None = None,
    *,
    height: int,
) -> Chart:
    figure = survival_figure(result, title, colours, bands=BANDS.value(view), height=height)
    drawn = sum(len(part.patients) for part in result.comparisons.values())
    if absent := len(result.design.rows) - drawn:
        remarks = [
            *remarks,
            f"{absent:,} of {len(result.design.rows):,} patients have no group or level to be drawn in.",
        ]
    if result.stratified is not None and pd.notna(result.stratified.p):
        remarks = [f"Stratified by {result.factor}, log-rank {p_phrase(result.stratified.p)}.", *remarks]
    return Chart(figure, lambda: result.stacked(curve_table), " ".join(filter(None, remarks)))


def cuts_remark(result: SurvivalView, label: str) -> str:
    parts = list(result.comparisons.values())
    where = (
        f"within each level of {result.factor}"
        if result.factor
        else "at " + ", ".join(map("{:.3g}".format, parts[0].cuts))
    )
    searched = any("overstated" in note for part in parts for note in part.table["note"])
    return f"{label} is cut {where}." + " The cut was chosen to part the curves, so the HR is overstated." * searched


def _genes_remark(run: Run, result: SurvivalView, pathway: str) -> str:
    directions = {curve: in_words(way) for curve, way in split_directions(run, result, pathway).items()}
    ways = set(directions.values())
    each = "; ".join(f"{way} in '{curve}'" for curve, way in directions.items())
    told = f"{ways.pop()} in every group" if len(ways) == 1 else each
    return told and f"Against {baseline(run)}, the genes' direction is {told}."


def trained_remark(run: Run, pathway: str) -> str:
    return (
        "The genes were chosen on this outcome, so log-rank and Wald p-values would be too small and are not shown; "
        f"the intervals are a little too narrow. {run.method.title}'s own test is not of these groups "
        f"or this HR, but of the score against {model_words(run.settings)}: {p_phrase(run.pathways.at[pathway, 'p'])}."
    )
