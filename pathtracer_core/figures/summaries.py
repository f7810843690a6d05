"""Small figures beside a pathway: scores by group, and signed bars."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import row_axis
from pathtracer_core.figures.theme import (
    DOWN,
    MUTED,
    UP,
    group_colours,
    group_labels,
    new_figure,
    plain,
)
from pathtracer_core.runs.direction import in_words

#: In a group of up to this many, every sample is drawn: a box alone would flatter it.
_FEW = 30
_ARROWS = {"up": ("▲", UP), "down": ("▼", DOWN), "mixed": ("◆", MUTED)}


def direction_label(direction: str, prefix: str = "") -> str:
    """Markup for the way that a pathway's genes go."""
    arrow, colour = _ARROWS.get(direction, ("", MUTED))
    return f'<span style="color:{colour}">{arrow} {prefix}{in_words(direction)}</span>'


def scores_by_group(
    scores: Mapping[str, pd.Series],
    groups: pd.Series,
    notes: Mapping[str, str] | None = None,
    colours: Mapping[str, str] | None = None,
) -> go.Figure:
    """Box plots: a row for each group, and a panel for each named score. `notes` are markup, beside a group's row."""
    colours, labels = colours or group_colours(groups), group_labels(groups)
    members = {name: (labels == name).to_numpy() for name in colours}
    width = 1 / len(scores)
    axes, boxes = {}, []
    for place, (title, values) in enumerate(scores.items()):
        suffix = str(place + 1) if place else ""
        domain = [place * width + 0.025 * bool(place), (place + 1) * width - 0.025 * (place < len(scores) - 1)]
        axes[f"xaxis{suffix}"] = {"domain": domain, "title": {"text": plain(title)}, "anchor": "y", "nticks": 4}
        boxes += [
            _box(values[members[name]], row, name, colours[name]) | {"xaxis": f"x{suffix}"}
            for row, name in enumerate(colours)
        ]
    ticks = [f"{label} ({members[name].sum():,})" for name, label in told_apart(members, 22).items()]
    rows = row_axis(ticks) | {"showgrid": False}
    if notes:  # As an axis, they are given the room that they need. It is drawn only if a trace lies on it.
        beside = {"ticktext": [notes.get(name, " ") for name in colours], "tickfont": {"size": 11}, "showline": False}
        axes["yaxis2"] = {
            **rows,
            **beside,
            "overlaying": "y",
            "side": "right",
            "anchor": "free",
            "position": 1,
            "matches": "y",
        }
        boxes.append({"x": [], "y": [], "yaxis": "y2"})
    return new_figure(boxes, yaxis=rows, showlegend=False, **axes)


def paired_lines(scores: pd.Series, rows: np.ndarray, patients: np.ndarray) -> dict[str, object]:
    """A trace for `scores_by_group` that joins each patient's samples."""
    order = np.lexsort((rows, patients))
    gaps = np.flatnonzero(np.diff(patients[order])) + 1
    x, y = (np.insert(np.asarray(values, np.float32)[order], gaps, np.nan) for values in (scores, rows))
    line = {"color": MUTED, "width": 1}
    return {
        "x": x,
        "y": y,
        "mode": "lines",
        "line": line,
        "opacity": 0.6 if len(gaps) < _FEW else 0.15,
        "hoverinfo": "skip",
    }


def _box(values: pd.Series, row: int, name: str, colour: str) -> dict[str, object]:
    return {
        "type": "box",
        "x": values.to_numpy(np.float32),
        "y0": row,
        "orientation": "h",
        "name": plain(name),
        "width": 0.6,
        "marker": {"color": colour, "size": 6 if len(values) <= _FEW else 3},
        **({"boxpoints": "all", "pointpos": 0, "jitter": 0} if len(values) <= _FEW else {}),
        "line": {"width": 1.3},
        "hoverinfo": "x",
        "xhoverformat": ".2f",
    }


def signed_bars(values: pd.Series, axis_title: str) -> go.Figure:
    """Upright bars, one for each name in the index, red above zero and blue below. A click reports the name."""
    names = values.index.tolist()
    bars = {
        "type": "bar",
        "x": list(range(len(names))),
        "y": values.to_numpy(float),
        "marker": {"color": np.where(values > 0, UP, DOWN).tolist()},
        "customdata": names,
        "hovertext": [f"<b>{plain(name)}</b><br>{plain(axis_title)}: {value:.2f}" for name, value in values.items()],
        "hoverinfo": "text",
    }
    ticks = {"tickvals": bars["x"], "ticktext": list(told_apart(names, 16).values()), "tickangle": -50}
    y = {"title": {"text": plain(axis_title)}, "zeroline": True, "nticks": 5}
    return new_figure([bars], xaxis={**ticks, "tickfont": {"size": 11}}, yaxis=y)
