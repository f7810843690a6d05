"""Samples whose values are identical. All keep their scores, but they count as one patient."""

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding

#: The phenotype column in which samples with identical values share a name.
IDENTICAL_TO = "identical_to"

#: Samples are first compared on an even spread of this many rows.
_FIRST_ROWS = 64
#: A few rounded scores may agree by chance. Samples are copies if fewer such pairs than this are to be expected.
_BY_CHANCE = 0.05


def originals(values: np.ndarray) -> np.ndarray:
    """For each column, the position of the first column that it is a copy of, or else its own."""
    first = np.arange(values.shape[1])
    for rows in (values[:: max(len(values) // _FIRST_ROWS, 1)], values):
        suspects = np.flatnonzero(np.bincount(first)[first] > 1) if rows is values else first.copy()
        seen: dict[bytes, int] = {}
        for at in suspects.tolist():
            first[at] = seen.setdefault(np.where(np.isnan(rows[:, at]), np.inf, rows[:, at]).tobytes(), at)
    own = np.arange(len(first))
    if (first != own).any():
        distinct = values[:: max(len(values) // (8 * _FIRST_ROWS), 1)][:, first == own]
        chance = np.zeros(len(first))
        chance[first == own] = sum(map(_log_shares, distinct))
        first = np.where(chance[first] > np.log(_BY_CHANCE * 2 / distinct.shape[1] ** 2), own, first)
    return first


def _log_shares(row: np.ndarray) -> np.ndarray:
    """For each value, the log of the share of the row that equals it. A gap agrees with anything."""
    _, kinds, counts = np.unique(row, return_inverse=True, return_counts=True)
    return np.where(np.isnan(row), 0, np.log(counts[kinds] / len(row)))


def with_copies(phenotype: pd.DataFrame, values: np.ndarray) -> tuple[pd.DataFrame, list[Finding]]:
    """With a column that gives identical samples one name, if there are any. `values` has a column for each row."""
    first = originals(values)
    copied = np.bincount(first)[first] > 1
    if not copied.any():
        return phenotype, []
    samples = phenotype.index.to_series()
    names = samples.groupby(first).transform("min").where(copied)
    reason = f"with the same values as another (see the column '{IDENTICAL_TO}'), so tests count them once"
    finding = Finding("sample", reason, tuple(samples[copied & (names != samples)]), left_out=False)
    return phenotype.assign(**{IDENTICAL_TO: names.astype(object)}), [finding]
