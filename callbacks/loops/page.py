"""The curves that loop, and one pathway's PTS against its PDS."""

from typing import Any

import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, panel
from pages.components.choices import colour_values, default_group
from pages.components.controls import set_button
from pages.components.panels import facts, link_button, toolbar
from pages.components.view import View
from pages.loops.page import GALLERY_PAGE, LOOPED, PAGE_SIZE, SELECTED, Panel, gallery_pathways
from pathtracer_core.downstream.loops import PDS, PTS, compared_layers, most_looped
from pathtracer_core.errors import InputError
from pathtracer_core.figures.curves.curve import CurveStyle, curve_data, curve_figure, score_hover
from pathtracer_core.figures.curves.gallery import gallery_figure
from pathtracer_core.figures.curves.loops import correlation_histogram, loop_map, pts_against_pds

_CHOOSE = Click(LOOPED.key)
#: Half a page is too narrow for the axes' titles from the usual distance.
_FURTHER_BACK = {"x": 0.58, "y": -1.72, "z": 1.85}


@panel(Panel.HISTOGRAM)
def histogram(view: View) -> Chart:
    table = most_looped(view.run)
    return Chart(correlation_histogram(table), table)


@panel(Panel.MAP)
def loop_index(view: View) -> Chart:
    table = most_looped(view.run)
    return Chart(loop_map(table), table, click=_CHOOSE)


@panel(Panel.PAGER)
def pager(view: View) -> list[Any] | None:
    if len(GALLERY_PAGE.choices(view)) < 2:
        return None
    return [GALLERY_PAGE.render(view, w=140), GALLERY_PAGE.stepper(-1, "‹ Back"), GALLERY_PAGE.stepper(1, "More ›")]


@panel(Panel.GALLERY)
def gallery(view: View) -> Chart:
    run, start = view.run, (int(GALLERY_PAGE.value(view) or 1) - 1) * PAGE_SIZE
    names = gallery_pathways(view)[start : start + PAGE_SIZE]
    if not names:
        raise InputError("No curve of this run has that shape.")
    table, group = most_looped(run).loc[names], default_group(view)
    groups = run.phenotype[group] if group else pd.Series("all samples", run.samples)
    return Chart(gallery_figure({name: run.trace(name) for name in names}, table, groups), table, click=_CHOOSE)


@panel(Panel.FACTS)
def loop_facts(view: View) -> list[Any]:
    name = LOOPED.value(view)
    row = view.run.pathways.loc[name]
    shown = {"Shape": row["shape"], "Loop index": f"{row['loop_index']:.2f}", "r": f"{row['r_pts_pds']:.2f}"}
    return [facts(shown), link_button("Open pathway", view.href("pathway", name=name))]


@panel(Panel.SCATTER)
def scatter(view: View) -> Chart:
    run, name, selected = view.run, LOOPED.value(view), SELECTED.value(view)
    scores = pd.DataFrame({label: run.layers[layer].loc[name] for label, layer in compared_layers(run).items()})
    colour = colour_values(view, name)
    data = pd.concat([scores.assign(selected=False if selected is None else selected), colour], axis=1)
    note = None if selected is None else _selection_note(int(selected.sum()))
    figure = pts_against_pds(scores[PTS], scores[PDS], colour, selected)
    return Chart(figure, data.rename_axis("sample"), note, select=SELECTED.key, subject=name)


def _selection_note(count: int) -> Any:
    text = html.P(f"{count:,} sample{'s' * (count > 1)} selected. The download marks them.", className="hint")
    return toolbar(text, set_button("Clear selection", {SELECTED.key: ""}, size="compact-xs"))


@panel(Panel.CURVE)
def curve(view: View) -> Chart:
    run, name = view.run, LOOPED.value(view)
    trace, colour = run.trace(name), colour_values(view, name)
    figure = curve_figure(trace, colour, CurveStyle(highlighted=SELECTED.value(view)), score_hover(run, name))
    figure.layout.scene.camera.eye = _FURTHER_BACK
    return Chart(figure, lambda: curve_data(trace, colour), subject=name)
