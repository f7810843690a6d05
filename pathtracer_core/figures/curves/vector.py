"""A 3D Plotly figure as true vectors, through the figure's own camera. Plotly's export of a scene is a bitmap."""

import html
import io
import textwrap
import threading
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from pathtracer_core.figures.theme import MUTED
from pathtracer_core.inputs.formats.cell_safety import printable

# Text stays editable, and a dollar sign in a name is not mathematics.
_STYLE = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "font.size": 8}
_SYMBOLS = {"diamond": "D", "square": "s", "cross": "P", "x": "X"}
#: Plotly's field of view is 45 degrees from top to bottom.
_HALF_VIEW = np.tan(np.pi / 8)
_HEIGHT_INCHES = 5.2
#: An axis shorter than this in the picture, whose height is 2, has no room for labels.
_END_ON = 0.25
#: Matplotlib's settings are global.
_DRAWING = threading.Lock()


@dataclass(frozen=True)
class _Scene:
    """The axes' box and the camera. The picture runs from -1 at the bottom to 1 at the top."""

    #: Low and high, by x, y and z.
    ranges: np.ndarray
    sides: np.ndarray
    eye: np.ndarray
    #: The camera's right, up and forward, as rows.
    basis: np.ndarray

    @classmethod
    def of(cls, scene: go.layout.Scene) -> "_Scene":
        def vector(value: Any, default: tuple[int, int, int] = (0, 0, 0)) -> np.ndarray:
            return np.array(default if value.x is None else [value[name] for name in "xyz"], float)

        eye = vector(scene.camera.eye)
        forward = vector(scene.camera.center) - eye
        right = np.cross(forward, vector(scene.camera.up, (0, 0, 1)))
        basis = np.array([right, np.cross(right, forward), forward])
        ranges = np.array([scene[f"{name}axis"].range for name in "xyz"], float).T
        return cls(ranges, vector(scene.aspectratio), eye, basis / np.linalg.norm(basis, axis=1, keepdims=True))

    def flattened(self, points: np.ndarray) -> np.ndarray:
        """Where points lie in the picture; NaN behind the camera."""
        placed = (points - self.ranges.mean(axis=0)) / np.ptp(self.ranges, axis=0) * self.sides
        seen = (placed - self.eye) @ self.basis.T
        return seen[..., :2] / (_HALF_VIEW * np.where(seen[..., 2:] > 0.01, seen[..., 2:], np.nan))

    def edge(self, through: np.ndarray, axis: int, at: Any) -> np.ndarray:
        """The picture of points at these values of one axis, on the line through a point."""
        return self.flattened(np.where(np.arange(3) == axis, np.reshape(at, (-1, 1)), through))


def vector_image(figure: go.Figure, file_format: str, title: str = "", aspect: float = 1.4) -> bytes:
    """SVG or PDF of the lines and markers that are not hidden. `aspect` is the picture's width over its height."""
    scene, buffer = _Scene.of(figure.layout.scene), io.BytesIO()
    with _DRAWING, rc_context(_STYLE):  # type: ignore[arg-type]
        canvas = Figure(figsize=(_HEIGHT_INCHES * aspect, _HEIGHT_INCHES))
        axes = canvas.add_axes((0, 0, 1, 1), xlim=(-aspect, aspect), ylim=(-1, 1))
        axes.set_axis_off()
        axes.set_title(textwrap.fill(printable(title), 70), fontsize=10, fontweight="bold")
        _draw_box(axes, scene, [_text(figure.layout.scene[f"{name}axis"].title.text) for name in "xyz"])
        shown = [trace for trace in figure.data if trace.visible in (None, True)]
        drawn = [(_draw(axes, scene, trace, order), trace) for order, trace in enumerate(shown)]
        if listed := [(artist, _text(trace.name)) for artist, trace in drawn if trace.showlegend is not False]:
            legend = axes.legend(*zip(*listed, strict=True), loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            for handle in legend.legend_handles:
                if isinstance(handle, PathCollection):
                    handle.set_sizes([30])
        canvas.savefig(buffer, format=file_format, bbox_inches="tight", pad_inches=0.15)
    return buffer.getvalue()


def _draw_box(axes: Axes, scene: _Scene, titles: list[str]) -> None:
    """Grid lines on the three far walls, and each axis's numbers along an outer edge."""
    far, near = (np.where(scene.eye > 0, *ends) for ends in (scene.ranges, scene.ranges[::-1]))
    steps = (MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(*ends) for ends in scene.ranges.T)
    ticks = [at[(at >= low) & (at <= high)] for at, (low, high) in zip(steps, scene.ranges.T, strict=True)]
    # Lines are drawn in pieces, since a part of one may lie behind the camera.
    pieces = np.linspace(scene.ranges[0], scene.ranges[1], 9)
    for axis, along in permutations(range(3), 2):
        for tick in (*ticks[axis], *scene.ranges[:, axis]):
            line = scene.edge(np.where(np.arange(3) == axis, tick, far), along, pieces[:, along])
            axes.plot(*line.T, color="#d9dfe6", linewidth=0.6, zorder=1)
    middle = scene.flattened(scene.ranges.mean(axis=0))
    for axis, title in enumerate(titles):
        corners = [np.where(np.arange(3) == other, near, far) for other in range(3) if other != axis]
        # Of its two outer edges, the one that is lower and more to the left.
        corner = min(corners, key=lambda corner: scene.edge(corner, axis, scene.ranges[:, axis]).sum(axis=0) @ (1, 3))
        start, end = scene.edge(corner, axis, scene.ranges[:, axis])
        if title and np.linalg.norm(end - start) > _END_ON:
            _label_edge(axes, start, end, middle, title, ticks[axis], scene.edge(corner, axis, ticks[axis]))


def _label_edge(
    axes: Axes,
    start: np.ndarray,
    end: np.ndarray,
    middle: np.ndarray,
    title: str,
    ticks: np.ndarray,
    places: np.ndarray,
) -> None:
    """Labels go on the side away from `middle`. Those of a part that is out of view are not drawn."""
    across, up = (end - start) / np.linalg.norm(end - start)
    outward = np.array([up, -across]) * np.sign(np.array([up, -across]) @ (start - middle))
    look: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "va": "center"}
    for tick, place in zip(ticks, places, strict=True):
        axes.annotate(f"{tick + 0:g}", place, 10 * outward, color=MUTED, fontsize=7, **look)
    slope = (np.degrees(np.arctan2(up, across)) + 90) % 180 - 90
    axes.annotate(title, (start + end) / 2, 25 * outward, rotation=slope, **look)


def _draw(axes: Axes, scene: _Scene, trace: go.Scatter3d, order: int) -> Any:
    points = scene.flattened(np.column_stack([np.asarray(trace[name], float) for name in "xyz"])).T
    if trace.mode == "lines":
        return axes.plot(*points, color=trace.line.color, linewidth=0.3 * trace.line.width, zorder=order + 3)[0]
    marker = trace.marker
    colour = (
        {"c": np.asarray(marker.color), "vmin": marker.cmin, "vmax": marker.cmax}
        if marker.colorscale
        else {"color": marker.color}
    )
    look = {"marker": _SYMBOLS.get(marker.symbol, "o"), "alpha": marker.opacity, "zorder": order + 3, **colour}
    artist = axes.scatter(points[0], points[1], s=marker.size**2, edgecolors=marker.line.color or "none", **look)
    if marker.colorscale:
        place, label = axes.inset_axes((1.03, 0.05, 0.02, 0.4)), _text(marker.colorbar.title.text)
        if solids := axes.figure.colorbar(artist, cax=place, label=label).solids:
            solids.set_rasterized(False)
    return artist


def _text(markup: str | None) -> str:
    return html.unescape((markup or "").replace("<br>", " "))
