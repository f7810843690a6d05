"""One sample against the run: its leading pathways, its place in one distribution, and the sheet to print."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from numpy.typing import ArrayLike
from plotly.offline import get_plotlyjs

from pathtracer_core.downstream.profile import COHORT, REFERENCES, Sample, group_ranges, groups
from pathtracer_core.downstream.screens import titles
from pathtracer_core.figures.curves.curve import STRAIGHT
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import LEGEND_ABOVE
from pathtracer_core.figures.report import TEMPLATES
from pathtracer_core.figures.theme import (
    FONT,
    GREY,
    INK,
    MUTED,
    PALETTE,
    group_colours,
    group_labels,
    new_figure,
    plain,
    wrapped,
)
from pathtracer_core.inputs.columns import condition
from pathtracer_core.runs.direction import in_words
from pathtracer_core.runs.run import Run

#: A row is one unit high: the name lies above its middle, and the bands below, on either side of the sample's line.
_NAME, _LINE, _APART = -0.22, 0.2, 0.09
_STILL = {"fixedrange": True, "showgrid": False}
_RELATIVE_SYMBOLS = ("circle-open", "square-open", "diamond-open")


def profile_figure(sample: Sample, table: pd.DataFrame, chosen: str | None = None, letters: int = 84) -> go.Figure:
    """A row for each pathway of a `profile`: bands for the groups, and a dot for the sample. A click names the row."""
    run, rows = sample.run, np.arange(len(table))
    table, bands = table.assign(title=titles(run)), group_ranges(run, table.index)
    drawn = [
        *(trace for name in bands for trace in _band(run, name, bands[name], rows)),
        *_relatives(sample, table.index, rows),
        _dots(sample.name, table, rows),
    ]
    ends = np.concatenate([table.filter(["score", "low", "high"]), *bands.values()], axis=None)
    ends = np.concatenate([ends, *(trace["x"] for trace in drawn if trace["type"] == "scatter")])
    span, names = _with_room(ends), told_apart(table["title"], letters)
    return new_figure(
        [_row_targets(table, span, chosen), *_normal_range(run, table, span), *drawn],
        xaxis={"title": {"text": run.method.layers[run.testable_layer]}, "range": span, **_STILL},
        yaxis={"visible": False, "range": [len(table) - 0.5, -0.5], **_STILL},
        annotations=[note for row in range(len(table)) for note in _labels(table.iloc[row], row, names)],
        barmode="overlay",
        legend={**LEGEND_ABOVE, "font": {"size": 10.5}},
        margin={"r": 98, "t": 26},
        modebar={"remove": ["select", "lasso"]},
    )


def _with_room(values: ArrayLike) -> list[float]:
    """An axis range that keeps the outermost values off its ends."""
    low, high = np.nanmin(np.asarray(values)), np.nanmax(np.asarray(values))
    room = 0.02 * (high - low) or 1
    return [low - room, high + room]


def _band(run: Run, name: str, ranges: pd.DataFrame, rows: np.ndarray) -> list[dict[str, Any]]:
    both = run.references is not None
    y = rows + _LINE + both * (-_APART if name == REFERENCES else _APART)
    bars = {"type": "bar", "orientation": "h", "base": ranges["p5"], "x": ranges["p95"] - ranges["p5"], "y": y}
    look = {"width": 0.16 if both else 0.24, "marker": {"color": _group_colour(run, name), "opacity": 0.75}}
    tick = {"symbol": "line-ns", "size": 5, "line": {"width": 1.5, "color": INK}}
    medians = {"type": "scatter", "mode": "markers", "x": ranges["median"], "y": y, "marker": tick, "showlegend": False}
    label = f"{name.capitalize()} ({groups(run)[name].sum():,})"
    return [{**bars, **look, "name": label, "hoverinfo": "skip"}, {**medians, "hoverinfo": "skip"}]


def _normal_range(run: Run, table: pd.DataFrame, span: Sequence[float]) -> list[dict[str, Any]]:
    """A pale band behind the references' own. It may reach far past any score, so it does not widen the axis."""
    if "deregulated" not in table:
        return []
    low, high = table["normal_low"].clip(*span), table["normal_high"].clip(*span)
    bars = {
        "type": "bar",
        "orientation": "h",
        "base": low,
        "x": high - low,
        "y": np.arange(len(table)) + _LINE - _APART,
    }
    look = {"width": 0.16, "marker": {"color": _group_colour(run, REFERENCES)}, "opacity": 0.25}
    return [{**bars, **look, "name": "Reference range", "hoverinfo": "skip"}]


def _group_colour(run: Run, group: str) -> str:
    if group == COHORT:
        return GREY
    column, value = condition(run.phenotype, run.settings.reference or "")
    return group_colours(run.phenotype[column]).get(value, PALETTE[0])


def _relatives(sample: Sample, pathways: pd.Index, rows: np.ndarray) -> list[dict[str, Any]]:
    return [
        {
            **_markers(name, Sample(sample.run, name).scores[pathways], rows),
            "marker": {"symbol": symbol, "size": 8, "color": INK},
        }
        for name, symbol in zip(sample.relatives, _RELATIVE_SYMBOLS, strict=False)
    ]


def _dots(name: str, table: pd.DataFrame, rows: np.ndarray) -> dict[str, Any]:
    dots = {**_markers(name, table["score"], rows), "marker": {"size": 9, "color": STRAIGHT}, "showlegend": False}
    if "low" in table:
        reach = {"array": table["high"] - table["score"], "arrayminus": table["score"] - table["low"]}
        dots["error_x"] = {**reach, "color": STRAIGHT, "thickness": 1.2, "width": 0}
    return dots


def _markers(name: str, scores: pd.Series, rows: np.ndarray) -> dict[str, Any]:
    place = {"x": scores.to_numpy(float), "y": rows + _LINE}
    return {"type": "scatter", "mode": "markers", "name": plain(name), **place, "hoverinfo": "skip"}


def _row_targets(table: pd.DataFrame, span: Sequence[float], chosen: str | None) -> dict[str, Any]:
    """A bar behind each whole row, to take the pointer and to mark the chosen one."""
    stripes = np.where(np.arange(len(table)) % 2, "white", "#f6f8fa")
    return {
        "type": "bar",
        "orientation": "h",
        "base": span[0],
        "x": np.full(len(table), span[1] - span[0]),
        "y": np.arange(len(table)),
        "width": 1,
        "marker": {"color": np.where(table.index == chosen, "#e0eefa", stripes), "line": {"width": 0}},
        "customdata": table.index,
        "hovertext": [f"<b>{wrapped(row['title'], 48, 5)}</b><br>{_numbers(row)}" for _, row in table.iterrows()],
        "hoverinfo": "text",
        "showlegend": False,
    }


def _numbers(row: pd.Series) -> str:
    reach = f" ({row['low']:.2f} to {row['high']:.2f})" if "low" in row else ""
    return f"Score {row['score']:.2f}{reach}<br>Above {row['percentile']:.1f}% of the cohort"


def _labels(row: pd.Series, place: int, names: Mapping[str, str]) -> list[dict[str, Any]]:
    common = {"xref": "paper", "xanchor": "left", "align": "left", "showarrow": False}
    remark = "<b>far out</b>" if row.get("far") else f"genes {in_words(row['direction_cohort'])}"
    size = f"Genes {row['z_genes']:.1f}" if row["z_genes"] == row["unusual"] else f"Score {row['z_cohort']:+.1f}"
    summary = f"<b>{size} SD</b><br><span style='color:{STRAIGHT if row.get('far') else MUTED}'>{remark}</span>"
    return [
        {**common, "x": 0, "y": place + _NAME, "text": names[row["title"]], "font": {"size": 11.5}},
        {**common, "x": 1, "xshift": 6, "y": place, "text": summary, "font": {"size": 11}},
    ]


def place_in_distribution(scores: pd.Series, grouping: pd.Series, name: str, score: float) -> go.Figure:
    """A histogram of the run's named `scores`, stacked by group, with a line at one sample's."""
    edges = np.histogram_bin_edges(scores, int(np.clip(2 * len(scores) ** 0.5, 10, 50)))
    labels, colours = group_labels(grouping), group_colours(grouping)
    legend = told_apart(colours, 22, 2)
    bars = [
        {
            "type": "bar",
            "name": legend[group],
            "x": (edges[:-1] + edges[1:]) / 2,
            "y": np.histogram(scores[labels == group], edges)[0],
            "marker": {"color": colour},
            "hovertemplate": f"{plain(group)}: %{{y}}<extra></extra>",
        }
        for group, colour in colours.items()
    ]
    top = 1.08 * np.histogram(scores, edges)[0].max()
    look: dict[str, Any] = {"mode": "lines", "line": {"color": STRAIGHT, "width": 3}, "hoverinfo": "skip"}
    line: dict[str, Any] = {"type": "scatter", "name": wrapped(name, 24, 1), "x": [score, score], "y": [0, top], **look}
    return new_figure(
        [*bars, line],
        barmode="stack",
        bargap=0.06,
        legend={**LEGEND_ABOVE, "traceorder": "normal"},
        xaxis={"title": {"text": plain(scores.name)}, "range": _with_room([*edges, score])},
        yaxis={"title": {"text": "Samples"}, "range": [0, top]},
    )


def render_sheet(
    name: str,
    figure: go.Figure,
    *,
    source: str,
    facts: Mapping[str, str],
    warnings: Sequence[str],
    caption: str,
    simulated: bool,
) -> str:
    """One A4 page, as HTML that needs no server. The figure takes whatever height the text leaves."""
    return TEMPLATES.get_template("profile.html").render(
        name=name,
        figure=figure,
        source=source,
        facts=facts,
        warnings=warnings,
        caption=caption,
        simulated=simulated,
        today=date.today().isoformat(),
        font=FONT,
        plotly=get_plotlyjs(),
    )
