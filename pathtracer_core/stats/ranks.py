"""Ranks of many rows at once, several times faster than scipy's or pandas'."""

import numpy as np

from pathtracer_core.compute.compiled import compiler


def midranks(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row: ranks from 1, shared among equal values; and the sum of t^3 - t over the groups of t equal values."""
    rows = np.array(rows, np.float64, order="C")
    ranks, ties = np.empty(rows.shape), np.zeros(len(rows))
    _share_ranks(rows, rows.argsort(), ranks, ties)
    return ranks, ties


@compiler()
def _share_ranks(rows: np.ndarray, orders: np.ndarray, ranks: np.ndarray, ties: np.ndarray) -> None:
    for row in range(len(rows)):
        values, order, start = rows[row], orders[row], 0
        for end in range(1, len(order) + 1):
            if end == len(order) or values[order[end]] != values[order[start]]:
                for place in range(start, end):
                    ranks[row, order[place]] = (start + end + 1) / 2
                ties[row], start = ties[row] + (end - start) ** 3 - (end - start), end
