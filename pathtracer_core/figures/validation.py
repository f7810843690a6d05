"""A finding in other cohorts."""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream import validation as words
from pathtracer_core.downstream.survival import SurvivalView
from pathtracer_core.figures.curves.curve import CurveStyle, curve_figure, farther_back
from pathtracer_core.figures.forest import Cells, with_numbers
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import area, rule
from pathtracer_core.figures.points import coordinate_trace, named_points
from pathtracer_core.figures.side_by_side import side_by_side
from pathtracer_core.figures.survival import survival_figure
from pathtracer_core.figures.theme import GREY, INK, MUTED, PALETTE, cloud_margin, format_p, new_figure, plain, wrapped
from pathtracer_core.methods.base import Trace
from pathtracer_core.runs.cohorts.attached import DISCOVERY, POOLED

_VERDICTS = {
    words.LEFT: ("#d5dae1", "circle"),
    words.UNCONFIRMED: (MUTED, "circle-open"),
    words.DIFFERING: (PALETTE[1], "diamond-open"),
    words.OPPOSITE: (PALETTE[5], "x"),
    words.REPLICATED: (PALETTE[0], "circle"),
}
#: Ratios above 1 to mark, by the widest span of log ratios that they suit.
_TICKS = {0.5: (1.1, 1.2, 1.3, 1.5), 0.9: (1.25, 1.5, 2), 1.7: (1.5, 2, 3, 5), 4: (2, 4, 8, 16), math.inf: (10, 100)}


def pooled_forest(effects: pd.DataFrame, kind: str, heterogeneity: str) -> go.Figure:
    """`effects` are those of `Validation.effects`. A square's area is its cohort's weight in the diamond."""
    name, rows = words.EFFECTS[kind][0], np.arange(len(effects))
    coef, low, high = (effects[column].to_numpy(float) for column in ("coef", "ci_low", "ci_high"))
    squares = [
        {
            "x": coef[part],
            "y": rows[part],
            "name": label,
            "mode": "markers",
            "marker": {"symbol": "square", "color": colour, "size": size},
            "error_x": {"array": (high - coef)[part], "arrayminus": (coef - low)[part], "color": colour, "width": 0},
            "hoverinfo": "skip",
        }
        for label, part, colour, size in (
            (DISCOVERY, slice(1), MUTED, 8),
            ("Cohorts", slice(1, -1), INK, (5 + 11 * effects["weight"].iloc[1:-1].fillna(0) ** 0.5).tolist()),
        )
    ]
    corners = [low[-1], coef[-1], high[-1], coef[-1], low[-1]]
    diamond = area(corners, rows[-1] + np.array([0, 0.25, 0, -0.25, 0]), POOLED, PALETTE[0])
    labels = [*effects.index[:-1].map(told_apart(effects.index[:-1], 20, 2)), f"<b>{POOLED}</b>"]
    corner = {"xref": "paper", "yref": "paper", "x": 1, "y": 0, "xanchor": "right", "yanchor": "top", "yshift": -6}
    # With two cohorts the pooled interval can be many times as wide as theirs, and then runs off the axis.
    ends = np.concatenate([low[:-1], high[:-1]])
    reach = 2 * np.nanmax(np.abs(ends), initial=0)
    ends = np.append(ends, np.clip([low[-1], high[-1]], -reach, reach))
    axis = {"domain": [0, 0.42], **_effect_axis(ends, kind, f"{name} per SD")}
    return with_numbers([*squares, diamond], axis, labels, _cells(effects, kind), least_rows=6).update_layout(
        shapes=[_rule("x"), _rule("y", 0.5)],
        annotations=[{"text": plain(heterogeneity), "showarrow": False, "font": {"color": MUTED}, **corner}],
    )


def replication_scatter(table: pd.DataFrame, titles: pd.Series, kind: str, chosen: str) -> go.Figure:
    """Each pathway's effect in discovery against that in validation. `table` is `Validation.pathways`."""
    points, name = table[["coef_discovery", "coef"]].to_numpy(float), words.EFFECTS[kind][0]
    traces = []
    for verdict, (colour, symbol) in _VERDICTS.items():
        members = (table["verdict"] == verdict).to_numpy()
        texts = [wrapped(title, 44, 3) for title in titles[table.index[members]]]
        dots = named_points(points[members], table.index[members], texts, color=colour, symbol=symbol, size=7)
        traces.append(dots | {"name": verdict.capitalize()})
    ring = {"mode": "markers", "marker": {"symbol": "circle-open", "size": 15, "color": INK}, "hoverinfo": "skip"}
    return new_figure(
        [*traces, {**coordinate_trace(points[table.index == chosen]), **ring, "showlegend": False}],
        xaxis=_effect_axis(points[:, 0], kind, f"{name} per SD, discovery"),
        yaxis=_effect_axis(points[:, 1], kind, f"{name} per SD, validation"),
        shapes=[_rule("x"), _rule("y")],
        legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "traceorder": "reversed"},
        margin=cloud_margin(),
    )


def survival_by_cohort(views: Mapping[str, SurvivalView]) -> go.Figure:
    """Each cohort has its own time axis, as their units and follow-up differ."""
    figures = [survival_figure(view, name, height=320) for name, view in views.items()]
    return side_by_side(figures, 2 if len(figures) in (2, 4) else 3)


def cohorts_on_curve(own: Trace, samples: pd.Index, others: Mapping[str, tuple[Trace, pd.Index]]) -> go.Figure:
    """The run's curve, with its own samples in grey and each cohort's in a colour."""
    parts = {DISCOVERY: (own, samples), **others}
    names = pd.concat(pd.Series(name, index) for name, (_, index) in parts.items())
    cohort = names.astype(pd.CategoricalDtype([*others, DISCOVERY], ordered=True)).rename("cohort")
    points = np.vstack([trace.points for trace, _ in parts.values()])
    figure = curve_figure(replace(own, points=points, curves=own.curves[:1]), cohort, CurveStyle())
    for drawn in figure.data[: len(others)]:
        drawn.marker.update(size=drawn.marker.size + 0.7, opacity=0.9)
    figure.update_traces(marker={"color": GREY, "opacity": 0.3}, selector={"name": DISCOVERY})
    return farther_back(figure).update_layout(legend={"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"})


def effect_text(row: Any, kind: str) -> str:
    """A row's coef, ci_low and ci_high, as the effect is shown."""
    if np.isnan(row.coef):
        return "no estimate"
    values = np.array([row.coef, row.ci_low, row.ci_high], float)
    ratio = words.EFFECTS[kind][1]
    texts = (
        f"{x:.2f}" if ratio and x < 100 else f"{x:.3g}" for x in (np.exp(values.clip(max=99)) if ratio else values)
    )
    return "{} ({} to {})".format(*texts)


def _cells(effects: pd.DataFrame, kind: str) -> Cells:
    rows, counted = list(effects.itertuples()), {"survival": "Events / n", "binary": "Cases / n"}.get(kind, "n")
    return {
        counted: (0.16, [f"{row.events:,.0f} / " * (counted != "n") + f"{row.n:,.0f}" for row in rows]),
        "Effect (95% CI)": (0.56, [effect_text(row, kind) for row in rows]),
        "p": (0.91, [format_p(row.p) for row in rows]),
    }


def _rule(axis: str, at: float = 0) -> dict[str, Any]:
    return rule(axis, at, {"color": GREY, "width": 1}) | {"layer": "below"}


def _effect_axis(values: np.ndarray, kind: str, title: str) -> dict[str, Any]:
    """Coefficients are drawn as they are, and labelled as ratios where they are the logarithms of such."""
    known = np.append(values[np.isfinite(values)], 0)
    ratio = words.EFFECTS[kind][1]
    low, high = np.clip([known.min(), known.max()], *((-5, 5) if ratio else (None, np.inf)))
    room = 0.08 * (high - low) or 1
    axis = {"title": {"text": title}, "range": [low - room, high + room]}
    if not ratio:
        return axis
    above = next(ticks for span, ticks in _TICKS.items() if high - low < span)
    ticks = sorted({1, *above, *(float(f"{1 / tick:.2g}") for tick in above)})
    return {**axis, "tickvals": [math.log(tick) for tick in ticks], "ticktext": [f"{tick:g}" for tick in ticks]}
