"""Two runs against each other. `names` are the two runs' names, and `pairs` has a column for each run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import LEGEND_ABOVE, rule
from pathtracer_core.figures.points import coordinate_trace, named_points, point_traces
from pathtracer_core.figures.theme import (
    DIVERGING,
    DOWN,
    GREY,
    INK,
    MUTED,
    PALETTE,
    UP,
    cloud_margin,
    format_p,
    new_figure,
    plain,
    wrapped,
)
from pathtracer_core.runs.direction import in_words

#: Legend entry and colour, by where a pathway is significant.
_CALLS = {
    "neither": ("Neither", GREY),
    "first": ("First only", PALETTE[4]),
    "second": ("Second only", PALETTE[1]),
    "opposite": ("Opposite", INK),
    "both": ("Both", UP),
}
_DASHED = {"color": MUTED, "width": 1, "dash": "dash"}

#: A ring has about this many pixels round it. More samples share wedges.
_MOST_WEDGES = 1200


def significance_scatter(
    table: pd.DataFrame, names: Sequence[str], measure: str, threshold: float, chosen: str
) -> go.Figure:
    """Each pathway's evidence in one run against the other. `table` is from `Overlap.significance`."""
    values = table.iloc[:, :2].to_numpy()
    points, line = (-np.log10(np.maximum(p, 1e-300)) for p in (values, threshold))
    texts = np.array(
        [
            f"<b>{wrapped(name, 44, 3)}</b><br>{measure}, first: {format_p(first)}; second: {format_p(second)}"
            for name, (first, second) in zip(table.index, values.tolist(), strict=True)
        ]
    )
    traces = []
    for call, (label, colour) in _CALLS.items():
        members = (table["significant_in"] == call).to_numpy()
        dots = named_points(points[members], table.index[members], texts[members], color=colour, size=6, opacity=0.8)
        traces.append(dots | {"name": label})
    return new_figure(
        [*traces, _ringed(points[table.index == chosen])],
        shapes=[rule(axis, line, _DASHED) for axis in "xy"],
        legend={**LEGEND_ABOVE, "traceorder": "reversed", "entrywidth": 0.5, "entrywidthmode": "fraction"},
        **_axes(names, [f"−log10 {measure}"] * 2),
    )


def separation_scatter(table: pd.DataFrame, names: Sequence[str], chosen: str) -> go.Figure:
    """Each pathway's separation in one run against the other. `table` is from `Overlap.separation`."""
    points = table[["separation_first", "separation_second"]].to_numpy()
    traces = []
    for direction, colour in (("up", UP), ("down", DOWN), ("mixed", PALETTE[1])):
        members = (table["direction"] == direction).to_numpy()
        texts = [wrapped(name, 44, 3) for name in table.index[members]]
        dots = named_points(points[members], table.index[members], texts, color=colour, size=6, opacity=0.7)
        traces.append(dots | {"name": f"Genes {in_words(direction)}"})
    figure = new_figure(
        [*traces, _ringed(points[table.index == chosen])],
        shapes=[{"type": "line", "x0": 0, "y0": 0, "x1": 1, "y1": 1, "line": _DASHED}],
        legend=LEGEND_ABOVE,
        **_axes(names, ["Separation"] * 2),
    )
    return figure.update_layout(xaxis_range=[-0.03, 1.03], yaxis_range=[-0.03, 1.03])


def agreement_histogram(r: pd.Series, chosen: str) -> go.Figure:
    """How well the scores correlate, over all pathways."""
    counts, edges = np.histogram(r.dropna(), np.linspace(-1, 1, 41))
    bars = {
        "type": "bar",
        "x": edges[:-1] + 0.025,
        "y": counts,
        "hovertext": [f"r {low:.2f} to {low + 0.05:.2f}: {count:,}" for low, count in zip(edges, counts, strict=False)],
        "hoverinfo": "text",
    }
    return new_figure(
        [bars],
        shapes=[rule("x", r[chosen], _DASHED)] if pd.notna(r[chosen]) else [],
        xaxis={"title": {"text": "Correlation of the two runs' scores (r)"}, "range": [-1, 1]},
        yaxis={"title": {"text": "Pathways"}},
        bargap=0.08,
    )


def paired_scatter(pairs: pd.DataFrame, colour: pd.Series, names: Sequence[str], units: Sequence[str]) -> go.Figure:
    """Samples by their value in each run, with the least-squares line. `colour` is a whole phenotype column."""
    placed = pairs.reindex(colour.index).to_numpy(float)
    known = np.isfinite(placed).all(axis=1)
    traces = point_traces(placed, colour, shown=known, size=7 if known.sum() < 300 else 4, opacity=0.75)
    x, y = placed[known].T
    if len(x) and np.ptp(x) > 0:
        ends = np.array([x.min(), x.max()])
        fitted = np.column_stack([ends, np.polynomial.Polynomial.fit(x, y, 1)(ends)])
        look = {"mode": "lines", "line": {"color": INK, "width": 1.5}, "showlegend": False, "hoverinfo": "skip"}
        traces.append({**coordinate_trace(fitted), **look})
    legend = {"title": {"text": wrapped(colour.name, 22)}, "font": {"size": 11}}
    return new_figure(traces, legend=legend, showlegend=colour.nunique() > 1, **_axes(names, units))


def gene_roles(genes: pd.DataFrame, names: Sequence[str], chosen: str) -> go.Figure:
    """Each gene's correlation with the one run's score against the other's. `genes` is from `Overlap.genes`."""
    points = genes[["correlation_first", "correlation_second"]].to_numpy()
    dots = named_points(points, genes.index, map(plain, genes.index), size=7, opacity=0.75)
    figure = new_figure(
        [dots, _ringed(points[genes.index == chosen])],
        showlegend=False,
        **_axes(names, ["r with the score"] * 2),
    )
    whole = {"range": [-1.05, 1.05], "zeroline": True}
    return figure.update_layout(xaxis=whole, yaxis=whole)


def with_percentiles(pairs: pd.DataFrame) -> pd.DataFrame:
    """Both scores and their percentiles among these samples, highest in the first run first."""
    percentiles = (100 * (pairs.rank() - 0.5) / len(pairs)).add_prefix("percentile_")
    return pairs.join(percentiles).sort_values("first", ascending=False, kind="stable")


def activity_rings(table: pd.DataFrame, names: Sequence[str]) -> go.Figure:
    """A wedge for each row of `with_percentiles`: the first run outside, the second inside.

    Colours go by percentile, since the runs' units differ and one amplified sample would wash out all the rest.
    """
    wedges = table.groupby(np.arange(len(table)) * min(len(table), _MOST_WEDGES) // len(table))
    means = wedges.mean()
    texts = [
        f"<b>{plain(table.index[rows[0]])}</b>{f' and {len(rows) - 1} more' if len(rows) > 1 else ''}<br>"
        f"Outer: {mean.first:.2f}, percentile {mean.percentile_first:.0f}<br>"
        f"Inner: {mean.second:.2f}, percentile {mean.percentile_second:.0f}"
        for rows, mean in zip(wedges.indices.values(), means.itertuples(), strict=True)
    ]
    rings = [_ring(means["percentile_first"], 0.81, texts), _ring(means["percentile_second"], 0.6, texts)]
    short = told_apart(names, 22, 2)
    key = f"<b>Outer</b><br>{short[names[0]]}<br><br><b>Inner</b><br>{short[names[1]]}"
    bar = {"orientation": "h", "y": -0.01, "yanchor": "top", "thickness": 8, "len": 0.8, "outlinewidth": 0}
    return new_figure(
        rings,
        polar={
            "radialaxis": {"visible": False, "range": [0, 1]},
            "angularaxis": {"visible": False, "direction": "clockwise"},
            "barmode": "overlay",
        },
        coloraxis={
            "colorscale": DIVERGING,
            "cmin": 0,
            "cmax": 100,
            "colorbar": {**bar, "tickvals": [8, 50, 92], "ticktext": ["low score", "median", "high score"]},
        },
        annotations=[{"text": key, "showarrow": False, "xref": "paper", "yref": "paper", "font": {"size": 11}}],
        showlegend=False,
    )


def _ring(values: pd.Series, base: float, texts: list[str]) -> dict[str, Any]:
    width = 352 / len(values)  # the gap at the top shows where the order starts
    return {
        "type": "barpolar",
        "theta": 4 + width * (np.arange(len(values)) + 0.5),
        "width": width,
        "r": np.full(len(values), 0.19),
        "base": base,
        "marker": {"color": values.to_numpy(), "coloraxis": "coloraxis", "line": {"width": 0}},
        "hovertext": texts,
        "hoverinfo": "text",
    }


def _ringed(points: np.ndarray) -> dict[str, Any]:
    marker = {"symbol": "circle-open", "size": 14, "color": INK, "line": {"width": 2}}
    return {**coordinate_trace(points), "mode": "markers", "marker": marker, "showlegend": False, "hoverinfo": "skip"}


def _axes(names: Sequence[str], units: Sequence[str]) -> dict[str, Any]:
    short = told_apart(names, 40, 2)
    x, y = (f"{short[name]}<br>{wrapped(unit, 40, 1)}" for name, unit in zip(names, units, strict=True))
    margin = cloud_margin(x.count("<br>") + 1, y.count("<br>") + 1)
    return {"xaxis": {"title": {"text": x}}, "yaxis": {"title": {"text": y}}, "margin": margin}
