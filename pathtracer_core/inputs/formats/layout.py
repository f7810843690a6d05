"""Where a matrix file keeps what, judged from its first lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.headers import complete_header, find_header, holds_fractions, names_ids, used_width
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.inputs.formats.matrix import holds_words, is_annotation
from pathtracer_core.inputs.formats.numbers import MISSING_NUMBER, Notation, find_notation, is_number
from pathtracer_core.inputs.formats.tables import Row, Table, numbered

SWAPPED = "If it is the phenotype table or the gene sets, the files are swapped."
_MOST_GCT_ANNOTATIONS = 5000
_CELLS_JUDGED = 5000


@dataclass(frozen=True)
class Layout:
    form: str
    header: Row
    #: The position of the first line of measurements.
    body: int
    #: The positions of the columns that are not measurements, and of the others.
    labelled: list[int]
    measured: list[int]
    #: The rows that describe the measured columns, by heading.
    column_labels: dict[str, Row]
    notation: Notation
    #: The spellings of "missing" that the head has.
    markers: list[str]
    #: The number of rows that a GCT file declares.
    declared: int | None = None


def find_layout(table: Table) -> Layout:
    file, rows = table.file, table.head()
    form, at, label_columns, label_rows, declared = _find_form(rows, file)
    rows = table.head(label_rows) if label_rows else rows
    header = complete_header(rows[at], rows[at + 1 :])
    body = at + 1 + label_rows
    below = [row for row in rows[body:] if any(row[1:])]
    if not below or len(header) < 2:
        raise file.error(f"has no rows of numbers under a header of sample names. {SWAPPED}")
    labelled = _label_columns(header, below[-60:], label_columns, file)
    measured = sorted(set(range(len(header))).difference(labelled))
    numbers = (is_number(row[place]) for row in below for place in measured if place < len(row))
    if len(labelled) > 2 * len(measured) and not any(numbers):
        raise file.error(f"holds mostly text, where an expression matrix has numbers. {SWAPPED}")
    if file.member and all(is_number(header[place]) for place in measured):
        # HTSeq, STAR and others write one sample's file without a header.
        form, body, header = "bare", at, [f"column {place + 1}" for place in range(len(header))]
    _check_header(header, labelled[0], measured, at, file)
    while body < len(rows) - 1 and _describes_columns(rows[body], labelled[0], measured):
        body += 1
    labels = _geo_labels(rows, file) if form == "GEO" else [(row[0], row) for row in rows[at + 1 : body] if any(row)]
    spread = measured[:: 1 + len(measured) * len(below) // _CELLS_JUDGED]
    cells = {row[place] for row in rows[body:] for place in spread if place < len(row)}
    notation = find_notation(cells, table.separator, file.settings.decimal)
    markers = [cell for cell in cells | {"NA"} if cell and cell.lower() in MISSING_NUMBER]
    file.check(limits.CELLS, len(labels) * len(measured))
    described = [[row[place] if place < len(row) else "" for place in measured] for _, row in labels]
    column_labels = dict(zip(numbered(name for name, _ in labels), described, strict=True))
    return Layout(form, header, body, labelled, measured, column_labels, notation, markers, declared)


def _find_form(rows: Sequence[Row], file: InputFile) -> tuple[str, int, int, int, int | None]:
    """The form, the header's position, and the label columns, label rows and rows that the file declares."""
    used = [at for at, row in enumerate(rows) if any(row)]
    for at, following in pairwise(used):
        if rows[at][0].lower() == "!series_matrix_table_begin":
            if not any(any(row[1:]) for row in rows[following + 1 :]):
                raise file.error(
                    "is a GEO series with no values in it. Give the series' supplementary file as the matrix, and "
                    "this one as the phenotype."
                )
            return "GEO", following, 1, 0, None
    if re.fullmatch(r"#\s*1[.,][23]", rows[used[0]][0]) and len(used) > 2:
        sizes = " ".join(rows[used[1]]).split()
        if len(sizes) not in (2, 4) or not all(re.fullmatch("[0-9]{1,12}", size) for size in sizes):
            raise file.error("is a GCT file whose second line does not give its numbers of rows and columns.")
        n_rows, n_columns, label_columns, label_rows = [*map(int, sizes), 1, 0][:4]
        limits.check_shape(n_rows, n_columns, file.name, file.role)
        return "GCT", used[2], 1 + label_columns, min(label_rows, _MOST_GCT_ANNOTATIONS), n_rows
    return "table", find_header(rows), 0, 0, None


def _label_columns(header: Row, below: Sequence[Row], declared: int, file: InputFile) -> list[int]:
    def column(place: int) -> list[str]:
        return [row[place] for row in below if place < len(row)]

    chosen = heading(file.settings.gene_column or "")
    # For speed in a wide matrix, a column past the 30th is examined only if its last cell is not a number.
    last = below[-1] + [""] * (len(header) - len(below[-1]))
    labelled = {
        place
        for place, name in enumerate(header)
        if place < declared
        or (not is_number(last[place]) and holds_words(column(place)))
        or (place < 30 and holds_words(column(place)))
        or (is_annotation(name) and (place == 0 or len(header) > 2))
        or (chosen and heading(name) == chosen)
    }
    first = next((place for place, name in enumerate(header) if name or any(column(place))), 0)
    ids_come_last = len(header) - 1 in labelled and header[first] and holds_words(column(len(header) - 1))
    worded = any(holds_words(column(place)) for place in labelled)
    ids_come_later = worded and header[first] and holds_fractions(column(first))
    if not ids_come_later and (not ids_come_last or first + 1 in labelled):
        labelled.update(range(first + 1))
    return sorted(labelled)


def _check_header(header: Row, first: int, measured: list[int], at: int, file: InputFile) -> None:
    names = [header[place] for place in measured]
    if not header[first] or names_ids(header[first]) or not all(map(is_number, names)):
        return
    if not all(map(str.isdigit, names)) or len(set(names)) < len(names) or re.fullmatch(r"[A-Z0-9.-]+", header[first]):
        raise file.error(f"has numbers on line {at + 1}, where the sample names belong. Add a header row.")


def _describes_columns(row: Row, first: int, measured: list[int]) -> bool:
    """Whether a row just under the header is empty or more header, such as each sample's group."""
    cells = [row[place] for place in measured[:200] if place < len(row)]
    named = used_width(row) > first and is_annotation(row[first])
    return not any(row) or named or (len(cells) > 1 and holds_words(cells))


def geo_samples(rows: Sequence[Row], file: InputFile) -> dict[str, Row]:
    """What a series matrix says of its samples, by heading. One of RNA-seq has this, and no values."""
    headers = [below for row, below in pairwise(rows) if row[0].lower() == "!series_matrix_table_begin"]
    headers += [row for row in rows if row[0] == "!Sample_geo_accession"]
    if not headers or (width := used_width(headers[0])) < 2:
        raise file.error("is a GEO series that names no samples. Download its series matrix again.")
    labels = [("Sample ID", headers[0]), *_geo_labels(rows, file)]
    return {name: (cells + [""] * width)[1:width] for name, cells in labels}


def _geo_labels(preamble: Sequence[Row], file: InputFile) -> list[tuple[str, Row]]:
    """Titles, sources, descriptions and characteristics. Each of those keeps its key, whichever line it is on."""
    labels: dict[str, Row] = {}
    for row in preamble:
        usual = re.fullmatch(r"!Sample_(title|source_name|description|characteristics)(?:_ch(\d))?", row[0])
        for place, cell in enumerate(row[1:], 1) if usual else ():
            key, colon, value = cell.partition(":")
            if usual and cell:
                keyed = colon and usual[1] == "characteristics"
                name = (key.strip() if keyed else usual[1]) + (" (channel 2)" if usual[2] == "2" else "")
                file.check(limits.CELLS, len(labels) * len(row))
                column = labels.setdefault(name, [])
                column.extend([""] * (len(row) - len(column)))
                column[place] = "; ".join(filter(None, [column[place], value.strip() if keyed else cell]))
    return list(labels.items())
