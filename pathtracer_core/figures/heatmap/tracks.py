"""Phenotype columns as strips of colour over a heatmap."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.figures.heatmap.raster import shade_codes, shades
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.points import is_continuous
from pathtracer_core.figures.theme import GREY, NO_VALUE, SEQUENTIAL, cluster_colours, group_colours, group_labels
from pathtracer_core.inputs.columns import MOST_LEVELS, is_numeric

#: One for each track of numbers.
_SCALES = (
    SEQUENTIAL, "Purples", "Greens", "Blues", "Magma", "RdPu", "turbid", "Teal",
    "Cividis", "YlOrBr", "ice", "Burg", "speed", "Plasma", "dense", "Brwnyl",
)  # fmt: skip


@dataclass(frozen=True)
class Strip:
    name: str
    #: Per sample drawn: its place in the palette, and its value as text.
    codes: np.ndarray
    texts: list[str]
    palette: list[str]
    #: The legend's entries with their colours.
    key: dict[str, str]


def can_be_track(values: pd.Series) -> bool:
    """Numbers, or text with few enough values to tell apart by colour."""
    return values.nunique() > 1 and (is_numeric(values) or values.nunique() <= MOST_LEVELS)


def strips_of(clusters: pd.Series, tracks: pd.DataFrame, samples: pd.Index) -> list[Strip]:
    """No two share a colour, so only the first track of groups has those of the other pages.

    The columns are the run's whole ones, so that neither a filter nor a zoom changes a colour.
    """
    strips, scales = [_groups(clusters, samples, cluster_colours(clusters))], cycle(_SCALES)
    for _, values in tracks.items():
        if is_continuous(values):
            strips.append(_numbers(values, samples, shades(next(scales))))
        else:
            taken = {colour for one in strips for colour in one.palette}
            strips.append(_groups(values, samples, group_colours(values, taken)))
    return strips


def _numbers(values: pd.Series, samples: pd.Index, palette: list[str]) -> Strip:
    drawn, marks = values.loc[samples], np.linspace(values.min(), values.max(), 3)
    key = {f"{mark:.4g}": palette[code] for mark, code in zip(marks, shade_codes(marks, *marks[::2]), strict=True)}
    texts = drawn.map("{:.6g}".format).where(drawn.notna(), NO_VALUE).tolist()
    key |= {NO_VALUE: GREY} if drawn.isna().any() else {}
    return Strip(str(values.name), shade_codes(drawn.to_numpy(float), *marks[::2]), texts, palette, key)


def _groups(values: pd.Series, samples: pd.Index, colours: dict[str, str]) -> Strip:
    texts = group_labels(values.loc[samples]).tolist()
    present, codes = set(texts), pd.Index(colours).get_indexer(texts)
    key = {level: colour for level, colour in colours.items() if level in present}
    return Strip(str(values.name), codes, texts, list(colours.values()), key)


def legend_entries(strips: list[Strip]) -> list[dict[str, Any]]:
    """Empty traces that give each strip its group in the legend. Grey is explained once, at the end."""
    titles = told_apart((one.name for one in strips), 18)
    entries = [
        _entry(label, one.key[level], legendgroup=str(at), legendgrouptitle={"text": f"<b>{titles[one.name]}</b>"})
        for at, one in enumerate(strips)
        for level, label in told_apart(one.key, 20, 3).items()
        if level != NO_VALUE
    ]
    return entries + [_entry(NO_VALUE, GREY, legendgroup="none")] * any(NO_VALUE in one.key for one in strips)


def _entry(label: str, colour: str, **group: Any) -> dict[str, Any]:
    marker = {"symbol": "square", "color": colour, "size": 10}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker, "name": label, **group}
