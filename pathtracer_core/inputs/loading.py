"""From a user's three inputs to one Cohort: the one way in, for the dashboard, the command line and Python.

The stages are parse (`parse_matrix`, `parse_gene_sets`, `parse_phenotype`), `inspect_matrix`, `match` and complete.
What a parser returns serves in the place of its file, so that a file need be parsed only once.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.cohort import Cohort, GeneSet
from pathtracer_core.inputs.copies import IDENTICAL_TO, with_copies
from pathtracer_core.inputs.formats.annotated import AnnData
from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.gene_sets import SetCollection, parse_gene_sets
from pathtracer_core.inputs.genes import choose_ids
from pathtracer_core.inputs.joining import join
from pathtracer_core.inputs.matching import inspect_matrix, match
from pathtracer_core.inputs.orientation import orient
from pathtracer_core.inputs.phenotype import RawPhenotype, parse_phenotype
from pathtracer_core.inputs.preprocessing.correction import uncorrected
from pathtracer_core.inputs.preprocessing.gene_values import GeneValues
from pathtracer_core.inputs.preprocessing.imputation import impute
from pathtracer_core.inputs.preprocessing.quality import BATCH_REASON
from pathtracer_core.inputs.preprocessing.scale import Transform
from pathtracer_core.inputs.preprocessing.selection import chosen_samples, filter_genes, samples_first
from pathtracer_core.inputs.preprocessing.sizes import SIZED_REASON, at_one_size
from pathtracer_core.options.keywords import ReadingOptions
from pathtracer_core.options.signatures import documented
from pathtracer_core.settings import Settings

Source: TypeAlias = str | Path | pd.DataFrame | AnnData | Matrix | RawPhenotype
GeneSetSource: TypeAlias = str | Path | pd.DataFrame | Mapping[str, GeneSet | Iterable[str]] | SetCollection

_IMPUTED = "with gaps filled"


def load_cohort(expression: Source, gene_sets: GeneSetSource, phenotype: Source | None, settings: Settings) -> Cohort:
    """Read, match, transform and complete. With no phenotype, the matrix's own annotations serve, if it has any."""
    sets = parse_gene_sets(gene_sets, settings)
    traits = None if phenotype is None else parse_phenotype(phenotype, settings)
    matrix = parse_matrix(expression, settings)
    if not matrix.whole:
        raise ValueError("Only the head of this matrix was parsed.")
    matched = match(inspect_matrix(matrix, sets, traits, settings), sets, traits, settings)
    ids, sizes = matched.info.prepared.naming.ids, matched.sizes
    rows = {gene: matched.given.rows[gene] for gene in sizes.genes} if sizes else matched.rows
    sources = {"expression": matrix.source, "gene_sets": sets.source, "phenotype": traits.source if traits else {}}
    values = matched.values()
    table, copies = with_copies(matched.phenotype, values)
    cohort = Cohort(
        _frame(values, list(matched.rows), table.index),
        table,
        matched.gene_sets,
        reading=matched.reading,
        sources={role: source for role, source in sources.items() if source},
        findings=samples_first([*matched.findings, *copies]),
        origins={gene: ids[row] for gene, row in rows.items() if ids[row] != gene},
        study_design=replace(resolve(matched.phenotype, settings), copies=IDENTICAL_TO if copies else None),
        listed=tuple(sorted(matched.rows, key=matched.rows.__getitem__)),
        sizes=sizes,
        unlogged=matched.given.as_given(sizes.genes) if sizes else None,
    )
    return _completed(cohort) if matched.gaps else cohort


def _frame(values: np.ndarray, genes: Sequence[str] | pd.Index, samples: Sequence[str] | pd.Index) -> pd.DataFrame:
    return pd.DataFrame(values, pd.Index(genes, name="gene"), pd.Index(samples, name="sample"), copy=False)


def _completed(cohort: Cohort) -> Cohort:
    """The cohort with its gaps filled, in its own array."""
    genes, samples = cohort.expression.index, cohort.expression.columns
    values = np.require(cohort.expression.to_numpy(), requirements=["C", "W"])
    imputed = impute(values)
    touched = np.diff(np.searchsorted(imputed, np.arange(len(genes) + 1) * len(samples))) > 0
    filled = reported(Finding("gene", f"{_IMPUTED} ({len(imputed):,} in all)", tuple(genes[touched]), left_out=False))
    findings = samples_first([*cohort.findings, *filled])
    return replace(cohort, expression=_frame(values, genes, samples), imputed=imputed, findings=findings)


def select_samples(cohort: Cohort, settings: Settings) -> Cohort:
    """A cohort narrowed by `subset` and `exclude`. The samples that stay decide its sizes and fill its gaps anew."""
    gone = {name for finding in cohort.findings if finding.kind == "sample" for name in finding.names}
    keep, chosen = chosen_samples(cohort.phenotype, settings, gone)
    phenotype = cohort.phenotype[keep]
    # Runs of formats 1 and 2 keep their check of the batches here. It is made again for the new samples.
    findings = [*(finding for finding in cohort.findings if BATCH_REASON not in finding.reason), *chosen]
    if keep.all():
        return replace(cohort, findings=samples_first(findings))
    values = _with_gaps(cohort, keep)
    filtered = filter_genes(values, np.arange(values.shape[1]), Transform("none", np.empty(0)), settings)
    if not filtered.usable.any():
        raise InputError("No gene varies among the chosen samples. Keep more of them.", setting="subset")
    genes = cohort.expression.index
    findings += filtered.findings(genes.to_numpy(), ~filtered.usable, settings)
    usable = values if filtered.usable.all() else values[filtered.usable]
    narrowed = _frame(usable, genes[filtered.usable], phenotype.index)
    others = tuple(finding for finding in findings if not finding.reason.startswith(_IMPUTED))
    if cohort.sizes:
        cohort = _resized(uncorrected(replace(cohort, findings=others)), narrowed, cohort.sizes.repeated, settings)
    else:
        cohort = with_expression(replace(cohort, findings=others), narrowed)
    return _completed(replace(cohort, phenotype=phenotype))


def _with_gaps(cohort: Cohort, keep: np.ndarray) -> np.ndarray:
    """A copy of the values of the samples in the mask, before any size factors and with nothing imputed."""
    if cohort.unlogged is not None:
        return np.ascontiguousarray(cohort.unlogged.loc[cohort.expression.index, keep])
    values = np.ascontiguousarray(cohort.expression.to_numpy().compress(keep, axis=1))
    rows, columns = np.divmod(cohort.imputed, len(keep))
    values[rows[keep[columns]], (np.cumsum(keep) - 1)[columns[keep[columns]]]] = np.nan
    return values


def _resized(cohort: Cohort, unlogged: pd.DataFrame, repeated: Sequence[str], settings: Settings) -> Cohort:
    """The cohort with these values brought to one size in place of its own."""
    rows, columns = (pd.Series(np.arange(len(names)), names) for names in unlogged.axes)
    earlier = tuple(finding for finding in cohort.findings if SIZED_REASON not in finding.reason)
    given = GeneValues(
        unlogged.to_numpy(), rows.to_dict(), columns, Transform("log2", np.empty(0)), cohort.reading, earlier
    )
    genes, sizes = at_one_size(given, repeated, settings)
    kept = given.as_given(sizes.genes)
    cohort = replace(cohort, reading=genes.reading, findings=genes.findings, sizes=sizes, unlogged=kept)
    return with_expression(cohort, _frame(genes.read(), list(genes.rows), unlogged.columns))


def with_expression(cohort: Cohort, expression: pd.DataFrame) -> Cohort:
    """The cohort with a part of its matrix, and with its gene sets and origins cut to that part's genes."""
    kept = set(expression.index)
    gene_sets = {
        name: replace(found, genes=tuple(gene for gene in found.genes if gene in kept))
        for name, found in cohort.gene_sets.items()
    }
    needed = kept.union(cohort.sizes.genes if cohort.sizes else ())
    origins = {gene: name for gene, name in cohort.origins.items() if gene in needed}
    return replace(cohort, expression=expression, gene_sets=gene_sets, origins=origins)


def match_phenotype(
    source: Source, samples: Iterable[str], settings: Settings
) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
    """A phenotype table with a row for each of these samples, empty for those that it lacks."""
    names = list(samples)
    joined = join(parse_phenotype(source, settings), names, settings)
    lacking = reported(Finding("sample", "not in the phenotype table", joined.unmatched, left_out=False))
    return joined.table.reindex(pd.Index(names, name="sample")), samples_first([*lacking, *joined.findings])


@documented
def read_expression(path: str | Path | AnnData, **settings: Unpack[ReadingOptions]) -> pd.DataFrame:
    """A matrix as genes by samples, with its own IDs and values: nothing is mapped, transformed or imputed.

    path: A file, a folder with a file for each sample, or an AnnData.
    """
    chosen = Settings.from_mapping(settings)
    matrix = orient(parse_matrix(path, chosen), chosen)
    values = matrix.values if len(matrix.columns) == matrix.values.shape[1] else matrix.values[:, matrix.columns]
    return _frame(values, choose_ids(matrix, (), chosen)[1], matrix.samples)


@documented
def read_phenotype(path: str | Path, **settings: Unpack[ReadingOptions]) -> pd.DataFrame:
    """A phenotype table indexed by sample. Each column is float64, or text with NaN for missing.

    path: A table, a CLS file or an .h5ad file.
    """
    chosen = Settings.from_mapping(settings)
    return join(parse_phenotype(path, chosen), None, chosen).table


@documented
def read_gene_sets(source: GeneSetSource, **settings: Unpack[ReadingOptions]) -> dict[str, GeneSet]:
    """Gene sets by name, with their own IDs.

    source: A file, a table, or the name of a built-in collection.
    """
    return dict(parse_gene_sets(source, Settings.from_mapping(settings)).sets)
