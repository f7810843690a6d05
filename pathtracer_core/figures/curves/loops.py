"""Where PTS and PDS disagree: over all pathways, and within one."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.loops.arms import ARMS
from pathtracer_core.downstream.loops.scores import LEAD_PTS, LOW_CORRELATIONS, PDS, PTS
from pathtracer_core.figures.parts import rule
from pathtracer_core.figures.points import coordinate_trace, point_traces, selectable
from pathtracer_core.figures.theme import INK, NO_VALUE, PALETTE, cloud_margin, new_figure, wrapped
from pathtracer_core.methods.pathtracer.shapes import LOOP_INDEX, TWO_SIDED_R

SHAPE_COLOURS = {"loop": PALETTE[5], "fold": PALETTE[2], "two-sided": PALETTE[0], "open": "#8995a3"}
#: As a saved column of arms is coloured.
ARM_COLOURS = dict(zip(ARMS, PALETTE, strict=False))

_R_TITLE = {"text": "r between PDS and the lead curve's PTS"}
_BIN_EDGES = np.arange(-20, 21) / 20


def correlation_histogram(table: pd.DataFrame) -> go.Figure:
    """From the pathway table: r between the two scores, with the numbers of pathways under the paper's two marks."""
    r = table["r_pts_pds"]
    bars = [
        {
            "type": "bar",
            "x": (_BIN_EDGES[:-1] + 0.025).tolist(),
            "y": np.histogram(r[table["shape"] == shape].dropna().clip(-1, 1), _BIN_EDGES)[0].tolist(),
            "name": shape,
            "marker": {"color": colour},
            "hovertemplate": f"%{{y:,}} {shape}<extra></extra>",
        }
        for shape, colour in SHAPE_COLOURS.items()
    ]
    marks = list(zip(LOW_CORRELATIONS, (0.8, 1.0), strict=True))
    label = {
        "yref": "paper",
        "xanchor": "right",
        "yanchor": "top",
        "showarrow": False,
        "bgcolor": "white",
        "xshift": -2,
    }
    return new_figure(
        bars,
        barmode="stack",
        bargap=0.08,
        showlegend=False,
        xaxis={"title": _R_TITLE, "range": _r_range(r), "showgrid": False},
        yaxis={"title": {"text": "Pathways"}},
        shapes=[rule("x", x) | {"y1": y} for x, y in marks],
        annotations=[{**label, "x": x, "y": y, "text": f"<b>{(r < x).sum():,}</b> under {x}"} for x, y in marks],
    )


def loop_map(table: pd.DataFrame) -> go.Figure:
    """Every pathway by its r and its loop index. A click reports its name."""
    return new_figure(
        [_shape_points(table[table["shape"] == shape], shape, len(table)) for shape in reversed(SHAPE_COLOURS)],
        xaxis={"title": _R_TITLE, "range": _r_range(table["r_pts_pds"])},
        yaxis={"title": {"text": "Loop index"}},
        shapes=[rule("y", LOOP_INDEX), rule("x", TWO_SIDED_R) | {"yref": "y", "y1": LOOP_INDEX}],
        showlegend=True,
        legend={"traceorder": "reversed"},
        margin=cloud_margin(),
    )


def _r_range(r: pd.Series) -> list[float]:
    return [float(np.fmin(r.min(), 0)) - 0.06, 1.03]


def _shape_points(table: pd.DataFrame, shape: str, crowd: int) -> dict[str, Any]:
    return {
        "type": "scatter",
        "x": table["r_pts_pds"].to_numpy(np.float32),
        "y": table["loop_index"].to_numpy(np.float32),
        "mode": "markers",
        "name": f"{shape} ({len(table):,})",
        "marker": {"color": SHAPE_COLOURS[shape], "size": 4.5 if crowd > 200 else 8, "opacity": 0.65},
        "customdata": table.index.to_numpy(),
        "hovertext": np.array([wrapped(name, 60) for name in table.index], object),
        "hovertemplate": "<b>%{hovertext}</b><br>r %{x:.2f}, loop index %{y:.2f}<extra></extra>",
    }


def pts_against_pds(
    scores: pd.DataFrame, colour: pd.Series, hover: list[str], selected: np.ndarray | None
) -> go.Figure:
    """One pathway's samples, from their scores by label. A selection reports their positions."""
    size = float(np.interp(np.log10(len(scores)), (2, 3, 4), (8, 5.5, 3)))
    dots = point_traces(
        scores[[PDS, PTS]].to_numpy(), colour, hover=hover, keys=np.arange(len(scores)), size=size, opacity=0.7
    )
    traces = [selectable(trace, selected) | {"legendrank": rank} for rank, trace in enumerate(dots)]
    traces.sort(key=lambda trace: trace["name"] != NO_VALUE)  # underneath the others
    if LEAD_PTS in scores:
        line = coordinate_trace(scores[[PDS, LEAD_PTS]].sort_values(PDS).to_numpy())
        traces.append(
            {**line, "mode": "lines", "name": LEAD_PTS, "line": {"color": INK, "width": 1}, "hoverinfo": "skip"}
        )
    return new_figure(
        traces,
        xaxis={"title": {"text": "PDS: distance along the curve"}, "range": [-0.04, 1.04]},
        yaxis={"title": {"text": "PTS: straight-line distance"}, "range": [-0.04, 1.04]},
        legend={"font": {"size": 11}, "y": 0.94},
        dragmode="select",
        selectdirection="d",
        margin=cloud_margin(),
    )


def shade_arms(figure: go.Figure, pds: pd.Series, arms: pd.Series) -> go.Figure:
    """The figure of `pts_against_pds` with a named band behind each arm."""
    spans = pds.groupby(arms).agg(["min", "max"])
    band = {"type": "rect", "yref": "paper", "y0": 0, "y1": 1, "layer": "below", "opacity": 0.1, "line": {"width": 0}}
    label = {"yref": "paper", "y": 1, "yanchor": "bottom", "showarrow": False}
    return figure.update_layout(
        shapes=[
            {**band, "x0": low, "x1": high, "fillcolor": ARM_COLOURS[arm]} for arm, low, high in spans.itertuples()
        ],
        annotations=[{**label, "x": (low + high) / 2, "text": arm} for arm, low, high in spans.itertuples()],
        margin={"t": 22},
    )
