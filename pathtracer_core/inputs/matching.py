"""The three parsed inputs matched with each other. Quick enough to repeat whenever a setting changes."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.gene_sets import SetCollection
from pathtracer_core.inputs.genes import GeneNames, cut_sets, name_genes, no_genes_match
from pathtracer_core.inputs.ids.identifiers import NUMBERED
from pathtracer_core.inputs.joining import described_samples
from pathtracer_core.inputs.orientation import Oriented, orient, refuse_unlike_columns
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.preprocessing.preparation import Prepared, prepare
from pathtracer_core.inputs.preprocessing.quality import far_samples
from pathtracer_core.inputs.preprocessing.selection import choose_rows, columns_of, find_samples, samples_first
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
    #: Each gene's row in the matrix, sorted by gene.
    rows: Mapping[str, int]
    #: How many of their values are missing.
    gaps: int
    gene_sets: Mapping[str, GeneSet]
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]

    def values(self, most_genes: int | None = None) -> np.ndarray:
        """A transformed copy of the values, gaps included; with `most_genes`, of an even spread of the genes."""
        matrix = self.info.prepared.matrix
        rows = np.fromiter(self.rows.values(), np.intp)
        rows = rows[:: -(-len(rows) // most_genes)] if most_genes else rows
        return self.info.prepared.transform.read_all(matrix.values, rows, columns_of(matrix, self.phenotype.index))


def inspect_matrix(
    matrix: Matrix, sets: SetCollection | None, traits: RawPhenotype | None, settings: Settings
) -> MatrixInfo:
    known = sets.genes if sets else set()
    oriented = orient(matrix, settings, traits, known)
    naming = name_genes(oriented, known, settings)
    prepared = prepare(oriented, naming.ids, *_measurements(oriented, naming, known, traits, settings), settings)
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
    samples = find_samples(matrix, info.prepared.unusable, traits, settings)
    phenotype = samples.phenotype
    if sets and naming.id_type == NUMBERED and not any(naming.genes):
        raise no_genes_match(matrix.name, naming, f"'{sets.name}'", sets.genes, settings)
    rows, gaps, dropped = choose_rows(matrix, naming, phenotype.index.tolist(), info.prepared.transform, settings)
    findings = [*samples.findings, *info.findings, *dropped]
    gene_sets: dict[str, GeneSet] = {}
    if sets:
        gene_sets, unmatched = cut_sets(sets, naming, rows, settings)
        findings += [*sets.findings, *unmatched]
        if not any(gene_set.genes for gene_set in gene_sets.values()):
            raise no_genes_match(matrix.name, naming, f"'{sets.name}'", sets.genes, settings)
    reading = {**info.reading, "sample_column": samples.sample_column}
    matched = Match(info, samples.available, phenotype, rows, gaps, gene_sets, reading, ())
    findings += far_samples(matched.values(_GENES_TO_COMPARE), phenotype.index)
    return replace(matched, findings=samples_first(findings))
