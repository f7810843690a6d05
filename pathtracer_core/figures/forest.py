"""A Cox model's hazard ratios as a forest plot, with their numbers beside them."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import BARE, row_axis, rule
from pathtracer_core.figures.theme import GREY, INK, format_p, new_figure, plain

#: By its heading: where a column of text stands, from 0 to 1, and its rows.
Cells = dict[str, tuple[float, list[str]]]
_ROW_HEIGHT = 36
#: A wider interval runs off the axis instead of squeezing all the others.
_WIDEST = np.log(200)
_TICKS = (0.05, 0.2, 0.5, 1, 2, 5, 20)
_NARROW_TICKS = (0.4, 0.5, 0.67, 0.8, 1, 1.25, 1.5, 2, 2.5)


def forest_figure(table: pd.DataFrame) -> go.Figure:
    """`table` is a `CoxModel`'s."""
    reach = np.abs(np.log(table[["ci_low", "ci_high"]].clip(1e-9, 1e9))).max(axis=None)
    half = float(np.clip(np.nan_to_num(reach) * 1.08, 0.3, _WIDEST) / np.log(10))
    ticks = _NARROW_TICKS if half < 0.42 else _TICKS if half < 1.6 else (0.01, 0.1, 1, 10, 100)
    cells = {
        "Events / n": (0.13, [f"{row.events:,} / {row.n:,}" for row in table.itertuples()]),
        "HR (95% CI)": (0.52, [ratio_text(row, row.reference) for row in table.itertuples()]),
        "p": (0.9, [format_p(p) for p in table["p"]]),
    }
    axis = {
        "domain": [0, 0.45],
        "type": "log",
        "range": [-half, half],
        "tickvals": ticks,
        "ticktext": [f"{tick:g}" for tick in ticks],
        "title": {"text": "Hazard ratio"},
    }
    figure = with_numbers([_intervals(table)], axis, _row_labels(table), cells, least_rows=2)
    return figure.update_layout(shapes=[rule("x", 1, {"color": GREY, "width": 1})])


def with_numbers(
    marks: list[dict[str, Any]], axis: dict[str, Any], labels: list[str], cells: Cells, least_rows: int
) -> go.Figure:
    """Labelled rows, with `marks` on `axis` and columns of text in the width that its domain leaves."""
    look = {"y": list(range(len(labels))), "mode": "text", "xaxis": "x2", "hoverinfo": "skip"}
    numbers = [{"x": [x] * len(labels), "text": texts, "name": head, **look} for head, (x, texts) in cells.items()]
    heads = {"tickvals": [x for x, _ in cells.values()], "ticktext": [f"<b>{head}</b>" for head in cells]}
    return new_figure(
        [*marks, *numbers],
        xaxis=axis,
        xaxis2={"domain": [axis["domain"][1] + 0.01, 1], "range": [0, 1], "side": "top", "anchor": "y"} | heads | BARE,
        yaxis=row_axis(labels) | BARE,
        height=80 + _ROW_HEIGHT * max(len(labels), least_rows),
        showlegend=False,
    )


def _row_labels(table: pd.DataFrame) -> list[str]:
    """A level, or the patients whom a ratio is for, has a line of its own if need be: it must not be cut off."""
    terms, alone = told_apart(table["term"], 40), told_apart(table["term"], 36, 2)
    levels, among = (told_apart(table[name], 40) for name in ("level", "among"))

    def label(row: Any) -> str:
        if row.level:
            return f"{terms[row.term]} ={'<br>' if len(row.term + row.level) > 36 else ' '}{levels[row.level]}"
        return f"{terms[row.term]}<br>{among[row.among]}" if row.among else alone[row.term]

    return [label(row) for row in table.itertuples()]


def ratio_text(row: Any, reference: bool = False) -> str:
    """A row's hazard_ratio, ci_low and ci_high."""
    if reference:
        return "reference"
    if np.isnan(row.hazard_ratio):
        return "no estimate"
    ratio, low, high = (
        f"{x:.2f}" if 0.01 <= x < 1000 else f"{x:.1g}" for x in (row.hazard_ratio, row.ci_low, row.ci_high)
    )
    return ratio if np.isnan(row.ci_low) else f"{ratio} ({low} to {high})"


def _intervals(table: pd.DataFrame) -> dict[str, Any]:
    ratio, low, high = (table[name].clip(1e-9, 1e9).to_numpy() for name in ("hazard_ratio", "ci_low", "ci_high"))
    return {
        "x": ratio,
        "y": list(range(len(table))),
        "name": "Hazard ratio",
        "mode": "markers",
        "marker": {"symbol": "square", "size": 8, "color": np.where(table["reference"], GREY, INK).tolist()},
        "error_x": {"array": high - ratio, "arrayminus": ratio - low, "color": INK, "thickness": 1.3, "width": 3},
        "hovertext": [plain(f"{row.term} {row.level or row.among}") for row in table.itertuples()],
        "hoverinfo": "text",
    }
