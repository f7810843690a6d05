"""A matrix file parsed into a Matrix, block by block, in little more memory than its values take."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.layout import Layout, find_layout
from pathtracer_core.inputs.formats.lines import read_lines
from pathtracer_core.inputs.formats.matrix import Matrix, blank_infinities, frame_values, from_frame, texts
from pathtracer_core.inputs.formats.numbers import is_number, parse_tabbed
from pathtracer_core.inputs.formats.tables import Row, cells_of, clean, line_of, numbered, open_table
from pathtracer_core.inputs.formats.typed_tables import read_parquet
from pathtracer_core.settings import Settings

#: The labels and the values of some rows.
Parsed = tuple[list[Row], np.ndarray]

_BLOCK_SIZE = 2_000_000
#: Once the values pass this, or far outgrow the packed file, its lines are counted before more is parsed.
_COUNT_AFTER_BYTES = 200e6


def parse_matrix(source: object, settings: Settings, *, whole: bool = True) -> Matrix:
    """The numbers and labels of a file or frame. With `whole=False`, those of a text file's first rows."""
    if isinstance(source, Matrix):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(source), "expression", settings.decimal)
    file = input_file(source, "expression", settings)
    if file.kind == "parquet":
        return replace(from_frame(read_parquet(file), file.name, settings.decimal), source=file.source())
    with open_table(file) as table:
        layout = find_layout(table)
        if table.typed_rows:
            whole, (labels, values) = True, _parse_sheet(table.typed_rows[layout.body :], layout, file)
        else:
            end = None if whole else max(len(table.head()), layout.body + 12)
            labels, values = _parse_lines(islice(enumerate(table.lines, 1), layout.body, end), layout, file)
            whole = next(table.lines, None) is None
    if not labels:
        raise file.error("has a header and no rows of numbers. Check that it was saved whole.")
    if whole and layout.declared not in (None, len(labels)):
        file.note(f"declares {layout.declared:,} rows and has {len(labels):,}. Check that it was not cut short")
    headings = numbered(layout.header[place] for place in layout.labelled)
    return Matrix(
        file.name,
        values,
        [layout.header[place] for place in layout.measured],
        dict(zip(headings, map(list, zip(*labels, strict=True)), strict=True)),
        layout.column_labels,
        layout.form,
        layout.notation.word,
        whole,
        file.source() if whole else {},
        (*file.findings, *blank_infinities(values, file.name)),
    )


def _parse_sheet(rows: Iterable[list], layout: Layout, file: InputFile) -> Parsed:
    kept = (row for row in rows if float in map(type, row) or not _is_filler(line_of(row).rstrip("\t"), layout))
    frame = pd.DataFrame(kept).reindex(columns=range(len(layout.header))).set_axis(layout.header, axis=1)
    limits.check_shape(len(frame), len(layout.measured), file.name, file.role)
    labels = [texts(row) for row in frame.iloc[:, layout.labelled].to_numpy(object)]
    return labels, frame_values(frame.iloc[:, layout.measured], file.name, layout.notation.word)


def _parse_lines(lines: Iterator[tuple[int, str]], layout: Layout, file: InputFile) -> Parsed:
    labels: list[Row] = []
    # A bytearray grows in place, where joining arrays would need room for two copies.
    store = bytearray()
    width, count_after = len(layout.measured), min(_COUNT_AFTER_BYTES, 8 * file.path.stat().st_size + 1e6)
    for block_labels, values in _parsed_blocks(lines, layout, file):
        labels += block_labels
        limits.check_shape(len(labels), width, file.name, file.role)
        if len(store) <= count_after < len(store) + values.nbytes:
            _check_length(file, width)
        store += values.tobytes()
    return labels, np.frombuffer(store, np.float32).reshape(len(labels), width)


def _check_length(file: InputFile, width: int) -> None:
    """Counting lines is far quicker than parsing them until they meet a limit."""
    with closing(read_lines(file)) as lines:
        # The count lags by up to 1,000 lines, which allows for a preamble.
        for thousands, _ in enumerate(islice(filter(None, lines), 1000, None, 1000)):
            limits.check_shape(1000 * thousands, width, file.name, file.role)


def _parsed_blocks(lines: Iterator[tuple[int, str]], layout: Layout, file: InputFile) -> Iterator[Parsed]:
    """Blocks are parsed on other threads while this one unpacks the next."""
    waiting: deque[Future[Parsed]] = deque()
    with ThreadPoolExecutor(2) as pool:
        while block := _next_block(lines):
            waiting.append(pool.submit(_parse_block, block, layout, file))
            if len(waiting) > 3:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)


def _next_block(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    block, size = [], 0
    while size < _BLOCK_SIZE and (line := next(lines, None)):
        block.append(line)
        size += len(line[1]) + 100  # A line has a cost of its own, however short it is.
    return block


def _parse_block(block: list[tuple[int, str]], layout: Layout, file: InputFile) -> Parsed:
    lines = {number: _fitted(line, number, layout, file) for number, line in block if not _is_filler(line, layout)}
    labels, cells = [], list[str]()
    for line in lines.values():
        # What follows the last label, usually all the values, is left in one piece.
        row = line.split("\t", layout.labelled[-1] + 1)
        labels.append([clean(row.pop(place)) for place in reversed(layout.labelled)][::-1])
        cells += row
    values, bad = parse_tabbed(cells, layout.notation, layout.markers)
    if len(bad):
        at, place = divmod(int(bad[0]), len(layout.measured))
        cell, mark = "\t".join(cells).split("\t")[bad[0]].strip(), layout.notation.word
        fault = f"is not written with the file's decimal {mark}" if is_number(cell) else "is not a number"
        raise file.error(
            f"has '{cell[:60]}' on line {list(lines)[at]:,}, in the column "
            f"'{layout.header[layout.measured[place]][:60]}', which {fault}. Correct it, or write NA if it is missing."
        )
    return labels, values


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
    if len(row) < width or any(map(str.strip, row[width:])):
        raise file.error(
            f"has {len(row):,} cells on line {number:,} ('{row[0][:60]}') and {width:,} in its header. "
            "Check that the file is whole, and that every row has a value, or NA, for every column."
        )
    return "\t".join(row[:width])
