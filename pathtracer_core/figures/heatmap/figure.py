"""The clustered heatmap: a picture of the scores, with tracks and dendrograms on the same axes.

Column i covers x from i to i + 1, and row i covers y from -i down to -(i + 1). `layout.meta` holds the names and
values of the cells drawn, from which assets/heatmap.js makes the labels.
"""

from itertools import pairwise
from typing import Any

import numpy as np
import plotly.graph_objects as go

from pathtracer_core.downstream.heatmap import Heatmap
from pathtracer_core.figures.heatmap.raster import Window, packed, picture, shade_codes, shades
from pathtracer_core.figures.heatmap.tracks import Strip, legend_entries, strips_of
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.theme import DIVERGING, INK, RISING, format_p, new_figure, plain
from pathtracer_core.inputs.columns import labels
from pathtracer_core.stats.clustering import MOST_EXACT, Tree
from pathtracer_core.stats.group_tests import SIMULATED_TABLES

#: A matrix up to this size goes to the browser whole. Of a larger one, the part in view goes, thinned if need be.
MOST_WHOLE, MOST_THINNED = 2_500_000, 800_000

_DIVERGING, _RISING = shades(DIVERGING), shades(RISING)
_Z_LIMIT = 2.5
#: Shares of the plot's height and width.
_TRACK, _ALL_TRACKS, _TOP_TREE, _LEFT_TREE, _GAP = 0.03, 0.36, 0.1, 0.09, 0.006
_BARE = {"showgrid": False, "showline": False, "automargin": False, "showticklabels": False, "ticklabelstandoff": 4}
_LEGEND = {
    "xref": "container", "x": 1, "xanchor": "right", "yref": "container", "y": 1, "yanchor": "top", "maxheight": 1,
    "font": {"size": 11}, "grouptitlefont": {"size": 11}, "tracegroupgap": 3,
    "itemclick": False, "itemdoubleclick": False,
}  # fmt: skip
_LINE = {"mode": "lines", "hoverinfo": "skip", "showlegend": False}


def whole(heatmap: Heatmap) -> Window:
    return Window(range(len(heatmap.part.rows)), range(len(heatmap.part.columns)))


def goes_whole(heatmap: Heatmap) -> bool:
    """Whether one figure serves every zoom."""
    return whole(heatmap).thinned(MOST_WHOLE) == whole(heatmap)


def drawn_window(heatmap: Heatmap, zoom: Window) -> Window:
    return whole(heatmap) if goes_whole(heatmap) else zoom.thinned(MOST_THINNED)


def heatmap_figure(heatmap: Heatmap, zoom: Window | None = None) -> go.Figure:
    zoom = zoom or whole(heatmap)
    drawn, limits = drawn_window(heatmap, zoom), _colour_limits(heatmap)
    rows, columns = heatmap.row_tree.order[drawn.rows], heatmap.column_order[drawn.columns]
    scores, samples = heatmap.part.scores(rows, columns), heatmap.part.samples[columns]
    strips = strips_of(heatmap.clusters, heatmap.tracks, samples)
    cells = picture(shade_codes(heatmap.part.scale(scores, rows), *limits), _DIVERGING if limits[0] else _RISING)
    images = [_image(cells, drawn.columns, "y", -drawn.rows.start, len(drawn.rows) * drawn.rows.step)]
    for at, one in enumerate(strips):
        images.append(_image(picture(one.codes[None], one.palette), drawn.columns, "y2", -at - 0.06, 0.88))
    traces = [_colour_bar(heatmap, limits), *_cuts(heatmap), *_trees(heatmap), *legend_entries(strips)]
    return new_figure(
        [{"type": "scatter", **trace} for trace in traces],
        images=images,
        meta=_cell_labels(heatmap, drawn, scores, strips),
        **_axes(heatmap, zoom, len(strips)),
        legend=_LEGEND,
        margin={"l": 4, "r": 290, "t": 4, "b": 52},
        hovermode=False,
        modebar={"remove": ["select2d", "lasso2d", "resetScale2d"]},
    )


def _colour_limits(heatmap: Heatmap) -> tuple[float, float]:
    """The same at every zoom: from 0 for a score without a sign, and otherwise as far either side of 0."""
    if heatmap.standardised:
        return -_Z_LIMIT, _Z_LIMIT
    some = whole(heatmap).thinned(50_000)
    scores = np.nan_to_num(heatmap.part.scores(np.array(some.rows), np.array(some.columns)))
    limit = float(f"{np.quantile(np.abs(scores), 0.99):.2g}") or 1.0
    return (0.0, max(limit, 1.0)) if scores.min() >= 0 else (-limit, limit)


def _image(source: str, columns: range, axis: str, top: float, height: float) -> dict[str, Any]:
    place = {"x": columns.start, "y": top, "sizex": len(columns) * columns.step, "sizey": height}
    return {"source": source, "xref": "x", "yref": axis, "sizing": "stretch", "layer": "below", **place}


def _colour_bar(heatmap: Heatmap, limits: tuple[float, float]) -> dict[str, Any]:
    title = plain(heatmap.label) + ", row z-score" * heatmap.standardised
    place = {"orientation": "h", "xref": "paper", "x": 1, "xanchor": "left", "y": 0, "yanchor": "top", "ypad": 4}
    size = {"thickness": 9, "lenmode": "pixels", "len": 150, "outlinewidth": 0}
    text = {"title": {"text": title, "side": "bottom", "font": {"size": 11}}, "tickfont": {"size": 10}}
    bar = {**place, **size, **text, "tickvals": np.linspace(*limits, 3).tolist()}
    marker = {
        "colorscale": DIVERGING if limits[0] else RISING,
        "cmin": limits[0],
        "cmax": limits[1],
        "color": [0],
        "colorbar": bar,
    }
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker, "showlegend": False}


def _edges(groups: np.ndarray) -> np.ndarray:
    return np.flatnonzero(groups[1:] != groups[:-1]) + 1


def _cuts(heatmap: Heatmap) -> list[dict[str, Any]]:
    """White lines between groups of columns and of rows, and the clusters' names where they lie together."""
    height, width = len(heatmap.part.rows), len(heatmap.part.columns)
    leading = heatmap.clusters if heatmap.column_tree else heatmap.tracks.iloc[:, 0]
    groups = labels(leading).loc[heatmap.samples].fillna("").to_numpy()
    edges = _edges(groups) if len(set(groups)) <= 25 else np.empty(0, int)
    lines = [[(x, 0), (x, -height), (None, None)] for x in edges.tolist()]
    lines += [[(0, -y), (width, -y), (None, None)] for y in _edges(heatmap.row_clusters).tolist()]
    x, y = ([point[axis] for line in lines for point in line] for axis in (0, 1))
    starts, stops = np.append(0, edges), np.append(edges, width)
    named = (stops - starts > width / 40) & (heatmap.column_tree is not None)
    names = {"x": ((starts + stops)[named] / 2).tolist(), "text": groups[starts[named]].tolist()}
    font = {"color": "white", "size": 10, "weight": 700}
    return [
        {"x": x, "y": y, **_LINE, "line": {"color": "white", "width": 2}},
        # A subplot exists only if a trace has a point on it, and the tracks need theirs.
        {"x": [0], "y": [0], "yaxis": "y2", **_LINE},
        {**names, "y": [-0.6] * named.sum(), "yaxis": "y2", **_LINE, "mode": "text", "textfont": font},
    ]


def _trees(heatmap: Heatmap) -> list[dict[str, Any]]:
    look = {**_LINE, "line": {"color": INK, "width": 0.7}}
    positions, heights = _segments(heatmap.row_tree)
    trees = [{"x": -heights, "y": -positions, "xaxis": "x2", "name": "Pathway tree", **look}]
    if heatmap.column_tree:
        positions, heights = _segments(heatmap.column_tree)
        trees.append({"x": positions, "y": heights, "yaxis": "y3", "name": "Sample tree", **look})
    return trees


def _segments(tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    """With the root at height 1."""
    positions, heights = tree.segments(MOST_EXACT)
    return (positions + 0.5).astype(np.float32), (heights / (tree.heights.max(initial=0) or 1)).astype(np.float32)


def _axes(heatmap: Heatmap, zoom: Window, n_strips: int) -> dict[str, Any]:
    top = 1 - _TOP_TREE * (heatmap.column_tree is not None)
    middle = top - min(n_strips * _TRACK, _ALL_TRACKS)
    names = {"side": "right", "tickfont": {"size": 11}, "tickmode": "array", "showticklabels": True}
    tracks = {"tickvals": [-at - 0.5 for at in range(n_strips)], "ticktext": ["cluster", *_track_titles(heatmap)]}
    fixed = {**_BARE, "fixedrange": True}
    return {
        "xaxis": {**_BARE, "domain": [_LEFT_TREE, 1], "range": [zoom.columns.start, zoom.columns.stop]},
        "yaxis": {**_BARE, "domain": [0, middle - _GAP], "range": [-zoom.rows.stop, -zoom.rows.start], "side": "right"},
        "xaxis2": {**fixed, "domain": [0, _LEFT_TREE - _GAP / 2], "range": [-1.02, 0], "anchor": "y"},
        "yaxis2": {**fixed, **names, **tracks, "domain": [middle, top], "range": [-n_strips, 0], "anchor": "x"},
        "yaxis3": {**fixed, "domain": [1 - _TOP_TREE, 1], "range": [0, 1.02], "anchor": "x"},
    }


def stated_p(p: float) -> str:
    """A track's p in words. A Monte Carlo p at its minimum is written as an upper bound."""
    text = "< 0.001" if p == 1 / (1 + SIMULATED_TABLES) else format_p(p)
    return "" if np.isnan(p) else f"p {text}" if text.startswith("<") else f"p = {text}"


def _track_titles(heatmap: Heatmap) -> list[str]:
    names = told_apart(heatmap.tests.index, 16)
    return [f"{names[name]}  <i>{plain(stated_p(p))}</i>" for name, p in heatmap.tests["p"].items()]


def _row_clusters(heatmap: Heatmap) -> list[dict[str, Any]]:
    """Where each cluster of pathways lies, and its themes. An uncut tree has none."""
    edges = [0, *_edges(heatmap.row_clusters).tolist(), len(heatmap.row_clusters)]
    return [
        {"start": start, "stop": stop, "themes": heatmap.row_themes[heatmap.row_clusters[start]]}
        for start, stop in pairwise(edges)
        if len(edges) > 2
    ]


def _cell_labels(heatmap: Heatmap, drawn: Window, scores: np.ndarray, strips: list[Strip]) -> dict[str, Any]:
    """Names here are not escaped: the script shows them as text."""

    def side(names: Any, part: range) -> dict[str, Any]:
        return {"total": len(names), "start": part.start, "step": part.step, "names": names[list(part)].tolist()}

    return {
        "score": heatmap.label,
        "rows": side(heatmap.pathways, drawn.rows),
        "columns": side(heatmap.samples, drawn.columns),
        "clusters": _row_clusters(heatmap),
        "values": packed(scores),
        "tracks": [{"name": one.name, "texts": one.texts} for one in strips],
    }
