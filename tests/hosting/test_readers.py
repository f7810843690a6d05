"""Uploads are read in processes that the server can do without."""

import os
import signal
import time
from zipfile import ZipFile

import numpy as np
import pytest

from pathtracer_core.compute import isolation
from pathtracer_core.compute.isolation import isolated
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats import files
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.cohorts import CohortFiles, add_uploaded_columns, read_uploaded
from pathtracer_core.workspace.deferred import when_ready
from pathtracer_core.workspace.drafts import Draft
from pathtracer_core.workspace.stored_inputs import outline_of, sheets_of
from tests.hosting.lab import finished_run, score_task

pytestmark = pytest.mark.slow


@pytest.fixture
def readers():
    isolation.start_readers("math")
    yield
    isolation.stop_readers()


def test_a_reader_that_crashes_or_passes_a_cap_gives_a_refusal_and_is_replaced(readers, monkeypatch):
    first = isolated(os.getpid, name="x")
    assert first == isolated(os.getpid, name="x") != os.getpid()
    with pytest.raises(InputError, match=r"'x\.h5ad' stopped the program that read it") as refusal:
        isolated(signal.raise_signal, signal.SIGKILL, name="x.h5ad", source="expression")
    assert refusal.value.source == "expression"
    with monkeypatch.context() as patch:
        patch.setenv("PATHTRACER_MAX_READING_MINUTES", "0.02")
        with pytest.raises(InputError, match="minutes to read a file"):
            isolated(time.sleep, 60, name="x")
    with monkeypatch.context() as patch:
        patch.setattr(isolation, "_BASE_BYTES", 100e6)
        patch.setenv("PATHTRACER_MEMORY_GB", "0.1")
        with pytest.raises(InputError, match="takes more memory"):
            isolated(np.ones, 50_000_000, name="x")
    assert isolated(os.getpid, name="x") not in (first, os.getpid())


def test_a_fault_in_a_reader_is_logged_without_its_message(readers, caplog):
    with pytest.raises(RuntimeError, match="met a fault"):
        isolated(int, "patient 7", name="x")
    assert "ValueError" in caplog.text
    assert "patient 7" not in caplog.text


def test_the_server_opens_no_upload_itself(workspace, request, monkeypatch):
    run_id = finished_run(workspace)
    run, task, uploads = workspace.open(run_id), score_task(workspace), workspace.uploads
    genes = "".join(f"{gene},{gene}\n" for gene in run.cohort.expression.index)
    probes = uploads.add("probes.csv", "probe_table", f"ID,gene\n{genes}".encode()).key
    request.getfixturevalue("readers")
    monkeypatch.setattr(files.InputFile, "open", None)

    keys = {"expression": task.expression, "phenotype": task.phenotype, "gene_sets": task.gene_sets}
    draft = Draft(uploads, keys, Settings(probe_table=probes))
    assert list(when_ready(draft.matched).rows) == run.cohort.expression.index.tolist()
    assert when_ready(lambda: sheets_of(uploads, task.phenotype, "phenotype")) == []
    assert when_ready(lambda: outline_of(uploads, task.expression)) == {}
    assert "all these columns already" in add_uploaded_columns(workspace, run_id, task.phenotype)[0]
    given = CohortFiles(run_id, task.expression, task.phenotype, Settings(), ())
    assert when_ready(lambda: read_uploaded(workspace, given)).own == tuple(run.samples)


def test_a_zip_of_too_many_samples_is_refused_before_a_file_is_opened(tmp_path, monkeypatch):
    with ZipFile(path := tmp_path / "samples.zip", "w") as archive:
        for number in range(21_000):
            archive.writestr(f"S{number}.counts", "TP53\t5\nEGFR\t7\n")
    monkeypatch.setattr(ZipFile, "open", None)
    with pytest.raises(InputError, match="limit of 20,000 samples"):
        parse_matrix(path, Settings())
