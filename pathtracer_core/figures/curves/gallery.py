"""Many curves at once, as flat thumbnails on one pair of axes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.figures.curves.curve import visible_part
from pathtracer_core.figures.curves.loops import SHAPE_COLOURS
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.points import coordinate_trace
from pathtracer_core.figures.theme import INK, MUTED, format_p, group_colours, group_labels, new_figure, wrapped
from pathtracer_core.methods.base import Trace

COLUMNS, ROWS = 7, 2

_MOST_POINTS = 130
#: The middle and size of the drawing in a tile of 1 by 1, and the usual width of a tile over its height.
_MIDDLE, _SIZE = np.array([0.5, -0.51]), np.array([0.86, 0.58])
_TILE_ASPECT = 0.87


def flattened(trace: Trace) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Samples, lead curve and reference point in the plane that the curve lies closest to, where a loop shows."""
    lead = trace.curves[0]
    curve = visible_part(lead)
    centre = curve.mean(axis=0)
    plane = np.linalg.svd(curve - centre, full_matrices=False)[2][:2].T
    points, curve, reference = ((part - centre) @ plane for part in (trace.points, curve, lead.reference_point[None]))
    return points, curve, reference


def gallery_figure(traces: Mapping[str, Trace], table: pd.DataFrame, groups: pd.Series) -> go.Figure:
    """Tiles in reading order. `table` is as `by_evidence` gives it. A click reports its name."""
    corners = np.array([(at % COLUMNS, -(at // COLUMNS)) for at in range(len(traces))], float)
    some = _some_samples(groups)
    points, curves, references = zip(*map(_tile, traces.values(), corners, [some] * len(traces)), strict=True)
    members = group_labels(groups).to_numpy()[some]
    gap = np.full((1, 2), np.nan)
    dots = [
        _flat(
            np.vstack([tile[members == level] for tile in points]), marker={"color": colour, "size": 3, "opacity": 0.5}
        )
        for level, colour in group_colours(groups).items()
    ]
    line = _flat(
        np.vstack([part for curve in curves for part in (curve, gap)]), "lines", line={"color": INK, "width": 2}
    )
    diamond = {"symbol": "diamond", "size": 8, "color": "#F0E442", "line": {"color": INK, "width": 1}}
    hidden = {"visible": False, "fixedrange": True}
    shown = table.loc[list(traces)]
    return new_figure(
        [_tiles(shown, corners), *dots, line, _flat(np.vstack(references), marker=diamond), *_captions(shown, corners)],
        xaxis={**hidden, "range": [0, COLUMNS]},
        yaxis={**hidden, "range": [-ROWS, 0]},
        showlegend=False,
        barmode="overlay",
        margin=dict.fromkeys("lrtb", 0),
    )


def _some_samples(groups: pd.Series) -> np.ndarray:
    """Evenly spaced within each group, and at least a few from each, so that a small reference group shows."""
    labels = group_labels(groups).to_numpy()
    members = [np.flatnonzero(labels == level) for level in group_colours(groups)]
    wanted = [min(len(rows), max(12, _MOST_POINTS * len(rows) // len(groups))) for rows in members]
    return np.concatenate([rows[np.arange(n) * len(rows) // n] for rows, n in zip(members, wanted, strict=True)])


def _tile(trace: Trace, corner: np.ndarray, samples: np.ndarray) -> list[np.ndarray]:
    points, curve, reference = flattened(trace)
    drawn = np.vstack([points[samples], curve])
    stretch = np.array([1, _TILE_ASPECT])
    scale = stretch / np.max(np.ptp(drawn, axis=0) * stretch / _SIZE)
    middle = (drawn.max(axis=0) + drawn.min(axis=0)) / 2
    return [(part - middle) * scale + corner + _MIDDLE for part in (points[samples], curve, reference)]


def _flat(points: np.ndarray, mode: str = "markers", **look: Any) -> dict[str, Any]:
    return {**coordinate_trace(points), "mode": mode, "hoverinfo": "skip", **look}


def _tiles(table: pd.DataFrame, corners: np.ndarray) -> dict[str, Any]:
    """Invisible bars, so that the whole of each tile takes hover and clicks."""
    return {
        "type": "bar",
        "x": (corners[:, 0] + 0.5).tolist(),
        "base": (corners[:, 1] - 0.98).tolist(),
        "y": [0.96] * len(table),
        "width": 0.97,
        "marker": {"color": "#f6f8fa"},
        "customdata": table.index.tolist(),
        "hovertext": [f"<b>{wrapped(name, 50, 4)}</b><br>{shape}" for name, shape in table["shape"].items()],
        "hoverinfo": "text",
    }


def _evidence(row: pd.Series) -> str:
    shape = f'<b><span style="color:{SHAPE_COLOURS[row["shape"]]}">■</span> {row["shape"]}</b>'
    test = f"hollowness {row['hollowness']:.2f}, FDR {format_p(row['fdr_loop'])}"
    return (
        f"{shape}, loop index {row['loop_index']:.2f}<br>{'not tested for a loop' if pd.isna(row['p_loop']) else test}"
    )


def _captions(table: pd.DataFrame, corners: np.ndarray) -> list[dict[str, Any]]:
    names = list(told_apart(table.index, 25, 2).values())
    numbers = [_evidence(row) for _, row in table.iterrows()]
    return [
        _flat(corners + np.array([0.5, -0.11]), "text", text=names, textfont={"size": 11}),
        _flat(corners + np.array([0.5, -0.89]), "text", text=numbers, textfont={"size": 10, "color": MUTED}),
    ]
