"""Traces, lines and axes that several figures draw alike."""

from typing import Any

from numpy.typing import ArrayLike

from pathtracer_core.figures.theme import MUTED

LEGEND_ABOVE = {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 11}}
#: An axis that only carries labels.
BARE = {"fixedrange": True, "showgrid": False, "showline": False}
_DOTTED = {"color": MUTED, "width": 1, "dash": "dot"}


def rule(axis: str, at: float, line: dict[str, Any] = _DOTTED) -> dict[str, Any]:
    """A line right across the plot, at one value of "x" or "y"."""
    across = "y" if axis == "x" else "x"
    ends = {f"{axis}0": at, f"{axis}1": at, f"{across}0": 0, f"{across}1": 1}
    return {"type": "line", **ends, f"{across}ref": "paper", "line": line}


def row_axis(labels: list[str]) -> dict[str, Any]:
    """Rows at 0, 1, ... from the top down."""
    return {"tickvals": list(range(len(labels))), "ticktext": labels, "range": [len(labels) - 0.5, -0.5]}


def area(x: ArrayLike, y: ArrayLike, name: str, colour: str) -> dict[str, Any]:
    """A filled outline."""
    return {"x": x, "y": y, "name": name, "mode": "none", "fill": "toself", "fillcolor": colour, "hoverinfo": "skip"}
