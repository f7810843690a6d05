"""Workbooks and Parquet files as tab-separated lines, so that one reader serves every format."""

import datetime
import json
import re
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import IO

import polars as pl

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile

_CELL_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})\d""")
_CELL_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,10})""")
_PARQUET_VALUES_AT_ONCE = 4_000_000


def cell_text(value: object) -> str:
    """A typed cell as a text file would hold it: 7157 rather than 7157.0, and a date without its midnight."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).upper() if isinstance(value, bool) else str(value)


def _field(value: object) -> str:
    if not isinstance(value, str):
        return cell_text(value)
    text = re.sub(r"[\t\r\n]+", " ", value)
    return '"' + text.replace('"', '""') + '"' if '"' in text else text


def workbook_lines(file: InputFile) -> Iterator[str]:
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(file.path):
        _check_workbook(file)
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            read, names = partial(book.get_sheet_by_name, load_merged_cells=False), book.sheet_names
            if len(names) > 1:
                names = [name for name in names if _holds_table(read(name), file)]
            sheet = read(file.choose_part(names, "sheet"))
    except CalamineError as error:
        raise file.error("is damaged, protected by a password, or not a workbook. Save it again as XLSX.") from error
    for row in sheet.iter_rows() if sheet.height else ():
        yield "\t".join(map(_field, row))


def _holds_table(sheet: object, file: InputFile) -> bool:
    """A sheet of notes has one column; so has a gene list."""
    height, width = getattr(sheet, "height", 0), getattr(sheet, "width", 0)
    return height > 0 if file.role == "gene_sets" else min(height, width) > 1


def _check_workbook(file: InputFile) -> None:
    """The workbook reader sets aside room for a sheet's whole rectangle, so one far cell could take all memory."""
    with zipfile.ZipFile(file.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        file.check(limits.UNPACKED_SIZE, unpacked)
        file.check(limits.WORKBOOK_SIZE, unpacked)
        for member in archive.infolist():
            with archive.open(member) as stream:
                _check_extent(stream, file)


def _check_extent(stream: IO[bytes], file: InputFile) -> None:
    rows = columns = cells = 0
    tail = b""
    while block := stream.read(1 << 20):
        cells += block.count(b"<c ") + block.count(b"<c>")
        block, tail = tail + block, block[-40:]
        rows = max(rows, *map(int, set(_CELL_ROW.findall(block))), 0)
        columns = max(columns, *map(_column_number, set(_CELL_COLUMN.findall(block))), 0)
        file.check(limits.CELLS, max(rows * columns, cells))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def parquet_lines(file: InputFile) -> Iterator[str]:
    try:
        table = pl.scan_parquet(file.path, glob=False)
        names = table.collect_schema().names()
        rows = table.select(pl.len()).collect().item()
        if file.role == "expression":
            limits.check_shape(rows, len(names) - 1, file.name, file.role)
        file.check(limits.LINES, rows)
        index = _pandas_index(file)
        names.sort(key=lambda name: name not in index)
        yield "\t".join("" if name.startswith("__index_level_") else _field(name) for name in names)
        table = table.select(pl.selectors.by_name(names)).with_columns(
            pl.col(pl.String).str.replace_all(r"[\r\n]+", " ")
        )
        step = 1 + _PARQUET_VALUES_AT_ONCE // (len(names) or 1)
        for start in range(0, rows, step):
            text = table.slice(start, step).collect().write_csv(separator="\t", include_header=False)
            yield from text.split("\n")[:-1]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, json.JSONDecodeError) as error:
        raise file.error("is damaged, or is not a flat Parquet table. Save it again.") from error


def _pandas_index(file: InputFile) -> list[object]:
    """pandas writes its row names as the last column."""
    return json.loads(pl.read_parquet_metadata(file.path).get("pandas", "{}")).get("index_columns", [])
