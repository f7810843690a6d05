"""A pathway's samples and principal curves in three dimensions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.loops.trends import GRID, curve_length
from pathtracer_core.figures.points import coordinate_trace, point_traces
from pathtracer_core.figures.theme import GREY, INK, MUTED, new_figure, plain
from pathtracer_core.methods.base import CurveTrace, Trace
from pathtracer_core.runs.run import Run

STRAIGHT, ALONG = "#D7191C", "#7B3294"

#: More vertices than this add bytes, not smoothness.
_MOST_VERTICES = 300


@dataclass(frozen=True, kw_only=True)
class CurveStyle:
    """What to show of a trace."""

    #: Columns of the trace's points on x, y and z. With two, z is flat.
    axes: Sequence[int] = (0, 1, 2)
    #: Which curve is drawn in full; the others are faint.
    curve: int = 0
    projection_lines: bool = False
    #: The position of a sample whose routes to the reference point are drawn.
    sample: int | None = None
    #: A mask of samples to light up; the rest fade.
    highlighted: np.ndarray | None = None
    #: Whether to add the marker that assets/trends.js moves along the curve.
    walker: bool = False


def curve_figure(trace: Trace, colour: pd.Series, style: CurveStyle, hover: list[str] | None = None) -> go.Figure:
    """`colour` is named and indexed by sample; `hover` adds a line of markup for each sample."""
    curve = trace.curves[style.curve]
    others = [other for other in trace.curves if other is not curve]
    drawn = [
        *_samples(trace, colour, style, hover),
        *([_projection_lines(trace, curve, style)] if style.projection_lines else []),
        *([_line("Other curves", _joined([visible_part(o) for o in others]), style, "#aab3bf", 2.5)] if others else []),
        _line("Curve", visible_part(curve), style, INK, 9),
        _marker("Reference point", curve.reference_point, style, symbol="diamond", size=8, color="#F0E442"),
        *(routes(trace, style, str(colour.index[style.sample])) if style.sample is not None else []),
        *([_walker(curve, style)] if style.walker else []),
    ]
    return new_figure(
        drawn,
        scene=_scene(trace, style),
        legend={"x": 1, "y": 0.94, "font": {"size": 11}},
        margin=dict.fromkeys("lrtb", 0),
    )


def add_new_sample(figure: go.Figure, trace: Trace, new: Trace, name: str) -> go.Figure:
    """The figure of `trace` with the one sample of `new` on it, and with room for it however far out it lies."""
    style = CurveStyle(sample=0)
    scene = _scene(replace(trace, points=np.vstack([trace.points, new.points])), style)
    return figure.add_traces(routes(new, style, name)).update_layout(scene=scene)


def farther_back(figure: go.Figure) -> go.Figure:
    """For a card narrower than the pathway page's, which would cut off the axes' titles."""
    eye = figure.layout.scene.camera.eye
    eye.update({axis: 1.18 * eye[axis] for axis in "xyz"})
    return figure


def curve_data(trace: Trace, colour: pd.Series, curve: int = 0) -> pd.DataFrame:
    """Each sample's components, its projection and its place on the curve."""
    names, drawn = [f"PC{number}" for number in trace.component_numbers], trace.curves[curve]
    table = pd.DataFrame(
        np.column_stack([trace.points, drawn.projections, drawn.positions, drawn.scores]),
        index=colour.index.rename("sample"),
        columns=[*names, *(f"{name}_on_curve" for name in names), "position", "score_by_this_curve"],
    )
    return pd.concat([table, colour], axis=1).rename_axis("sample")


def score_hover(run: Run, pathway: str) -> list[str]:
    """Each sample's scores, as a line for its hover label."""
    shown = [
        (run.method.layers[name], run.layers[name].loc[pathway]) for name in ("scores", *run.method.companion_layers)
    ]
    cells = [[f"{label} {value:.2f}" for value in values.tolist()] for label, values in shown]
    return [", ".join(row) for row in zip(*cells, strict=True)]


def component_labels(trace: Trace) -> list[str]:
    return [f"PC{number} ({share:.0%})" for number, share in zip(trace.component_numbers, trace.variance, strict=True)]


def visible_part(curve: CurveTrace) -> np.ndarray:
    """The curve between its outermost samples, or all the way round."""
    return between(curve, 0 if curve.closed else curve.positions.min(), curve_length(curve))


def between(curve: CurveTrace, start: float, end: float) -> np.ndarray:
    """Vertices of the curve from one position to another."""
    low, high = sorted((start, end))
    inner = curve.vertex_positions[(curve.vertex_positions > low) & (curve.vertex_positions < high)]
    return _points_at(curve, np.concatenate([[low], inner[:: 1 + len(inner) // _MOST_VERTICES], [high]]))


def _points_at(curve: CurveTrace, positions: np.ndarray) -> np.ndarray:
    return np.column_stack([np.interp(positions, curve.vertex_positions, values) for values in curve.vertices.T])


def routes(trace: Trace, style: CurveStyle, name: str) -> list[dict[str, Any]]:
    """One sample, and the two ways from its projection to the reference point."""
    curve, sample = trace.curves[style.curve], style.sample
    point, projection = trace.points[sample], curve.projections[sample]
    along = between(curve, curve.reference_position, float(curve.positions[sample]))
    return [
        _line("Along the curve", along, style, ALONG, 14),
        _line("Straight line", np.array([projection, curve.reference_point]), style, STRAIGHT, 9),
        {**_line("", np.array([point, projection]), style, MUTED, 3), "showlegend": False},
        _marker(plain(name), point, style, size=8, color=STRAIGHT),
    ]


def _samples(trace: Trace, colour: pd.Series, style: CurveStyle, hover: list[str] | None) -> list[dict[str, Any]]:
    points = _placed(trace.points, style)
    # A crowd is drawn finer and fainter, so that the curve shows through it.
    crowd = np.log10(len(points))
    size, opacity = (
        float(np.interp(crowd, (2, 3, 4), (5, 2.8, 1.8))),
        float(np.interp(crowd, (2, 3, 4), (0.85, 0.5, 0.3))),
    )
    if style.highlighted is None:
        return point_traces(points, colour, hover=hover, size=size, opacity=opacity)
    faded = {"mode": "markers", "name": "Not selected", "hoverinfo": "skip"}
    return [
        {
            **coordinate_trace(points[~style.highlighted]),
            **faded,
            "marker": {"size": size, "color": GREY, "opacity": 0.3},
        },
        *point_traces(points, colour, hover=hover, shown=style.highlighted, size=size + 2),
    ]


def _walker(curve: CurveTrace, style: CurveStyle) -> dict[str, Any]:
    """A marker with no point yet. Its `track` has the point for each place."""
    track = _placed(_points_at(curve, GRID * curve_length(curve)), style)
    marker = {"size": 11, "color": "#00E5FF", "line": {"color": INK, "width": 2}}
    look = {"mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False}
    return {"type": "scatter3d", "x": [], "y": [], "z": [], "meta": {"track": track.round(3).tolist()}, **look}


def _projection_lines(trace: Trace, curve: CurveTrace, style: CurveStyle) -> dict[str, Any]:
    ends = np.stack([trace.points, curve.projections, np.full_like(trace.points, np.nan)], axis=1)
    return _line("Projections", ends.reshape(-1, trace.points.shape[1]), style, GREY, 1)


def _joined(lines: list[np.ndarray]) -> np.ndarray:
    """Several lines as one, with gaps."""
    return np.vstack([part for line in lines for part in (line, np.full_like(line[:1], np.nan))])


def _placed(points: np.ndarray, style: CurveStyle) -> np.ndarray:
    chosen = points[:, [axis for axis in style.axes if axis < points.shape[1]]]
    return np.pad(chosen, ((0, 0), (0, 3 - chosen.shape[1])))


def _line(name: str, points: np.ndarray, style: CurveStyle, colour: str, width: float) -> dict[str, Any]:
    look = {"mode": "lines", "line": {"color": colour, "width": width}, "hoverinfo": "skip"}
    return {**coordinate_trace(_placed(points, style)), "name": name, **look}


def _marker(name: str, point: np.ndarray, style: CurveStyle, **marker: Any) -> dict[str, Any]:
    look = {"mode": "markers", "marker": {**marker, "line": {"color": INK, "width": 2}}}
    return {
        **coordinate_trace(_placed(point[None], style)),
        "name": name,
        "hovertext": name,
        "hoverinfo": "text",
        **look,
    }


def _scene(trace: Trace, style: CurveStyle) -> dict[str, Any]:
    labels = component_labels(trace)
    titles = [labels[axis] for axis in style.axes if axis < len(labels)] + [""]
    # One unit is as long on every axis, since the scores are distances; a very flat cloud still gets some room.
    spans = np.ptp(_placed(trace.points, style), axis=0)
    spans = np.maximum(spans, 0.3 * spans.max())
    middles = (_placed(trace.points, style).max(axis=0) + _placed(trace.points, style).min(axis=0)) / 2
    axes = {
        f"{axis}axis": {"title": {"text": title}, "range": [middle - 0.56 * span, middle + 0.56 * span], "nticks": 5}
        for axis, title, middle, span in zip("xyz", titles, middles, spans, strict=False)
    }
    ratio = dict(zip("xyz", (1.9 * spans / np.linalg.norm(spans)).tolist(), strict=True))
    camera = {"eye": {"x": 0.4, "y": -1.6, "z": 1.4}, "center": {"x": 0, "y": 0, "z": -0.3}}
    return {**axes, "aspectmode": "manual", "aspectratio": ratio, "camera": camera}
