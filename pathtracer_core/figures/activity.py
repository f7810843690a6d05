"""One pathway's score and genes in every sample, from lowest score to highest."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.points import point_traces
from pathtracer_core.figures.theme import DIVERGING, INK, group_colours, group_labels, new_figure, plain, wrapped
from pathtracer_core.inputs.columns import is_grouping

_FULL_COLOUR = 2.5


def activity_figure(scores: pd.Series, colour: pd.Series, sample: str | None = None) -> go.Figure:
    """Both series are named, and indexed by sample. `sample` is pointed out. A click reports the sample."""
    ranks, title = _places(scores, colour), plain(scores.name)
    hover = [f"{title}: {value:.2f}" for value in scores]
    traces = point_traces(np.column_stack([ranks, scores]), colour, hover=hover, size=6, opacity=0.8)
    for trace in traces:
        if "colorbar" in trace["marker"]:
            trace["marker"]["colorbar"] |= {"len": 1, "y": 0.5}
    pointers = []
    if sample:
        side = -1 if ranks[sample] > len(ranks) / 2 else 1
        arrow = {"ax": 70 * side, "ay": -24, "arrowcolor": INK, "arrowwidth": 1, "standoff": 3, "bgcolor": "white"}
        pointers.append({"x": ranks[sample], "y": scores[sample], "text": plain(sample), **arrow})
    return new_figure(
        traces,
        xaxis={
            "title": {"text": "Samples, from lowest to highest" + (" in each group" if is_grouping(colour) else "")},
            "showgrid": False,
        },
        yaxis={"title": {"text": wrapped(scores.name, 16)}, "zeroline": True, "nticks": 5},
        annotations=pointers,
        legend={"title": {"text": wrapped(colour.name, 18)}},
    )


def gene_map(scaled: pd.DataFrame, scores: pd.Series, colour: pd.Series) -> go.Figure:
    """Standardised genes by samples, first gene on top, with the samples in the order of `activity_figure`."""
    ordered = scaled[_places(scores, colour).sort_values().index]
    cells = {
        "type": "heatmap",
        "z": ordered.to_numpy(np.float32),
        "x": [plain(sample) for sample in ordered.columns],
        "y": [plain(gene) for gene in ordered.index],
        "zmin": -_FULL_COLOUR,
        "zmax": _FULL_COLOUR,
        "colorscale": DIVERGING,
        "colorbar": {"title": {"text": "SDs"}, "thickness": 12, "ypad": 0},
        "hovertemplate": "<b>%{y}</b> in %{x}: %{z:.1f} SD<extra></extra>",
    }
    rows = {"type": "category", "autorange": "reversed", "tickfont": {"size": 10}, "showline": False}
    return new_figure([cells], xaxis={"type": "category", "visible": False}, yaxis=rows)


def _places(scores: pd.Series, colour: pd.Series) -> pd.Series:
    """Groups stand side by side: on one line, the last drawn would hide the others."""
    ranks = scores.rank(method="first")
    if not is_grouping(colour):
        return ranks
    order = {name: place for place, name in enumerate(group_colours(colour))}
    return (group_labels(colour).map(order) * len(ranks) + ranks).rank()
