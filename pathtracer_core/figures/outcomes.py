"""All pathways against one outcome: the leading ones as bars, and every one in a volcano plot.

Both take a table of `title`, `coef`, `p` and `fdr` by pathway, that holds only the fits that succeeded.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.parts import row_axis, rule
from pathtracer_core.figures.summaries import direction_label
from pathtracer_core.figures.theme import DOWN, GREY, MUTED, UP, cloud_margin, format_p, new_figure, plain, wrapped
from pathtracer_core.runs.ranking import LEVEL

#: Past this many points, those that would be drawn on one spot are drawn once.
_MOST_POINTS = 3000
_P_TITLE = "−log₁₀ p"


def ranked_bars(tests: pd.DataFrame, effect: str, most: int, directions: pd.Series) -> go.Figure:
    """The smallest p first. Pale bars do not pass the adjustment. A click reports the pathway."""
    top = tests.sort_values("p", kind="stable").head(most)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": _heights(top["p"]),
        "y": list(range(len(top))),
        "marker": {"color": _colours(top), "opacity": np.where(top["fdr"] < LEVEL, 1, 0.4).tolist()},
        **_labelled(top, effect),
    }
    arrows = [direction_label(way) for way in directions[top.index]]
    bars |= {"text": arrows, "textposition": "outside", "textfont": {"size": 11}, "cliponaxis": False}
    names = row_axis(top["title"].map(told_apart(top["title"], 62)).tolist()) | {"tickfont": {"size": 11}}
    return new_figure(
        [bars],
        xaxis={"title": {"text": _P_TITLE}, "rangemode": "tozero"},
        yaxis={**names, "range": [max(len(top), 8) - 0.4, -0.6], "showgrid": False, "fixedrange": True},
        shapes=[rule("x", -np.log10(LEVEL))],
        bargap=0.25,
        margin={"r": 76},
    )


def volcano(tests: pd.DataFrame, effect: str, colours: Mapping[str, str] | None = None) -> go.Figure:
    """Effect against significance, coloured by sign, or else by the column `kind`. A click reports the pathway."""
    if colours is None:
        colours = {"Not significant": GREY, "Negative": DOWN, "Positive": UP}
        tests = tests.assign(kind=np.select([~(tests["fdr"] < LEVEL), tests["coef"] < 0, True], list(colours), ""))
    tests = _thinned(tests.dropna(subset="coef").sort_values("p", kind="stable"))
    groups = {name: (tests["kind"] == name, colour) for name, colour in colours.items()}
    traces = [
        {
            "x": tests["coef"][members].to_numpy(),
            "y": _heights(tests["p"][members]),
            "name": name,
            "mode": "markers",
            "marker": {"color": colour, "size": 6, "opacity": 0.75},
            **_labelled(tests[members], effect),
        }
        for name, (members, colour) in groups.items()
    ]
    return new_figure(
        traces,
        xaxis={"title": {"text": wrapped(effect, 70)}, "zeroline": True},
        yaxis={"title": {"text": _P_TITLE}, "rangemode": "tozero"},
        shapes=[rule("y", -np.log10(LEVEL))],
        showlegend=False,
        margin=cloud_margin(),
    )


def _heights(p: pd.Series) -> np.ndarray:
    return -np.log10(np.maximum(p.to_numpy(float), 1e-300))


def _colours(tests: pd.DataFrame) -> list[str]:
    return np.select([tests["coef"] >= 0, tests["coef"] < 0], [UP, DOWN], MUTED).tolist()


def _labelled(tests: pd.DataFrame, effect: str) -> dict[str, Any]:
    title = plain(effect)
    texts = [
        f"<b>{wrapped(name, 60, 4)}</b><br>"
        + ("" if np.isnan(coef) else f"{title}: {coef:.3g}<br>")
        + plain(f"p: {format_p(p)}, adjusted: {format_p(fdr)}")
        for name, coef, p, fdr in tests[["title", "coef", "p", "fdr"]].itertuples(index=False)
    ]
    return {"customdata": tests.index.to_numpy(), "hovertext": np.array(texts, object), "hoverinfo": "text"}


def _thinned(tests: pd.DataFrame) -> pd.DataFrame:
    if len(tests) <= _MOST_POINTS:
        return tests
    points = np.column_stack([tests["coef"], _heights(tests["p"])])
    spots = (300 * points / np.maximum(np.ptp(points, axis=0), 1e-300)).round()
    return tests[~pd.DataFrame(spots).duplicated().to_numpy()]
