"""Which samples of one cohort are another's over again. Names alone do not tell: many cohorts have an S1."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pathtracer_core.inputs.clinical.barcodes import barcode_starts
from pathtracer_core.runs.run import Run

_MOST_GENES, _BLOCK = 1000, 500
#: Over at least so many centred genes, only a sample and its copy correlate this much.
_FEWEST_GENES, _COPY = 100, 0.95
#: Two cohorts' outcomes say who is who only if they have this many different values, and agree beyond this chance.
_FEWEST_VALUES, _BY_CHANCE = 10, 1e-6


class _Likeness(NamedTuple):
    """For each new sample, how like the known samples it is."""

    closest: np.ndarray
    highest: np.ndarray
    #: The 98th percentile, if there are outcomes to compare.
    high: np.ndarray
    #: By outcome: the closest known sample with an equal value, or -1; its likeness; and the share that is equal.
    partners: np.ndarray
    own: np.ndarray
    equal: np.ndarray


def _compare(theirs: np.ndarray, ours: np.ndarray, outcomes: list[tuple[np.ndarray, np.ndarray]]) -> _Likeness:
    """In blocks, as the likeness of every pair in two large cohorts would take gigabytes."""
    count, shape = theirs.shape[1], (len(outcomes), theirs.shape[1])
    (highest, high), (own, shares) = np.empty((2, count)), np.empty((2, *shape))
    found = _Likeness(np.empty(count, int), highest, high, np.empty(shape, int), own, shares)
    for part in (slice(start, start + _BLOCK) for start in range(0, count, _BLOCK)):
        likeness = theirs[:, part].T @ ours
        found.closest[part], found.highest[part] = likeness.argmax(axis=1), likeness.max(axis=1)
        found.high[part] = np.quantile(likeness, 0.98, axis=1) if outcomes else 0
        for at, (new, known) in enumerate(outcomes):
            equal = new[part, None] == known
            among = np.where(equal, likeness, -np.inf)
            found.partners[at, part] = np.where(equal.any(axis=1), among.argmax(axis=1), -1)
            found.own[at, part], found.equal[at, part] = among.max(axis=1), equal.mean(axis=1)
    return found


def same_samples(
    new: pd.DataFrame, known: pd.DataFrame, measured: np.ndarray, outcomes: Iterable[tuple[np.ndarray, np.ndarray]] = ()
) -> pd.Series:
    """By the name of each new sample that is a known one, the known name. Both have the same genes, on one scale.

    A sample is known if it is a near copy, or has the TCGA barcode of a known patient. Namesakes are the same if
    most of them are also each other's closest match, as they would be on another platform; so are the samples in the
    same places of two matrices of one size. Renamed patients are also known by `outcomes`: pairs of a number for each
    new sample and a follow-up time or other outcome for each known one.
    """
    rows = np.flatnonzero(measured)
    rows = rows[:: 1 + len(rows) // _MOST_GENES]
    theirs, ours = new.to_numpy()[rows], known.to_numpy()[rows]
    centre, spread = ours.mean(axis=1, keepdims=True), ours.std(axis=1, keepdims=True) + 1e-6
    scaled = [(values - centre) / spread for values in (theirs, ours)]
    theirs, ours = (values / (np.linalg.norm(values, axis=0) + 1e-6) for values in scaled)
    outcomes = [pair for pair in outcomes if _may_identify(*pair)]
    likeness = _compare(theirs, ours, outcomes)
    closest = likeness.closest
    found = np.where((likeness.highest > _COPY) & (len(rows) >= _FEWEST_GENES), closest, -1)
    for at, numbers in enumerate(outcomes):
        found = np.where(found < 0, _by_outcome(*numbers, likeness, at), found)
    in_order = [np.arange(len(closest))] * (_FEWEST_VALUES <= len(closest) == known.shape[1])
    for partners in (*in_order, known.columns.get_indexer(new.columns)):
        if (paired := partners >= 0).any() and np.mean(closest[paired] == partners[paired]) > 0.5:
            found[paired] = partners[paired]
    # The longest start that both have: the sample's, else the patient's.
    starts = {start.upper(): at for at, name in enumerate(known.columns) for start in barcode_starts(name)}
    for at, name in enumerate(new.columns):
        for start in barcode_starts(name):
            found[at] = starts.get(start.upper(), found[at])
    return pd.Series(known.columns[found[found >= 0]], new.columns[found >= 0], object)


def _distinct(values: np.ndarray) -> np.ndarray:
    return np.unique(values[np.isfinite(values)])


def _may_identify(new: np.ndarray, known: np.ndarray) -> bool:
    theirs, ours = _distinct(new), _distinct(known)
    return min(len(theirs), len(ours)) >= _FEWEST_VALUES and bool(np.isin(theirs, ours).any())


def _by_outcome(new: np.ndarray, known: np.ndarray, likeness: _Likeness, at: int) -> np.ndarray:
    """For each new sample, the known one that has its outcome and is the same patient; or -1.

    Equal outcomes are common by chance. They count if nearly all recur, or if they go with like expression.
    """
    theirs, ours, partners, own = _distinct(new), _distinct(known), likeness.partners[at], likeness.own[at]
    # What chance gives is seen by moving all values a step or two, whatever they are rounded to.
    steps = np.outer([np.diff(ours).min(), np.median(np.diff(theirs))], [-2, -1, 1, 2]).ravel()
    by_chance = max(np.isin((theirs + step).round(6), ours.round(6)).mean() for step in steps)
    recurring = np.isin(theirs, ours)
    if recurring.mean() >= 0.9 and _beyond_chance(recurring, by_chance):
        return partners
    if not _beyond_chance(own == likeness.highest, 2 * likeness.equal[at].mean()):
        return np.full(len(new), -1)
    return np.where(own >= likeness.high, partners, -1)


def _beyond_chance(hits: np.ndarray, chance: float) -> bool:
    return bool(bdtrc(hits.sum() - 1, len(hits), np.clip(chance, 1 / len(hits), 1)) < _BY_CHANCE)


def outcome_pairs(run: Run, phenotype: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each column of numbers in a new cohort's table, with each of the run's follow-up times and its outcome."""
    names = {endpoint.time for endpoint in run.study_design.endpoints} | {run.settings.outcome}
    ours = [values for name, values in run.phenotype.select_dtypes("number").items() if name in names]
    theirs = [values for _, values in phenotype.select_dtypes("number").items()]
    return [(new.to_numpy(float), known.to_numpy(float)) for new in theirs for known in ours]
