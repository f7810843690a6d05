"""Several flat figures as one, so that they are exported together."""

import math
from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from pathtracer_core.figures.theme import new_figure

#: Between columns, as a share of the width, which holds the next one's labels; and between rows, in pixels.
_GUTTER, _GAP = 0.075, 16


def side_by_side(figures: Sequence[go.Figure], per_row: int) -> go.Figure:
    """Each figure must state its height and its axes' domains, and place its notes on the paper."""
    rows, tallest = math.ceil(len(figures) / per_row), max(figure.layout.height for figure in figures)
    height, width = rows * (tallest + _GAP) - _GAP, (1 - _GUTTER * (per_row - 1)) / per_row
    traces, notes = [], []
    axes: dict[str, Any] = {}
    for at, figure in enumerate(figures):
        row, column = divmod(at, per_row)
        box = {
            "x": (column * (width + _GUTTER), width),
            "y": ((rows - 1 - row) * (tallest + _GAP) / height, tallest / height),
        }
        layout = figure.layout.to_plotly_json()
        own = {key.replace("axis", ""): axis for key, axis in layout.items() if key[1:5] == "axis"}
        taken = {letter: sum(key[0] == letter for key in axes) for letter in "xy"}
        renamed = {name: f"{name[0]}{taken[name[0]] + int(name[1:] or 1)}" for name in own}
        renamed = {name: new[0] if new[1:] == "1" else new for name, new in renamed.items()}
        for name, axis in own.items():
            placed = {
                "domain": [_within(end, box[name[0]]) for end in axis["domain"]],
                "anchor": renamed[axis["anchor"]],
            }
            axes[f"{name[0]}axis{renamed[name][1:]}"] = axis | placed
        for trace in figure.data:
            traces.append(trace.to_plotly_json() | {key: renamed[trace[key]] for key in ("xaxis", "yaxis")})
        notes += [note | {key: _within(note[key], box[key]) for key in "xy"} for note in layout["annotations"]]
    look: dict[str, Any] = {"margin": figures[0].layout.margin, "showlegend": False}
    return new_figure(traces, **axes, annotations=notes, height=height, **look)


def _within(share: float, span: tuple[float, float]) -> float:
    return min(span[0] + share * span[1], 1)
