"""Do a set's genes move more than the other genes? The camera test (Wu and Smyth 2012), with limma's defaults."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pathtracer_core.stats.linear.moderated import GroupFit, normal_scores
from pathtracer_core.stats.reference import normal_tail

#: The correlation assumed between the genes of a set.
CORRELATION = 0.01


@dataclass(frozen=True)
class Members:
    """Many gene sets end to end. None is empty."""

    #: Each member's row among all genes, and -1 if it falls when its pathway is active, else 1.
    rows: np.ndarray
    signs: np.ndarray
    sizes: np.ndarray

    @classmethod
    def of(cls, sets: Sequence[np.ndarray], signs: Sequence[np.ndarray] | None = None) -> "Members":
        rows = np.concatenate(sets)
        return cls(rows, np.concatenate(signs) if signs else np.ones(len(rows)), np.array([len(each) for each in sets]))

    def signed(self, values: np.ndarray) -> np.ndarray:
        """From genes by columns to members by columns."""
        return values[self.rows] * self.signs[:, None]

    def totals(self, of_members: np.ndarray) -> np.ndarray:
        """From members by columns to sets by columns."""
        return np.add.reduceat(of_members, np.cumsum(self.sizes) - self.sizes)


def camera(genes: GroupFit, contrasts: np.ndarray, members: Members) -> np.ndarray:
    """Sets by contrasts: the two-sided p. A set that leaves no gene to compare with gets NaN."""
    z = normal_scores(genes.t(contrasts), genes.df)
    count, inside = len(z), members.sizes[:, None]
    outside, df = np.where(inside < count, count - inside, np.nan), max(count - 2, 1)
    excess = members.totals(members.signed(z - z.mean(axis=0))) / inside * count / outside
    pooled = np.maximum(count * z.var(axis=0) - excess**2 * inside * outside / count, 1e-30) / df
    t = excess / np.sqrt(pooled * ((1 + (inside - 1) * CORRELATION) / inside + 1 / outside))
    return 2 * normal_tail(np.abs(normal_scores(t, df)).ravel()).reshape(t.shape)
