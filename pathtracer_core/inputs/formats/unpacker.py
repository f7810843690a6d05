"""The process that opens a workbook or a Parquet file. Run as a script, so that it starts without the package.

A small file can make these libraries ask for any amount of memory, and they end their process if it is refused.
"""

import pickle
import sys
from typing import Any


def sheet_names(path: str, fewest: str) -> list[str]:
    """The only sheet, or those with at least `fewest` rows and columns."""
    with _workbook(path) as book:
        names = book.sheet_names
        sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
        return names if len(names) == 1 else [one.name for one in sheets if min(one.height, one.width) >= int(fewest)]


def sheet_rows(path: str, name: str) -> list[list]:
    with _workbook(path) as book:
        sheet = book.get_sheet_by_name(name, load_merged_cells=False)
        return sheet.to_python(skip_empty_area=False, empty_as_none=True)


def _workbook(path: str) -> Any:
    from python_calamine import CalamineWorkbook

    # Given a path, the library would trust its extension.
    with open(path, "rb") as stream:  # noqa: PTH123
        return CalamineWorkbook.from_filelike(stream)


def parquet_frame(path: str) -> Any:
    from pyarrow import parquet

    return parquet.ParquetFile(path).read().to_pandas()


if __name__ == "__main__":
    task, *arguments = sys.argv[1:]
    pickle.dump(globals()[task](*arguments), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
