"""From lines to cells: the separator, and the header among titles and comments."""

import csv
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from pathtracer_core.inputs import limits
from pathtracer_core.inputs.files import InputFile
from pathtracer_core.inputs.lines import read_lines
from pathtracer_core.inputs.numbers import is_number, is_word

Row = list[str]

_ID = r"(ids?|identifier|name|names|barcode|code|number|no)?"
SAMPLE_HEADING = re.compile(
    rf"(bcr|tcga|tumou?r)?(samples?|specimen|aliquot|cellline|run|geoaccession){_ID}|id|barcode"
)
PATIENT_HEADING = re.compile(
    rf"(bcr|tcga|clinical)?(patient|participant|subject|individual|donor|case)(submitter)?{_ID}"
)
GENE_HEADING = re.compile(
    rf"(hugo|hgnc|mgi|entrez|ensembl|ncbi|uniprot|external|official)?(genes?|protein|transcript)?(symbols?)?{_ID}"
    rf"|(probe|probeset|feature|pathway|geneset|term|row|attrib){_ID}|idref|hybridizationref"
)

_HEAD_LINES, _HEAD_SIZE = 300, 400_000
#: Enough to tell a header from the rows below it, however wide the table.
_CELLS_JUDGED = 300


def heading(cell: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def names_ids(cell: str) -> bool:
    """Whether this is the heading of a column of IDs."""
    name = heading(cell)
    return bool(name) and any(usual.fullmatch(name) for usual in (SAMPLE_HEADING, PATIENT_HEADING, GENE_HEADING))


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


def used_width(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell), 0)


def find_header(rows: Sequence[Row]) -> int:
    """The position of the row that names the columns. There must be a row that is not empty."""
    filled = [sum(map(bool, row)) for row in rows]
    ranked = sorted(count for count in filled if count)
    usual = ranked[len(ranked) * 3 // 4]
    wide = [at for at, count in enumerate(filled) if count and count >= min(usual - 1, 0.75 * usual)]
    header = wide[0]
    for at in wide[1:12]:
        row = rows[header]
        doubtful = (
            filled[header] < filled[at]
            or not any(rows[header + 1])
            or len(set(filter(None, row))) < 0.6 * filled[header]
            or not names_ids(next(filter(None, row)))
        )
        real = (doubtful or _is_comment(row)) and _heads_columns(rows[at], rows[at + 1 : at + 30], row, filled[at])
        titles = filled[header] == filled[at] == 1 < usual and bool(row[0]) and not names_ids(row[0])
        if not (real or titles or (_is_comment(row) and _is_comment(rows[at]))):
            break
        header = at
    return header


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "!", "^"))


def _heads_columns(row: Row, below: Sequence[Row], above: Row, filled: int) -> bool:
    """Whether a row that follows a possible header is the real one."""
    cells = [cell for cell in row if cell]
    if len(set(cells)) < 0.6 * filled and not _is_comment(above):
        return False
    if names_ids(cells[0]) or (not row[0] and any(other[0] for other in below if other) and all(map(is_word, cells))):
        return True
    words_over_numbers = []
    for place, cell in enumerate(row[:_CELLS_JUDGED]):
        column = [other[place] for other in below if place < len(other)]
        if any(map(is_number, column)) and not any(map(is_word, column)):
            words_over_numbers.append(is_word(cell))
    if words_over_numbers:
        return all(words_over_numbers)
    # Among words alone, a header is the row whose first cell lacks the digits that every ID has.
    firsts = [other[0] for other in below if any(other)]
    return bool(firsts) and not re.search(r"\d", cells[0]) and all(re.search(r"\d", first) for first in firsts)


def complete_header(header: Row, below: Sequence[Row]) -> Row:
    """The header, with the first cell that R's write.table leaves out."""
    width = used_width(header)
    rows = [row for row in below if any(row[1:])]
    longer = sum(used_width(row) == width + 1 for row in rows)
    if len(header) == width:
        short = longer * 2 > len(rows) or (longer > 0 and all(len(row) == width + 1 for row in rows))
    else:
        short = longer * 2 > len(rows) and not names_ids(header[0])
    if short and header[0]:
        return ["", *header[:width]]
    return [header[0].lstrip("# "), *header[1:width]]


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


def looks_like_matrix(rows: Sequence[Row]) -> bool:
    """Whether rows of one width hold numbers that cannot be IDs: fractions, or zeros."""
    body = [row for row in rows if any(row[1:]) and not _is_comment(row)][-20:]
    cells = [cell for row in body for cell in row[2:40] if cell]
    numbers = [cell for cell in cells if is_number(cell)]
    measured = sum(cell == "0" or not cell.isdigit() for cell in numbers)
    return len(set(map(len, body[1:]))) == 1 and len(numbers) > 0.8 * len(cells) and measured > 0.03 * len(numbers)


def counts_rows(cells: Sequence[str]) -> bool:
    """Whether a column only numbers the rows, as R and pandas do."""
    return (
        bool(cells) and cells[0] in ("0", "1") and all(cell == str(at) for at, cell in enumerate(cells, int(cells[0])))
    )
