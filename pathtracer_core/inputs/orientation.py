"""A Matrix turned so that its genes are rows, with its samples named."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.formats.headers import counts_rows
from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.formats.tables import numbered
from pathtracer_core.inputs.identifiers import recognised_share
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.samples import id_rank, pair_samples
from pathtracer_core.settings import Settings

IN_ROWS, IN_COLUMNS = "genes-in-rows", "genes-in-columns"


@dataclass(frozen=True, eq=False)
class Oriented:
    name: str
    orientation: str
    #: Features by columns. A view of the Matrix: never write to it.
    values: np.ndarray
    #: The samples' distinct names, and the column of `values` for each.
    samples: list[str]
    columns: np.ndarray
    #: What could name the features, by heading.
    feature_labels: Mapping[str, list[str]]
    #: What the file says of each sample, by heading.
    annotations: Mapping[str, list[str]]
    findings: tuple[Finding, ...]

    def error(self, predicate: str, setting: str | None = None) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="expression", setting=setting)


def orient(
    matrix: Matrix, settings: Settings, traits: RawPhenotype | None = None, known: Collection[str] = ()
) -> Oriented:
    """`traits` and the `known` features help to tell which way round the matrix is."""
    orientation = settings.orientation
    if orientation == "auto":
        orientation = IN_COLUMNS if matrix.form == "table" and _genes_across(matrix, traits, known) else IN_ROWS
    if orientation == IN_ROWS:
        values, names, features, annotations = matrix.values, matrix.columns, matrix.row_labels, matrix.column_labels
    else:
        title = _sample_labels(matrix, traits)
        values, names, features = (
            matrix.values.T,
            matrix.row_labels[title],
            {"": matrix.columns, **matrix.column_labels},
        )
        annotations = {name: cells for name, cells in matrix.row_labels.items() if name != title}
    limits.SAMPLES.check(len(names), matrix.name, "expression")
    limits.FEATURES.check(len(values), matrix.name, "expression")
    columns = _named_columns(names, values, matrix.name)
    samples, renamed = _distinct([names[at] for at in columns], matrix.name, settings)
    annotations = {name: [cells[at] for at in columns] for name, cells in annotations.items()}
    return Oriented(
        matrix.name, orientation, values, samples, columns, features, annotations, (*renamed, *matrix.findings)
    )


def _described_share(names: Sequence[str], traits: RawPhenotype | None) -> float:
    """The share of these names that the phenotype table has as IDs."""
    if traits is None or traits.in_order:
        return 0
    some = sorted(set(names))[:: 1 + len(names) // 200]
    texts = [cells for at, cells in enumerate(traits.columns.values()) if at < 4 and not counts_rows(cells)]
    found = (pair_samples(some, ids).ids for ids in [*texts, list(traits.columns)])
    return max(map(len, found)) / (len(some) or 1)


def _genes_across(matrix: Matrix, traits: RawPhenotype | None, known: Collection[str]) -> bool:
    n_rows, n_columns = matrix.values.shape
    labels = [cells for cells in matrix.row_labels.values() if not counts_rows(cells)]
    # Numbered samples look like Entrez IDs, so numbers are evidence only along the longer side.
    down = max((recognised_share(cells, known, numbers=n_rows >= n_columns) for cells in labels), default=0)
    across = recognised_share(matrix.columns, known, numbers=n_columns > n_rows)
    if abs(down - across) > 0.5:
        return across > down
    down += _described_share(matrix.columns, traits)
    across += max((_described_share(cells, traits) for cells in matrix.row_labels.values()), default=0)
    headed = any(map(id_rank, matrix.row_labels)) and n_columns > n_rows
    return across + 0.25 * headed > down + 0.2


def _sample_labels(matrix: Matrix, traits: RawPhenotype | None) -> str:
    def fitness(title: str) -> tuple[bool, bool, bool, bool]:
        cells = matrix.row_labels[title]
        described, distinct = _described_share(cells, traits) > 0, len(set(cells)) == len(cells)
        named = id_rank(title) > 0
        return described, named or not counts_rows(cells), named and distinct, len(set(cells)) * 2 > len(cells)

    return max(matrix.row_labels, key=fitness)


def _named_columns(names: Sequence[str], values: np.ndarray, file_name: str) -> np.ndarray:
    for at in (at for at, name in enumerate(names) if not name):
        if not np.isnan(values[:, at]).all():
            beside = f", after '{names[at - 1][:60]}'" if at else ""
            raise InputError(f"'{file_name}' has a sample with no name{beside}. Name it.", source="expression")
    if not any(names):
        raise InputError(f"'{file_name}' has no sample names. Add a header row.", source="expression")
    return np.flatnonzero([bool(name) for name in names])


def _distinct(names: list[str], file_name: str, settings: Settings) -> tuple[list[str], tuple[Finding, ...]]:
    repeated = tuple(name for name, count in Counter(names).items() if count > 1)
    if not repeated:
        return names, ()
    if settings.repeated_samples == "refuse":
        raise InputError(
            f"'{file_name}' has more than one sample named {examples(repeated)}. Give each its own name, or set "
            "repeated sample names to 'number'.",
            source="expression",
            setting="repeated_samples",
        )
    return numbered(names), (Finding("sample", "named more than once, and so numbered", repeated, left_out=False),)
