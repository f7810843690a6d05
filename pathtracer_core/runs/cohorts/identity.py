"""Which samples of one cohort are another's over again. Names alone do not tell: many cohorts have an S1."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs.patients import barcode_starts

_MOST_GENES = 1000
#: Over at least so many centred genes, only a sample and its copy correlate this much.
_FEWEST_GENES, _COPY = 100, 0.95


def same_samples(new: pd.DataFrame, known: pd.DataFrame, measured: np.ndarray) -> pd.Series:
    """By the name of each new sample that is a known one, the known name. Both have the same genes, on one scale.

    A sample is known if it is a near copy, or has the TCGA barcode of a known patient. Namesakes are the same if
    most of them are also each other's closest match, as they would be on another platform.
    """
    rows = np.flatnonzero(measured)
    rows = rows[:: 1 + len(rows) // _MOST_GENES]
    theirs, ours = new.to_numpy()[rows], known.to_numpy()[rows]
    centre, spread = ours.mean(axis=1, keepdims=True), ours.std(axis=1, keepdims=True) + 1e-6
    scaled = [(values - centre) / spread for values in (theirs, ours)]
    theirs, ours = (values / (np.linalg.norm(values, axis=0) + 1e-6) for values in scaled)
    likeness = theirs.T @ ours
    closest, namesakes = likeness.argmax(axis=1), known.columns.get_indexer(new.columns)
    named = namesakes >= 0
    found = np.where((likeness.max(axis=1) > _COPY) & (len(rows) >= _FEWEST_GENES), closest, -1)
    if named.any() and np.mean(closest[named] == namesakes[named]) > 0.5:
        found[named] = namesakes[named]
    # The longest start that both have: the sample's, else the patient's.
    starts = {start.upper(): at for at, name in enumerate(known.columns) for start in barcode_starts(name)}
    for at, name in enumerate(new.columns):
        for start in barcode_starts(name):
            found[at] = starts.get(start.upper(), found[at])
    return pd.Series(known.columns[found[found >= 0]], new.columns[found >= 0], object)
