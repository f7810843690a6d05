"""The header among titles and comments."""

import re
from collections.abc import Sequence

from pathtracer_core.inputs.formats.headings import Known, names
from pathtracer_core.inputs.formats.numbers import is_number, is_word
from pathtracer_core.inputs.formats.tables import Row

#: Only this many cells of a row are compared with the rows below it.
_CELLS_JUDGED = 300


def names_ids(cell: str) -> bool:
    """Whether this is the heading of a column of IDs."""
    return names(cell, Known.SAMPLE, Known.PATIENT, Known.GENE)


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
        if not _is_title(rows, header, at, usual):
            break
        header = at
    return header


def _is_title(rows: Sequence[Row], header: int, at: int, usual: int) -> bool:
    """Whether a possible header is only a title or a comment above the row `at`."""
    upper, lower = ([cell for cell in rows[place] if cell] for place in (header, at))
    comment, named = _is_comment(rows[header]), names_ids(upper[0])
    if (comment and _is_comment(rows[at])) or (len(upper) == len(lower) == 1 < usual and rows[header][0] and not named):
        return True
    if _repetitive(lower) and not comment:
        return False
    # R writes a header one cell short, so only a row shorter than that is a title.
    narrow = len(upper) < len(lower) - 1 or len(upper) == 1
    if comment or narrow or _repetitive(upper) or not any(rows[header + 1]):
        return names_ids(lower[0]) or _heads_columns(rows[at], rows[at + 1 : at + 30])
    return names_ids(lower[0]) and not named


def _repetitive(cells: Row) -> bool:
    return len(set(cells)) < 0.6 * len(cells)


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("#", "!", "^"))


def _heads_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row is of another kind than those below it."""
    cells = [cell for cell in row if cell]
    if not row[0] and any(other[0] for other in below) and all(map(is_word, cells)):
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
    if short and header[0] and not holds_fractions([row[0] for row in rows]):
        return ["", *header[:width]]
    return [header[0].lstrip("# "), *header[1:width]]


def holds_fractions(cells: Sequence[str]) -> bool:
    """Whether a column holds numbers that are not all whole, and so no IDs."""
    return all(map(is_number, cells)) and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)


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
