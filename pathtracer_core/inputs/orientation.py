"""A Matrix turned so that its genes are rows, with its samples named."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.annotated import ANNDATA
from pathtracer_core.inputs.formats.headers import counts_rows
from pathtracer_core.inputs.formats.layout import SWAPPED
from pathtracer_core.inputs.formats.matrix import Fault, Matrix
from pathtracer_core.inputs.formats.numbers import is_number
from pathtracer_core.inputs.formats.quantities import split_name
from pathtracer_core.inputs.formats.tables import numbered
from pathtracer_core.inputs.ids.identifiers import NUMBERED, id_type, recognised_share
from pathtracer_core.inputs.joining import described_samples
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.samples import id_rank, pair_samples
from pathtracer_core.inputs.shapes.clinical_features import clinical_cells, clinical_features
from pathtracer_core.inputs.shapes.long_tables import widened
from pathtracer_core.inputs.shapes.sample_columns import sample_columns, unlike_columns
from pathtracer_core.settings import Settings

IN_ROWS, IN_COLUMNS = "genes-in-rows", "genes-in-columns"
#: A few samples may be named like genes, as C1 to C9 are, but not this many.
_FEWEST_GENES = 20


@dataclass(frozen=True)
class Columns:
    """What became of the file's columns of numbers, which are samples or genes."""

    taken: Sequence[str]
    set_aside: Sequence[str]
    #: The kinds of value that there were to choose from.
    quantities: Sequence[str]


@dataclass(frozen=True, eq=False)
class Oriented:
    name: str
    orientation: str
    #: Features by columns. Usually a view of the Matrix: never write to it.
    values: np.ndarray
    #: The samples' distinct names, and the column of `values` for each.
    samples: list[str]
    columns: np.ndarray
    #: What could name the features, by heading.
    feature_labels: Mapping[str, list[str]]
    #: What the file says of each sample, by heading.
    annotations: Mapping[str, list[str]]
    findings: tuple[Finding, ...]
    file_columns: Columns
    #: The samples that neither a phenotype table nor the user has vouched for.
    assumed: Collection[str]
    #: For the annotations whose values have an order: those values, in it.
    annotation_orders: Mapping[str, list[str]]

    def error(self, predicate: str, setting: str | None = None) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="expression", setting=setting)


def orient(
    matrix: Matrix,
    settings: Settings,
    traits: RawPhenotype | None = None,
    known: Collection[str] = (),
    *,
    of_genes: bool = True,
) -> Oriented:
    """`traits` and the `known` features help to tell which way round the matrix is, and which columns are samples."""
    matrix = widened(matrix, known, settings)
    across = settings.orientation == IN_COLUMNS
    if settings.orientation == "auto" or matrix.form in ("long", "files", ANNDATA):
        across = matrix.form == "table" and _genes_across(matrix, traits, known)
    turned = _turned(matrix, traits) if across else matrix
    turned, named = _named_by_phenotype(turned, traits, settings)
    if matrix.form == ANNDATA:  # whose observations are samples, whatever they are called
        named = set(turned.columns)
    _check_column_names(matrix if across else turned, settings)
    clinical = _clinical(turned, known, settings, across)
    if not of_genes:  # A pathway may have any name, so only text or the phenotype marks a variable as clinical.
        worded, variables = {fault.row for fault in turned.faults}, traits.columns if traits else ()
        clinical = {at: name for at, name in clinical.items() if at in worded or name in variables}
    rows = [at for at in range(len(turned.values)) if at not in clinical]
    if across:
        columns, quantities = list(range(len(turned.columns))), list[str]()
        kept = Columns([matrix.columns[at] for at in rows], list(clinical.values()), [])
    else:
        measured = replace(turned, faults=[fault for fault in turned.faults if fault.row not in clinical])
        columns, quantities = sample_columns(measured, named, settings)
        others = [turned.columns[at] for at in sorted(set(range(len(turned.columns))).difference(columns))]
        kept = Columns([turned.columns[at] for at in columns], others, quantities or matrix.quantities)
    _refuse_other_tables(turned, kept, named, known)
    matrix.refuse_faults(*((rows, ()) if across else (columns, clinical)))
    limits.SAMPLES.check(len(columns), matrix.name, "expression")
    limits.FEATURES.check(len(rows), matrix.name, "expression")
    values, names = _part(_part(turned.values, rows).T, columns).T, [turned.columns[at] for at in columns]
    if len(names) == 1 < len(turned.columns) and not named and not split_name(names[0]).sample:
        names = [re.sub(r"(\.[a-z]+){1,2}$", "", matrix.name)]
    places = _named_columns(names, values, matrix.name)
    marks = {title: [cells[at] for at in columns] for title, cells in turned.column_labels.items()}
    places, passed_over = _default_entries(places, names, marks)
    samples, renamed = _distinct([names[at] for at in places], matrix.name, settings)
    renamed = (*passed_over, *renamed)
    described = [*turned.column_labels.values(), *clinical_cells(turned.values, turned.faults, clinical).values()]
    titles = numbered([*turned.column_labels, *clinical.values()])
    return Oriented(
        matrix.name,
        IN_COLUMNS if across else IN_ROWS,
        values,
        samples,
        places,
        {title: [cells[at] for at in rows] if clinical else cells for title, cells in turned.row_labels.items()},
        {title: [cells[columns[at]] for at in places] for title, cells in zip(titles, described, strict=True)},
        (*renamed, *matrix.findings, *_notes(matrix.name, () if across else kept.set_aside, clinical.values())),
        kept,
        () if across or named else set(samples).difference(settings.take_columns),
        turned.label_orders,
    )


def refuse_unlike_columns(matrix: Oriented) -> None:
    """Where nothing says which columns are samples, one that does not look like a sample is asked about."""
    unlike = unlike_columns(matrix.values, matrix.columns, matrix.samples) if matrix.assumed else []
    if unlike := [name for name in unlike if name in matrix.assumed]:
        raise InputError(
            f"'{matrix.name}' has columns unlike its samples in name and values: {examples(unlike)}. Ignore them, or "
            "take them if they are samples. A phenotype table that names the samples settles it too.",
            source="expression",
            setting="take_columns",
            choices=unlike,
        )


def _turned(matrix: Matrix, traits: RawPhenotype | None) -> Matrix:
    title = _sample_labels(matrix, traits)
    return replace(
        matrix,
        values=matrix.values.T,
        columns=matrix.row_labels[title],
        row_labels={"": matrix.columns, **matrix.column_labels},
        column_labels={name: cells for name, cells in matrix.row_labels.items() if name != title},
        faults=[Fault(fault.column, fault.row, fault.cell) for fault in matrix.faults],
    )


def _named_by_phenotype(matrix: Matrix, traits: RawPhenotype | None, settings: Settings) -> tuple[Matrix, set[str]]:
    """The samples that the phenotype table has. It may know them by a label, such as GEO's title or a file's name."""
    if traits is None or traits.in_order:
        return matrix, set()
    labels = (cells for cells in matrix.column_labels.values() if matrix.form != "table" and _are_names(cells))
    for names in (matrix.columns, *labels):
        if named := described_samples(traits, names, settings):
            return replace(matrix, columns=names), named
    return matrix, set()


def _are_names(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))


def _check_column_names(matrix: Matrix, settings: Settings) -> None:
    for setting in ("take_columns", "ignore_columns"):
        for name in set(getattr(settings, setting)).difference(matrix.columns, matrix.row_labels):
            raise matrix.error(f"has no column '{name}'. {suggestion(name, matrix.columns)}", setting)


def _clinical(matrix: Matrix, known: Collection[str], settings: Settings, across: bool) -> dict[int, str]:
    """The rows that describe the samples. With genes in the file's columns, the user has the last word on them."""
    found = clinical_features(matrix.row_labels, matrix.values, matrix.faults, known, in_columns=across)
    if across:
        found |= {at: name for at, name in enumerate(matrix.row_labels[""]) if name in settings.ignore_columns}
    return {at: found[at] for at in sorted(found) if found[at] not in settings.take_columns}


def _refuse_other_tables(matrix: Matrix, kept: Columns, named: Collection[str], known: Collection[str]) -> None:
    if not kept.taken:
        raise matrix.error(
            f"has no samples, only columns such as {examples(kept.set_aside, 3)}. Give the table with a value for "
            "each gene and sample, not the results of a test on it. If they are samples, name them in a phenotype."
        )
    mostly_text = len(matrix.row_labels) + len(matrix.column_labels) > 2 * len(kept.taken) and matrix.form == "table"
    genes = (recognised_share(cells, known, numbers=False) > 0.2 for cells in matrix.row_labels.values())
    if mostly_text and not named and not any(genes):
        raise matrix.error(f"holds mostly text, where an expression matrix has numbers. {SWAPPED}")


def _part(values: np.ndarray, rows: list[int]) -> np.ndarray:
    """Some rows, in ascending order; without a copy if they lie together."""
    return values[rows[0] : rows[-1] + 1] if rows[-1] - rows[0] == len(rows) - 1 else values[rows]


def _notes(name: str, not_samples: Iterable[str], clinical: Iterable[str]) -> list[Finding]:
    return reported(
        Finding("file", f"'{name}' has columns of numbers that were not taken as samples", tuple(not_samples)),
        remark(f"'{name}' has variables among its genes that describe the samples", clinical),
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
    if recognised_share(matrix.columns, known, numbers=False) * n_columns >= _FEWEST_GENES:
        # Against these, patients' numbers are no evidence, nor is a column that repeats, such as of driver genes.
        labels = [cells for cells in labels if id_type(cells) != NUMBERED and len(set(cells)) * 2 > n_rows]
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


def _default_entries(
    places: np.ndarray, names: Sequence[str], labels: Mapping[str, list[str]]
) -> tuple[np.ndarray, list[Finding]]:
    """Where a name repeats and the file marks one of its entries as the one to use, as DepMap does, only that one."""
    for title in (title for title in labels if headings.names(title, headings.Known.DEFAULT_ENTRY)):
        marked = {at for at in places.tolist() if labels[title][at].casefold() in ("yes", "y", "true", "1")}
        settled = {names[at] for at in marked}
        kept = np.array([at in marked or names[at] not in settled for at in places.tolist()])
        reason = f"as another entry of the same name is marked in '{title}'"
        return places[kept], reported(Finding("sample", reason, tuple(names[at] for at in places[~kept])))
    return places, []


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
