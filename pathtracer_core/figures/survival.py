"""Kaplan-Meier curves, with their numbers at risk in the same figure."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.survival import SurvivalView
from pathtracer_core.figures.forest import ratio_text
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import BARE, area, row_axis
from pathtracer_core.figures.theme import DOWN, GREY, MUTED, UP, new_figure, p_phrase, plain, shortened, wrapped
from pathtracer_core.modelling.survival_groups import SurvivalComparison
from pathtracer_core.stats.survival.kaplan_meier import Curve

_SPLIT_COLOURS = {"low": DOWN, "middle": "#8c8c8c", "high": UP}
_QUARTILE_COLOURS = {"lowest": DOWN, "low": "#67A9CF", "high": "#EF8A62", "highest": UP}

#: Heights in pixels: between the curves and the numbers at risk, and of a row of numbers or a line of heading.
_GAP, _ROW = 58, 17
_LEAST_CURVES = 170
#: The share of the width between two columns, which holds the labels of the second.
_GUTTER = 0.17
#: About one for each pixel along a curve. Censoring marks that share one are drawn once.
_MARK_PLACES = 1000


@dataclass(frozen=True)
class _Cell:
    """Where one comparison goes. Its curves are on the axes x and y, and its numbers at risk on x and `risk_y`."""

    number: int
    across: tuple[float, float]
    curves: tuple[float, float]
    risk: tuple[float, float]

    @property
    def x(self) -> str:
        return _axis("x", self.number + 1)

    @property
    def y(self) -> str:
        return _axis("y", 2 * self.number + 1)

    @property
    def risk_y(self) -> str:
        return _axis("y", 2 * self.number + 2)


def survival_figure(
    view: SurvivalView, title: str, colours: Mapping[str, str] | None = None, *, bands: bool = True, height: int = 400
) -> go.Figure:
    """`title` says what the groups are; without `colours` they are those of a split. Many groups add to `height`."""
    groups = {group: None for part in view.comparisons.values() for group in part.curves}
    colours = colours or (_QUARTILE_COLOURS if groups.keys() & {"lowest", "highest"} else _SPLIT_COLOURS)
    cells, height = _cells(len(view.parts), len(groups), height)
    end = float(max(part.patients["time"].max() for part in view.comparisons.values())) or 1.0
    times = risk_times(end, view.design.columns[0], most=9 if len(cells) == 1 else 5)
    traces, notes = [], []
    axes: dict[str, Any] = {}
    headings, names = told_apart(view.parts, 24), told_apart({**colours, **groups}, 24 if len(cells) == 1 else 11)
    for cell, (level, part) in zip(cells, view.parts.items(), strict=True):
        heading = "<b>{}</b>".format(
            f"{shortened(view.factor, 14)} = {headings[level]}" if view.factor else shortened(title, 76)
        )
        # Above the curves, which may run through any corner.
        results = ("<br>" if len(cells) > 1 else "; ").join(
            [] if isinstance(part, str) else _results(part, view.trained)
        )
        notes.append(_note(f"{heading}<br>{results}" if results else heading, cell.across[0], cell.curves[1]))
        if isinstance(part, str):
            notes.append(_note(wrapped(part, 38, 5), cell.across[0], cell.curves[1], yanchor="top", yshift=-8))
            continue
        shades = {group: colours.get(group, GREY) for group in part.curves}
        for group, curve in part.curves.items():
            drawn = _curve_traces(curve, group, shades[group], bands * (0.14 if len(shades) < 3 else 0.08))
            traces += [{**trace, "xaxis": cell.x, "yaxis": cell.y} for trace in drawn]
        traces.append(_numbers_at_risk(part, times, cell))
        notes.append(_note("Number at risk", cell.across[0], cell.risk[1], font={"size": 11, "color": MUTED}))
        labels = [f'{names[group]} <span style="color:{shade}">■</span>' for group, shade in shades.items()]
        axes |= _axes(cell, labels, times, end, view.design.columns[0])
    if view.factor:
        notes.append(_note(f"<b>{shortened(title, 76)}</b>", 0, 1))
    # With room for the usual labels, or Plotly would make it and draw everything again.
    margin = {"l": 56, "r": 12, "t": 20 if view.factor else 4, "b": 8}
    return new_figure(traces, **axes, annotations=notes, height=height + margin["t"], margin=margin, showlegend=False)


def curve_table(part: SurvivalComparison) -> pd.DataFrame:
    """Every step of every curve."""
    steps = {group: pd.DataFrame(asdict(curve)) for group, curve in part.curves.items()}
    return pd.concat(steps, names=["group"]).reset_index(level="group")


def risk_times(end: float, column: str, most: int) -> np.ndarray:
    """At most so many round times from 0; whole years where the column is in months."""
    power = 10.0 ** math.floor(math.log10(end / most))
    steps = [power * factor for factor in (1, 2, 5, 10)]
    if "month" in column.casefold() and end >= 12:
        steps = [3, 6, 12, 24, 36, 60, 120, steps[-1]]
    step = next(step for step in steps if end / step < most or step == steps[-1])
    return (step * np.arange(end // step + 1)).round(12)


def _axis(letter: str, number: int) -> str:
    return f"{letter}{number if number > 1 else ''}"


def _cells(count: int, groups: int, height: int) -> tuple[list[_Cell], int]:
    """Two to a row, and the height that they need."""
    per_row, rows = min(count, 2), math.ceil(count / 2)
    head, table = _ROW * (1 + per_row) + 4, _ROW * groups + 8
    curves = max(height / rows - head - _GAP - table, _LEAST_CURVES)
    row_height = head + curves + _GAP + table
    width = (1 - _GUTTER * (per_row - 1)) / per_row
    cells = []
    for number in range(count):
        row, column = divmod(number, per_row)
        edges = row * row_height + np.cumsum([head, curves, _GAP, table])
        top, bottom, risk_top, risk_bottom = np.clip(1 - edges / (rows * row_height), 0, 1).tolist()
        left = column * (width + _GUTTER)
        cells.append(_Cell(number, (left, min(left + width, 1)), (bottom, top), (risk_bottom, risk_top)))
    return cells, round(rows * row_height)


def _curve_traces(curve: Curve, group: str, colour: str, band_opacity: float) -> list[dict[str, Any]]:
    corners = curve.events > 0
    corners[-1] = True
    time = np.append(0, curve.time[corners])
    survival, low, high = (np.append(1, values[corners]) for values in (curve.survival, curve.low, curve.high))
    marks_x, marks_y = curve.censor_marks
    apart = np.diff((_MARK_PLACES * marks_x / (time[-1] or 1)).round(), prepend=-np.inf) > 0
    marks_x, marks_y = marks_x[apart], marks_y[apart]
    line = {
        "x": time,
        "y": survival,
        "name": plain(group),
        "mode": "lines",
        "line": {"shape": "hv", "color": colour, "width": 2},
        "hovertemplate": f"<b>{plain(group)}</b><br>%{{y:.1%}} at %{{x:,.4~r}}<extra></extra>",
    }
    tick = {"symbol": "line-ns", "size": 6, "line": {"color": colour, "width": 1}}
    marks = {"x": marks_x, "y": marks_y, "name": "censored", "mode": "markers", "marker": tick, "hoverinfo": "skip"}
    return [_band(time, low, high, colour) | {"opacity": band_opacity}, line, marks] if band_opacity else [line, marks]


def _band(time: np.ndarray, low: np.ndarray, high: np.ndarray, colour: str) -> dict[str, Any]:
    """The outline of the steps. The last value has no width, and is the only one that can be undefined."""
    along = np.repeat(time, 2)[1:-1]
    edges = np.append(np.repeat(high[:-1], 2), np.repeat(low[:-1], 2)[::-1])
    return area(np.append(along, along[::-1]), edges, "95% band", colour)


def _numbers_at_risk(part: SurvivalComparison, times: np.ndarray, cell: _Cell) -> dict[str, Any]:
    counts = part.at_risk(times).to_numpy()
    return {
        "x": np.tile(times, len(counts)),
        "y": np.repeat(np.arange(len(counts)), len(times)),
        "text": [f"{count:,}" for count in counts.ravel()],
        "name": "Number at risk",
        "mode": "text",
        "textfont": {"size": 11},
        "hoverinfo": "skip",
        "xaxis": cell.x,
        "yaxis": cell.risk_y,
    }


def _results(part: SurvivalComparison, trained: bool) -> list[str]:
    lines = []
    ratios = part.table.drop(part.reference).dropna(subset="hazard_ratio")
    if len(part.table) == 2 and len(ratios):
        lines.append(f"HR {ratio_text(ratios.iloc[0])} for {told_apart(part.table.index, 20)[ratios.index[0]]}")
    if not np.isnan(part.test.p):
        name = part.test.name.partition(" (")[0]
        lines.append(plain(f"{p_phrase(part.test.p)}, {name}"))
    elif trained:
        lines.append("no valid p")
    return lines


def _note(text: str, x: float, y: float, **style: Any) -> dict[str, Any]:
    place = {"x": x, "y": y, "xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "showarrow": False, "align": "left", **place, **style}


def _axes(cell: _Cell, labels: list[str], times: np.ndarray, end: float, column: str) -> dict[str, Any]:
    """The rows of the numbers at risk carry each group's colour, and so serve as the legend."""
    alone = cell.across == (0, 1)
    fixed = {"anchor": cell.x, "fixedrange": True}
    axes = {
        cell.x: {
            "domain": cell.across,
            "anchor": cell.y,
            "range": [(-0.05 if alone else -0.09) * end, 1.04 * end],
            "tickvals": times,
            "title": {"text": f"Time ({shortened(column, 36)})"},
            "automargin": False,
        },
        cell.y: {
            **fixed,
            "domain": cell.curves,
            "range": [0, 1.02],
            "dtick": 0.25,
            "tickformat": ".0%",
            "title": {"text": "" if cell.across[0] else "Event-free"},
        },
        cell.risk_y: {**fixed, "domain": cell.risk, **row_axis(labels), **BARE},
    }
    return {f"{name[0]}axis{name[1:]}": axis for name, axis in axes.items()}
