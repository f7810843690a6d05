"""The chosen samples' genes in a matrix, which are copied only as they are read."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding
from pathtracer_core.inputs.preprocessing.scale import Transform


@dataclass(frozen=True, eq=False)
class GeneValues:
    values: np.ndarray
    #: Each gene's row, sorted by gene; and each sample's column.
    rows: Mapping[str, int]
    columns: pd.Series
    transform: Transform
    #: What was decided, by name.
    reading: Mapping[str, str]
    findings: tuple[Finding, ...] = ()

    def read(self, most_genes: int | None = None) -> np.ndarray:
        """A transformed copy of the values, gaps included; with `most_genes`, of an even spread of the genes."""
        rows = np.fromiter(self.rows.values(), np.intp)
        rows = rows[:: -(-len(rows) // most_genes)] if most_genes else rows
        return self.transform.read_all(self.values, rows, self.columns.to_numpy())

    def as_given(self, genes: pd.Index) -> pd.DataFrame:
        """A copy of these genes' values, with no transform."""
        rows = np.array([self.rows[gene] for gene in genes], np.intp)
        values = Transform("none", np.empty(0)).read_all(self.values, rows, self.columns.to_numpy())
        return pd.DataFrame(values, genes, self.columns.index, copy=False)
