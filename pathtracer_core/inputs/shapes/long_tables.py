"""A long table, with a row for each sample and gene, as a matrix of genes by samples."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.findings import remark
from pathtracer_core.inputs.formats.headings import Known, heading, mentions, names
from pathtracer_core.inputs.formats.matrix import WIDEST_LONG, Matrix, number_texts
from pathtracer_core.inputs.formats.quantities import choose_quantity
from pathtracer_core.inputs.ids.identifiers import recognised_share
from pathtracer_core.inputs.samples import id_rank
from pathtracer_core.settings import Settings

#: Of all pairs of a sample and a gene, at least this share has a row.
_LEAST_FILLED = 0.3


def widened(matrix: Matrix, known: Collection[str], settings: Settings) -> Matrix:
    """The matrix that a long table stands for. Any other table comes back as it is."""
    if matrix.form != "table" or len(matrix.columns) > WIDEST_LONG:
        return matrix
    count = len(matrix.values)
    repeating = {title: cells for title, cells in matrix.row_labels.items() if 2 <= len(set(cells)) <= count / 2}
    if (gene_column := _gene_column(repeating, known, settings)) is None:
        return matrix
    numbers = {name: matrix.values[:, at] for at, name in enumerate(matrix.columns)}
    codes = {
        title: pd.factorize(np.asarray(cells, object if title in repeating else None), use_na_sentinel=False)[0]
        for title, cells in {**numbers, **repeating}.items()
    }
    whole = [name for name, values in numbers.items() if not (values % 1).any() and len(numbers) > 1]
    others = [title for title in (*repeating, *whole) if title != gene_column]
    sample_column = _sample_column(matrix, codes[gene_column], {title: codes[title] for title in others})
    return matrix if sample_column is None else _pivot(matrix, codes, gene_column, sample_column, settings)


def _gene_column(columns: Mapping[str, list[str]], known: Collection[str], settings: Settings) -> str | None:
    def evidence(title: str) -> float:
        if settings.gene_column:
            return heading(title) == heading(settings.gene_column)
        headed = names(title, Known.FEATURE) or mentions(title, Known.FEATURE, last=True)
        return recognised_share(set(columns[title]), known, numbers=headed) + 0.6 * headed

    shares = {title: evidence(title) for title in columns}
    return max((title for title in shares if shares[title] > 0.5), key=shares.__getitem__, default=None)


def _distinct_pairs(first: np.ndarray, second: np.ndarray) -> int:
    return len(pd.unique(first * (second.max() + 1) + second))


def _sample_column(matrix: Matrix, genes: np.ndarray, codes: Mapping[str, np.ndarray]) -> str | None:
    """The column that forms a grid with the genes, with about one row for each pair."""
    pairs = {title: _distinct_pairs(genes, samples) for title, samples in codes.items()}
    grids = [title for title in codes if pairs[title] >= _LEAST_FILLED * (genes.max() + 1) * (codes[title].max() + 1)]
    # A few kinds of probe, each with many genes, form a grid too. Samples are named so, or are at least three.
    grids = [title for title in grids if pairs[title] >= (2 if id_rank(title) else 3) * (genes.max() + 1) * 0.8]
    if fitting := [title for title in grids if pairs[title] >= 0.8 * len(genes)]:
        return max(fitting, key=lambda title: (id_rank(title), title in matrix.row_labels, pairs[title]))
    if named := [title for title in grids if id_rank(title)]:
        raise matrix.error(
            f"is a long table, with several rows for each gene and '{named[0]}'. Add a column that gives each "
            "sample its own name."
        )
    return None


def _pivot(
    matrix: Matrix, codes: Mapping[str, np.ndarray], gene_column: str, sample_column: str, settings: Settings
) -> Matrix:
    genes, samples = codes[gene_column], codes[sample_column]
    of_genes, of_samples = (
        [title for title in codes if _distinct_pairs(key, codes[title]) == key.max() + 1] for key in (genes, samples)
    )
    quantities = [name for name in matrix.columns if name not in (*of_genes, *of_samples)]
    if not quantities:
        raise matrix.error("is a long table with no column of measurements. Check that it was exported whole.")
    at = matrix.columns.index(choose_quantity(quantities, settings.quantity, matrix.name))
    matrix.refuse_faults([at])
    # A gene that was measured twice, as on two panels, gets two rows.
    repeat = pd.Series(genes).groupby([genes, samples]).cumcount().to_numpy()
    rows = pd.factorize(repeat * (genes.max() + 1) + genes)[0]
    limits.check_shape(rows.max() + 1, samples.max() + 1, matrix.name, "expression")
    values = np.full((rows.max() + 1, samples.max() + 1), np.nan, np.float32)
    values[rows, samples] = matrix.values[:, at]

    def first_cells(title: str, key: np.ndarray) -> list[str]:
        firsts = np.unique(key, return_index=True)[1]
        if title in matrix.row_labels:
            return [matrix.row_labels[title][row] for row in firsts]
        return number_texts(matrix.values[firsts, matrix.columns.index(title)])

    note = f"'{matrix.name}' is a long table: '{matrix.columns[at]}' was read by '{gene_column}' and '{sample_column}'"
    return replace(
        matrix,
        values=values,
        columns=first_cells(sample_column, samples),
        row_labels={
            title: first_cells(title, rows) for title in (gene_column, *of_genes) if title in matrix.row_labels
        },
        column_labels={title: first_cells(title, samples) for title in of_samples if title != sample_column},
        form="long",
        faults=(),
        quantities=quantities if len(quantities) > 1 else [],
        findings=(*matrix.findings, remark(note)),
    )
