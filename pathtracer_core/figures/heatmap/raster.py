"""Matrices as pictures, one pixel to a cell. A browser zooms a picture at once, however many cells it has."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageColor
from plotly.colors import get_colorscale, sample_colorscale

from pathtracer_core.figures.theme import GREY

#: A picture has one byte a cell: this many shades, and one code for "no value".
SHADES = 255
#: Browsers refuse pictures with a longer side.
_LONGEST_SIDE = 16_384
_STEPS = 65_534


@dataclass(frozen=True)
class Window:
    """The rows and columns of a matrix that are drawn. A range's step says how many cells one pixel stands for."""

    rows: range
    columns: range

    def thinned(self, most_cells: int) -> "Window":
        """Every second, third, ... row or column, whichever there are more of, until few enough are left."""
        rows, columns = self.rows, self.columns
        while len(rows) * len(columns) > most_cells or max(len(rows), len(columns)) > _LONGEST_SIDE:
            if len(rows) > len(columns):
                rows = range(rows.start, rows.stop, rows.step + 1)
            else:
                columns = range(columns.start, columns.stop, columns.step + 1)
        return Window(rows, columns)


def shades(scale: Any) -> list[str]:
    """A Plotly colour scale as a palette for `shade_codes`."""
    return [*sample_colorscale(get_colorscale(scale) if isinstance(scale, str) else scale, SHADES), GREY]


def shade_codes(values: np.ndarray, low: float, high: float) -> np.ndarray:
    codes = np.clip((values - low) * ((SHADES - 1) / ((high - low) or 1)), 0, SHADES - 1) + 0.5
    return np.nan_to_num(codes, copy=False, nan=SHADES).astype(np.uint8)


def picture(codes: np.ndarray, palette: Sequence[str]) -> str:
    """The data address of a PNG in which each code has its colour in the palette."""
    image = Image.fromarray(np.ascontiguousarray(codes, np.uint8))
    image.putpalette([channel for colour in palette for channel in ImageColor.getrgb(colour)])
    return data_address(image, compress_level=0)  # Scores are too noisy for compression to repay its time.


def data_address(image: Image.Image, compress_level: int) -> str:
    file = io.BytesIO()
    image.save(file, "png", compress_level=compress_level)
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()


def packed(values: np.ndarray) -> dict[str, Any]:
    """Values in two bytes each, for labels: low[row] + code x step[row], or none if the code is 65,535."""
    low, high = (np.nan_to_num(extreme.reduce(values, axis=1)) for extreme in (np.fmin, np.fmax))
    step = np.where(high > low, (high - low) / _STEPS, 1)
    codes = np.nan_to_num((values - low[:, None]) / step[:, None] + 0.5, copy=False, nan=_STEPS + 1).astype("<u2")
    return {"codes": base64.b64encode(codes.tobytes()).decode(), "low": low.tolist(), "step": step.tolist()}
