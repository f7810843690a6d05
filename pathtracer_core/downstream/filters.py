"""The filters on pathways that the table and the heatmap share."""

import pandas as pd

from pathtracer_core.runs.run import Run


def fdr_column(run: Run) -> str | None:
    """The FDR that filters act on: against the references, or failing those, against the outcome."""
    settings = run.settings
    return "fdr_reference" if settings.reference else "fdr" if settings.survival or settings.outcome else None


def chosen_on(run: Run, least_auc: float | None, most_fdr: float | None) -> frozenset[str]:
    """The tests by which these bounds drop any pathway: "references", "outcome"."""
    if passing(run, "", least_auc, most_fdr).all():
        return frozenset()
    return frozenset(["references" if run.settings.reference else "outcome"])


def passing(run: Run, search: str, least_auc: float | None, most_fdr: float | None) -> pd.Series:
    """Which pathways have all the words and meet the bounds. A bound on a test that the run lacks is ignored."""
    table = run.pathways
    text = (table.index.to_series() + " " + table["description"]).str.casefold()
    keep = pd.Series(True, table.index)
    for word in search.casefold().split():
        keep &= text.str.contains(word, regex=False)
    if least_auc is not None and run.settings.reference:
        keep &= table["auc"] >= least_auc
    if most_fdr is not None and (fdr := fdr_column(run)):
        keep &= table[fdr] <= most_fdr
    return keep
