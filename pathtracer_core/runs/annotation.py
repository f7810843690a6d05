"""Phenotype columns added to a stored run."""

import threading
from dataclasses import replace
from itertools import count
from pathlib import Path

import pandas as pd

from pathtracer_core.runs.storage import load_run, save_phenotype

_CHANGING = threading.Lock()


def add_columns(folder: Path, columns: pd.DataFrame, *, derived: bool = False) -> dict[str, str]:
    """Add columns indexed by sample, and return the name under which each new one was saved.

    `derived` marks columns made from the run's own expression or scores, so that these are not tested against them.
    Nothing is replaced, since the run's results rest on its columns: a column that is there already is passed
    over, and one that differs from its namesake becomes "name (2)".
    """
    with _CHANGING:
        cohort, added = load_run(folder).cohort, {}
        phenotype = cohort.phenotype.copy()
        for name, values in columns.reindex(phenotype.index).items():
            taken = {known.casefold(): known for known in phenotype.columns}
            for candidate in (f"{name} ({number})" if number > 1 else name for number in count(1)):
                if candidate.casefold() not in taken:
                    phenotype[candidate], added[name] = values, candidate
                    break
                if phenotype[taken[candidate.casefold()]].equals(values):
                    break
        if added:
            marked = cohort.derived.union(added.values() if derived else ())
            save_phenotype(folder, replace(cohort, phenotype=phenotype, derived=marked))
    return added
