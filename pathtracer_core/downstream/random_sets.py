"""How well gene sets drawn at random part the references from the other samples: the yardstick for a pathway's AUC."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.run import Run

#: Random sets are scored at this many sizes, so many at each.
_SIZES, _SETS_OF_A_SIZE = 5, 15


def random_aucs(run: Run, *, workers: int | None = None) -> pd.Series:
    """For each pathway, the median AUC of random sets of its size, scored as it was.

    A signed score can part the groups either way, so there the AUC is turned to the pathway's side of 0.5.
    """
    sizes, genes = run.pathways["n_genes"], run.cohort.expression.index[run.scaling.spread > 0].sort_values()
    random = np.random.default_rng(run.settings.seed)
    drawn = {
        f"{size} {number}": GeneSet(tuple(sorted(random.choice(genes, size, replace=False))), size=int(size))
        for size in np.unique(np.geomspace(sizes.min(), sizes.max(), _SIZES).round().astype(int))
        for number in range(_SETS_OF_A_SIZE)
    }
    table = analyse(
        replace(run.cohort, gene_sets=drawn), replace(run.settings, permutations=0), workers=workers
    ).pathways
    side, drawn_side = (
        1 if run.method.needs_reference else np.sign(each["auc"] - 0.5) for each in (run.pathways, table)
    )
    typical = ((table["auc"] - 0.5) * drawn_side).groupby(table["n_genes"]).median()
    return pd.Series(0.5 + side * np.interp(np.log(sizes), np.log(typical.index), typical), sizes.index)
