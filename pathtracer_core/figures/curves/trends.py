"""Along one curve: where the groups lie, and how the genes change. assets/trends.js follows the pointer on both."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.loops.trends import FALLING, GRID, NO_TREND, RISING, Trends
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import BARE, LEGEND_ABOVE
from pathtracer_core.figures.points import selectable
from pathtracer_core.figures.theme import (
    DIVERGING,
    PALETTE,
    cloud_margin,
    group_colours,
    group_labels,
    new_figure,
    plain,
    wrapped,
)
from pathtracer_core.inputs.columns import is_grouping, is_numeric

MOST_LINES = 6
#: By a gene's turn, or if it has none, its trend.
SIGNS = {RISING: "↗", FALLING: "↘", "peak": "↗↘", "dip": "↘↗", NO_TREND: "·"}

#: In pixels: the heatmap, a group's row, and the axis with the gap between the two.
_HEATMAP, _RIDGE, _FRAME = 242, 15, 50
_MOST_LABELS = 22
#: The SD of the bump that each sample adds to its group's ridge, as a share of the curve.
_BUMP = 0.015
_COLOUR_LIMIT = 2


def trend_heatmap(trends: Trends, groups: pd.Series, axis_title: str) -> go.Figure:
    """Genes in the order of their peaks, under a ridge for each group. A click reports a gene."""
    table = trends.table.sort_values("peak", kind="stable")
    ridges, names = _ridges(trends, _as_groups(groups))
    top = _RIDGE * len(names)
    height, share = _HEATMAP + top + _FRAME, _HEATMAP / (_HEATMAP + top + 6)
    cells = {
        "type": "heatmap",
        "z": trends.smooth.loc[table.index].to_numpy(np.float32),
        "x0": 0,
        "dx": GRID[1],
        "colorscale": DIVERGING,
        "zmin": -_COLOUR_LIMIT,
        "zmax": _COLOUR_LIMIT,
        "colorbar": {
            "title": {"text": "SDs"},
            "thickness": 10,
            "len": 0.5,
            "y": share / 2,
            "outlinewidth": 0,
            "xpad": 4,
        },
        "hoverinfo": "skip",
    }
    rows = {**BARE, "tickfont": {"size": 10}}
    column = {
        "xref": "paper",
        "yref": "paper",
        "x": 1,
        "y": 1,
        "xanchor": "left",
        "showarrow": False,
        "font": {"size": 10},
    }
    return new_figure(
        [cells, _gene_rows(table), *ridges],
        xaxis=_place_axis(axis_title),
        yaxis={**rows, **_gene_ticks(table), "domain": [0, share], "range": [len(table) - 0.5, -0.5]},
        yaxis2={
            **rows,
            "domain": [1 - top / (_HEATMAP + top + 6), 1],
            "range": [len(names) - 1, -1],
            "tickvals": [row - 0.4 for row in range(len(names))],
            "ticktext": names,
        },
        annotations=[{**column, "text": wrapped(groups.name, 15)}],
        height=height,
        margin={"r": 90},
        showlegend=False,
    )


def gene_lines(trends: Trends, genes: Sequence[str], axis_title: str, selected: np.ndarray | None = None) -> go.Figure:
    """Each gene's trend through its samples. A selection reports their positions."""
    size, opacity = (float(np.interp(np.log10(len(trends.places)), (2, 3.5), ends)) for ends in ((6, 2.5), (0.6, 0.15)))
    samples, dots, lines = [plain(name) for name in trends.places.index], [], []
    for gene, colour in zip(genes, PALETTE, strict=False):
        shared = {
            "type": "scatter",
            "name": f"{told_apart(genes, 16)[gene]} {_sign(trends.table.loc[gene])}",
            "legendgroup": gene,
        }
        cloud = {
            "x": trends.places.to_numpy(np.float32),
            "y": trends.values.loc[gene].to_numpy(np.float32),
            "mode": "markers",
            "marker": {"color": colour, "size": size, "opacity": opacity},
            "customdata": np.arange(len(samples)),
            "hovertext": np.array(samples, object),
            "hovertemplate": f"<b>%{{hovertext}}</b><br>{plain(gene)}: %{{y:.2f}} SDs<extra></extra>",
            "showlegend": False,
        }
        dots.append(selectable(shared | cloud, selected))
        line = {"x": GRID, "y": trends.smooth.loc[gene].to_numpy(), "line": {"color": colour, "width": 3}}
        lines.append({**shared, **line, "mode": "lines", "hoverinfo": "skip"})
    return new_figure(
        [*dots, *lines],
        xaxis={**_place_axis(axis_title), "range": [-0.02, 1.02]},
        yaxis={"title": {"text": "SDs from the gene's mean"}, "zeroline": True, "fixedrange": True},
        legend={**LEGEND_ABOVE, "tracegroupgap": 0},
        showlegend=True,
        dragmode="select",
        selectdirection="h",
        margin=cloud_margin(),
    )


def _place_axis(title: str) -> dict[str, Any]:
    return {"title": {"text": title}, "range": [0, 1], "fixedrange": True, "showgrid": False}


def _sign(gene: pd.Series) -> str:
    return SIGNS[gene["turn"] or gene["trend"]]


def _gene_ticks(table: pd.DataFrame) -> dict[str, list[Any]]:
    """Where there is no room for all, each band of rows is labelled by its best explained gene."""
    rows: list[int] = []
    for row in np.argsort(-table["explained"].to_numpy(), kind="stable").tolist():
        if all(abs(row - other) >= len(table) / _MOST_LABELS for other in rows):
            rows.append(row)
    short = told_apart(table.index[rows], 16)
    labels = [f"{short[table.index[row]]} {_sign(table.iloc[row])}" for row in rows]
    return {"tickvals": rows, "ticktext": labels}


def _gene_rows(table: pd.DataFrame) -> dict[str, Any]:
    """Invisible bars take hover and clicks, so that the cells need not each carry their gene's name."""
    texts = [
        f"<b>{plain(gene)}</b>: {trend.replace(NO_TREND, 'no trend')}<br>the place explains {explained:.0%}"
        for gene, trend, explained in table[["trend", "explained"]].itertuples()
    ]
    bars = {"type": "bar", "orientation": "h", "x": np.ones(len(table)), "width": 1, "marker": {"opacity": 0}}
    return {**bars, "customdata": np.array(table.index), "hovertext": np.array(texts, object), "hoverinfo": "text"}


def _as_groups(values: pd.Series) -> pd.Series:
    """Numbers are cut into quarters, and a column that names samples makes one group."""
    if is_grouping(values):
        return values
    if not is_numeric(values):
        return pd.Series("all samples", values.index)
    quarters = np.ceil(4 * values.rank(pct=True))
    spans = values.groupby(quarters).agg(["min", "max"]).itertuples()
    return quarters.map({quarter: f"Q{quarter:.0f}: {low:.4g} to {high:.4g}" for quarter, low, high in spans})


def _ridges(trends: Trends, groups: pd.Series) -> tuple[list[dict[str, Any]], list[str]]:
    offsets = trends.places.to_numpy() - GRID[:, None]
    bumps = np.exp(-0.5 * ((offsets - offsets.round() * trends.closed) / _BUMP) ** 2)
    labels, ridges, names = group_labels(groups).to_numpy(), [], []
    short = told_apart(colours := group_colours(groups), 26)
    for row, (name, colour) in enumerate(colours.items()):
        density = bumps[:, labels == name].sum(axis=1)
        outline = {"x": np.r_[0, GRID, 1], "y": row - 0.92 * np.r_[0, density / density.max(), 0], "yaxis": "y2"}
        look = {"mode": "lines", "fill": "toself", "fillcolor": colour, "line": {"color": colour, "width": 0.7}}
        ridges.append({"type": "scatter", "name": plain(name), "hoverinfo": "skip", **outline, **look})
        names.append(f"{short[name]} ({np.sum(labels == name):,})")
    return ridges, names
