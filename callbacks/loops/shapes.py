"""The curves that loop or fold, and one pathway's PTS against its PDS."""

from typing import Any

import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, panel
from callbacks.components.selection import selection_note
from pages.components.choices import colour_values
from pages.components.panels import facts, link_button, toolbar
from pages.components.selection import SELECTED
from pages.components.view import View
from pages.loops.shapes import GALLERY_PAGE, LOOPED, PAGE_SIZE, Panel, gallery_table
from pages.pathway.page import chooser
from pathtracer_core.downstream.defaults import groups_by
from pathtracer_core.downstream.loops.scores import compared_layers
from pathtracer_core.downstream.loops.shapes import by_evidence, references_remark
from pathtracer_core.errors import InputError
from pathtracer_core.figures.curves.curve import CurveStyle, curve_data, curve_figure, score_hover
from pathtracer_core.figures.curves.gallery import gallery_figure
from pathtracer_core.figures.curves.loops import correlation_histogram, loop_map, pts_against_pds
from pathtracer_core.figures.theme import format_p

_CHOOSE = Click(LOOPED.key)
#: Half a page is too narrow for the axes' titles from the usual distance.
_FURTHER_BACK = {"x": 0.58, "y": -1.72, "z": 1.85}


@panel(Panel.HISTOGRAM)
def histogram(view: View) -> Chart:
    table = by_evidence(view.run)
    return Chart(correlation_histogram(table), table)


@panel(Panel.MAP)
def loop_index(view: View) -> Chart:
    table = by_evidence(view.run)
    return Chart(loop_map(table), table, click=_CHOOSE)


@panel(Panel.PAGER)
def pager(view: View) -> list[Any] | None:
    if len(GALLERY_PAGE.choices(view)) < 2:
        return None
    return [GALLERY_PAGE.render(view, w=140), GALLERY_PAGE.stepper(-1, "‹ Back"), GALLERY_PAGE.stepper(1, "More ›")]


@panel(Panel.GALLERY)
def gallery(view: View) -> Chart:
    run, start = view.run, (int(GALLERY_PAGE.value(view) or 1) - 1) * PAGE_SIZE
    table, groups = gallery_table(view).iloc[start : start + PAGE_SIZE], groups_by(run, None)
    if table.empty:
        raise InputError("No curve of this run has that shape.")
    return Chart(gallery_figure({name: run.trace(name) for name in table.index}, table, groups), table, click=_CHOOSE)


@panel(Panel.CHOOSER)
def gallery_chooser(view: View) -> list[Any]:
    return chooser(view, LOOPED, gallery_table(view).index)


@panel(Panel.FACTS)
def loop_facts(view: View) -> list[Any]:
    run, name = view.run, LOOPED.value(view)
    row = run.pathways.loc[name]
    test = {"Hollowness": f"{row['hollowness']:.2f}", "Loop p": format_p(row["p_loop"])}
    shown = {
        "Shape": row["shape"],
        **({**test, "Loop FDR": format_p(row["fdr_loop"])} if run.loops_tested else {"Loop test": "not done"}),
        "Loop index": f"{row['loop_index']:.2f}",
        "r on the lead curve": f"{row['r_pts_pds']:.2f}",
    }
    arms = link_button("Compare its arms", view.href("loops", part="arms", name=name))
    links = [link_button("Read its genes", view.href("pathway", name=name)), arms if row["shape"] != "open" else None]
    remark = references_remark(run, name)
    return [toolbar(facts(shown), html.Div(className="spacer"), *links), remark and html.P(remark, className="caution")]


def scatter_chart(view: View, name: str, colour: pd.Series) -> Chart:
    run, selected = view.run, SELECTED.value(view)
    scores = pd.DataFrame({label: run.layers[layer].loc[name] for label, layer in compared_layers(run).items()})
    data = pd.concat([scores.assign(selected=False if selected is None else selected), colour], axis=1)
    figure = pts_against_pds(scores, colour, score_hover(run, name), selected)
    return Chart(figure, data.rename_axis("sample"), selection_note(view), select=SELECTED.key, subject=name)


@panel(Panel.SCATTER)
def scatter(view: View) -> Chart:
    name = LOOPED.value(view)
    return scatter_chart(view, name, colour_values(view, name))


@panel(Panel.CURVE)
def curve(view: View) -> Chart:
    run, name = view.run, LOOPED.value(view)
    trace, colour = run.trace(name), colour_values(view, name)
    figure = curve_figure(trace, colour, CurveStyle(highlighted=SELECTED.value(view)), score_hover(run, name))
    figure.layout.scene.camera.eye = _FURTHER_BACK
    return Chart(figure, lambda: curve_data(trace, colour), subject=name)
