"""Bad input gets our own error, with its cause, and never a crash."""

import contextlib
import gzip
import subprocess
import sys

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.loading import read_expression, read_gene_sets, read_phenotype
from tests.inputs.tables import SETS, load, matrix, phenotype
from tests.inputs.test_saved_forms import GMT, SET_FORMS, TABLE_FORMS, parquet, workbook, zipped

CLEAN = matrix().to_csv()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n \n", "is empty"),
        ("gene,A,B,C\n", "no rows of numbers"),
        (matrix()[["S01"]].to_csv(), "only 1 sample"),
        (b"%PDF-1.7\n%\xe2\xe3", "is a PDF"),
        (gzip.compress(CLEAN.encode())[:-30], "cut short"),
        (CLEAN[:-20], "cells on line 13"),
        (CLEAN.replace("6.31", "about 6"), "'about 6' on line 2, in the column 'S01'"),
        (CLEAN.replace("S04", ""), "no name, after 'S03'"),
        (matrix().to_csv(header=False), "Add a header row"),
        (phenotype()[["tissue", "site"]].to_csv(), "swapped"),
        (GMT, "swapped"),
        ((matrix() * 0).to_csv(), "same value in every sample"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_bad_matrix(write, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(write(content, "mine.csv"))
    assert (refusal.value.source, str(refusal.value)[:10]) == ("expression", "'mine.csv'")


def test_swapped_missing_and_unmatched_files(write):
    values, traits, sets = write(CLEAN, "a.csv"), write(phenotype().to_csv(), "b.csv"), write(GMT, "c.gmt")
    for inputs, message, source in [
        ((traits, sets, values), "'a.csv'.*swapped", "phenotype"),
        ((sets, values, traits), "'a.csv'.*swapped", "gene_sets"),
        ((values, traits, sets), "'b.csv'.*swapped", "gene_sets"),
        ((values, sets, traits.with_name("d.csv")), "'d.csv' was not found", "phenotype"),
        ((values.parent, sets, traits), "is a folder", "expression"),
        ((values, "reactom", traits), "Did you mean 'reactome'", "gene_sets"),
        ((values, sets, phenotype(list("wxyz"))), "'S01'.*'w'", "phenotype"),
        ((values, {"set": ["INS"]}, traits), "'AKT1'.*'INS'", "expression"),
    ]:
        with pytest.raises(InputError, match=message) as refusal:
            load(*inputs)
        assert refusal.value.source == source


@pytest.mark.parametrize(
    "choice",
    [{"subset": "tisue=normal"}, {"subset": "tissue=x"}, {"exclude": "S11"}, {"batch": "x"}, {"sample_column": "x"},
     {"gene_column": "x"}],
)  # fmt: skip
def test_an_unknown_name_points_at_its_setting(choice):
    with pytest.raises(InputError) as refusal:
        load(traits=phenotype(), **choice)
    assert refusal.value.setting in choice


@pytest.mark.parametrize(
    ("variable", "most", "content"),
    [
        *[(name, most, form) for name, most in [("SAMPLES", 9), ("FEATURES", 11), ("VALUES", 119), ("FILE_GB", 1e-7)]
          for form in (CLEAN, matrix().T.to_csv(), parquet(matrix()))],
        ("UNPACKED_GB", 5e-7, gzip.compress(CLEAN.encode())),
        ("UNPACKED_GB", 5e-7, zipped({"a.csv": CLEAN})),
        ("WORKBOOK_GB", 5e-7, workbook({"a": matrix()})),
        ("CELLS", 100, workbook({"a": matrix()})),
        ("LINES", 12, CLEAN),
        ("LINE_MB", 1e-5, CLEAN),
        ("GENE_SETS", 1, CLEAN),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)  # fmt: skip
def test_each_limit_is_stated_and_can_be_changed(write, monkeypatch, variable, most, content):
    path = write(content)
    assert load(path).expression.shape == (12, 10)
    monkeypatch.setenv(f"PATHTRACER_MAX_{variable}", str(most))
    with pytest.raises(InputError, match=f"over the limit of .* PATHTRACER_MAX_{variable}"):
        load(path)


_REFUSALS = """
import resource, sys
from pathtracer_core.errors import InputError
from pathtracer_core.inputs import loading

for reader, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        getattr(loading, reader)(path)
    except InputError as error:
        print(str(error).split()[-1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


@pytest.mark.slow
def test_small_files_that_unpack_past_the_default_limits_are_refused_in_little_memory(write, tmp_path):
    def bomb(name, start, piece):
        # Gzip members may follow one another, so 9 GB takes no time to make.
        return write(gzip.compress(start) + gzip.compress(piece * (9_000_000 // len(piece))) * 1000, name)

    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "far.xlsx")
    header = "\t".join(["gene", *(f"s{at}" for at in range(2000))]).encode() + b"\n"
    cases = [
        ("read_expression", bomb("line.gz", b"gene", b"a"), "LINE_MB"),
        ("read_expression", bomb("rows.gz", header, b"g" + b"\t1" * 2000 + b"\n"), "VALUES"),
        ("read_expression", bomb("narrow.gz", b"gene\ta\n", b"g\t1\n"), "FEATURES"),
        ("read_expression", bomb("blank.gz", b"gene\ta\ng\t1\n", b"\n"), "LINES"),
        ("read_expression", tmp_path / "far.xlsx", "CELLS"),
        ("read_gene_sets", bomb("sets.gmt.gz", b"", b"set\t\tMYC\tTP53\n"), "GENE_SETS"),
        ("read_phenotype", bomb("traits.gz", b"sample\ta\n", b"s1\tx\n"), "ROWS"),
    ]
    arguments = [str(part) for reader, path, _ in cases for part in (reader, path)]
    *variables, kilobytes = subprocess.check_output([sys.executable, "-c", _REFUSALS, *arguments], text=True).split()
    assert variables == [f"PATHTRACER_MAX_{variable}." for _, _, variable in cases]
    assert int(kilobytes) < 700_000


CELLS = ["", "", "gene", "sample", "TP53", "MYC", "S01", "S02", "S03", "1", "0", "2.5", "1,234", "-1e40", "NA", '"',
         "#", "#1.3", "2", "1-Mar", "é", "2 2 1", "!series_matrix_table_begin", "|", "pathway",
         "#numeric"]  # fmt: skip
TABLES = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)).encode(),
    st.lists(st.lists(st.sampled_from(CELLS), max_size=5), max_size=6),
    st.sampled_from("\t,; "),
)
GOOD = [form(frame) for form in TABLE_FORMS.values() for frame in (matrix(), phenotype())]
GOOD = [
    form if isinstance(form, bytes) else form.encode() for form in [*GOOD, *(text for text, _ in SET_FORMS.values())]
]


@st.composite
def damaged(draw):
    content = draw(st.sampled_from(GOOD))
    at, length = draw(st.integers(0, len(content))), draw(st.sampled_from([0, 1, 9, 60, 10_000]))
    patch = draw(st.binary(max_size=3) | st.sampled_from([*CELLS, "\n", "\t"]).map(str.encode))
    return content[:at] + patch + content[at + length :]


@settings(max_examples=150)
@given(TABLES | damaged() | st.binary(max_size=40))
@pytest.mark.slow
def test_any_bytes_give_a_result_or_our_own_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_bytes(content)
    for read in (read_expression, read_phenotype, read_gene_sets):
        with contextlib.suppress(InputError):
            assert read(path) is not None
    for inputs in [(path, SETS, None), (None, path, None), (None, SETS, path)]:
        with contextlib.suppress(InputError):
            cohort = load(*inputs)
            assert cohort.expression.notna().all(axis=None)
            assert cohort.phenotype.index.equals(cohort.expression.columns)
