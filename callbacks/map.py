"""Any result over all pathways, as a few themes."""

from typing import Any

from dash import html

from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.themes import collapsed
from callbacks.groups import shown_contrast
from callbacks.outcomes import drawable_ranking
from pages.components.choices import ONLY, PATHWAY
from pages.components.controls import Switch, set_button
from pages.components.grid import Column
from pages.components.groups import GROUP, contrast_controls, contrast_title, model_controls
from pages.components.models import (
    COVARIATES,
    INTERACTION,
    OUTCOME,
    coding_controls,
    name_columns,
    score_control,
    slope_control,
)
from pages.components.view import View
from pages.map import AN_OUTCOME, BRANCH, DRAWING, GROUPS, LOOPS, REFERENCES, RESULT, Panel
from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.downstream.map import results
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.errors import InputError
from pathtracer_core.figures.views import HIERARCHY, NETWORK, THEMES, map_figure

_ALL = Switch("all", "All pathways")
_READING = {
    THEMES: "A larger tile is a theme of more pathways.",
    HIERARCHY: "A tile of several pathways has the colour of its best; click it to look inside.",
    NETWORK: "A dot is a pathway and a cluster a theme; lines join those most alike in their genes.",
}


def _of_references(view: View) -> tuple[MapResult, str]:
    reference = (view.run.settings.reference or "").replace("=", " = ", 1)
    return results.of_references(view.run), f"Against {reference}"


def _of_groups(view: View) -> tuple[MapResult, str]:
    return results.of_contrast(view.run, shown_contrast(view)), contrast_title(view)


def _of_outcome(view: View) -> tuple[MapResult, str]:
    ranking = drawable_ranking(view)
    subject = f"{ranking.design.findings[0]}; {ranking.effect} ({ranking.test})"
    return results.of_outcome(view.run, ranking.tests, ranking.positive), subject


def _of_loops(view: View) -> tuple[MapResult, str]:
    return results.of_loops(view.run), "Shapes of the curves"


#: Each gives the result, and what it is in words.
_RESULTS = {REFERENCES: _of_references, GROUPS: _of_groups, AN_OUTCOME: _of_outcome, LOOPS: _of_loops}


def _chosen(view: View) -> tuple[MapResult, str]:
    result, subject = _RESULTS[RESULT.value(view)](view)
    if branch := BRANCH.value(view):
        result, subject = result.within(branch), f"{subject}, within {BRANCH.choices(view)[branch]}"
    if result.table.empty:
        raise InputError("No pathway in this part of Reactome has a result.")
    return result, subject


def _shown(view: View, result: MapResult) -> MapResult:
    return result if _ALL.value(view) else result.hits()


def _opens(view: View) -> Click:
    outcome = OUTCOME.value(view) if RESULT.value(view) == AN_OUTCOME else ""
    return Click(PATHWAY.key, view.onward("pathway", list=Panel.THEMES, result=RESULT.value(view), outcome=outcome))


@panel(Panel.CONTROLS)
def result_controls(view: View) -> list[Any]:
    if RESULT.value(view) == AN_OUTCOME:
        return [
            OUTCOME.render(view, w=190),
            *coding_controls(view, OUTCOME),
            COVARIATES.render(view, w=130, placeholder="Add"),
            INTERACTION.render(view, w=104),
            slope_control(view),
            ONLY.render(view, w=220, placeholder="All samples"),
            score_control(view),
        ]
    if RESULT.value(view) == GROUPS:
        return [GROUP.render(view, w=120), ONLY.render(view, w=220, placeholder="All samples")]
    return []


@panel(Panel.CONTRAST)
def contrast_menus(view: View) -> list[Any]:
    return contrast_controls(view) if RESULT.value(view) == GROUPS else []


@panel(Panel.MODEL)
def model_menus(view: View) -> list[Any]:
    return model_controls(view) if RESULT.value(view) == GROUPS else []


@panel(Panel.EXTENT, quiet=True)
def extent(view: View) -> Any:
    return _ALL.render(view) if _chosen(view)[0].table["hit"].any() else None


@panel(Panel.MAP)
def drawn_map(view: View) -> Chart:
    (result, subject), drawing, branch = _chosen(view), DRAWING.value(view), BRANCH.value(view)
    shown = _shown(view, result)
    figure, cut = map_figure(shown, drawing, branch)
    told: list[Any] = [html.B(_counts(result)), f"{cut} {subject}. {_READING[drawing]}"]
    note = html.P([_way_up(branch), *told], className="hint")
    return Chart(figure, shown.table, note, _opens(view), subject=subject)


def _counts(result: MapResult) -> str:
    hits, total = result.table[result.table["hit"]], len(result.table)
    if hits.empty:
        return f"None of {total:,} pathways {result.hits_do}."
    return f"{len(hits):,} of {total:,} pathways {result.hits_do}, in {hits['theme'].nunique():,} themes."


def _way_up(branch: str) -> Any:
    if not branch:
        return None
    above = ("", *reactome_hierarchy().lineages[branch])[-2]
    return set_button("‹ Up", {BRANCH.key: above}, size="compact-xs", mr="xs")


@panel(Panel.THEMES)
def theme_table(view: View) -> Table:
    result, subject = _chosen(view)
    table = _shown(view, result).with_common_genes().drop(columns="title")
    table = table.assign(result=table["trend"].map(result.legend), description=view.run.pathways["description"])
    shown = [
        *name_columns(view.run),
        Column("category", "Top level", "text", "Where Reactome lists this pathway", 210),
        Column("result", "Result", "text", width=160),
        Column("fdr", result.fdr_label[0].upper() + result.fdr_label[1:], "p", width=80),
        Column("common_genes", "Genes in common", "text", "Some of the genes that most of the theme has", 290),
    ]
    return collapsed(view, Table(table, shown, click=_opens(view), height=480, subject=subject))
