"""A file as rows of cells, whatever separates and quotes them."""

import csv
import datetime
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd

from pathtracer_core import limits
from pathtracer_core.inputs.formats.cell_safety import printable, unmarked
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.lines import read_lines
from pathtracer_core.inputs.formats.typed_tables import read_parquet, read_sheet

Row = list[str]

#: What a cell of text takes in memory, beyond its characters, if few others have the same text.
CELL_BYTES = 64
_HEAD_LINES, _HEAD_SIZE = 300, 400_000


@dataclass
class Table:
    """An open file. Its lines have tabs between their cells and no quoting, and can be read once."""

    file: InputFile
    lines: Iterator[str]
    separator: str = "\t"
    #: A sheet's rows with their own types, one for each line.
    typed_rows: Sequence[list] = ()

    def head(self, more: int = 0) -> list[Row]:
        """The first rows, and `more` after them. They stay in `lines`."""
        start = [*_take_head(self.lines, self.file), *islice(self.lines, more)]
        self.lines = chain(start, self.lines)
        tabs = [line.count("\t") for line in start]
        limits.check_shape(1, max(tabs, default=0) // 2, self.file.name, self.file.role)
        self.file.check(limits.CELLS, sum(tabs))
        if not any(map(any, rows := list(map(cells_of, start)))):
            raise self.file.error("is empty. Save or download it again.")
        return rows

    def rows(self, limit: limits.Limit = limits.ROWS) -> list[Row]:
        """A whole small table, of at most `limit` rows with several cells."""
        lines: list[str] = []
        size = cells = wide = 0
        # The lines are measured before they are split, since cells take many times their room.
        while some := list(islice(self.lines, 16)):
            lines += some
            tabs = [line.count("\t") for line in some]
            size, cells, wide = size + sum(map(len, some)), cells + sum(tabs) + len(some), wide + sum(map(bool, tabs))
            self.file.check(limit, wide)
            self.file.check(limits.ROWS, len(lines))
            self.file.check(limits.TABLE_SIZE, size)
            self.file.check(limits.CELLS, cells)
            limits.check_memory(size + CELL_BYTES * cells, self.file.name, self.file.role)
        seen: dict[str, str] = {}
        return [shared(cells_of(line), seen) for line in lines]


@contextmanager
def open_table(file: InputFile) -> Iterator[Table]:
    if file.kind == "text":
        with closing(read_lines(file)) as lines:
            head = _take_head(lines, file)
            separator = _find_separator(head)
            yield Table(file, map(unmarked, _unquoted(chain(head, lines), separator, file)), separator)
    elif file.kind == "workbook":
        rows = read_sheet(file)
        yield Table(file, map(line_of, rows), typed_rows=rows)
    elif file.kind == "h5ad":
        raise file.error("is an HDF5 file, which can only serve as the expression matrix or the phenotype.")
    else:
        frame = read_parquet(file).reset_index(allow_duplicates=True)
        yield Table(file, map(line_of, chain([frame.columns], frame.itertuples(index=False))))


def _take_head(lines: Iterator[str], file: InputFile) -> list[str]:
    """Enough of the first lines to show the file's form: all its preamble, and some rows."""
    head: list[str] = []
    rows = size = everything = 0
    for line in islice(lines, 20 * _HEAD_LINES):
        head.append(line)
        everything += len(line)
        file.check(limits.TABLE_SIZE, everything)
        if _is_content(line):
            rows, size = rows + 1, size + len(line)
            if rows >= _HEAD_LINES or (size > _HEAD_SIZE and rows >= 12) or size > 40 * _HEAD_SIZE:
                break
    return head


def _is_content(line: str) -> bool:
    return bool(line.strip('\t,;" ')) and not line.lstrip('"').startswith(("#", "!", "^"))


def _find_separator(head: Sequence[str]) -> str:
    """Of the marks on most lines: a tab, or else the one that most often gives the same number of cells."""
    # Quoted text and decimal commas between spaces say nothing of the separator.
    lines = [re.sub(r'"[^"]*"| -?\d+,\d+(?= |$)', " x", line).strip() for line in head if _is_content(line)]
    counts = {mark: [count for line in lines if (count := line.count(mark))] for mark in "\t;,| "}
    usual = [mark for mark, found in counts.items() if found and len(found) * 2 >= len(lines)]
    if "\t" not in usual and (marks := [mark for mark in usual if mark != " "]):
        return max(marks, key=lambda mark: max(Counter(counts[mark]).values()))
    return " " if " " in usual and not counts["\t"] else "\t"


def _unquoted(lines: Iterator[str], separator: str, file: InputFile) -> Iterator[str]:
    """Where a quoted cell spans several lines, empty ones follow, so that line numbers stay right."""

    def tabbed(text: str) -> str:
        if separator == " ":
            return "\t".join(text.split())
        return text if separator == "\t" else text.replace("\t", " ").replace(separator, "\t")

    for line in lines:
        if '"' not in line:
            yield tabbed(line)
            continue
        # The csv module is slow, so it is spared the numbers that follow the last quotation mark.
        is_open = line.count('"') % 2 == 1 and re.search(rf'(^|[{separator}])"(?:[^"]|"")*+$', line) is not None
        end = len(line) if is_open else (line + separator).find(separator, line.rfind('"'))
        source = chain([line[:end].lstrip(" ")], (f" {more}" for more in lines) if is_open else ())
        reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=is_open)
        try:
            cells = next(reader)
        except csv.Error as error:
            raise file.error(f"has a quotation mark that is not closed, in the row '{line[:60]}'.") from error
        yield "\t".join(
            [*(cell.replace("\t", " ") for cell in cells), *map(tabbed, line[end:].split(separator, 1)[1:])]
        )
        yield from [""] * (reader.line_num - 1)


def cell_text(value: object) -> str:
    """A typed cell as a text file would hold it: 7157 rather than 7157.0, and a date without its midnight."""
    if isinstance(value, str):
        return printable(value)
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else str(value)


def line_of(cells: Iterable[object]) -> str:
    return "\t".join(map(cell_text, cells))


def clean(cell: str) -> str:
    """With accents composed, without stray spaces, and without the ="..." that keeps a spreadsheet from changing it."""
    cell = unicodedata.normalize("NFC", printable(cell)).strip().strip("\u200b\ufeff")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def cells_of(line: str) -> Row:
    """One line's cleaned cells."""
    plain = '="' not in line and line.replace("\t", " ").isprintable() and unicodedata.is_normalized("NFC", line)
    return list(map(str.strip if plain else clean, line.split("\t")))


def shared(cells: Row, seen: dict[str, str]) -> Row:
    """With one copy of each text, since a gene or a group is named many thousand times."""
    return list(map(seen.setdefault, cells, cells))


def numbered(names: Iterable[str]) -> list[str]:
    """The names made distinct: A, A (2), A (3)."""
    listed = list(names)
    taken, counts, result = set(listed), Counter[str](), []
    for name in listed:
        counts[name] += 1
        while counts[name] > 1 and f"{name} ({counts[name]})" in taken:
            counts[name] += 1
        result.append(f"{name} ({counts[name]})" if counts[name] > 1 else name)
    return result
