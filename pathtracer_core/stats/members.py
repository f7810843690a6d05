"""A collection's gene sets as flat arrays, so that all are scored or tested at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Members:
    """Many gene sets end to end. None is empty."""

    #: Each member's row among all genes, and its weight: negative if it falls when its pathway is active.
    rows: np.ndarray
    weights: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, sets: Sequence[np.ndarray], weights: Sequence[np.ndarray] | None = None) -> "Members":
        rows, sizes = np.concatenate(sets), np.array([len(each) for each in sets])
        return cls(rows, np.concatenate(weights) if weights else np.ones(len(rows)), sizes)

    @property
    def signs(self) -> np.ndarray:
        return np.sign(self.weights)

    @property
    def starts(self) -> np.ndarray:
        """Set i has the members from `starts[i]` up to `starts[i + 1]`."""
        return np.append(0, self.sizes.cumsum())

    @property
    def owners(self) -> np.ndarray:
        """Each member's set."""
        return np.repeat(np.arange(len(self.sizes)), self.sizes)

    def signed(self, values: np.ndarray) -> np.ndarray:
        """From genes by columns to members by columns."""
        return values[self.rows] * self.signs[:, None]

    def totals(self, of_members: np.ndarray) -> np.ndarray:
        """From members by columns to sets by columns."""
        return np.add.reduceat(of_members, self.starts[:-1])
