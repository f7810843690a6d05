"""Phenotype columns as strips of colour over a heatmap."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.figures.heatmap.raster import shade_codes, shades
from pathtracer_core.figures.theme import GREY, NO_VALUE, SEQUENTIAL, group_colours, group_labels, wrapped
from pathtracer_core.inputs.columns import MOST_LEVELS, is_grouping, is_numeric

_SEQUENTIAL = shades(SEQUENTIAL)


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


def strip(values: pd.Series, samples: pd.Index) -> Strip:
    """`values` is the run's whole column, so that neither a filter nor a zoom changes a colour."""
    drawn = values.loc[samples]
    if is_numeric(values) and not is_grouping(values):
        marks = np.linspace(values.min(), values.max(), 3)
        key = {
            f"{mark:.4g}": _SEQUENTIAL[code] for mark, code in zip(marks, shade_codes(marks, *marks[::2]), strict=True)
        }
        texts = drawn.map("{:.6g}".format).where(drawn.notna(), NO_VALUE).tolist()
        key |= {NO_VALUE: GREY} if drawn.isna().any() else {}
        return Strip(str(values.name), shade_codes(drawn.to_numpy(float), *marks[::2]), texts, _SEQUENTIAL, key)
    colours, texts = group_colours(values), group_labels(drawn).tolist()
    present, codes = set(texts), pd.Index(colours).get_indexer(texts)
    key = {level: colour for level, colour in colours.items() if level in present}
    return Strip(str(values.name), codes, texts, list(colours.values()), key)


def legend_entries(strips: list[Strip]) -> list[dict[str, Any]]:
    """Empty traces that give each strip its group in the legend. Grey is explained once, at the end."""
    entries = [
        _entry(level, colour, legendgroup=str(at), legendgrouptitle={"text": f"<b>{wrapped(one.name, 18, 1)}</b>"})
        for at, one in enumerate(strips)
        for level, colour in one.key.items()
        if level != NO_VALUE
    ]
    return entries + [_entry(NO_VALUE, GREY, legendgroup="none")] * any(NO_VALUE in one.key for one in strips)


def _entry(level: str, colour: str, **group: Any) -> dict[str, Any]:
    marker = {"symbol": "square", "color": colour, "size": 10}
    return {"x": [None], "y": [None], "mode": "markers", "marker": marker, "name": wrapped(level, 20, 3), **group}
