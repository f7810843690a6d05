"""A score cut into groups for survival curves."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, suggestion
from pathtracer_core.stats.distributions import Significance
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import prepare
from pathtracer_core.stats.models.terms import batch_terms, side_by_side
from pathtracer_core.stats.shuffling import shuffles
from pathtracer_core.stats.strata import batch_codes

SPLITS = {"median": "Median", "tertiles": "Tertiles", "quartiles": "Quartiles", "best": "Best cut-point"}
#: The best cut-point leaves at least this share of the patients on either side.
LEAST_SHARE = 0.1

_LABELS = {
    "median": ("low", "high"),
    "tertiles": ("low", "middle", "high"),
    "quartiles": ("lowest", "low", "high", "highest"),
    "best": ("low", "high"),
}
#: Shuffling stops at _ENOUGH_EXTREME shuffles as extreme as the data, which fix p to about 10%, or at _MOST_VALUES.
_BATCH, _ENOUGH_EXTREME, _MOST_VALUES = 250, 100, 5_000_000


@dataclass(frozen=True)
class Split:
    #: One value per row of the design, lowest group first. A score equal to a cut is in the group below it.
    groups: pd.Categorical
    cuts: tuple[float, ...]
    #: For a cut that was searched for, the only test that may be shown with it.
    corrected: Significance | None = None


def split_score(score: np.ndarray, design: Design, how: str = "median", *, seed: int = 0) -> Split:
    """`score` is finite, with one value per row of the design. Groups that ties leave empty are dropped."""
    if how not in SPLITS:
        raise InputError(f"'{how}' is not a way to split a score. {suggestion(how, SPLITS)}")
    labels, corrected = _LABELS[how], None
    if how == "best":
        cut, corrected = _best_cut(score, design, seed)
        cuts = np.array([cut])
    else:
        cuts = np.quantile(score, np.arange(1, len(labels)) / len(labels))
    groups = pd.Categorical.from_codes(np.searchsorted(cuts, score), labels, ordered=True).remove_unused_categories()
    if len(groups.categories) < 2:
        raise InputError("Too many patients have the same score to split it this way. Choose another split or pathway.")
    return Split(groups, tuple(cuts.tolist()), corrected)


def _best_cut(score: np.ndarray, design: Design, seed: int) -> tuple[float, Significance]:
    """The maximally selected log-rank statistic (Lausen and Schumacher 1992), against the same search on shuffles."""
    n, order = len(score), np.argsort(score)
    below = np.flatnonzero(np.diff(score[order]) > 0) + 1
    below = below[np.minimum(below, n - below) >= LEAST_SHARE * n]
    null = prepare(replace(design, covariates=side_by_side(batch_terms(design), n)), ties="breslow")
    residuals = null.moments[0][np.argsort(null.order)]  # Martingale residuals, which are the log-rank scores.
    if not len(below) or np.allclose(residuals, 0):
        raise InputError("There are too few events or different scores to look for a cut-point. Choose another split.")
    scale = 1 / np.sqrt(residuals.var(ddof=1) * below * (n - below) / n)

    def statistics(ordered: np.ndarray) -> np.ndarray:
        return np.abs(np.cumsum(ordered, axis=-1)[..., below - 1]) * scale

    observed = statistics(residuals[order])
    random, strata = np.random.default_rng(seed), batch_codes(design.batches, design.rows)[order]
    # Sorted within strata, so that the p does not depend on the order of the samples.
    deck, by_stratum = np.empty(n), np.lexsort((residuals[order], strata))
    deck[np.argsort(strata, kind="stable")] = residuals[order][by_stratum]
    extreme = count = 0
    while extreme < _ENOUGH_EXTREME and count < np.clip(_MOST_VALUES / n, 1_000, 10_000):
        largest = statistics(deck[shuffles(random, _BATCH, n, strata)]).max(axis=1)
        extreme, count = extreme + int(np.sum(largest >= observed.max() - 1e-9)), count + _BATCH
    name = f"corrected log-rank test ({count:,} shuffles of the search for a cut-point)"
    test = Significance(name, float(observed.max() ** 2), 1, (1 + extreme) / (1 + count))
    return float(score[order[below[observed.argmax()] - 1]]), test
