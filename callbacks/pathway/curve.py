"""The rotatable curve and its controls."""

from typing import Any

from dash import html

from callbacks.components.panels import Chart, Click, panel
from pages.components.choices import GENE, PATHWAY, SAMPLE, colour_values, colours_by_gene, score_label
from pages.components.panels import facts
from pages.components.selection import SELECTED
from pages.components.view import View
from pages.pathway.curve import AXES, CURVE, LINES, Panel, trace_of
from pathtracer_core.downstream.loops.shapes import references_remark
from pathtracer_core.figures.curves.curve import CurveStyle, curve_data, curve_figure, score_hover
from pathtracer_core.methods.base import Trace


@panel(Panel.CURVE)
def curve(view: View) -> Chart:
    run, pathway, sample, trace = view.run, PATHWAY.value(view), SAMPLE.value(view), trace_of(view)
    style = CurveStyle(
        axes=[int(axis) for axis in AXES.value(view).split(".")],
        curve=int(CURVE.value(view)),
        projection_lines=LINES.value(view),
        sample=run.samples.get_loc(sample) if sample else None,
        highlighted=SELECTED.value(view),
        walker=True,
    )
    colour = colour_values(view, pathway)
    figure = curve_figure(trace, colour, style, score_hover(run, pathway))
    note: list[Any] = [html.Div(_sample_facts(view, trace, style) if sample else None, className="sample-facts")]
    if remark := references_remark(run, pathway):
        note.append(html.P(remark, className="caution curve-remark"))
    return Chart(figure, lambda: curve_data(trace, colour, style.curve), note, Click(SAMPLE.key), subject=pathway)


@panel(Panel.GENE_MENU)
def gene_menu(view: View) -> Any:
    return GENE.render(view, w=100) if colours_by_gene(view) else None


@panel(Panel.GEOMETRY)
def geometry(view: View) -> list[Any]:
    return [AXES.render(view, w=126), CURVE.render(view, w=92) if len(CURVE.choices(view)) > 1 else None]


def _sample_facts(view: View, trace: Trace, style: CurveStyle) -> Any:
    run, sample, drawn = view.run, SAMPLE.value(view), trace.curves[style.curve]
    value = {name: layer.at[PATHWAY.value(view), sample] for name, layer in run.layers.items()}
    shown = {"Sample": sample, score_label(run): f"{value['scores']:.3f}"}
    if len(trace.curves) > 1:
        shown["Range over curves"] = " to ".join(f"{value[name]:.3f}" for name in run.method.range_layers)
    shown |= {score_label(run, name): f"{value[name]:.3f}" for name in run.method.companion_layers}
    straight = float(((drawn.projections[style.sample] - drawn.reference_point) ** 2).sum() ** 0.5)
    along = abs(float(drawn.positions[style.sample]) - drawn.reference_position)
    return facts({**shown, "Straight line": f"{straight:.1f}", "Along the curve": f"{along:.1f}"})
