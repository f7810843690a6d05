"""A matrix file parsed into a Matrix, block by block, in little more memory than its values take."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd
import polars as pl

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.layout import Layout, find_layout
from pathtracer_core.inputs.formats.lines import check_whole_size, read_lines
from pathtracer_core.inputs.formats.matrix import Matrix, blank_infinities, from_frame
from pathtracer_core.inputs.formats.numbers import is_number, parse_numbers
from pathtracer_core.inputs.formats.tables import (
    Row,
    cells_of,
    clean,
    find_separator,
    join_broken_lines,
    numbered,
    read_head,
    split,
    take_head,
)
from pathtracer_core.settings import Settings

_BLOCK_SIZE = 1_000_000
#: Once text and values pass this, or far outgrow the packed file, it is counted to its end before more is parsed.
_COUNT_AFTER_BYTES, _COUNT_AFTER_ROWS = 512e6, 70_000
#: Put after each row's values, to show that every row had the right number of them.
_ROW_END = "-3.25e38"


@dataclass(frozen=True)
class _Block:
    #: The number of its first line, from 1.
    start: int
    lines: list[str]


def parse_matrix(source: object, settings: Settings, *, whole: bool = True) -> Matrix:
    """The numbers and labels of a file or frame. With `whole=False`, those of a file's first rows."""
    if isinstance(source, Matrix):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(source), "expression", settings.decimal)
    file = input_file(source, "expression", settings)
    with closing(read_lines(file)) as lines:
        separator = find_separator(read_head(file))
        rest = join_broken_lines(lines, separator)
        head = take_head(rest, file)
        layout = find_layout(head, rest, separator, file)
        whole = whole or next(rest, None) is None
        labels, values = _parse_body(chain(head[layout.body :], rest if whole else ()), layout, file)
    if whole and layout.declared not in (None, len(labels)):
        file.note(f"declares {layout.declared:,} rows and has {len(labels):,}. Check that it was not cut short")
    return _assemble(labels, values, layout, file, whole)


def _assemble(labels: list[Row], values: np.ndarray, layout: Layout, file: InputFile, whole: bool) -> Matrix:
    if not labels:
        raise file.error("has a header and no rows of numbers. Check that it was saved whole.")
    headings = numbered(layout.header[place] for place in layout.labelled)
    described = numbered(name for name, _ in layout.column_labels)
    findings = blank_infinities(values, file.name)
    return Matrix(
        file.name,
        values,
        [layout.header[place] for place in layout.measured],
        dict(zip(headings, map(list, zip(*labels, strict=True)), strict=True)),
        {
            name: [row[at] for at in layout.measured]
            for name, (_, row) in zip(described, layout.column_labels, strict=True)
        },
        layout.form,
        layout.notation.word,
        whole,
        file.source() if whole else {},
        (*file.findings, *findings),
    )


def _parse_body(lines: Iterable[str], layout: Layout, file: InputFile) -> tuple[list[Row], np.ndarray]:
    labels: list[Row] = []
    # A bytearray grows in place, where joining arrays would need room for two copies.
    store = bytearray()
    width, size, counted = len(layout.measured), 0, False
    count_after = min(_COUNT_AFTER_BYTES, 8 * file.path.stat().st_size + _BLOCK_SIZE)
    for text_size, (block_labels, values) in _parsed_blocks(lines, layout, file):
        labels += block_labels
        limits.check_shape(len(labels), width, file.name, file.role)
        store += values.tobytes()
        size += text_size
        if not counted and (size + len(store) > count_after or len(labels) > _COUNT_AFTER_ROWS):
            check_whole_size(file, width)
            counted = True
    return labels, np.frombuffer(store, np.float32).reshape(len(labels), width)


def _parsed_blocks(
    lines: Iterable[str], layout: Layout, file: InputFile
) -> Iterator[tuple[int, tuple[list[Row], np.ndarray]]]:
    """Blocks are parsed on other threads while this one unpacks the next."""
    waiting: deque[tuple[int, Future[tuple[list[Row], np.ndarray]]]] = deque()
    with ThreadPoolExecutor(2) as pool:
        for block in _blocks(lines, layout.body + 1):
            waiting.append((sum(map(len, block.lines)), pool.submit(_parse_block, block, layout, file)))
            if len(waiting) > 3:
                size, future = waiting.popleft()
                yield size, future.result()
        yield from ((size, future.result()) for size, future in waiting)


def _blocks(lines: Iterable[str], start: int) -> Iterator[_Block]:
    held: list[str] = []
    size = 0
    for line in lines:
        held.append(line)
        size += len(line) + 50  # a line costs as much as this many characters, however short it is
        if size > _BLOCK_SIZE:
            yield _Block(start, held)
            start, held, size = start + len(held), [], 0
    yield _Block(start, held)


def _parse_block(block: _Block, layout: Layout, file: InputFile) -> tuple[list[Row], np.ndarray]:
    if not any(block.lines):
        return [], np.empty(0, np.float32)
    return _parse_regular(block, layout) or _parse_any(block, layout, file)


def _parse_regular(block: _Block, layout: Layout) -> tuple[list[Row], np.ndarray] | None:
    """The quick way, for labels followed by plain numbers. None if the block has anything else.

    The numbers go to polars as one long column, which it reads as fast for 20,000 columns as for 20.
    """
    separator, lead, width = layout.separator, len(layout.labelled), len(layout.measured)
    if layout.labelled[-1] != lead - 1:
        return None
    leading = re.compile(rf'(?:(?:"(?:[^"]|"")*"|[^{separator}"]*)[{separator}]){{{lead}}}')
    labels, parts = [], []
    for line in filter(None, block.lines):
        if not (match := leading.match(line)):
            return None
        labels.append(cells_of(match[0] + "x", separator)[:-1])
        parts += [line[match.end() :], _ROW_END]
    if not parts or any(len(row) != lead or not any(row) for row in labels):
        return None
    if layout.notation.decimal == ",":
        parts[::2] = [part.replace(".", "!").replace(",", ".") if separator != "," else "!" for part in parts[::2]]
    text = np.frombuffer("\n".join(parts).encode(), np.uint8)
    column = text - (text == ord(separator)) * np.uint8((ord(separator) - ord("\n")) % 256)
    try:
        values = pl.read_csv(
            column.tobytes(),
            has_header=False,
            separator="\x1f",
            schema={"value": pl.Float32},
            null_values=layout.markers,
        ).to_series()
    except pl.exceptions.PolarsError:
        return None
    if len(values) != len(labels) * (width + 1):
        return None
    table = values.to_numpy().reshape(len(labels), width + 1)
    return (labels, table[:, :-1]) if (table[:, -1] == np.float32(_ROW_END)).all() else None


def _parse_any(block: _Block, layout: Layout, file: InputFile) -> tuple[list[Row], np.ndarray]:
    """Cell by cell: for any notation, and to say exactly what is wrong."""
    labels, numbers, cells = [], [], list[str]()
    for number, line in enumerate(block.lines, block.start):
        if row := _checked_row(line, number, layout, file):
            labels.append([clean(row[place]) for place in layout.labelled])
            numbers.append(number)
            cells += map(row.__getitem__, layout.measured)
    values, bad = parse_numbers(cells, layout.notation)
    if len(bad):
        at, place = divmod(int(bad[0]), len(layout.measured))
        cell, mark = cells[bad[0]].strip(), layout.notation.word
        fault = f"is not written with the file's decimal {mark}" if is_number(cell) else "is not a number"
        raise file.error(
            f"has '{cell[:60]}' on line {numbers[at]:,}, in the column '{layout.header[layout.measured[place]][:60]}'"
            f", which {fault}. Correct it, or write NA for a missing value."
        )
    with np.errstate(over="ignore"):
        return labels, values.astype(np.float32).reshape(len(labels), len(layout.measured))


def _checked_row(line: str, number: int, layout: Layout, file: InputFile) -> Row | None:
    """A line's cells, or None for an empty line, a comment, a footnote or the header again."""
    width = len(layout.header)
    if not line.strip('\t,;|" \x1a') or (line.startswith("#") and line.count(layout.separator) < width - 1):
        return None
    row = split(line, layout.separator)
    if row[0].lower().startswith("!series_matrix") or (clean(row[-1]) == layout.header[-1] and _is_header(row, layout)):
        return None
    if len(row) < width and not any(is_number(cell.strip()) for cell in row[1:]):
        return [row[0] if place == layout.labelled[0] else "" for place in range(width)]
    if len(row) < width or any(map(str.strip, row[width:])):
        raise file.error(
            f"has {len(row):,} cells on line {number:,} ('{row[0][:60]}') and {width:,} in its header. "
            "Check that the file is whole, and that every row has a value, or NA, for every column."
        )
    return row


def _is_header(row: Row, layout: Layout) -> bool:
    return list(map(clean, row[1:])) == layout.header[1:] and not is_number(layout.header[-1])
