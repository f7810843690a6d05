"""The tables of what sets two groups of samples apart: two arms, or a selection and the rest."""

import pandas as pd

from callbacks.components.panels import Table
from pages.components.grid import Column
from pathtracer_core.errors import InputError

_MOST_GENES = 300


def difference_columns(labels: tuple[str, str], over: str) -> list[Column]:
    return [
        Column("level", "Differs most", "text", "The level that differs most surely, or the mean of a number", 104),
        *_pair(labels, "The share of that level, or the mean"),
        Column("fdr", "FDR", "p", f"Adjusted for testing all {over}", 76),
    ]


def phenotype_table(tests: pd.DataFrame, labels: tuple[str, str], subject: str = "") -> Table:
    if tests.empty:
        raise InputError("This run has no phenotype columns to compare. The Details page adds some.")
    notes = tests["note"][tests["note"] != ""]
    untested = " ".join(f"{', '.join(names)}: {reason}." for reason, names in notes.groupby(notes).groups.items())
    shown = [Column("column", "Column", "name", width=90), *difference_columns(labels, "columns")]
    return Table(tests, shown, untested, height=272, subject=subject)


def gene_table(genes: pd.DataFrame, labels: tuple[str, str], subject: str = "") -> Table:
    shown = [
        Column("gene", "Gene", "name", width=90),
        *_pair(labels, "The mean, in the matrix's units"),
        Column("in_sds", "Difference in SDs", help="In SDs of the gene over all samples", width=90),
    ]
    cut = f"The first {_MOST_GENES} of {len(genes):,} genes; the download has all." * (len(genes) > _MOST_GENES)
    return Table(genes, shown, cut, height=272, most_rows=_MOST_GENES, subject=subject)


def _pair(labels: tuple[str, str], meaning: str) -> list[Column]:
    return [
        Column(name, label, help=meaning, width=74) for name, label in zip(("first", "second"), labels, strict=True)
    ]
