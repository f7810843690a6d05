"""Workbooks and Parquet files, whose cells keep their types."""

import re
import zipfile
from functools import partial
from typing import IO

import pandas as pd

from pathtracer_core import limits
from pathtracer_core.inputs.formats.files import InputFile

_CELL_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})\d""")
_CELL_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,10})""")


def read_sheet(file: InputFile) -> list[list]:
    """The rows of the workbook's chosen sheet, with None for an empty cell."""
    from python_calamine import CalamineError, CalamineWorkbook

    if zipfile.is_zipfile(file.path):
        _check_workbook(file)
    try:
        with file.path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            read, names = partial(book.get_sheet_by_name, load_merged_cells=False), book.sheet_names
            if len(names) > 1:
                # A sheet with one column holds notes, unless it is a gene list.
                fewest = 1 if file.role == "gene_sets" else 2
                names = [name for name in names if min((sheet := read(name)).height, sheet.width) >= fewest]
            return read(file.choose_part(names, "sheet")).to_python(skip_empty_area=False, empty_as_none=True)
    except CalamineError as error:
        raise file.error("is damaged, protected by a password, or not a workbook. Save it again as XLSX.") from error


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


def read_parquet(file: InputFile) -> pd.DataFrame:
    """The table, indexed by its stored row names or else by its first column of text."""
    from pyarrow import ArrowException, parquet

    with file.reading(ArrowException, ValueError, LookupError, TypeError), parquet.ParquetFile(file.path) as stored:
        rows, columns = stored.metadata.num_rows, stored.metadata.num_columns
        if file.role == "expression":
            limits.check_shape(rows, columns - 1, file.name, file.role)
        else:
            file.check(limits.CELLS, rows * columns)
        frame = stored.read().to_pandas()
        if isinstance(frame.index, pd.RangeIndex) and not frame.index.name:
            frame = frame.set_index([*frame.columns[frame.dtypes == "object"], *frame.columns][0])
    return frame
