"""The one look of all figures."""

import colorsys
import html
import textwrap
from collections.abc import Collection, Iterable, Iterator
from itertools import count
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.inputs.columns import labels, levels
from pathtracer_core.inputs.formats.cell_safety import printable

FONT = "-apple-system, 'Segoe UI', Roboto, 'Helvetica Neue', Arial, sans-serif"
INK, MUTED, GRID, GREY = "#1d2733", "#566373", "#e9edf2", "#b9c1cb"

#: Okabe and Ito's colours, then Paul Tol's: both stay apart under the common colour blindnesses.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#332288", "#999933",
    "#882255", "#44AA99", "#DDCC77", "#AA4499", "#117733", "#CC6677", "#88CCEE", "#555555",
)  # fmt: skip
#: Each as far from all the others as a dark colour can be, under those colour blindnesses too.
_FURTHER = ("#8888FF", "#553300", "#EE4455", "#0055BB", "#778855", "#443366", "#994422", "#335533")
DOWN, UP = "#2166AC", "#B2182B"
SEQUENTIAL = "Viridis"
#: For a score that starts at 0.
RISING = [[0, "#FFF7F0"], [0.35, "#FBC4A0"], [0.7, "#E2603F"], [1, "#7F0A1E"]]
DIVERGING = [[0, DOWN], [0.25, "#92C5DE"], [0.5, "#F7F7F7"], [0.75, "#F4A582"], [1, UP]]

#: The group of samples that have no value.
NO_VALUE = "no value"

_NEEDLESS = ["toImage", "resetCameraLastSave3d", "autoScale2d", "zoomIn2d", "zoomOut2d"]
#: Plotly's "Share chart" button would upload the figure's data.
CONFIG = {
    "showSendToCloud": False,
    "displaylogo": False,
    "responsive": True,
    "modeBarButtonsToRemove": [*_NEEDLESS, "select2d", "lasso2d"],
}
#: For a figure whose points can be selected.
SELECTING_CONFIG = {**CONFIG, "modeBarButtonsToRemove": _NEEDLESS}

_TITLE = {"font": {"size": 12}}
_AXIS = {"gridcolor": GRID, "zerolinecolor": GREY, "linecolor": GREY, "title": _TITLE}
_FLAT_AXIS = {**_AXIS, "automargin": True, "showline": True, "zeroline": False, "title": {**_TITLE, "standoff": 6}}
_TEMPLATE = go.layout.Template(
    layout={
        "font": {"family": FONT, "size": 12, "color": INK},
        "colorway": PALETTE,
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _FLAT_AXIS,
        "yaxis": _FLAT_AXIS,
        "scene": {
            name: {**_AXIS, "gridcolor": "#d9dfe6", "showspikes": False, "tickfont": {"size": 10, "color": MUTED}}
            for name in ("xaxis", "yaxis", "zaxis")
        },
        "legend": {"itemsizing": "constant", "bgcolor": "rgba(255,255,255,0.7)"},
        "hoverlabel": {"bgcolor": "white", "bordercolor": GREY, "font": {"color": INK}, "align": "left"},
        "hovermode": "closest",
    }
)


def cloud_margin(x_lines: int = 1, y_lines: int = 1) -> dict[str, int]:
    """Room for ticks and for axis titles of so many lines. If Plotly has to make room, it draws every point again."""
    return {"l": 40 + 16 * y_lines, "b": 26 + 16 * x_lines}


def new_figure(traces: Iterable[Any] = (), **layout: Any) -> go.Figure:
    return go.Figure(list(traces), {"template": _TEMPLATE, **layout})


def plain(text: object) -> str:
    """Users' text for a label, title, legend or hover text, where Plotly would read markup and %{fields}."""
    return html.escape(printable(str(text)), quote=False).replace("%{", "%&#123;")


def wrapped(text: object, width: int = 40, lines: int = 2) -> str:
    """A long name as plain text on a few lines. For names that stand side by side, see `labels.told_apart`."""
    if len(str(text)) <= width:
        return plain(text)
    return "<br>".join(map(plain, textwrap.wrap(str(text), width, max_lines=lines, placeholder=" …")))


def shortened(text: object, width: int) -> str:
    """A long name as plain text on one line. It keeps its end, where the names of one family tend to differ."""
    name, end = str(text), width // 4
    return plain(name if len(name) <= width else f"{name[: width - end - 1]}…{name[-end:]}")


def group_colours(values: pd.Series, taken: Collection[str] = ()) -> dict[str, str]:
    """Each level's own colour, in order. Pass the whole phenotype column, so that a filter changes no colours."""
    free = (colour for colour in _all_colours() if colour not in taken)
    return {**dict(zip(levels(values), free, strict=False)), **({NO_VALUE: GREY} if values.isna().any() else {})}


def cluster_colours(clusters: pd.Series) -> dict[str, str]:
    """Clusters are drawn beside phenotypes, so they keep clear of the phenotypes' colours."""
    return group_colours(clusters, PALETTE)


def _all_colours() -> Iterator[str]:
    yield from (*PALETTE, *_FURTHER)
    for at in count():  # Irrational steps never return to a hue or a lightness.
        red, green, blue = colorsys.hls_to_rgb(at * 0.618034 % 1, 0.3 + 0.35 * (at * 0.414214 % 1), 0.6)
        yield f"#{round(255 * red):02X}{round(255 * green):02X}{round(255 * blue):02X}"


def name_subset(figure: go.Figure, text: str) -> None:
    """Say above a figure which samples it is of."""
    place = {"xref": "container", "x": 0, "yref": "container", "y": 1, "yanchor": "top", "pad": {"t": 4, "l": 4}}
    figure.update_layout(title={"text": plain(text), "font": {"size": 11, "color": MUTED}, "automargin": True, **place})


def group_labels(values: pd.Series) -> pd.Series:
    """The column as keys of `group_colours`."""
    return labels(values).astype(object).where(values.notna(), NO_VALUE)


def format_p(p: float) -> str:
    """A p-value as the tables show it."""
    if pd.isna(p):
        return "–"
    return "< 1e-300" if p == 0 else f"{p:.1e}".replace("e-0", "e-") if p < 0.001 else f"{p:.3f}"


def p_phrase(p: float) -> str:
    """A p-value within a sentence."""
    return f"p {format_p(p)}" if p == 0 else f"p = {format_p(p)}"
