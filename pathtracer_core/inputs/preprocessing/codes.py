"""Numbers that are no measurements: codes for a missing value, zero intensities and wild cells."""

import math
from dataclasses import dataclass

import numpy as np

from pathtracer_core.inputs.formats.matrix import row_slices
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
    if len(some) < _FEWEST_VALUES or len(distinct) < 4:
        return ValidRange()
    seen = np.union1d(distinct, _extremes(values, rows, columns)) if len(columns) > 1 else distinct
    unlogged = np.sum(distinct > HIGHEST_LOG) > max(3, 0.001 * len(distinct)) or not np.any(distinct % 1)
    few = max(3, len(distinct) // 100)

    def doublings(numbers: np.ndarray) -> np.ndarray:
        return np.sign(numbers) * np.log2(1 + np.abs(numbers, dtype=np.float64)) if unlogged else numbers

    inner = doublings(distinct[few:-few])
    widest = _WILD if unlogged or not len(inner) else max(_WILD, np.ptp(inner))
    jumps, middle = np.flatnonzero(np.diff(doublings(seen)) > widest) + 1, np.searchsorted(seen, np.median(distinct))
    start = max(jumps[jumps <= min(few, middle)], default=0)
    stop = min(jumps[jumps > max(len(seen) - few - 1, middle)], default=len(seen))
    if stop - start > 3:
        levels = doublings(seen)
        rest = doublings(some[(some > seen[start]) & (some < seen[stop - 1])])
        apart = _APART * max(1, rest.std() if len(rest) else math.inf)
        stop -= seen[stop - 1] in _NINES and levels[stop - 1] - levels[stop - 2] > apart
        # Among counts or TPMs, -1 is as plain a code as -9999.
        sole_negative = unlogged and seen[start] < 0 <= seen[start + 1] and seen[stop - 1] > 8
        start += seen[start] <= 0 == seen[start] % 1 and (sole_negative or levels[start + 1] - levels[start] > apart)
        # Where nothing comes near zero, a zero means "not detected".
        start += seen[start] == 0 and len(rest) > 0 and np.quantile(rest, 0.01) > math.log2(LEAST_INTENSITY)
    return ValidRange(
        float(seen[start - 1]) if start else -math.inf, float(seen[stop]) if stop < len(seen) else math.inf
    )


def _extremes(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each row's lowest and highest value."""
    found = np.empty((2, len(values)), np.float32)
    for part in row_slices(*values.shape):
        block = values[part] if len(columns) == values.shape[1] else values[part].take(columns, axis=1)
        found[:, part] = np.fmin.reduce(block, axis=1), np.fmax.reduce(block, axis=1)
    found = found[:, rows]
    return found[~np.isnan(found)]
