"""Which way a pathway's genes go.

A score cannot say. A distance from the references rises whether they go up or down, and a rank among all genes falls
when the other genes rise more.
"""

from collections.abc import Iterable

import numpy as np

from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run, member_rows, member_weights
from pathtracer_core.stats.members import Members

#: The share of a pathway's total shift that must go one way for it to be called up or down.
_MOSTLY = 2 / 3
#: Each direction as it is said on screen.
IN_WORDS = {"up": "up", "down": "down", "mixed": "both ways"}


def in_words(direction: str) -> str:
    """To follow "the genes go"."""
    return IN_WORDS.get(direction, direction)


def members_of(run: Run, pathways: Iterable[str]) -> Members:
    rows = member_rows(run.cohort, run.scaling, pathways)
    return Members.of(list(rows.values()), member_weights(run.cohort, rows))


@per_run
def all_members(run: Run) -> Members:
    return members_of(run, run.pathways.index)


def shares_up(members: Members, shifts: np.ndarray) -> np.ndarray:
    """Sets by columns: the upward share of the total shift. Weighted by size, so genes that barely move do not vote."""
    signed = members.signed(shifts)
    total = members.totals(np.abs(signed))
    return np.divide(members.totals(np.maximum(signed, 0)), total, out=np.full(total.shape, 0.5), where=total > 0)


def directions(share_up: np.ndarray) -> np.ndarray:
    """Up, down or mixed, by the share of each pathway's total shift that is upward."""
    return np.select([share_up >= _MOSTLY, share_up <= 1 - _MOSTLY], ["up", "down"], "mixed").astype(object)
