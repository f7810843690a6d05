"""A gene's rows summed, where they are parts of it: its transcripts, or reads that were counted apart."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.genes import GeneNames
from pathtracer_core.inputs.ids.identifiers import PROBE, TRANSCRIPT, id_type
from pathtracer_core.inputs.orientation import Oriented

#: Stands between the IDs of the rows that were summed.
PLUS = " + "
SUMMED_REASON = "on several rows, which were summed"
_LABELS_JUDGED = 200


def holds_transcripts(matrix: Oriented, naming: GeneNames) -> bool:
    """Whether a column of labels names transcripts. An array's annotation may do so too, but its rows are probes."""
    kinds = [id_type(cells[:: 1 + len(cells) // _LABELS_JUDGED]) for cells in matrix.feature_labels.values()]
    return TRANSCRIPT in kinds and PROBE not in (kinds[0], naming.id_type)


def summed(matrix: Oriented, naming: GeneNames, *, logged: bool) -> tuple[Oriented, GeneNames, list[Finding]]:
    """Each gene's sum is put in its first row. Its other rows lose their names, and are no longer read.

    Log values are taken for log2(value + 1) or, in a sample that has negative ones, for log2(value).
    """
    parts = defaultdict[str, list[int]](list)
    for row, gene in enumerate(naming.genes):
        parts[gene].append(row)
    several = {gene: rows for gene, rows in parts.items() if gene and len(rows) > 1}
    if not several:
        return matrix, naming, []
    values, ids, genes = np.array(matrix.values), list(naming.ids), list(naming.genes)
    added = np.fmin.reduce(values[naming.gene_rows], axis=0) >= 0 if logged else 0
    for gene, rows in several.items():
        block = values[rows].astype(np.float64)
        with np.errstate(all="ignore"):  # in a gap, or in a column that is no sample
            total = np.nansum(np.exp2(block) - added if logged else block, axis=0)
            values[rows[0]] = np.where(np.isnan(block).all(axis=0), np.nan, np.log2(total + added) if logged else total)
        joined = PLUS.join(sorted({ids[row] for row in rows}))
        for row in rows:
            ids[row], genes[row] = (joined, gene) if row == rows[0] else ("", "")
    gene_rows = np.setdiff1d(naming.gene_rows, [row for rows in several.values() for row in rows[1:]])
    finding = Finding("gene", SUMMED_REASON, tuple(sorted(several)), left_out=False)
    return replace(matrix, values=values), replace(naming, ids=ids, genes=genes, gene_rows=gene_rows), reported(finding)
