"""The tables of what sets two groups of samples apart: two arms, or a selection and the rest."""

from typing import Any

import pandas as pd
from dash import html

from pages.components.grid import Column
from pages.components.panels import table_card
from pages.components.view import View


def genes_card(panel: str, view: View, *controls: Any) -> Any:
    hint = "The genes made these groups, so there is no p."
    return table_card(panel, view, "Genes that differ", hint, controls=controls)


def gene_columns(first: str, second: str) -> list[Column]:
    return [
        Column("gene", "Gene", "name", width=90),
        Column("first", first, help="The mean, in the matrix's units", width=76),
        Column("second", second, help="The mean, in the matrix's units", width=76),
        Column("in_sds", "Difference in SDs", help="In SDs of the gene over all samples", width=90),
    ]


def difference_columns(first: str, second: str, over: str) -> list[Column]:
    return [
        Column("level", "Differs most", "text", "The level that differs most surely, or the mean of a number", 104),
        Column("first", first, help="The share of that level, or the mean", width=74),
        Column("second", second, help="The share of that level, or the mean", width=74),
        Column("fdr", "FDR", "p", f"Adjusted for testing all {over}", 76),
    ]


def untested_note(tests: pd.DataFrame) -> Any:
    """Why some columns have no p."""
    reasons = tests.index[tests["note"] != ""].groupby(tests["note"][tests["note"] != ""])
    lines = [f"{', '.join(map(str, names))}: {reason}." for reason, names in reasons.items()]
    return html.P(" ".join(lines), className="hint") if lines else None
