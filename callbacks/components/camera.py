"""A 3D figure as the user has turned it, for a file that is drawn without the browser."""

import numpy as np
import plotly.graph_objects as go

from pages.components.view import View

_PARTS = ("eye", "center", "up")
_USUAL_ASPECT = 1.4


def is_3d(figure: go.Figure) -> bool:
    return figure.data[0].type == "scatter3d"


def turned(figure: go.Figure, view: View) -> go.Figure:
    """With the address's camera, and without the traces that were switched off. assets/panels.js writes both."""
    if len(numbers := _numbers(view, "camera")) == 9:
        eye, center, up = vectors = numbers.reshape(3, 3)
        if np.cross(center - eye, up).any():
            camera = {part: dict(zip("xyz", xyz, strict=True)) for part, xyz in zip(_PARTS, vectors, strict=True)}
            figure.layout.scene.camera = camera
    hidden = _numbers(view, "hidden")
    for at, trace in enumerate(figure.data):
        if at in hidden:
            trace.visible = "legendonly"
    return figure


def aspect(view: View) -> float:
    """The scene's width over its height on screen."""
    return float(np.clip(next(iter(_numbers(view, "aspect")), _USUAL_ASPECT), 0.5, 4))


def _numbers(view: View, key: str) -> np.ndarray:
    try:
        numbers = np.array((view.get(key) or "").split("_"), float)
    except ValueError:
        return np.empty(0)
    return numbers if (np.abs(numbers) < 1e6).all() else np.empty(0)
