"""From lines to cells: the separator, quotation marks and stray spaces."""

import csv
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.lines import read_lines

Row = list[str]

_HEAD_LINES, _HEAD_SIZE = 300, 400_000


def clean(cell: str) -> str:
    """With accents composed, without stray spaces, and without the ="..." that keeps a spreadsheet from changing it."""
    cell = unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff\x1a")
    return cell[2:-1] if cell.startswith('="') and cell.endswith('"') else cell


def split(line: str, separator: str) -> Row:
    """One line's cells, not yet cleaned. A quotation mark that does not enclose a cell is part of it."""
    if '"' not in line:
        return line.split(None if separator == " " else separator)
    try:
        return next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return [re.sub(r'^\s*"(.*)"\s*$', r"\1", cell) for cell in re.split(_between_cells(separator), line)]


def _between_cells(separator: str) -> str:
    # A tab is never inside a cell. A comma is, if a closing quotation mark comes before an opening one.
    return "\t" if separator == "\t" else rf'[{separator}](?![^"]{{0,1000}}[^"{separator} ]"\s*(?:[{separator}]|$))'


def join_broken_lines(lines: Iterable[str], separator: str) -> Iterator[str]:
    """Mend the lines that a line break inside a quoted cell has cut. Empty lines keep the count right."""
    opened = re.compile(rf'(?:^|[{separator}])"(?:[^"]|"")*+$')
    closed = re.compile(rf'(?:[^"]|"")*+"(?:[{separator}]|$)')
    held: list[str] = []
    for line in lines:
        if held and '"' in line and closed.match(line):
            line, padding = " ".join([*held, line]), [""] * len(held)
            held = []
            yield from padding
        elif held and '"' not in line.replace('""', "") and len(held) < 20:
            held.append(line)
            continue
        elif held:
            yield from held
            held = []
        if '"' in line and line.count('"') % 2 and opened.search(line):
            held = [line]
        else:
            yield line
    yield from held


def take_head(lines: Iterator[str], file: InputFile) -> list[str]:
    """Enough of the first lines to show the file's form: all its preamble, and some rows."""
    head: list[str] = []
    rows = size = everything = 0
    for line in lines:
        head.append(line)
        everything += len(line)
        if everything > _HEAD_SIZE * 20:
            file.check(limits.TABLE_SIZE, everything)
        if len(head) > 20 * _HEAD_LINES:
            break
        if _is_content(line):
            rows, size = rows + 1, size + len(line)
            if rows >= _HEAD_LINES or (size > _HEAD_SIZE and rows >= 12) or size > 40 * _HEAD_SIZE:
                break
    return head


def _is_content(line: str) -> bool:
    return bool(line.strip('\t,;" ')) and not line.lstrip('"').startswith(("#", "!", "^"))


def find_separator(head: Sequence[str]) -> str:
    """The separator that cuts the most lines into the same number of cells."""
    lines = [line for line in head if _is_content(line)] or head
    if sum("\t" in line.strip("\t") for line in lines) * 2 >= len(lines):
        return "\t"
    bare = [re.sub(r'"[^"]*"', "x", line) for line in lines]

    def agreement(separator: str) -> int:
        counts = Counter(line.count(separator) for line in bare)
        # Decimal commas are as regular as semicolons, but a header has none of them.
        return 0 if counts.pop(0, 0) * 2 > len(bare) else max(counts.values(), default=0)

    best = max(";,|", key=agreement)
    if best == "," and all(";" in line for line in bare):
        return ";"
    if agreement(best) and (best != "," or any("," in line and not re.search(r"\d,\d+ ", line) for line in bare)):
        return best
    if any("\t" in line for line in lines):
        return "\t"
    widths = Counter(len(line.split()) for line in bare)
    return " " if max(widths.values(), default=0) >= max(2, 0.6 * len(bare)) else "\t"


def read_head(file: InputFile) -> list[str]:
    with closing(read_lines(file)) as lines:
        head = take_head(lines, file)
    if not any(line.strip('\t,;" ') for line in head):
        raise file.error("is empty. Save or download it again.")
    return head


def read_rows(file: InputFile, separator: str) -> list[Row]:
    """A whole small file, with one row for each line. It is measured first, as cells take many times its size."""
    size = cells = rows = 0
    with closing(read_lines(file)) as lines:
        for line in lines:
            size, cells, rows = size + len(line), cells + line.count(separator) + 1, rows + 1
            if len(line) > 10_000 or rows % 256 == 0:
                _check_table(file, size, cells, rows)
    _check_table(file, size, cells, rows)
    with closing(read_lines(file)) as lines:
        return [cells_of(line, separator) for line in join_broken_lines(lines, separator)]


def _check_table(file: InputFile, size: int, cells: int, rows: int) -> None:
    file.check(limits.TABLE_SIZE, size)
    file.check(limits.CELLS, cells)
    file.check(limits.ROWS, rows)


def cells_of(line: str, separator: str) -> Row:
    """One line's cleaned cells. Interned, since a gene or a group is named many thousand times."""
    tidy = str.strip if line.isascii() and '="' not in line and "\x1a" not in line else clean
    return list(map(sys.intern, map(tidy, split(line, separator)))) or [""]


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
