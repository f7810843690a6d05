"""SuperPCA's p-value, from each pathway's own shuffles.

How large the statistic gets by chance depends on how a pathway's genes correlate as much as on their number,
so no one curve serves all pathways of a size. The statistic is the largest of many correlated normal ones,
and its upper tail has the shape of a chi distribution's. A pathway's draws say where that tail lies; its
width, which takes many more draws to measure, is borrowed in part from pathways like it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

#: Shuffling goes on to the next of these totals until `_ENOUGH` draws have reached the statistic.
_STAGES = (24, 64, 192)
_ENOUGH = 8
#: This far past every draw, p is of the order of 1e-8 and the last stage would change no conclusion.
_FAR = 2.5
#: The share of the draws that make the tail.
_TAIL = 1 / 3
#: In a tail's width, its neighbours on either side together count as this many draws of its own.
_NEIGHBOURS, _BORROWED = 30, 400


@dataclass(frozen=True)
class _Tail:
    """statistic = level + width * (chi - chi_level), for a chi variable of these degrees of freedom."""

    df: float
    level: float
    chi_level: float
    width: float
    n_draws: int


def draw_null(statistic: float, shuffled: Callable[[int], np.ndarray]) -> np.ndarray:
    """Sorted draws: few where the statistic is ordinary, more where its p needs to be precise."""
    draws = np.empty(0)
    for total in _STAGES:
        draws = np.sort(np.append(draws, shuffled(total - len(draws))))
        if (draws >= statistic).sum() >= _ENOUGH or (total > _STAGES[0] and statistic > draws[-1] + _FAR):
            break
    return draws


def permutation_p(statistic: float, draws: np.ndarray) -> float:
    """(1 + at least as extreme) / (1 + shuffles). Draws that differ only by float32 rounding are ties."""
    return (1 + np.count_nonzero(draws >= statistic * (1 - 1e-4))) / (1 + len(draws))


def calibrated_p(statistics: Sequence[float], draws: Sequence[np.ndarray]) -> np.ndarray:
    """One p per pathway. A draw whose fit failed is infinite, and so counts against every statistic."""
    finite = [own[np.isfinite(own)] for own in draws]
    tails = {at: _fit_tail(own) for at, own in enumerate(finite) if len(own) >= _ENOUGH and own[-1] > own[0]}
    widths = dict(zip(tails, _shared_widths(list(tails.values())), strict=True))
    p = np.full(len(draws), np.nan)
    for at, statistic in enumerate(statistics):
        if at not in tails or np.isinf(statistic):
            p[at] = permutation_p(statistic, draws[at])
            continue
        failed = 1 - len(finite[at]) / len(draws[at])
        p[at] = failed + (1 - failed) * _exceedance(statistic, finite[at], tails[at], widths[at])
    return p


def _fit_tail(draws: np.ndarray) -> _Tail:
    """Regresses the largest draws on the values that a chi distribution would give them."""
    from scipy import special  # Slow to import, and other methods do without it.

    top = draws[::-1][: round(_TAIL * len(draws))]
    df = max(float(draws @ draws) / len(draws), 1.0)
    chi = np.sqrt(special.chdtri(df, (np.arange(len(top)) + 0.6) / (len(draws) + 0.2)))
    centred = chi - chi.mean()
    return _Tail(df, top.mean(), chi.mean(), centred @ top / (centred @ centred), len(draws))


def _shared_widths(tails: Sequence[_Tail]) -> np.ndarray:
    """Each width, drawn toward those of the tails most alike, and those toward the chi distribution's 1."""
    df, width, count = np.array([(t.df, t.width, t.n_draws) for t in tails]).reshape(-1, 3).T
    order = np.argsort(df)
    ranks = np.argsort(order)
    low, high = np.maximum(ranks - _NEIGHBOURS, 0), np.minimum(ranks + _NEIGHBOURS + 1, len(tails))
    totals, counts = (np.append(0, np.cumsum(part[order])) for part in (count * width, count))
    local = (totals[high] - totals[low] + _STAGES[-1]) / (counts[high] - counts[low] + _STAGES[-1])
    return (count * width + _BORROWED * local) / (count + _BORROWED)


def _exceedance(statistic: float, draws: np.ndarray, tail: _Tail, width: float) -> float:
    from scipy import special

    in_bulk = np.interp(statistic, np.append(0, draws), np.linspace(1, 0, len(draws) + 2)[:-1])
    if in_bulk > _TAIL / 2:
        return float(in_bulk)
    chi = max(tail.chi_level + (statistic - tail.level) / width, 0)
    return max(special.chdtrc(tail.df, chi**2), np.finfo(float).tiny)
