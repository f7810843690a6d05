"""Tiles in frames. Each one's customdata is the pathway that it opens, and the branch that it leads to instead."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.figures.map.marks import LEGEND, colours, hover_name, legend_entries, told
from pathtracer_core.figures.theme import new_figure, plain, wrapped

_FRAME = "#f0f3f6"
#: In pixels: the tiles' area on a small screen, and a letter's width and height. Tiles aim at this width to height.
_AREA, _LETTER, _LINE, _ASPECT = 1180 * 380, 6.4, 14.5, 1.7


def treemap(result: MapResult, tiles: pd.DataFrame) -> go.Figure:
    frames, names = [frame for frame in tiles["frame"].unique() if frame], reactome_hierarchy().names
    # By the root, or the largest themes, which only repeat the most, would leave the others no room for a name.
    areas, fills = np.sqrt(tiles["n_pathways"].to_numpy()), colours(tiles)
    rows, counts = list(tiles.itertuples()), tiles.groupby("frame")["n_pathways"].sum()
    shares = pd.Series(areas / areas.sum(), tiles["frame"])
    frame_shares = shares.groupby("frame").sum()
    trace = {
        "type": "treemap",
        "ids": ["all", *frames, *(f"tile {number}" for number in range(len(rows)))],
        "parents": ["", *["all"] * len(frames), *(row.frame or "all" for row in rows)],
        "values": [0] * (1 + len(frames)) + areas.tolist(),
        "labels": [
            " ",
            *(f"<b>{wrapped(names[frame], _letters(frame_shares[frame]), 1)}</b>" for frame in frames),
            *map(_label, rows, shares),
        ],
        "hovertext": [
            "",
            *(f"<b>{plain(names[frame])}</b><br>{counts[frame]:,} pathways. Click to look inside." for frame in frames),
            *(_hover(result, row) for row in rows),
        ],
        "customdata": [["", ""], *(["", frame] for frame in frames), *([row.Index, row.branch] for row in rows)],
        "hoverinfo": "text",
        "marker": {
            "colors": ["white", *[_FRAME] * len(frames), *fills],
            "pad": {"t": 18 if frames else 0, "l": 2, "r": 2, "b": 2},
            "line": {"color": "white", "width": 1},
        },
        "tiling": {"squarifyratio": _ASPECT, "pad": 2},
        "textfont": {"size": 12},
        "pathbar": {"visible": False},
    }
    hidden = {"visible": False, "fixedrange": True}
    return new_figure(
        [trace, *legend_entries(result, fills)],
        legend=LEGEND,
        xaxis=hidden,
        yaxis=hidden,
        margin={"l": 0, "r": 0, "t": 0, "b": 24},
    )


def _letters(share: float) -> int:
    """How many fit across a tile with this share of the area."""
    return max(int(np.sqrt(share * _AREA * _ASPECT) / _LETTER), 12)


def _label(row: Any, share: float) -> str:
    lines = max(int(np.sqrt(share * _AREA / _ASPECT) / _LINE), 3)
    count = f" ({row.n_pathways:,})" if row.n_pathways > 1 else ""
    genes = f"<br><i>{wrapped(row.common_genes, _letters(share), 2)}</i>" if row.common_genes and lines > 4 else ""
    return wrapped(row.title, _letters(share) - 2, min(lines, 4)) + count + genes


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
