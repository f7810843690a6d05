"""Results as TSV and XLSX, which are safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import polars as pl

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.formats.cell_safety import marked
from pathtracer_core.methods.base import Method
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.run import Run, findings_table

_SHEET_ROWS, _SHEET_COLUMNS = 1_048_576, 16_384


def write_run_tables(run: Run, folder: Path) -> None:
    write_layers(listed_layers(run.layers, run.method), folder)
    write_tsv(ranked(run), folder / "pathways.tsv")
    if run.method.has_loadings and run.method.trace is None:
        write_tsv(run.loadings, folder / "loadings.tsv")
    write_findings(run.findings, folder)


def listed_layers(layers: Mapping[str, pd.DataFrame], method: Method) -> dict[str, pd.DataFrame]:
    """The layers that get a file, by the file's name. The rest are there for the pages and for Python."""
    listed = ("scores", "scores_cv", *method.component_layers, *method.companion_layers)
    files = {name: layer for name, layer in layers.items() if name in listed}
    # Scores that were fitted to an outcome follow it even on noise, so they are not the ones that a user takes first.
    return files | {"scores": layers["scores_cv"], "scores_fitted": layers["scores"]} if method.supervised else files


def write_layers(layers: Mapping[str, pd.DataFrame], folder: Path) -> None:
    for name, layer in layers.items():
        write_tsv(layer, folder / f"{name}.tsv")


def write_findings(findings: Sequence[Finding], folder: Path) -> None:
    write_tsv(findings_table(found for found in findings if found.left_out), folder / "skipped.tsv")
    write_tsv(findings_table(found for found in findings if not found.left_out), folder / "changed.tsv")


def write_tsv(table: pd.DataFrame, path: Path) -> None:
    """A named index comes first; missing is NA; text that a spreadsheet would run is marked."""
    with path.open("wb") as file:
        _write(table, file)


def spreadsheet_tsv(table: pd.DataFrame) -> bytes:
    """What `write_tsv` writes."""
    _write(table, buffer := io.BytesIO())
    return buffer.getvalue()


def spreadsheet_xlsx(table: pd.DataFrame) -> bytes:
    """One sheet, in which every text is a text cell."""
    from xlsxwriter import Workbook

    flat, buffer = _flat(table), io.BytesIO()
    if len(table) >= _SHEET_ROWS or len(flat) > _SHEET_COLUMNS:
        raise InputError("This table is larger than a spreadsheet can hold. Download it as TSV.")
    with Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 1)
        sheet.set_column(0, 0, 45)
        for column, (name, values) in enumerate(flat):
            write = sheet.write_string if values.dtype == object else sheet.write_number
            sheet.write_string(0, column, name)
            for row in np.flatnonzero(pd.notna(values)).tolist():
                write(row + 1, column, values[row])
    return buffer.getvalue()


def _flat(table: pd.DataFrame) -> list[tuple[str, np.ndarray]]:
    """Named columns of numbers, or of text and None. Names may repeat: a sample can be called 'pathway'."""
    index = [(name, table.index.get_level_values(name)) for name in table.index.names if name is not None]
    # Taking a layer's thousands of columns from pandas one by one is slower than writing them.
    columns = (
        zip(table.columns, table.to_numpy().T, strict=True) if table.dtypes.eq(np.float32).all() else table.items()
    )
    return [(str(name), _plain(values)) for name, values in [*index, *columns]]


def _plain(values: pd.Series | pd.Index | np.ndarray) -> np.ndarray:
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "fiu":
        return np.asarray(values)
    cells = zip(values.tolist(), pd.isna(values).tolist(), strict=True)
    return np.array([None if missing else str(value) for value, missing in cells], object)


def _write(table: pd.DataFrame, file: IO[bytes]) -> None:
    flat, header = _flat(table), io.StringIO()
    csv.writer(header, delimiter="\t", lineterminator="\n").writerow(marked(name) for name, _ in flat)
    file.write(header.getvalue().encode())
    file.flush()
    mark = cache(marked)  # as most columns of text have few distinct values
    columns = [
        pl.Series(str(place), [text and mark(text) for text in values], pl.String)
        if values.dtype == object
        else pl.Series(str(place), values, nan_to_null=True)
        for place, (_, values) in enumerate(flat)
    ]
    pl.DataFrame(columns).write_csv(file, separator="\t", include_header=False, null_value="NA")
