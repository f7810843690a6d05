"""Numbers that are no measurements: codes for a missing value, zero intensities and wild cells."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.inputs.preprocessing.scale import HIGHEST_LOG, LEAST_INTENSITY, some_rows

#: A wild value lies beyond an empty stretch of this many doublings, and in log values beyond their whole range again.
_WILD = 7
#: A code, such as -9 or 99, need only be this many SDs and doublings from the nearest other value.
_APART = 4
_NINES = (99, 999, 9999, 99999)
_FEWEST_VALUES = 20


@dataclass(frozen=True)
class ValidRange:
    """Measurements lie strictly between these."""

    below: float = -math.inf
    above: float = math.inf

    def __str__(self) -> str:
        return f"{self.below!r} {self.above!r}"

    @classmethod
    def parse(cls, text: str) -> "ValidRange":
        return cls(*map(float, text.split()))

    def outside(self, values: np.ndarray) -> np.ndarray:
        return (values <= self.below) | (values >= self.above)


def find_valid_range(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> ValidRange:
    """Judged on these rows and columns as a whole. One gene's outliers are biology, so no gene is judged alone."""
    some = some_rows(values, rows, columns)
    some = some[~np.isnan(some)]
    distinct = np.unique(some)
    if len(some) < _FEWEST_VALUES or len(distinct) < 3:
        return ValidRange()
    extremes = _extremes(values, rows, columns) if len(columns) > 1 else np.empty((2, 0), np.float32)
    seen = np.union1d(distinct, extremes[~np.isnan(extremes)])
    unlogged = bool(np.sum(distinct > HIGHEST_LOG) > max(3, 0.001 * len(distinct)) or not np.any(distinct % 1))
    doublings = _signed_log if unlogged else np.asarray
    levels = doublings(seen)
    start, stop = _without_wild(levels, doublings(distinct), unlogged)
    rest = doublings(some[(some > seen[start]) & (some < seen[stop - 1])])

    def stands_apart(below: int) -> bool:
        return bool(levels[below + 1] - levels[below] > _APART * max(1, rest.std()))

    def is_low_code(at: int) -> bool:
        if seen[at] > 0 or seen[at] % 1:
            return False
        # Among counts, TPMs or proportions, -1 is as plain a code as -9999.
        sole_negative = seen[at] < 0 <= seen[at + 1]
        if stands_apart(at) or (sole_negative and (seen[stop - 1] > 8 if unlogged else seen[stop - 1] <= 1)):
            return True
        # Where nothing comes near zero, a zero means "not detected".
        if np.quantile(rest, 0.01) > math.log2(LEAST_INTENSITY):
            return True
        holding = rows[np.flatnonzero(extremes[0] == seen[at])]
        if not len(holding) or not (sole_negative or seen[at] in (0, -9)):
            return False
        genes = doublings(values[np.ix_(holding[:: 1 + len(holding) // 300], columns)])
        return _is_no_floor(genes, levels[at], 1 if sole_negative else 10)

    if stop - start > 3 and len(rest):
        stop -= seen[stop - 1] in _NINES and stands_apart(stop - 2)
        start += is_low_code(start)
        start += seen[start] == 0 and start > 0 and is_low_code(start)
    return ValidRange(
        float(seen[start - 1]) if start else -math.inf, float(seen[stop]) if stop < len(seen) else math.inf
    )


def _without_wild(levels: np.ndarray, usual: np.ndarray, unlogged: bool) -> tuple[int, int]:
    """The slice of these ascending levels that leaves out a few at either end, beyond a long empty stretch."""
    few = max(3, len(usual) // 100)
    inner, middle = usual[few:-few], np.searchsorted(levels, np.median(usual))
    jumps = 1 + np.flatnonzero(np.diff(levels) > (_WILD if unlogged or not len(inner) else max(_WILD, np.ptp(inner))))
    start = max(jumps[jumps <= min(few, middle)], default=0)
    return start, min(jumps[jumps > max(len(levels) - few - 1, middle)], default=len(levels))


def _signed_log(numbers: np.ndarray) -> np.ndarray:
    return np.sign(numbers) * np.log2(1 + np.abs(numbers, dtype=np.float64))


def _is_no_floor(genes: np.ndarray, lowest: float, fewest_genes: int) -> bool:
    """A floor is met by genes that are low anyway. A code mostly lies many SDs under its gene's other values."""
    table = pd.DataFrame(genes, dtype=float)
    table = table.loc[:, (table == lowest).mean() < 0.9] if len(table) > 1 else table  # an empty sample says nothing
    others = table.where(table > lowest)
    distances = ((others.mean(axis=1) - lowest) / others.std(axis=1).clip(lower=0.5)).fillna(0)
    cells = (table == lowest).sum(axis=1)
    # A gene that is off in many samples, as those on Y are in women, is measured there.
    coded = cells[(distances > 5) & cells.between(1, max(1, table.shape[1] / 4))]
    return bool(len(coded) >= fewest_genes and coded.sum() > 0.75 * cells.sum())


def _extremes(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row's lowest and highest value."""
    found = np.empty((2, len(values)), np.float32)
    for part in row_slices(*values.shape):
        block = values[part] if len(columns) == values.shape[1] else values[part].take(columns, axis=1)
        found[:, part] = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    return found[:, rows]
