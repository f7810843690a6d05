"""Batches as the strata of a test."""

import numpy as np
import pandas as pd


def batch_codes(batches: pd.Series | None, rows: np.ndarray) -> np.ndarray:
    """A number from 0 for the batch of each of these samples, given by position or as a mask. All 0 without batches."""
    if batches is None:
        return np.zeros(np.count_nonzero(rows) if rows.dtype == bool else len(rows), np.int64)
    return pd.factorize(batches.to_numpy()[rows], sort=True)[0]
