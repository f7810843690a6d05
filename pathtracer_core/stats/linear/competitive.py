"""Do a set's genes move more than the other genes? The camera test (Wu and Smyth 2012), with limma's defaults."""

import numpy as np

from pathtracer_core.stats.linear.moderated import GroupFit, normal_scores
from pathtracer_core.stats.members import Members
from pathtracer_core.stats.reference import normal_tail

#: The correlation assumed between the genes of a set.
CORRELATION = 0.01


def camera(genes: GroupFit, contrasts: np.ndarray, members: Members) -> np.ndarray:
    """Sets by contrasts: the two-sided p. A set that leaves no gene to compare with gets NaN."""
    z = normal_scores(genes.t(contrasts), genes.df)
    count, inside = len(z), members.sizes[:, None]
    outside, df = np.where(inside < count, count - inside, np.nan), max(count - 2, 1)
    excess = members.totals(members.signed(z - z.mean(axis=0))) / inside * count / outside
    pooled = np.maximum(count * z.var(axis=0) - excess**2 * inside * outside / count, 1e-30) / df
    t = excess / np.sqrt(pooled * ((1 + (inside - 1) * CORRELATION) / inside + 1 / outside))
    return 2 * normal_tail(np.abs(normal_scores(t, df)).ravel()).reshape(t.shape)
