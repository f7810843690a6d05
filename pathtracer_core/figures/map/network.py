"""Pathways as dots, joined where they share genes."""

import numpy as np
import plotly.graph_objects as go

from pathtracer_core.downstream.map.network import Network
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.map.marks import LEGEND, colours, hover_name, legend_entries, told
from pathtracer_core.figures.theme import new_figure


def network_figure(result: MapResult, network: Network) -> go.Figure:
    nodes, labels = network.nodes, network.labels
    gaps = np.full(len(network.links), np.nan)
    x, y = (np.column_stack([nodes[axis].to_numpy()[network.links], gaps]).ravel() for axis in "xy")
    silent, fills = {"hoverinfo": "skip", "showlegend": False}, colours(nodes)
    dots = {
        "x": nodes["x"],
        "y": nodes["y"],
        "mode": "markers",
        "marker": {"color": fills, "size": 0.8 * network.spacing, "line": {"color": "white", "width": 0.5}},
        "customdata": nodes.index.tolist(),
        "hovertext": [
            f"<b>{hover_name(row.title)}</b><br>{told(result, row)}<br>Theme: {hover_name(row.theme)}"
            for row in nodes.itertuples()
        ],
        "hoverinfo": "text",
        "showlegend": False,
    }
    names = {
        "x": labels["x"],
        "y": labels["y"],
        "text": labels["title"].map(told_apart(labels["title"], 25, 2)).tolist(),
    }
    traces = [
        {"x": x, "y": y, "mode": "lines", "line": {"color": "#d3d9e0", "width": 0.6}, **silent},
        dots,
        {
            **names,
            "mode": "text",
            "textposition": "bottom center",
            "textfont": {"size": 11, "shadow": "auto"},
            **silent,
        },
    ]
    return new_figure(
        [*({"type": "scatter", **trace} for trace in traces), *legend_entries(result, fills)],
        legend=LEGEND,
        xaxis={"visible": False, "range": [0, network.width]},
        yaxis={"visible": False, "range": [0, network.height], "scaleanchor": "x"},
        margin={"l": 0, "r": 0, "t": 0, "b": 24},
    )
