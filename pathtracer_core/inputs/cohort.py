"""The analysed form of a user's three files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.record import StudyDesign


@dataclass(frozen=True)
class GeneSet:
    """A pathway's genes, each once, and the description from its file."""

    genes: tuple[str, ...]
    description: str = ""
    #: By gene, or empty. A gene with a negative weight falls as the pathway's activity rises. None is 0.
    weights: Mapping[str, float] = field(default_factory=dict, hash=False)
    #: In a cohort: how many genes its file listed, measured or not. Runs of format 1 did not record it.
    size: int | None = None


@dataclass(frozen=True, eq=False)
class Correction:
    """What was taken from the values for each batch, and for which settings and samples."""

    column: str
    reference: str | None
    n_samples: int
    #: Genes by batches, float32. It may have genes that the cohort has since lost.
    shifts: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Sizes:
    """What brought a cohort's unlogged samples to one size, and does the same for a new sample."""

    #: Sorted. It may have genes that the cohort has since lost.
    genes: pd.Index
    #: Two rows, by gene: the geometric mean, which is NaN for a gene that takes no part in the median of ratios; and
    #: the mean, against which a sample's total is set if it has none of the genes that do.
    levels: np.ndarray
    #: Each sample's size factor.
    factors: pd.Series
    #: Values are divided by their sample's factor, and multiplied by this.
    scale: float
    #: The genes that shared their ID with another row. A new sample's row for them is not known, so they take no part.
    repeated: tuple[str, ...] = ()


@dataclass(frozen=True)
class Cohort:
    """Matched, transformed and complete: what every method starts from."""

    #: Genes by samples, in the matrix's column order. float32, C-ordered, finite; no gene is constant.
    expression: pd.DataFrame
    #: One row per column of `expression`. A column is float64, text (object) or ordered categories; NaN is missing.
    phenotype: pd.DataFrame
    #: Every set of the file, in its order, cut to the rows of `expression`; genes sorted by name.
    gene_sets: Mapping[str, GeneSet]
    #: Flat positions in `expression` of the values that were imputed, ascending.
    imputed: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    #: What was decided while reading, by name: the transform applied, the orientation, the ID type.
    reading: Mapping[str, str] = field(default_factory=dict)
    #: For each input that was a file: its "name" (no folder) and "sha256".
    sources: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    #: The matrix's own ID for each gene that it knew by another: the probe, Ensembl ID or old symbol that was used.
    #: The IDs of rows that were summed are joined by " + ".
    origins: Mapping[str, str] = field(default_factory=dict)
    #: What the phenotype's columns mean.
    study_design: StudyDesign = field(default_factory=StudyDesign)
    #: The genes in the order of the matrix's file, if that is known. `expression` has them sorted by name.
    listed: tuple[str, ...] = ()
    #: The phenotype columns that were added to a stored run, and so may be taken away again.
    added: frozenset[str] = frozenset()
    #: The batch correction that `expression` has had.
    correction: Correction | None = None
    #: With size factors: those, and their genes' values before them, gaps included, from which a subset starts again.
    sizes: Sizes | None = None
    unlogged: pd.DataFrame | None = None

    @property
    def file_order(self) -> np.ndarray:
        """The rows of `expression` in the order of the matrix's file."""
        rows = self.expression.index.get_indexer(self.listed or self.expression.index)
        return rows[rows >= 0]

    @cached_property
    def set_rows(self) -> dict[str, np.ndarray]:
        """Each gene set's rows in `expression`. They are shared."""
        row_of = {gene: row for row, gene in enumerate(self.expression.index)}
        return {
            name: np.array([row_of[gene] for gene in found.genes if gene in row_of], np.intp)
            for name, found in self.gene_sets.items()
        }
