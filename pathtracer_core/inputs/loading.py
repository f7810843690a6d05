"""From a user's three inputs to one Cohort."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import Cohort, GeneSet
from pathtracer_core.inputs.columns import matching
from pathtracer_core.settings import Settings

Source = str | Path | pd.DataFrame
GeneSetSource = str | Path | Mapping[str, GeneSet | Iterable[str]]


def _separator(path: str | Path) -> str:
    return "," if ".csv" in Path(path).suffixes else "\t"


def read_expression(path: str | Path, **settings: object) -> pd.DataFrame:
    table = pl.read_csv(path, separator=_separator(path), infer_schema=False, null_values="NA")
    values = table[:, 1:].cast(pl.Float32).to_numpy(order="c")
    return pd.DataFrame(values, index=table[:, 0].to_list(), columns=table.columns[1:])


def read_phenotype(path: str | Path, **settings: object) -> pd.DataFrame:
    return pd.read_csv(path, sep=_separator(path), index_col=0, converters={0: str})


def read_gene_sets(source: GeneSetSource) -> dict[str, GeneSet]:
    if isinstance(source, Mapping):
        return {name: genes if isinstance(genes, GeneSet) else GeneSet(tuple(genes)) for name, genes in source.items()}
    lines = Path(GENE_SET_FILES.get(str(source), source)).read_text(encoding="utf-8").splitlines()
    return {row[0]: GeneSet(tuple(row[2:]), row[1]) for row in (line.split("\t") for line in lines)}


def load_cohort(expression: Source, gene_sets: GeneSetSource, phenotype: Source | None, settings: Settings) -> Cohort:
    given = {"expression": expression, "gene_sets": gene_sets, "phenotype": phenotype}
    files = {role: Path(GENE_SET_FILES.get(str(s), s)) for role, s in given.items() if isinstance(s, str | Path)}
    for role, path in files.items():
        if not path.is_file():
            raise InputError(f"There is no file '{path}'. Check its name and folder.", source=role)
    matrix = expression if isinstance(expression, pd.DataFrame) else read_expression(expression)
    if phenotype is None:
        phenotype = pd.DataFrame(index=matrix.columns)
    table = phenotype if isinstance(phenotype, pd.DataFrame) else read_phenotype(phenotype)
    table = table.astype({name: float if dtype.kind in "iuf" else object for name, dtype in table.dtypes.items()})
    matrix = matrix.loc[:, matrix.columns.isin(table.index)]
    incomplete = tuple(matrix.index[matrix.isna().any(axis=1)])
    cohort = Cohort(
        matrix.dropna().sort_index(),
        table.loc[matrix.columns],
        read_gene_sets(gene_sets),
        sources={r: {"name": p.name, "sha256": hashlib.sha256(p.read_bytes()).hexdigest()} for r, p in files.items()},
        findings=(Finding("gene", "with missing values", incomplete),) if incomplete else (),
    )
    return select_samples(cohort, settings)


def select_samples(cohort: Cohort, settings: Settings) -> Cohort:
    keep = matching(cohort.phenotype, settings.subset, setting="subset") & ~cohort.phenotype.index.isin(
        settings.exclude
    )
    matrix = cohort.expression.loc[:, keep]
    matrix = matrix[matrix.max(axis=1) > matrix.min(axis=1)]
    known = set(matrix.index)
    return replace(
        cohort,
        expression=pd.DataFrame(np.ascontiguousarray(matrix, np.float32), matrix.index, matrix.columns),
        phenotype=cohort.phenotype[keep],
        gene_sets={
            n: replace(s, genes=tuple(sorted(known.intersection(s.genes)))) for n, s in cohort.gene_sets.items()
        },
    )
