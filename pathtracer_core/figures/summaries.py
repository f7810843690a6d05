"""Small figures beside a pathway: scores by group, and signed bars."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.theme import DOWN, UP, group_colours, group_labels, new_figure, plain, wrapped


def scores_by_group(scores: Mapping[str, pd.Series], groups: pd.Series) -> go.Figure:
    """Box plots: a row for each group, and a panel for each named score."""
    colours, labels = group_colours(groups), group_labels(groups)
    members = {name: (labels == name).to_numpy() for name in colours}
    width = 1 / len(scores)
    axes, boxes = {}, []
    for place, (title, values) in enumerate(scores.items()):
        suffix = str(place + 1) if place else ""
        domain = [place * width + 0.025 * bool(place), (place + 1) * width - 0.025 * (place < len(scores) - 1)]
        axes[f"xaxis{suffix}"] = {"domain": domain, "title": {"text": plain(title)}, "anchor": "y", "nticks": 4}
        boxes += [
            _box(values[members[name]], row, name, colours[name]) | {"xaxis": f"x{suffix}"}
            for row, name in enumerate(colours)
        ]
    ticks = [f"{wrapped(name, 20, 1)} ({mask.sum():,})" for name, mask in members.items()]
    rows = {
        "tickvals": list(range(len(ticks))),
        "ticktext": ticks,
        "range": [len(ticks) - 0.5, -0.5],
        "showgrid": False,
    }
    return new_figure(boxes, yaxis=rows, showlegend=False, **axes)


def _box(values: pd.Series, row: int, name: str, colour: str) -> dict[str, object]:
    return {
        "type": "box",
        "x": values.to_numpy(np.float32),
        "y0": row,
        "orientation": "h",
        "name": plain(name),
        "width": 0.6,
        "marker": {"color": colour, "size": 3},
        "line": {"width": 1.3},
        "hoverinfo": "x",
        "xhoverformat": ".2f",
    }


def signed_bars(values: pd.Series, axis_title: str) -> go.Figure:
    """Upright bars, one for each name in the index, red above zero and blue below. A click reports the name."""
    names = values.index.tolist()
    bars = {
        "type": "bar",
        "x": list(range(len(names))),
        "y": values.to_numpy(float),
        "marker": {"color": np.where(values > 0, UP, DOWN).tolist()},
        "customdata": names,
        "hovertext": [f"<b>{plain(name)}</b><br>{plain(axis_title)}: {value:.2f}" for name, value in values.items()],
        "hoverinfo": "text",
    }
    ticks = {"tickvals": bars["x"], "ticktext": [wrapped(name, 16, 1) for name in names], "tickangle": -50}
    y = {"title": {"text": plain(axis_title)}, "zeroline": True, "nticks": 5}
    return new_figure([bars], xaxis={**ticks, "tickfont": {"size": 11}}, yaxis=y)
