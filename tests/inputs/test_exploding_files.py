"""A small file that would unpack to gigabytes is refused, and the process that was reading it stays small."""

import gzip
import io
import os
import subprocess
import sys
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.loading import read_expression, read_phenotype
from tests.inputs.tables import matrix
from tests.inputs.test_saved_forms import workbook, zipped

LONG = "a" * 32_000
_READ = """
import sys
from pathtracer_core.errors import InputError
from pathtracer_core.inputs import loading

for reader, path in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        getattr(loading, reader)(path)
    except InputError as error:
        print(error)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def shared_string_workbook():
    """One long text, stored once, in 300,000 cells."""
    with zipfile.ZipFile(io.BytesIO(workbook({"a": matrix()}))) as book:
        parts = {name: book.read(name) for name in book.namelist()}
    space = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
    rows = ("<row>" + '<c t="s"><v>0</v></c>' * 100 + "</row>") * 3000
    parts["xl/sharedStrings.xml"] = f"<sst {space}><si><t>{LONG}</t></si></sst>"
    parts["xl/worksheets/sheet1.xml"] = f"<worksheet {space}><sheetData>{rows}</sheetData></worksheet>"
    return zipped(parts)


def dictionary_parquet(*, store_schema):
    """The same in Parquet. Without its schema, the column is read as plain text."""
    packed, cells = io.BytesIO(), pa.DictionaryArray.from_arrays(np.zeros(300_000, np.int32), [LONG])
    parquet.write_table(pa.table({"gene": cells, "a": np.zeros(300_000)}), packed, store_schema=store_schema)
    return packed.getvalue()


def repeated(start, piece, megabytes):
    return gzip.compress(start.encode()) + gzip.compress(piece.encode() * (10**6 // len(piece))) * megabytes


@pytest.mark.slow
def test_exploding_files(write):
    book, wide = shared_string_workbook(), "\t".join(["gene", *(f"s{at}" for at in range(19_000))]) + "\n"
    keys = "".join("!Sample_characteristics_ch1" + "\t" * 19_000 + f"key{at}: x\n" for at in range(5000))
    geo = keys + "!series_matrix_table_begin\n" + wide + "g" + "\t1" * 19_000
    cases = [
        *[(reader, book, "unpacks to far more") for reader in ("read_expression", "read_phenotype", "read_gene_sets")],
        ("read_expression", dictionary_parquet(store_schema=False), "unpacks to far more"),
        ("read_phenotype", dictionary_parquet(store_schema=True), "TABLE_GB"),
        ("read_expression", repeated("gene\ta\tb\n", f"{LONG}\t1\t2\n", 2000), "TABLE_GB"),
        ("read_expression", repeated(wide + ("g" + "\t1" * 19_000 + "\n") * 20, "note\n", 2), "VALUES"),
        ("read_expression", gzip.compress(geo.encode(), 1), "CELLS"),
        ("read_gene_sets", gzip.compress(("\t".join(["set"] * 20_000) + "\n" + "TP53\n" * 10**6).encode()), "CELLS"),
    ]
    paths = [write(content, f"{at}.gmx") for at, (_, content, _) in enumerate(cases)]
    arguments = [str(part) for (reader, _, _), path in zip(cases, paths, strict=True) for part in (reader, path)]
    limits = os.environ | {"PATHTRACER_MAX_VALUES": "1e8"}
    output = subprocess.check_output([sys.executable, "-c", _READ, *arguments], text=True, env=limits)
    *messages, kilobytes = output.splitlines()
    for (_, _, cause), message in zip(cases, messages, strict=True):
        assert cause in message
    assert int(kilobytes) < 900_000


@pytest.mark.parametrize("read", [read_expression, read_phenotype])
def test_a_table_within_the_limits_must_also_fit_the_memory(write, monkeypatch, read):
    path = write(repeated("id" + "\ts" * 1000 + "\n", "g" + "\t0" * 1000 + "\n", 10))
    monkeypatch.setenv("PATHTRACER_MEMORY_GB", "0.02")
    with pytest.raises(InputError, match=r"too large for the 0\.02 GB of memory"):
        read(path)
