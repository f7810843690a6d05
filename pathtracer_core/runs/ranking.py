"""Which pathways stand out, and the order in which every list shows them."""

import numpy as np
import pandas as pd

from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run

#: The FDR below which a test is passed.
LEVEL = 0.05


def stands_out(fdr: pd.Series, fdr_specific: pd.Series) -> pd.Series:
    """The score differs, and its genes move more than the others. Either test alone passes far too much."""
    return (fdr < LEVEL) & (fdr_specific < LEVEL)


def best_first(run: Run, table: pd.DataFrame, effect: pd.Series) -> pd.DataFrame:
    """Rows that stand out, then by the size of the effect. Names settle only ties in everything.

    A curve or a component parts the groups on almost any genes, so there the size is that of the genes' shift against
    the other genes'. A signed score's own `effect` counts, but alone it favours small sets: where both tests are
    passed, it is multiplied by the competitive test's z, which grows as the root of -log p.
    """
    passed, p, size = table["stands_out"].to_numpy(), table["p_specific"].to_numpy(), effect.abs().to_numpy()
    weight = np.sqrt(-np.log(np.maximum(p, 1e-300)))
    keys = (p, -size * np.where(passed, weight, 1)) if run.method.signed else (-size, p)
    return table.iloc[np.lexsort((table.index.to_numpy(str), *keys, ~passed))]


@per_run
def ranked(run: Run) -> pd.DataFrame:
    """The pathway table, best first: against the references, or else against the outcome. It is shared."""
    table = run.pathways
    if run.settings.reference:
        table = table.assign(stands_out=stands_out(table["fdr_reference"], table["fdr_specific"]))
        table = best_first(run, table, table["auc"] - 0.5)
    if run.method.supervised or (not run.settings.reference and (run.settings.survival or run.settings.outcome)):
        table = table.iloc[np.lexsort((-(table["coef"] / table["se"]).abs(), table["p"]))]
    return table


def by_auc(run: Run) -> pd.DataFrame:
    """The PathTracer paper's order. A score that is no distance from the references counts on either side of 0.5."""
    table = ranked(run)
    separation = table["auc"] if run.method.needs_reference else (table["auc"] - 0.5).abs()
    return table.iloc[np.argsort(-separation.to_numpy(), kind="stable")]
