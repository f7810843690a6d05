"""What was understood of the inputs, for showing before a run. Nothing is imputed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.gene_sets import parse_gene_sets
from pathtracer_core.inputs.loading import GeneSetSource, Source
from pathtracer_core.inputs.matching import Match, MatrixInfo, inspect_matrix, match
from pathtracer_core.inputs.orientation import Columns
from pathtracer_core.inputs.phenotype import parse_phenotype
from pathtracer_core.inputs.preprocessing.correction import corrected_values
from pathtracer_core.inputs.preprocessing.quality import SamplePca, sample_pca, sample_quantiles
from pathtracer_core.settings import Settings

_CORNER = (6, 8)
#: An even spread of this many genes shows a sample's distribution and its neighbours as well as all would.
_QUALITY_GENES = 4000


@dataclass(frozen=True, eq=False)
class Preview:
    #: The first genes and samples, with their own IDs and values, genes in rows.
    corner: pd.DataFrame
    #: format, decimal, orientation, gene_column, gene_ids, id_type, species, scale, transform; once matched,
    #: sample_column too.
    reading: Mapping[str, str]
    #: The headings that the setting `gene_column` can name.
    gene_columns: tuple[str, ...]
    #: False if the figures below cover only the head of the file.
    whole: bool
    n_features: int
    n_samples: int
    missing_share: float
    value_range: tuple[float, float]
    findings: tuple[Finding, ...]
    file_columns: Columns
    #: The samples, genes and gene sets that a run would use; or else why there could be no run.
    match: Match | None = None
    problem: InputError | None = None

    @property
    def set_sizes(self) -> pd.Series:
        """The number of usable genes in each gene set."""
        sets = self.match.gene_sets if self.match else {}
        return pd.Series({name: len(found.genes) for name, found in sets.items()}, dtype=np.int64)


def preview_head(path: str | Path, settings: Settings) -> Preview:
    """A matrix judged by its first rows. A text file of any size takes the same short time."""
    matrix = parse_matrix(path, settings, whole=False)
    return _describe(inspect_matrix(matrix, None, None, settings), matrix.whole)


def preview(
    expression: Source, gene_sets: GeneSetSource | None, phenotype: Source | None, settings: Settings
) -> Preview:
    """The whole matrix, matched with whichever other inputs are there. Give parsed inputs, and it is quick.

    An input that cannot be read raises InputError. Inputs that do not fit each other give a `problem`.
    """
    sets = None if gene_sets is None else parse_gene_sets(gene_sets, settings)
    traits = None if phenotype is None else parse_phenotype(phenotype, settings)
    matrix = parse_matrix(expression, settings)
    info = inspect_matrix(matrix, sets, traits, settings)
    described = _describe(info, matrix.whole)
    try:
        matched = match(info, sets, traits, settings)
    except InputError as error:
        return replace(described, problem=error)
    return replace(described, reading=matched.reading, findings=matched.findings, match=matched)


def sample_quality(matched: Match) -> tuple[pd.DataFrame, SamplePca]:
    """The chosen samples' quantiles and principal components, after the transform."""
    values, samples = matched.values(_QUALITY_GENES), matched.phenotype.index
    return sample_quantiles(values, samples), sample_pca(values, samples)


def corrected_pca(matched: Match, settings: Settings) -> SamplePca:
    """The same components after the batch correction that the settings ask for."""
    values = corrected_values(matched.values(_QUALITY_GENES), matched.phenotype, settings)
    return sample_pca(values, matched.phenotype.index)


def _describe(info: MatrixInfo, whole: bool) -> Preview:
    matrix, found = info.matrix, info.prepared.summary
    rows, columns = _CORNER
    n_features = len(info.naming.gene_rows)
    corner = matrix.values[:rows, matrix.columns[:columns]]
    return Preview(
        pd.DataFrame(corner, info.naming.ids[:rows], matrix.samples[:columns]),
        info.reading,
        tuple(title for title in matrix.feature_labels if title.strip()),
        whole,
        n_features,
        len(matrix.samples),
        1 - float(found.observed[matrix.columns].mean()) / (n_features or 1),
        (found.lowest, found.highest),
        info.findings,
        matrix.file_columns,
    )
