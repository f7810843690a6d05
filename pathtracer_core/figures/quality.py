"""The samples before a run. A click on one reports its name."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.parts import area
from pathtracer_core.figures.points import point_traces
from pathtracer_core.figures.theme import new_figure
from pathtracer_core.inputs.preprocessing.quality import SamplePca


def sample_map(pca: SamplePca, colour: pd.Series) -> go.Figure:
    """The first two components. `colour` may cover samples that were left out, so that no group changes colour."""
    points = pca.coordinates.reindex(columns=["PC1", "PC2"], fill_value=0.0)
    shares = [*pca.variance, 0.0]
    x, y = ({"title": {"text": f"PC{at + 1} ({shares[at]:.0%} of the variance)"}} for at in (0, 1))
    return new_figure(_samples(points, colour), xaxis=x, yaxis=y)


def value_distributions(quantiles: pd.DataFrame, colour: pd.Series) -> go.Figure:
    """Each sample's median within bands for its middle 50% and 90% of values, in order of median."""
    ordered = quantiles.sort_values("50%", kind="stable").assign(rank=np.arange(1, len(quantiles) + 1))
    bands = [_band(ordered, "5%", "95%", "#e4e9ef"), _band(ordered, "25%", "75%", "#c6cfd9")]
    hover = [
        f"median {row['50%']:.3g}, {row['missing']:.0%} missing"
        for row in ordered.reindex(colour.index)[["50%", "missing"]].to_dict("records")
    ]
    return new_figure(
        [*bands, *_samples(ordered[["rank", "50%"]], colour, hover)],
        xaxis={"title": {"text": "Samples, by median"}, "showgrid": False, "range": [0, len(ordered) + 1]},
        yaxis={"title": {"text": "Value, after the transform"}},
        legend={"traceorder": "normal"},
    )


def _samples(points: pd.DataFrame, colour: pd.Series, hover: list[str] | None = None) -> list[dict[str, Any]]:
    size = 9 if len(points) < 150 else 6 if len(points) < 3000 else 4
    coordinates, shown = points.reindex(colour.index).to_numpy(), colour.index.isin(points.index)
    return point_traces(coordinates, colour, hover=hover, shown=shown, size=size, opacity=0.85)


def _band(ordered: pd.DataFrame, low: str, high: str, shade: str) -> dict[str, Any]:
    edges = np.column_stack([ordered["rank"] - 0.5, ordered["rank"] + 0.5]).ravel()
    lower, upper = (ordered[name].to_numpy().repeat(2) for name in (low, high))
    x, y = (np.concatenate([out, back[::-1]], dtype=np.float32) for out, back in ((edges, edges), (lower, upper)))
    return area(x, y, f"{low} to {high}", shade)
