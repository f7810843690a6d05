"""A 3D Plotly figure as true vectors. Plotly's own export of a 3D scene is a bitmap."""

import html
import io
import math
import textwrap
import threading
from typing import Any

import numpy as np
import plotly.graph_objects as go
from matplotlib import rc_context
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure

from pathtracer_core.figures.theme import MUTED
from pathtracer_core.inputs.formats.cell_safety import printable

# Text stays editable, and a dollar sign in a name is not mathematics.
_STYLE = {"svg.fonttype": "none", "pdf.fonttype": 42, "text.parse_math": False, "font.size": 8}
_STYLE |= {"grid.color": "#d9dfe6", "grid.linewidth": 0.6, "axes.edgecolor": MUTED}
_SYMBOLS = {"diamond": "D", "square": "s", "cross": "P", "x": "X"}
#: An axis that points this nearly at the eye (a cosine) has no room for labels.
_END_ON = 0.96
#: Matplotlib's settings are global.
_DRAWING = threading.Lock()


def vector_image(figure: go.Figure, file_format: str, eye: tuple[float, ...] | None = None, title: str = "") -> bytes:
    """SVG or PDF of the figure's lines and markers, seen from the camera's `eye`."""
    scene, buffer = figure.layout.scene, io.BytesIO()
    x, y, z = eye or (scene.camera.eye.x, scene.camera.eye.y, scene.camera.eye.z)
    with _DRAWING, rc_context(_STYLE):  # type: ignore[arg-type]
        canvas = Figure(figsize=(7.5, 5.5))
        axes = canvas.add_subplot(projection="3d", computed_zorder=False)
        axes.view_init(elev=math.degrees(math.atan2(z, math.hypot(x, y))), azim=math.degrees(math.atan2(y, x)))
        axes.set_box_aspect([scene.aspectratio[name] for name in "xyz"], zoom=0.92)
        for name in "xyz":
            axis = scene[f"{name}axis"]
            axes.set(**{f"{name}label": _text(axis.title.text), f"{name}lim": axis.range})
            getattr(axes, f"{name}axis").pane.set_visible(False)
        axes.locator_params(nbins=4)
        for name, towards in zip("xyz", (x, y, z), strict=True):
            if abs(towards) > _END_ON * math.hypot(x, y, z):
                axes.set(**{f"{name}ticks": [], f"{name}label": ""})
        axes.set_title(textwrap.fill(printable(title), 70), fontsize=10, fontweight="bold")
        drawn = [(_draw(canvas, axes, trace, order), trace) for order, trace in enumerate(figure.data)]
        listed = [(artist, _text(trace.name)) for artist, trace in drawn if trace.showlegend is not False]
        legend = axes.legend(*zip(*listed, strict=True), loc="upper right", bbox_to_anchor=(0.02, 0.95), frameon=False)
        for handle in legend.legend_handles:
            if isinstance(handle, PathCollection):
                handle.set_sizes([30])
        canvas.savefig(buffer, format=file_format, bbox_inches="tight", pad_inches=0.3)
    return buffer.getvalue()


def _draw(canvas: Figure, axes: Any, trace: go.Scatter3d, order: int) -> Any:
    points = [np.asarray(trace[name], float) for name in "xyz"]
    if trace.mode == "lines":
        return axes.plot(*points, color=trace.line.color, linewidth=0.3 * trace.line.width, zorder=order + 3)[0]
    marker = trace.marker
    colour = (
        {"c": np.asarray(marker.color), "vmin": marker.cmin, "vmax": marker.cmax}
        if marker.colorscale
        else {"color": marker.color}
    )
    artist = axes.scatter(
        *points,
        s=marker.size**2,
        marker=_SYMBOLS.get(marker.symbol, "o"),
        alpha=marker.opacity,
        edgecolors=marker.line.color or "none",
        depthshade=False,
        zorder=order + 3,
        **colour,
    )
    if marker.colorscale:
        bar = canvas.colorbar(artist, ax=axes, shrink=0.4, pad=0.1, label=_text(marker.colorbar.title.text))
        if bar.solids:
            bar.solids.set_rasterized(False)
    return artist


def _text(markup: str | None) -> str:
    return html.unescape((markup or "").replace("<br>", " "))
