"""A heatmap for use outside its page, where no script names its rows and no stylesheet keeps its cells sharp."""

import base64
import io

import numpy as np
import plotly.graph_objects as go
from PIL import Image

from pathtracer_core.downstream.defaults import MOST_NAMED
from pathtracer_core.downstream.heatmap import Heatmap
from pathtracer_core.figures.heatmap.figure import heatmap_figure
from pathtracer_core.figures.heatmap.raster import data_address
from pathtracer_core.figures.theme import shortened

_SHARP_PIXELS, _LINE_PIXELS, _AROUND_ROWS, _NAME_WIDTH = 1000, 14, 240, 44
_NAMES_AND_LEGEND = 380


def standalone_heatmap(heatmap: Heatmap) -> go.Figure:
    figure = heatmap_figure(heatmap)
    for image in figure.layout.images:
        image.source = _enlarged(image.source)
    places, names = _row_names(heatmap)
    ticks = {
        "tickmode": "array",
        "tickvals": places,
        "ticktext": names,
        "showticklabels": True,
        "tickfont": {"size": 11},
    }
    figure.layout.meta = None
    lines = max(min(len(heatmap.pathways), MOST_NAMED), 15)
    return figure.update_layout(yaxis=ticks, margin_r=_NAMES_AND_LEGEND, height=_AROUND_ROWS + _LINE_PIXELS * lines)


def _row_names(heatmap: Heatmap) -> tuple[list[float], list[str]]:
    """Each pathway's name or, where there are too many, the themes of each cluster that has room for them."""
    total = len(heatmap.pathways)
    if total <= MOST_NAMED:
        return [-at - 0.5 for at in range(total)], [shortened(name, _NAME_WIDTH) for name in heatmap.pathways]
    rows = {number: np.flatnonzero(heatmap.row_clusters == number) for number in heatmap.row_themes}
    themes = (heatmap.row_themes[number][: len(at) * MOST_NAMED // total] for number, at in rows.items())
    names = ["<br>".join(shortened(name, _NAME_WIDTH) for name in some) for some in themes]
    return [-float(at.mean()) - 0.5 for at in rows.values()], names


def _enlarged(source: str) -> str:
    image = Image.open(io.BytesIO(base64.b64decode(source.partition(",")[2])))
    width, height = (side * -(-_SHARP_PIXELS // side) for side in image.size)
    return data_address(image.resize((width, height), Image.Resampling.NEAREST), compress_level=6)
