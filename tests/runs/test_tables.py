import io

import numpy as np
import openpyxl
import pandas as pd

from pathtracer_core.runs.tables import spreadsheet_tsv, spreadsheet_xlsx, write_tsv

NAMES = ["=SUM(A1)", "+cmd|' /C calc'!A0", "@x", "-1+1", " =1", '"=1"\t=2', "<b>é</b>", "-1.5"]
TABLE = pd.DataFrame({"=A1": np.arange(8) - 2.5, "pathway": NAMES[::-1]}, pd.Index(NAMES, name="pathway"))


def cells(content):
    return pd.read_csv(io.BytesIO(content), sep="\t", header=None, dtype=str).to_numpy().tolist()


def test_tables_for_scripts_keep_names_exactly(tmp_path):
    write_tsv(TABLE, tmp_path / "table.tsv")
    header, *rows = cells((tmp_path / "table.tsv").read_bytes())
    assert header == ["pathway", "=A1", "pathway"]
    assert [row[0] for row in rows] == NAMES


def test_downloaded_tsv_holds_no_formula():
    header, *rows = cells(spreadsheet_tsv(TABLE))
    assert header == ["pathway", "'=A1", "pathway"]
    assert [row[0] for row in rows] == ["'" + name for name in NAMES[:5]] + NAMES[5:]
    assert rows[0][1] == "-2.5"


def test_downloaded_xlsx_holds_text_cells():
    sheet = openpyxl.load_workbook(io.BytesIO(spreadsheet_xlsx(TABLE))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(name, "s") for name in NAMES]
    assert [cell.value for cell in sheet["B"]] == ["=A1", *TABLE["=A1"]]
    assert sheet["B1"].data_type == "s"
