"""A table of numbers as its file has it, before anything is known of genes or samples."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.compute.slices import row_slices
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.headings import Known
from pathtracer_core.inputs.formats.numbers import find_notation, is_number, is_word, parse_numbers, reads_either_way
from pathtracer_core.inputs.formats.tables import CELL_BYTES, cell_text, clean, numbered

ANNDATA_SETTINGS = ("layer", "aggregate_by", "aggregate", "min_cells")
#: The settings that parsing reads. After a change to any other, a saved Matrix is still good.
PARSING_SETTINGS = ("decimal", "encoding", "sheet", "gene_column", "quantity", *ANNDATA_SETTINGS)
#: A table with more columns of numbers than this is not a long one.
WIDEST_LONG = 30


class Fault(NamedTuple):
    """A cell that is neither a number nor missing. It matters only if its column turns out to hold measurements."""

    row: int
    column: int
    cell: str
    #: In a text file.
    line: int | None = None


@dataclass(frozen=True, eq=False)
class Matrix:
    #: What messages call it.
    name: str
    #: Rows by columns, float32, with NaN for missing and no infinity.
    values: np.ndarray
    columns: list[str]
    #: The columns that are not measurements, by heading. One of them names the rows.
    row_labels: Mapping[str, list[str]]
    #: The rows that are not measurements, such as the sample annotations of GCT 1.3 and GEO.
    column_labels: Mapping[str, list[str]] = field(default_factory=dict)
    #: table, or one of those with genes in rows: GCT, GEO, AnnData, long, files (one a sample) or bare (no header).
    form: str = "table"
    #: point, comma or unclear.
    decimal: str = "point"
    #: False if only the head of the file was read.
    whole: bool = True
    source: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    #: These cells are NaN in `values`.
    faults: Sequence[Fault] = ()
    #: The kinds of value that there were for each sample and gene, of which one was read.
    quantities: Sequence[str] = ()
    #: For the column labels whose values have an order: those values, in it.
    label_orders: Mapping[str, list[str]] = field(default_factory=dict)

    def error(self, predicate: str, setting: str | None = None, choices: Sequence[str] = ()) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="expression", setting=setting, choices=choices)

    def refuse_faults(self, columns: Collection[int], but_rows: Collection[int] = ()) -> None:
        """Raises the first fault in these columns."""
        columns = set(columns)
        for fault in (fault for fault in self.faults if fault.column in columns and fault.row not in but_rows):
            raise fault_error(fault, self.name, self.columns[fault.column], self.decimal)


def fault_error(fault: Fault, name: str, column: str, decimal: str) -> InputError:
    if decimal == "unclear" and reads_either_way(fault.cell):
        return InputError(
            f"'{name}' has numbers such as '{fault.cell}', where the mark could be a decimal mark or could "
            "separate thousands. Set the decimal mark to point or comma.",
            source="expression",
            setting="decimal",
        )
    cause = "is not written with the file's decimal mark" if is_number(fault.cell) else "is not a number"
    return InputError(
        f"'{name}' has '{fault.cell[:60]}' {f'on line {fault.line:,}, ' if fault.line else ''}in the column "
        f"'{column[:60]}', which {cause}. Correct it, write NA for a missing value, or ignore the column.",
        source="expression",
        setting="ignore_columns",
        choices=[column],
    )


def is_annotation(name: str) -> bool:
    return headings.names(name, Known.SAMPLE, Known.PATIENT, Known.GENE, Known.ANNOTATION)


def holds_words(cells: Sequence[str]) -> bool:
    """Whether a row or column is text, rather than numbers with a few typing errors."""
    words = sum(map(is_word, cells))
    return words > 0 and words * 2 > sum(bool(re.search(r"\d", cell)) or is_word(cell) for cell in cells)


def blank_infinities(values: np.ndarray, name: str) -> tuple[Finding, ...]:
    count = 0
    for rows in row_slices(*values.shape):
        infinite = np.isinf(values[rows])
        if infinite.any():
            count += int(infinite.sum())
            values[rows][infinite] = np.nan
    reason = f"'{name}' has {count:,} infinite value{'' if count == 1 else 's'}, treated as missing"
    return (remark(reason),) if count else ()


def texts(values: Iterable[object]) -> list[str]:
    """Typed cells as a file would hold them."""
    return [clean(cell_text(value)) for value in values]


def number_texts(values: np.ndarray) -> list[str]:
    """Single-precision numbers as they were written: 0.1 and not 0.10000000149."""
    return ["" if np.isnan(value) else np.format_float_positional(value, trim="-") for value in values]


def index_labels(frame: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """Each level of a frame's index, with its heading."""
    index = frame.index
    return [(str(name or ""), texts(index.get_level_values(level))) for level, name in enumerate(index.names)]


def from_frame(frame: pd.DataFrame, name: str, decimal: str) -> Matrix:
    """A copy of a frame, put through the checks that a file gets."""
    if frame.empty:
        raise InputError(f"'{name}' is empty. Give a table with genes and samples.", source="expression")
    titles = texts(frame.columns.get_level_values(-1))
    labels, measured = index_labels(frame), []
    for place, (title, dtype) in enumerate(zip(titles, frame.dtypes, strict=True)):
        words = dtype.kind not in "iuf" and holds_words(texts(frame.iloc[:300, place]))
        if words or (is_annotation(title) and len(titles) > 1):
            labels.append((title, texts(frame.iloc[:, place])))
        else:
            measured.append(place)
    if not measured:
        raise InputError(f"'{name}' has no column of numbers. Is it the phenotype table?", source="expression")
    check_shape(len(frame), len(measured), len(labels), name)
    values, faults, mark = frame_values(frame if len(measured) == len(titles) else frame.iloc[:, measured], decimal)
    row_labels = dict(zip(numbered(title for title, _ in labels), (cells for _, cells in labels), strict=True))
    columns, findings = [titles[place] for place in measured], blank_infinities(values, name)
    return Matrix(name, values, columns, row_labels, decimal=mark, findings=findings, faults=faults)


def check_shape(rows: int, columns: int, labels: int, name: str) -> None:
    """A table that may be a long one can have more rows than there may be genes."""
    if labels > 1 and columns <= WIDEST_LONG:
        limits.LINES.check(rows, name, "expression")
        limits.VALUES.check(rows * columns, name, "expression")
    else:
        limits.check_shape(rows, columns, name, "expression")
    limits.check_memory(rows * (4 * columns + CELL_BYTES * labels), name, "expression")


def frame_values(frame: pd.DataFrame, decimal: str) -> tuple[np.ndarray, list[Fault], str]:
    """A frame's cells as float32, its faults and its decimal mark. Only what is not a number already is parsed."""
    cells: Any = frame
    faults, mark = [], "point"
    if not all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in frame.dtypes):
        cells = frame.to_numpy(object, copy=True)
        written = ~np.vectorize(lambda cell: type(cell) in (int, float), otypes=[bool])(cells)
        text, (rows, columns) = texts(cells[written]), written.nonzero()
        notation = find_notation(text, "\t", decimal)
        cells[written], bad = parse_numbers(text, notation)
        faults, mark = [Fault(int(rows[at]), int(columns[at]), text[at]) for at in bad], notation.word
    with np.errstate(over="ignore"):
        return np.array(cells, np.float32, order="C"), faults, mark


def save_matrix(matrix: Matrix, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    np.save(folder / "values.npy", matrix.values, allow_pickle=False)
    rest = {part.name: getattr(matrix, part.name) for part in fields(matrix) if part.name != "values"}
    (folder / "matrix.json").write_bytes(orjson.dumps(rest, default=list))


def load_matrix(folder: str | Path) -> Matrix:
    """A saved matrix, memory-mapped where that is safe. It serves wherever an expression file does."""
    rest = orjson.loads((Path(folder) / "matrix.json").read_bytes())
    rest["findings"] = tuple(map(Finding.from_json, rest["findings"]))
    rest["faults"] = [Fault(*fault) for fault in rest["faults"]]
    values = np.load(Path(folder) / "values.npy", mmap_mode="r" if limits.may_map_files() else None)
    return Matrix(values=np.asarray(values), **rest)
