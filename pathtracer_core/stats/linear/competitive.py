"""Do a set's genes move more than the other genes? By the camera test (Wu and Smyth 2012), with limma's defaults."""

from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.stats.linear.moderated import normal_scores
from pathtracer_core.stats.members import Members
from pathtracer_core.stats.reference import normal_tail

#: The correlation assumed between the genes of a set.
CORRELATION = 0.01


@dataclass(frozen=True)
class Competition:
    """Sets by contrasts. A set that leaves no gene to compare with gets NaN."""

    #: The p that its genes move further than the others in one direction, be it up or down.
    one_way: np.ndarray
    #: The p that they move further than the others, whichever way each of them goes.
    either_way: np.ndarray

    @property
    def p(self) -> np.ndarray:
        """The better of the two, with Šidák's correction for the choice, which about doubles a small p."""
        least = np.minimum(self.one_way, self.either_way)
        return least * (2 - least)


def compete(z: np.ndarray, members: Members) -> Competition:
    """`z` is genes by contrasts: each gene's statistic, standard normal if the gene does not move."""
    own, others, lead = _camera(z, members)
    # Where most genes rise, as on a targeted panel, camera alone would also single out a set that stays still.
    one_way = np.where(np.abs(own) <= np.abs(others), 1, 2 * _upper_tail(np.abs(lead)))
    *_, lead_in_size = _camera(np.abs(z), replace(members, weights=np.abs(members.weights)))
    return Competition(one_way, _upper_tail(lead_in_size))


def _camera(z: np.ndarray, members: Members) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean of each set's genes, that of the other genes, and the difference as a standard normal score."""
    count, inside = len(z), members.sizes[:, None]
    outside, df = np.where(inside < count, count - inside, np.nan), max(count - 2, 1)
    own = members.totals(members.signed(z)) / inside
    excess = members.totals(members.signed(z - z.mean(axis=0))) / inside * count / outside
    pooled = np.maximum(count * z.var(axis=0) - excess**2 * inside * outside / count, 1e-30) / df
    t = excess / np.sqrt(pooled * ((1 + (inside - 1) * CORRELATION) / inside + 1 / outside))
    return own, own - excess, normal_scores(t, df)


def _upper_tail(z: np.ndarray) -> np.ndarray:
    return normal_tail(z.ravel()).reshape(z.shape)
