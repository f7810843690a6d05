"""Workbooks and Parquet files, whose cells keep their types."""

import pickle
import re
import subprocess
import sys
import tempfile
import zipfile
from itertools import chain
from operator import length_hint
from pathlib import Path
from typing import IO, Any

import pandas as pd

from pathtracer_core import limits
from pathtracer_core.compute.processes import ends_within
from pathtracer_core.inputs.formats.files import InputFile

_UNPACKER = Path(__file__).with_name("unpacker.py")
#: The memory that opening a file may take: this much, and more for each of its bytes or cells.
_BASE_BYTES, _PER_XML_BYTE, _PER_FILE_BYTE, _PER_CELL = 400e6, 12, 40, 40
_CELL_COLUMN = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]{1,7})\d""")
_CELL_ROW = re.compile(rb"""\sr\s*=\s*["'][A-Za-z]*(\d{1,10})""")


def read_sheet(file: InputFile) -> list[list]:
    """The rows of the workbook's chosen sheet, with None for an empty cell."""
    room = _room(file)
    return _unpack(file, room, "sheet_rows", file.choose_part(_sheet_names(file, room), "sheet"))


def sheet_names(file: InputFile) -> list[str]:
    return _sheet_names(file, _room(file))


def _room(file: InputFile) -> float:
    with file.reading(RuntimeError):
        unpacked = _check_workbook(file) if zipfile.is_zipfile(file.path) else 0
    return max(_PER_XML_BYTE * unpacked, _PER_FILE_BYTE * file.path.stat().st_size)


def _sheet_names(file: InputFile, room: float) -> list[str]:
    """A sheet with one column holds notes, unless it is a gene list."""
    return _unpack(file, room, "sheet_names", "1" if file.role == "gene_sets" else "2")


def _unpack(file: InputFile, room: float, task: str, *arguments: str) -> Any:
    """What a function of unpacker.py returns. Its process is stopped if it outgrows `room`, in bytes."""
    with tempfile.TemporaryFile() as result:
        command = [sys.executable, "-P", str(_UNPACKER), task, str(file.path), *arguments]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=result, stderr=subprocess.DEVNULL) as child:
            if not ends_within(child, memory=_BASE_BYTES + room):
                raise file.error(
                    "unpacks to far more than its size suggests, as when a long text fills many cells. "
                    "Save the table without such columns."
                )
        if child.returncode:
            raise file.error("is damaged, protected by a password, or not a table. Save it again as XLSX or TSV.")
        result.seek(0)
        return pickle.load(result)


def _check_workbook(file: InputFile) -> int:
    """Its size once unpacked. A sheet takes the room of its whole rectangle, so one far cell can pass the limit."""
    with zipfile.ZipFile(file.path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        file.check(limits.UNPACKED_SIZE, unpacked)
        file.check(limits.WORKBOOK_SIZE, unpacked)
        for member in archive.infolist():
            with archive.open(member) as stream:
                _check_extent(stream, file)
    return unpacked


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

    with file.reading(ArrowException, ValueError):
        stored = parquet.read_metadata(file.path)
    cells = stored.num_rows * stored.num_columns
    file.check(limits.VALUES if file.role == "expression" else limits.CELLS, cells - stored.num_rows)
    file.check(limits.LINES, stored.num_rows)
    frame = _unpack(file, _PER_CELL * cells + _PER_FILE_BYTE * file.path.stat().st_size, "parquet_frame")
    # One long text may stand in every cell of a column at no cost, until the cells are read one by one.
    words = [values for _, values in frame.select_dtypes(exclude="number").items()]
    file.check(limits.TABLE_SIZE, sum(map(length_hint, chain(frame.index, *words))))
    if isinstance(frame.index, pd.RangeIndex) and not frame.index.name and frame.shape[1] and frame.columns.is_unique:
        frame = frame.set_index([*frame.columns[frame.dtypes == "object"], *frame.columns][0])
    return frame
