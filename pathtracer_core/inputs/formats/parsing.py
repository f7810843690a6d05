"""A matrix file parsed into a Matrix, block by block, in little more memory than its values take."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.inputs.formats.annotated import ANNDATA, as_matrix, in_memory, is_anndata, on_disk
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.layout import Layout, find_layout
from pathtracer_core.inputs.formats.lines import read_lines
from pathtracer_core.inputs.formats.matrix import (
    Fault,
    Matrix,
    blank_infinities,
    check_shape,
    fault_error,
    frame_values,
    from_frame,
    texts,
)
from pathtracer_core.inputs.formats.numbers import is_number, parse_tabbed
from pathtracer_core.inputs.formats.sample_files import merge, sample_files, sample_kinds
from pathtracer_core.inputs.formats.tables import Row, cells_of, clean, line_of, numbered, open_table, shared
from pathtracer_core.inputs.formats.typed_tables import read_parquet, sheet_names
from pathtracer_core.settings import Settings

_BLOCK_SIZE = 2_000_000
#: Once the values pass this, or far outgrow the packed file, its lines are counted before more is parsed.
_COUNT_AFTER_BYTES = 200e6
#: Cells that are not numbers are kept, in case their columns are not samples, up to this many.
_MOST_FAULTS = 1_000_000
#: What GCT files write for a missing annotation.
_GCT_MISSING = "-666"


@dataclass
class _Rows:
    """Some rows of a matrix, parsed."""

    #: One list for each labelled column.
    labels: list[Row]
    values: np.ndarray
    faults: list[Fault] = field(default_factory=list)


def parse_matrix(source: object, settings: Settings, *, whole: bool = True) -> Matrix:
    """The numbers and labels of a file, folder, frame or AnnData. With `whole=False`, of a text file's first rows."""
    if isinstance(source, Matrix):
        return source
    matrix = as_matrix(in_memory(source), settings) if is_anndata(source) else _parse(source, settings, whole)
    for setting in ("layer", "aggregate_by"):
        if getattr(settings, setting) and matrix.form != ANNDATA:
            raise matrix.error("is no AnnData, so it has neither layers nor cells to pool.", setting)
    return matrix


def _parse(source: object, settings: Settings, whole: bool) -> Matrix:
    if isinstance(source, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(source), "expression", settings.decimal)
    return input_file(source, "expression", settings).read_with(_parse_file, whole)


def _parse_file(file: InputFile, whole: bool) -> Matrix:
    settings = file.settings
    with file.members() as members:
        files, quantities = sample_files(file, members)
        if files:
            matrix = merge(file, files if whole else files[:3], lambda member: _parse_table(member, whole=True))
            matrix = replace(
                matrix, whole=whole or len(files) <= 3, findings=(), quantities=quantities or matrix.quantities
            )
            if others := sorted({member.name for member in members} - {member.name for member in files}):
                file.note("has files unlike the samples' own, which were not read", others)
        elif file.kind == "h5ad":
            with on_disk(file) as data:
                matrix = as_matrix(data, settings)
        elif file.kind == "parquet":
            matrix = from_frame(read_parquet(file), file.name, settings.decimal)
        else:
            matrix = _parse_table(file, whole)
    return replace(matrix, source=file.source() if matrix.whole else {}, findings=(*file.findings, *matrix.findings))


def part_names(file: InputFile) -> list[str]:
    """What its sheet setting can name: a workbook's sheets, a zip's files, or the endings of its samples' files."""
    if file.kind == "workbook":
        return sheet_names(file)
    with file.members() as members:
        endings = sample_kinds(file, members) if file.role == "expression" else {}
        of_samples = {member.name for files in endings.values() for member in files}
        return [*endings, *(member.name for member in members if member.name not in of_samples)]


def _parse_table(file: InputFile, whole: bool) -> Matrix:
    with open_table(file) as table:
        layout = find_layout(table)
        if table.typed_rows:
            whole, rows = True, _parse_sheet(table.typed_rows[layout.body :], layout, file)
        else:
            end = None if whole else max(len(table.head()), layout.body + 12)
            rows = _parse_lines(islice(enumerate(table.lines, 1), layout.body, end), layout, file)
            whole = next(table.lines, None) is None
    if not (count := len(rows.values)):
        raise file.error("has a header and no rows of numbers. Check that it was saved whole.")
    if whole and layout.declared not in (None, count):
        file.note(f"declares {layout.declared:,} rows and has {count:,}. Check that it was not cut short")
    headings = numbered(layout.header[place] for place in layout.labelled)
    labels = [dict(zip(headings, rows.labels, strict=True)), layout.column_labels]
    if layout.form == "GCT":
        labels = [{title: list(map(_gct_label, cells)) for title, cells in side.items()} for side in labels]
    columns, findings = [layout.header[place] for place in layout.measured], blank_infinities(rows.values, file.name)
    matrix = Matrix(file.name, rows.values, columns, labels[0], labels[1], layout.form, layout.notation.word, whole)
    return replace(matrix, findings=findings, faults=rows.faults)


def _gct_label(cell: str) -> str:
    return "" if cell.removesuffix(".0") == _GCT_MISSING else cell


def _parse_sheet(rows: Iterable[list], layout: Layout, file: InputFile) -> _Rows:
    kept = (row for row in rows if float in map(type, row) or not _is_filler(line_of(row).rstrip("\t"), layout))
    frame = pd.DataFrame(kept).reindex(columns=range(len(layout.header)))
    check_shape(len(frame), len(layout.measured), len(layout.labelled), file.name)
    values, faults, _ = frame_values(frame[layout.measured], layout.notation.word)
    return _Rows([texts(frame[place]) for place in layout.labelled], values, faults)


def _parse_lines(lines: Iterator[tuple[int, str]], layout: Layout, file: InputFile) -> _Rows:
    labels, faults, count, text = [list[str]() for _ in layout.labelled], list[Fault](), 0, 0
    # A bytearray grows in place, where joining arrays would need room for two copies.
    store, seen = bytearray(), dict[str, str]()
    width, count_after = len(layout.measured), min(_COUNT_AFTER_BYTES, 8 * file.path.stat().st_size + 1e6)
    for block in _parsed_blocks(lines, layout, file):
        faults += [fault._replace(row=count + fault.row) for fault in block.faults]
        if len(faults) > _MOST_FAULTS:
            raise fault_error(
                faults[0], file.name, layout.header[layout.measured[faults[0].column]], layout.notation.word
            )
        for column, cells in zip(labels, block.labels, strict=True):
            column += shared(cells, seen)
            text += sum(map(len, cells))
        count = len(labels[0])
        check_shape(count, width, len(labels), file.name)
        file.check(limits.TABLE_SIZE, text)
        if len(store) <= count_after < len(store) + block.values.nbytes:
            _check_length(file, layout)
        store += block.values.data
    return _Rows(labels, np.frombuffer(store, np.float32).reshape(count, width), faults)


def _check_length(file: InputFile, layout: Layout) -> None:
    """Counting lines is far quicker than parsing them until they meet a limit."""
    with closing(read_lines(file)) as lines:
        # The count lags by up to 1,000 lines, which allows for a preamble.
        for thousands, _ in enumerate(islice(filter(None, lines), 1000, None, 1000)):
            check_shape(1000 * thousands, len(layout.measured), len(layout.labelled), file.name)


def _parsed_blocks(lines: Iterator[tuple[int, str]], layout: Layout, file: InputFile) -> Iterator[_Rows]:
    """Blocks are parsed on other threads while this one unpacks the next."""
    waiting: deque[Future[_Rows]] = deque()
    with ThreadPoolExecutor(2) as pool:
        while block := _next_block(lines, len(layout.header)):
            waiting.append(pool.submit(_parse_block, block, layout, file))
            if len(waiting) > 3:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _next_block(lines: Iterator[tuple[int, str]], width: int) -> list[tuple[int, str]]:
    block, size = [], 0
    while size < _BLOCK_SIZE and (line := next(lines, None)):
        block.append(line)
        size += max(len(line[1]), width) + 100  # A short line is filled out, and has a cost of its own.
    return block


def _parse_block(block: list[tuple[int, str]], layout: Layout, file: InputFile) -> _Rows:
    lines = {number: _fitted(line, number, layout, file) for number, line in block if not _is_filler(line, layout)}
    labels, cells = {place: list[str]() for place in layout.labelled}, list[str]()
    for line in lines.values():
        # What follows the last label, usually all the values, is left in one piece.
        row = line.split("\t", layout.labelled[-1] + 1)
        for place in reversed(layout.labelled):
            labels[place].append(row.pop(place))
        cells += row
    values, bad = parse_tabbed(cells, layout.notation, layout.markers)
    written, numbers = "\t".join(cells).split("\t") if len(bad) else [], list(lines)
    places = ((*divmod(at, len(layout.measured)), written[at]) for at in bad.tolist())
    faults = [Fault(row, column, clean(cell[:200]), numbers[row]) for row, column, cell in places]
    return _Rows([cells_of("\t".join(column)) if column else [] for column in labels.values()], values, faults)


def _is_filler(line: str, layout: Layout) -> bool:
    """Whether a line is empty, a comment, GEO's end mark or the header again."""
    if not line.lstrip("\t,;| \x1a") or (line[0] in "#!" and line.count("\t") < len(layout.header) - 1):
        return True
    last = layout.header[-1]
    return last in line[-len(last) - 20 :] and not is_number(last) and cells_of(line)[1:] == layout.header[1:]


def _fitted(line: str, number: int, layout: Layout, file: InputFile) -> str:
    """The line with as many cells as the header. A footnote becomes a row without values."""
    width = len(layout.header)
    if line.count("\t") == width - 1:
        return line
    row = line.split("\t")
    if len(row) < width and not any(is_number(cell.strip()) for cell in row[1:]):
        row = [row[0] if place == layout.labelled[0] else "" for place in range(width)]
    if layout.measured[-1] < len(row) < width:  # Some programs leave out empty cells at the end of a row.
        row += [""] * (width - len(row))
    if len(row) < width or any(map(str.strip, row[width:])):
        raise file.error(
            f"has {len(row):,} cells on line {number:,} ('{row[0][:60]}') and {width:,} in its header. "
            "Check that the file is whole, and that every row has a value, or NA, for every column."
        )
    return "\t".join(row[:width])
