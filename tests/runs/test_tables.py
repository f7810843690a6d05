import io
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import pathtracer_core as core
from pathtracer_core.figures.curves.vector import vector_image
from pathtracer_core.figures.theme import plain
from pathtracer_core.inputs.formats.cell_safety import marked, unmarked
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.formats.tables import cells_of
from pathtracer_core.runs.tables import spreadsheet_tsv, spreadsheet_xlsx, write_tsv
from pathtracer_core.settings import Settings

RUNNABLE = ["=SUM(A1)", "+cmd|' /C calc'!A0", "@x", "-1+1", "'=1", "''-x"]
NAMES = [*RUNNABLE, "'tis", "5'-end", '"=1" =2', "<b>é</b>", "-1.5", "'-1.5"]
TABLE = pd.DataFrame({"=A1": np.arange(len(NAMES)) - 2.5, "pathway": NAMES[::-1]}, pd.Index(NAMES, name="pathway"))


def cells(content):
    return pd.read_csv(io.BytesIO(content), sep="\t", header=None, dtype=str).to_numpy().tolist()


def test_no_tsv_holds_a_formula(tmp_path):
    write_tsv(TABLE, tmp_path / "table.tsv")
    assert (tmp_path / "table.tsv").read_bytes() == spreadsheet_tsv(TABLE)
    header, *rows = cells(spreadsheet_tsv(TABLE))
    assert header == ["pathway", "'=A1", "pathway"]
    assert [row[0] for row in rows] == ["'" + name if name in RUNNABLE else name for name in NAMES]
    assert (rows[0][1], marked(" =1"), marked("\t=1")) == ("-2.5", "' =1", "' =1")


@given(st.lists(st.text("'=+-@1.e a", max_size=5), min_size=1))
@example(["'", "''", "' =", "'-1", "-1e", "-1e5"])
def test_taking_the_mark_off_gives_any_name_back(names):
    assert unmarked("\t".join(map(marked, names))).split("\t") == names


@pytest.mark.parametrize(("name", "write"), [("table.tsv", spreadsheet_tsv), ("table.xlsx", spreadsheet_xlsx)])
def test_our_readers_get_the_names_back(tmp_path, name, write):
    scores = pd.DataFrame(np.eye(len(NAMES)) + 0.5, pd.Index(NAMES, name="pathway"), NAMES)
    (tmp_path / name).write_bytes(write(scores))
    for source in (tmp_path / name, scores):
        matrix = parse_matrix(source, Settings())
        assert (matrix.columns, matrix.row_labels["pathway"]) == (NAMES, NAMES)


def test_a_commands_scores_are_tested_under_their_own_names(simulated, tmp_path):
    rename = dict(zip(simulated.phenotype.index, RUNNABLE, strict=False))
    phenotype = simulated.phenotype.rename(rename).rename(columns={"age": "=age"})
    sets = dict(zip(RUNNABLE, simulated.gene_sets.values(), strict=False))
    run = core.aespca(simulated.expression.rename(columns=rename), sets, phenotype)
    core.save_run(run, tmp_path / "run")
    write_tsv(phenotype.rename_axis("sample"), tmp_path / "phenotype.tsv")
    tested = core.associate(tmp_path / "run" / "scores.tsv", tmp_path / "phenotype.tsv", outcome="=age")
    assert set(tested.index) == set(RUNNABLE)
    pd.testing.assert_series_equal(tested["p"], core.associate(run, outcome="=age")["p"])


def test_control_characters_break_neither_tsv_nor_svg():
    names = [f"a{chr(code)}b" for code in (*range(32), 0x7F, 0x85, 0x2028, 0xFFFF)]
    lines = spreadsheet_tsv(pd.DataFrame(1, pd.Index(names, name="pathway"), names)).decode().splitlines()
    assert [line.split("\t")[0] for line in lines] == ["pathway", *["a b"] * len(names)]
    assert lines[0].split("\t")[1:] == cells_of("\t".join(name.replace("\t", " ") for name in names))

    name = "".join(names[:3])
    scene = {"camera": {"eye": dict.fromkeys("xyz", 1)}, "aspectratio": dict.fromkeys("xyz", 1)}
    scene |= {f"{axis}axis": {"range": [0, 1]} for axis in "xyz"}
    line = go.Scatter3d(x=[0, 1], y=[0, 1], z=[0, 1], mode="lines", line={"width": 1}, name=plain(name))
    drawn = ElementTree.fromstring(vector_image(go.Figure([line], {"scene": scene}), "svg", title=name))
    assert list(drawn.itertext()).count("a ba ba b") == 2


def test_downloaded_xlsx_holds_text_cells():
    sheet = openpyxl.load_workbook(io.BytesIO(spreadsheet_xlsx(TABLE))).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [(name, "s") for name in NAMES]
    assert [cell.value for cell in sheet["B"]] == ["=A1", *TABLE["=A1"]]
    assert sheet["B1"].data_type == "s"
