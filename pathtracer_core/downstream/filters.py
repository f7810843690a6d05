"""The filters on pathways that the table and the heatmap share."""

import pandas as pd


def fdr_column(table: pd.DataFrame) -> str | None:
    """The FDR that filters act on: against the references, or failing those, against the outcome."""
    return next((name for name in ("fdr_reference", "fdr") if name in table), None)


def passing(table: pd.DataFrame, search: str, least_auc: float | None, most_fdr: float | None) -> pd.Series:
    """Which rows of a pathway table have all the words and meet the bounds. A bound with no column is ignored."""
    text = (table.index.to_series() + " " + table["description"]).str.casefold()
    keep = pd.Series(True, table.index)
    for word in search.casefold().split():
        keep &= text.str.contains(word, regex=False)
    if least_auc is not None and "auc" in table:
        keep &= table["auc"] >= least_auc
    if most_fdr is not None and (fdr := fdr_column(table)):
        keep &= table[fdr] <= most_fdr
    return keep
