"""Samples as points, coloured by groups or by numbers, in two or three dimensions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.theme import GREY, NO_VALUE, SEQUENTIAL, group_colours, group_labels, plain, wrapped
from pathtracer_core.inputs.columns import MOST_LEVELS, is_grouping, is_numeric


def point_traces(
    coordinates: np.ndarray,
    colour: pd.Series,
    *,
    hover: list[str] | None = None,
    keys: np.ndarray | None = None,
    shown: np.ndarray | None = None,
    **marker: Any,
) -> list[dict[str, Any]]:
    """Traces for samples by (x, y[, z]). `colour` is named, and indexed by sample.

    `hover` adds a line of markup under each name. `keys` is what a click reports, by default the sample's name.
    `shown` masks samples without changing the colours of the rest.
    """
    keys = colour.index.to_numpy() if keys is None else keys
    shown = np.ones(len(colour), bool) if shown is None else shown
    texts = np.array(_hover_texts(colour, hover), object)
    traces, groups = [], _groups(colour)
    legend = told_apart((name or "" for name, *_ in groups), 22, 2)
    for name, members, style in groups:
        if (members := members & shown).any():
            if isinstance(style["color"], np.ndarray):
                style = {**style, "color": style["color"][members].tolist()}
            traces.append(
                {
                    **coordinate_trace(coordinates[members]),
                    "mode": "markers",
                    "name": legend[name or ""],
                    "showlegend": name is not None,
                    "marker": {**marker, **style},
                    "customdata": keys[members],
                    "hovertext": texts[members],
                    "hoverinfo": "text",
                }
            )
    return traces


def named_points(points: np.ndarray, names: pd.Index, texts: Iterable[str], **marker: Any) -> dict[str, Any]:
    """Pathways or genes as dots, each with its hover text. A click reports the name."""
    pointing = {"customdata": names, "hovertext": list(texts), "hoverinfo": "text"}
    return {**coordinate_trace(points), "mode": "markers", "marker": marker, **pointing}


def selectable(trace: dict[str, Any], selected: np.ndarray | None) -> dict[str, Any]:
    """A flat trace whose customdata are its samples' positions, with those outside the mask `selected` faded."""
    positions = trace["customdata"]
    chosen = {} if selected is None else {"selectedpoints": np.flatnonzero(selected[positions]).tolist()}
    return {
        **trace,
        **chosen,
        "customdata": positions.tolist(),
        "unselected": {"marker": {"color": GREY, "opacity": 0.25}},
    }


def coordinate_trace(coordinates: np.ndarray) -> dict[str, Any]:
    """The type and coordinates of a 2D or 3D scatter trace."""
    axes = {axis: np.ascontiguousarray(values, np.float32) for axis, values in zip("xyz", coordinates.T, strict=False)}
    return {"type": "scatter3d" if "z" in axes else "scatter", **axes}


def is_continuous(colour: pd.Series) -> bool:
    return is_numeric(colour) and not is_grouping(colour)


def _hover_texts(colour: pd.Series, extra: list[str] | None) -> list[str]:
    values = (
        colour.map("{:.4g}".format).where(colour.notna(), NO_VALUE) if is_continuous(colour) else group_labels(colour)
    )
    title = plain(colour.name)
    texts = [f"<b>{plain(sample)}</b><br>{title}: {plain(value)}" for sample, value in values.items()]
    return [f"{text}<br>{line}" for text, line in zip(texts, extra, strict=True)] if extra else texts


def _groups(colour: pd.Series) -> list[tuple[str | None, np.ndarray, dict[str, Any]]]:
    """Each trace's legend entry, samples and marker style."""
    if is_continuous(colour):
        known = colour.notna().to_numpy()
        bar = {"title": {"text": wrapped(colour.name, 14)}, "thickness": 10, "len": 0.45, "y": 0.24, "outlinewidth": 0}
        scale = {"colorscale": SEQUENTIAL, "cmin": colour.min(), "cmax": colour.max(), "colorbar": bar}
        return [(None, known, {"color": colour.to_numpy(float).round(4), **scale}), (NO_VALUE, ~known, {"color": GREY})]
    colours, groups = group_colours(colour), group_labels(colour)
    if len(colours) > MOST_LEVELS + 1:
        return [(None, np.ones(len(colour), bool), {"color": groups.map(colours).to_numpy()})]
    return [(name, (groups == name).to_numpy(), {"color": shade}) for name, shade in colours.items()]
