"""How a pathway's result is coloured and told, on any map."""

from typing import Any

import pandas as pd

from pathtracer_core.downstream.map.results import NO_TREND, MapResult
from pathtracer_core.figures.theme import DOWN, UP, format_p, wrapped

#: A hit below this FDR has the deeper of its trend's two colours.
_STRONG = 0.001
_COLOURS = {
    "up": (UP, "#F4A582"),
    "down": (DOWN, "#92C5DE"),
    "mixed": ("#7A5C00", "#E6D28A"),
    "loop": ("#B34A00", "#F5A661"),
    "fold": ("", "#CDC5E3"),
    NO_TREND: ("", "#DDE2E8"),
}
LEGEND = {"orientation": "h", "x": 0, "y": 0, "yanchor": "top", "itemclick": False, "itemdoubleclick": False}


def is_strong(rows: pd.DataFrame) -> pd.Series:
    return rows["hit"] & (rows["fdr"] < _STRONG)


def colours(rows: pd.DataFrame) -> list[str]:
    return [_COLOURS[trend][not deep] for trend, deep in zip(rows["trend"], is_strong(rows), strict=True)]


def legend_entries(result: MapResult, used: list[str]) -> list[dict[str, Any]]:
    """Empty traces that name the colours."""
    names = {
        colour: name
        for trend, words in result.legend.items()
        for colour, name in zip(_COLOURS[trend], (f"{words}, {result.fdr_label} < {_STRONG}", words), strict=True)
    }
    empty = {"type": "scatter", "x": [None], "y": [None], "mode": "markers", "showlegend": True}
    return [
        {**empty, "name": name, "marker": {"color": colour, "symbol": "square"}}
        for colour, name in names.items()
        if colour in used
    ]


def told(result: MapResult, row: Any) -> str:
    """A row's result, for its hover text."""
    return f"{result.legend[row.trend]}; {result.fdr_label} {format_p(row.fdr)}"


def hover_name(title: str) -> str:
    return wrapped(title, 60, 4)
