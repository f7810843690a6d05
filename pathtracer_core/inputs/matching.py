"""The three parsed inputs matched with each other. Quick enough to repeat whenever a setting changes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet, Sizes
from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.gene_sets import SetCollection
from pathtracer_core.inputs.genes import GeneNames, cut_sets, name_genes, no_genes_match
from pathtracer_core.inputs.ids.identifiers import NUMBERED
from pathtracer_core.inputs.joining import described_samples
from pathtracer_core.inputs.orientation import Oriented, orient, refuse_unlike_columns
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.preprocessing.gene_values import GeneValues
from pathtracer_core.inputs.preprocessing.preparation import Prepared, prepare, unusable_samples
from pathtracer_core.inputs.preprocessing.quality import far_samples
from pathtracer_core.inputs.preprocessing.scale import SIZED, Transform
from pathtracer_core.inputs.preprocessing.selection import choose_rows, columns_of, find_samples, samples_first
from pathtracer_core.inputs.preprocessing.sizes import at_one_size
from pathtracer_core.settings import Settings

#: Genes enough to spot an outlying sample.
_GENES_TO_COMPARE = 300


@dataclass(frozen=True, eq=False)
class MatrixInfo:
    """A matrix's orientation, gene IDs and scale, which do not depend on the samples chosen."""

    matrix: Oriented
    naming: GeneNames
    prepared: Prepared
    #: What was decided, by name. It becomes Cohort.reading.
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Match:
    """The samples and genes that a run would use."""

    info: MatrixInfo
    #: Every sample that has a phenotype and values; and those of them that `subset` and `exclude` leave.
    available: pd.DataFrame
    phenotype: pd.DataFrame
    #: The genes as the matrix has them; and those that are used, after any size factors.
    given: GeneValues
    genes: GeneValues
    sizes: Sizes | None
    gene_sets: Mapping[str, GeneSet]
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]
    #: How many of the used genes' values are missing.
    gaps: int

    @property
    def rows(self) -> Mapping[str, int]:
        """Each gene's row in the matrix, sorted by gene."""
        return self.genes.rows

    def values(self, most_genes: int | None = None) -> np.ndarray:
        """A transformed copy of the values, gaps included; with `most_genes`, of an even spread of the genes."""
        return self.genes.read(most_genes)


def inspect_matrix(
    matrix: Matrix, sets: SetCollection | None, traits: RawPhenotype | None, settings: Settings
) -> MatrixInfo:
    known = sets.genes if sets else set()
    oriented = orient(matrix, settings, traits, known)
    naming = name_genes(oriented, known, settings)
    prepared = prepare(oriented, naming, *_measurements(oriented, naming, known, traits, settings), settings)
    if matrix.whole:
        refuse_unlike_columns(prepared.matrix)
    reading = {
        "format": matrix.form,
        "decimal": matrix.decimal,
        "orientation": oriented.orientation,
        "gene_column": naming.column,
        "gene_ids": settings.gene_ids,
        "id_type": naming.id_type,
        "species": naming.species,
        **({"platform": naming.platform} if naming.platform else {}),
        **prepared.reading,
    }
    return MatrixInfo(oriented, naming, prepared, reading, (*oriented.findings, *prepared.findings, *naming.findings))


def _measurements(
    matrix: Oriented, naming: GeneNames, known: Collection[str], traits: RawPhenotype | None, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns. Molecular weights beside the samples, or times beside the genes, must not decide the scale."""
    rows, columns = naming.gene_rows, matrix.columns
    if traits:
        if not traits.in_order and (described := described_samples(traits, matrix.samples, settings)):
            columns = np.sort(columns_of(matrix, described))
        measured = [at for at in rows.tolist() if naming.ids[at] not in traits.columns or naming.genes[at] in known]
        rows = np.array(measured) if measured else rows
    return rows, columns


def match(info: MatrixInfo, sets: SetCollection | None, traits: RawPhenotype | None, settings: Settings) -> Match:
    matrix, naming = info.prepared.matrix, info.naming
    samples = find_samples(matrix, _unusable(info.prepared, traits, settings), traits, settings)
    phenotype = samples.phenotype
    if sets and naming.id_type == NUMBERED and not any(naming.genes):
        raise no_genes_match(matrix.name, naming, f"'{sets.name}'", sets.genes, settings)
    given, gaps = _given(info, phenotype.index, settings)
    genes, sizes = (
        at_one_size(given, _repeated(info, given), settings) if info.reading["transform"] in SIZED else (given, None)
    )
    findings = [*samples.findings, *info.findings, *genes.findings]
    gene_sets: dict[str, GeneSet] = {}
    if sets:
        gene_sets, unmatched = cut_sets(sets, naming, genes.rows, settings)
        findings += [*sets.findings, *unmatched]
        if not any(gene_set.genes for gene_set in gene_sets.values()):
            raise no_genes_match(matrix.name, naming, f"'{sets.name}'", sets.genes, settings)
    reading = {**genes.reading, "sample_column": samples.sample_column}
    findings += far_samples(genes.read(_GENES_TO_COMPARE), phenotype.index)
    n_gaps = int(gaps[list(genes.rows.values())].sum())
    return Match(
        info, samples.available, phenotype, given, genes, sizes, gene_sets, reading, samples_first(findings), n_gaps
    )


def _unusable(prepared: Prepared, traits: RawPhenotype | None, settings: Settings) -> list[Finding]:
    """A sample is judged against those that were chosen with it."""
    columns = prepared.columns
    if settings.subset or settings.exclude:
        chosen = find_samples(prepared.matrix, (), traits, settings).phenotype.index
        columns = np.sort(columns_of(prepared.matrix, chosen))
    return unusable_samples(prepared, columns, settings)


def _given(info: MatrixInfo, samples: pd.Index, settings: Settings) -> tuple[GeneValues, np.ndarray]:
    """These samples' genes before any size factors, and the number of gaps in each row of the matrix."""
    matrix, name = info.prepared.matrix, info.reading["transform"]
    transform = Transform("log2" if name in SIZED else name, info.prepared.found.totals)
    rows, gaps, dropped = choose_rows(matrix, info.prepared.naming, samples.tolist(), transform, settings)
    columns = pd.Series(columns_of(matrix, samples), samples)
    return GeneValues(matrix.values, rows, columns, transform, info.reading, tuple(dropped)), gaps


def _repeated(info: MatrixInfo, given: GeneValues) -> list[str]:
    """The genes whose row shares its ID with another."""
    ids = info.prepared.naming.ids
    claims = Counter(ids)
    return [gene for gene, row in given.rows.items() if claims[ids[row]] > 1]
