"""Pathways between groups: one contrast's volcano plot, and the leading pathways in every group."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.groups.comparison import GroupComparison
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.outcomes import volcano
from pathtracer_core.figures.theme import (
    DIVERGING,
    DOWN,
    GREY,
    INK,
    MUTED,
    UP,
    format_p,
    new_figure,
    plain,
    wrapped,
)
from pathtracer_core.runs.direction import in_words
from pathtracer_core.runs.ranking import LEVEL

_SYMBOLS = {"up": "triangle-up", "down": "triangle-down", "mixed": "diamond"}
_MIXED, _PALE = "#E69F00", "#dde2e8"
#: Red and blue would read as up and down, which only a signed score tells.
_UNSIGNED = [[0, "#f3effa"], [1, "#3f007d"]]
#: In pixels: a row, and the dots of a pathway that stands out, that only differs, and that does neither.
_ROW, _LARGE, _MEDIUM, _SMALL = 21, 16, 10, 5


def contrast_volcano(contrast: pd.DataFrame, titles: pd.Series, effect: str) -> go.Figure:
    """Pathways that stand out are coloured by the way their genes go. A click reports the pathway."""
    tests = contrast.rename(columns={"effect": "coef"}).assign(title=titles)
    ways = "Genes " + tests["direction"].map(in_words)
    kind = np.select([tests["stands_out"], tests["fdr"] < LEVEL], [ways, "Not specific"], "No difference")
    colours = {
        "No difference": _PALE,
        "Not specific": "#a3adb8",
        "Genes both ways": _MIXED,
        "Genes down": DOWN,
        "Genes up": UP,
    }
    figure = volcano(tests.assign(kind=kind), effect, colours)
    legend = {"orientation": "h", "y": 1, "yanchor": "bottom", "traceorder": "reversed", "font": {"size": 11}}
    return figure.update_layout(showlegend=True, legend=legend)


def dot_plot(result: GroupComparison, means: pd.DataFrame, titles: pd.Series, *, signed: bool) -> go.Figure:
    """`means` are pathways by groups: the mean score, in SDs from the mean of all. A click reports the pathway."""
    reach = float(np.abs(means).max(axis=None)) or 1
    scale = {"colorscale": DIVERGING, "cmin": -reach, "cmax": reach} if signed else {"colorscale": _UNSIGNED}
    bar = {
        "title": {"text": "Mean score<br>(SD)", "font": {"size": 11}},
        "thickness": 10,
        "len": 150,
        "lenmode": "pixels",
        "outlinewidth": 0,
    }
    traces = [_dots(result, level, column, means[level], titles) for column, level in enumerate(means)]
    columns = list(told_apart(means.columns, 12 if len(means.columns) > 3 else 18, 2).values())
    rows = titles[means.index].map(told_apart(titles[means.index], 54)).tolist()
    return new_figure(
        traces,
        xaxis={**_categories(columns), "range": [-0.6, len(columns) - 0.4], "side": "top", "showgrid": False},
        yaxis={**_categories(rows), "range": [len(rows) - 0.4, -0.6], "tickfont": {"size": 11}},
        coloraxis={**scale, "colorbar": bar},
        height=_ROW * max(len(rows), 8) + 70,
        showlegend=False,
    )


def _categories(names: list[str]) -> dict[str, Any]:
    return {"tickvals": list(range(len(names))), "ticktext": names, "fixedrange": True, "showline": False}


def _dots(result: GroupComparison, level: str, column: int, means: pd.Series, titles: pd.Series) -> dict[str, Any]:
    texts = [f"<b>{wrapped(titles[name], 60, 4)}</b><br>{plain(level)}: {mean:+.2f} SD" for name, mean in means.items()]
    marker: dict[str, Any] = {"size": _MEDIUM, "symbol": "square", "line": {"color": GREY, "width": 1}}
    if level != result.design.against:
        tests = result.contrast(level).loc[means.index]
        differs = tests["fdr"] < LEVEL
        marker = {
            "size": np.select([tests["stands_out"], differs], [_LARGE, _MEDIUM], _SMALL),
            "symbol": tests["direction"].map(_SYMBOLS).where(differs, "circle").tolist(),
            "line": {"color": np.where(tests["stands_out"], INK, MUTED).tolist(), "width": 0.6},
        }
        texts = [
            text
            + plain(f", genes {in_words(row.direction)}")
            + "<br>"
            + plain(f"FDR: {format_p(row.fdr)}, specific FDR: {format_p(row.fdr_specific)}")
            for text, row in zip(texts, tests.itertuples(), strict=True)
        ]
    return {
        "x": [column] * len(means),
        "y": list(range(len(means))),
        "name": plain(level),
        "mode": "markers",
        "marker": {**marker, "color": means.to_numpy(), "coloraxis": "coloraxis", "opacity": 1},
        "customdata": means.index.to_numpy(),
        "hovertext": texts,
        "hoverinfo": "text",
    }
