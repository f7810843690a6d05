"""PTS beside PDS over all pathways, as in figure 3a and table 1 of Nygård et al. (2019)."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.loops.scores import LEAD_PTS, PDS, PTS
from pathtracer_core.figures.curves.curve import ALONG, STRAIGHT
from pathtracer_core.figures.theme import MUTED, PALETTE, new_figure, plain

#: The colours of the two routes on the curve.
SCORE_COLOURS = {PDS: ALONG, LEAD_PTS: PALETTE[1], PTS: STRAIGHT}


def correlation_boxes(correlations: pd.DataFrame, trait: str) -> go.Figure:
    """A box of pathways for each score."""
    boxes = [
        {
            "type": "box",
            "y": values.dropna().to_numpy(np.float32),
            "name": score,
            "marker": {"color": SCORE_COLOURS[score], "size": 3},
            "line": {"width": 1.3},
            "hoverinfo": "y",
            "yhoverformat": ".2f",
        }
        for score, values in correlations.items()
    ]
    return new_figure(boxes, yaxis={"title": {"text": f"r with {plain(trait)}"}, "zeroline": True}, showlegend=False)


def share_lines(shares: pd.DataFrame) -> go.Figure:
    """The share of pathways under each threshold, for each score and by chance."""
    thresholds = shares.index.tolist()
    lines = [
        {
            "type": "scatter",
            "x": thresholds,
            "y": shares[score].tolist(),
            "mode": "lines+markers",
            "name": score,
            "line": {"color": colour},
            "hovertemplate": f"{score}: %{{y:.1%}} under %{{x}}<extra></extra>",
        }
        for score, colour in SCORE_COLOURS.items()
        if score in shares
    ]
    chance = {"type": "scatter", "x": thresholds, "y": thresholds, "name": "By chance", "hoverinfo": "skip"}
    ticks = [0.00001, 0.0001, 0.001, 0.01, 0.05]
    marks = {"tickvals": ticks, "ticktext": [np.format_float_positional(tick) for tick in ticks]}
    return new_figure(
        [*lines, {**chance, "mode": "lines", "line": {"color": MUTED, "dash": "dot", "width": 1}}],
        xaxis={"title": {"text": "Threshold for p"}, "type": "log", **marks},
        yaxis={"title": {"text": "Pathways under it"}, "tickformat": ".1~%", "rangemode": "tozero"},
        legend={"x": 0.02, "y": 1},
    )
