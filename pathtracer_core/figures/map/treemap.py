"""Tiles in frames. Each one's customdata is the pathway that it opens, and the branch that it leads to instead.

Only the browser knows a tile's size, so assets/map.js fits the labels from `meta`: each one's name, count and genes.
"""

import textwrap
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.figures.map.marks import LEGEND, colours, hover_name, is_strong, legend_entries, told
from pathtracer_core.figures.theme import INK, new_figure, plain

_FRAME = "#f0f3f6"


def treemap(result: MapResult, tiles: pd.DataFrame) -> go.Figure:
    # By the root, or the largest themes, which only repeat the most, would leave the others no room for a name.
    tiles = tiles.assign(area=np.sqrt(tiles["n_pathways"]))
    frames, names = _frames(tiles), reactome_hierarchy().names
    tiles = tiles.sort_values("area", ascending=False, kind="stable")
    fills = colours(tiles)
    rows, counts = list(tiles.itertuples()), tiles.groupby("frame")["n_pathways"].sum()
    texts = [*([plain(names[frame]), "", ""] for frame in frames), *map(_texts, rows)]
    trace = {
        "type": "treemap",
        "ids": [*frames, *(f"tile {number}" for number in range(len(rows)))],
        "parents": [""] * len(frames) + tiles["frame"].tolist(),
        "values": [0] * len(frames) + tiles["area"].tolist(),
        "labels": [" "] * len(texts),
        "hovertext": [
            *(f"<b>{plain(names[frame])}</b><br>{counts[frame]:,} pathways. Click to look inside." for frame in frames),
            *(_hover(result, row) for row in rows),
        ],
        "customdata": [*(["", frame] for frame in frames), *([row.Index, row.branch] for row in rows)],
        "hoverinfo": "text",
        "marker": {
            "colors": [_FRAME] * len(frames) + fills,
            "pad": {"t": 18 if frames else 0, "l": 2, "r": 2, "b": 2},
            "line": {"color": "white", "width": 1},
        },
        "tiling": {"pad": 2},
        "sort": False,
        "textfont": {"color": [INK] * len(frames) + np.where(is_strong(tiles), "white", INK).tolist()},
        "pathbar": {"visible": False},
    }
    hidden = {"visible": False, "fixedrange": True}
    return new_figure(
        [trace, *legend_entries(result, fills)],
        meta=texts,
        legend=LEGEND,
        xaxis=hidden,
        yaxis=hidden,
        margin={"l": 0, "r": 0, "t": 0, "b": 24},
    )


def with_labels(figure: go.Figure) -> go.Figure:
    """For use outside the page: short lines, which Plotly shrinks to fit. Words stay whole, as they are escaped."""
    wrapped = (textwrap.wrap(f"{name} {count}", 18, break_long_words=False) for name, count, _ in figure.layout.meta)
    frames = set(figure.data[0].parents)
    labels = [
        (" " if one in frames else "<br>").join(lines) for one, lines in zip(figure.data[0].ids, wrapped, strict=True)
    ]
    return figure.update_traces(labels=labels, selector={"type": "treemap"})


def _frames(tiles: pd.DataFrame) -> list[str]:
    """Largest first, or small ones become slivers; but within a factor of two, the one with the better tile."""
    areas = tiles[tiles["frame"] != ""].groupby("frame", sort=False)["area"].sum()
    return areas.index[np.argsort(np.log2(areas.max() / areas.to_numpy()) // 1, kind="stable")].tolist()


def _texts(row: Any) -> list[str]:
    return [plain(row.title), f"({row.n_pathways:,})" if row.n_pathways > 1 else "", plain(row.common_genes)]


def _hover(result: MapResult, row: Any) -> str:
    lines = [f"<b>{hover_name(row.title)}</b>", told(result, row)]
    if row.branch:
        lines[1:] = [
            f"{row.n_pathways:,} pathways. The best: {hover_name(row.Index)}",
            lines[1],
            "Click to look inside.",
        ]
    elif row.n_pathways > 1:
        lines.append(f"Stands for {row.n_pathways:,} pathways, with genes such as {plain(row.common_genes)}")
    return "<br>".join(lines)
