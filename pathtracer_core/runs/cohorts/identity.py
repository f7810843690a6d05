"""Which samples of one cohort are another's over again. Names alone do not tell: many cohorts have an S1."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from pathtracer_core.inputs.clinical.barcodes import barcode_starts
from pathtracer_core.runs.run import Run

_MOST_GENES = 1000
#: Over at least so many centred genes, only a sample and its copy correlate this much.
_FEWEST_GENES, _COPY = 100, 0.95
#: Two cohorts' outcomes say who is who only if they have this many different values, and agree beyond this chance.
_FEWEST_VALUES, _BY_CHANCE = 10, 1e-6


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
    likeness = theirs.T @ ours
    closest = likeness.argmax(axis=1)
    found = np.where((likeness.max(axis=1) > _COPY) & (len(rows) >= _FEWEST_GENES), closest, -1)
    for numbers in outcomes:
        found = np.where(found < 0, _by_outcome(*numbers, likeness), found)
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


def _by_outcome(new: np.ndarray, known: np.ndarray, likeness: np.ndarray) -> np.ndarray:
    """For each new sample, the known one that has its outcome and is the same patient; or -1.

    Equal outcomes are common by chance. They count if nearly all recur, or if they go with like expression.
    """
    theirs, ours = (np.unique(values[np.isfinite(values)]) for values in (new, known))
    if min(len(theirs), len(ours)) < _FEWEST_VALUES or not np.isin(theirs, ours).any():
        return np.full(len(new), -1)
    equal = new[:, None] == known
    partners = np.where(equal.any(axis=1), np.where(equal, likeness, -np.inf).argmax(axis=1), -1)
    # What chance gives is seen by moving all values a step or two, whatever they are rounded to.
    steps = np.outer([np.diff(ours).min(), np.median(np.diff(theirs))], [-2, -1, 1, 2]).ravel()
    by_chance = max(np.isin((theirs + step).round(6), ours.round(6)).mean() for step in steps)
    recurring = np.isin(theirs, ours)
    if recurring.mean() >= 0.9 and _beyond_chance(recurring, by_chance):
        return partners
    own = likeness[np.arange(len(new)), partners]
    if not _beyond_chance((partners >= 0) & (own == likeness.max(axis=1)), 2 * equal.mean()):
        return np.full(len(new), -1)
    return np.where(own >= np.quantile(likeness, 0.98, axis=1), partners, -1)


def _beyond_chance(hits: np.ndarray, chance: float) -> bool:
    return bool(bdtrc(hits.sum() - 1, len(hits), np.clip(chance, 1 / len(hits), 1)) < _BY_CHANCE)


def outcome_pairs(run: Run, phenotype: pd.DataFrame) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each column of numbers in a new cohort's table, with each of the run's follow-up times and its outcome."""
    names = {endpoint.time for endpoint in run.study_design.endpoints} | {run.settings.outcome}
    ours = [values for name, values in run.phenotype.select_dtypes("number").items() if name in names]
    theirs = [values for _, values in phenotype.select_dtypes("number").items()]
    return [(new.to_numpy(float), known.to_numpy(float)) for new in theirs for known in ours]
