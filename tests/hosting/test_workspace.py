"""Stored runs, deleted runs and uploads."""

import io
import json
import shutil
import time
from dataclasses import replace

import pytest

from pathtracer_core.errors import InputError
from pathtracer_core.runs import storage
from pathtracer_core.worker.process import Worker
from pathtracer_core.workspace.disk import DAY
from pathtracer_core.workspace.queue import discard_if_damaged
from pathtracer_core.workspace.stored_inputs import parsed_matrix
from pathtracer_core.workspace.workspace import Workspace
from tests.hosting.lab import HOSTILE, SETTINGS, drain, finished_run, score_task


def test_a_folder_put_among_the_runs_is_listed_and_opens(workspace):
    run = workspace.open(finished_run(workspace))
    storage.save_run(run, workspace.data_dir / "runs" / "Résultats (2)")
    entry = workspace.entry("Résultats (2)")
    assert entry in workspace.entries()
    assert (entry.name, entry.state, entry.n_pathways) == ("Résultats (2)", "done", 6)
    assert workspace.open(entry.id).scores.equals(run.scores)


def test_a_copy_of_the_folder_is_a_backup_even_if_its_queue_is_torn(workspace, tmp_path):
    finished_run(workspace)
    workspace.submit(score_task(workspace), "Waiting")
    copy = Workspace(shutil.copytree(workspace.data_dir, tmp_path / "copy", ignore=shutil.ignore_patterns("*.db-*")))
    (copy.data_dir / "queue" / "cache.db").write_bytes(b"torn" * 2000)
    discard_if_damaged(copy.data_dir)
    Worker(copy).recover()
    drain(copy)
    assert [(entry.name, entry.state) for entry in copy.entries()] == [("Waiting", "done"), ("First", "done")]


def test_an_open_run_is_reused_until_it_changes(workspace):
    run_id = finished_run(workspace)
    run = workspace.open(run_id)
    assert workspace.open(run_id) is run
    storage.save_phenotype(workspace.folder(run_id), replace(run.cohort, phenotype=run.phenotype.assign(cluster="A")))
    assert "cluster" in workspace.open(run_id).phenotype


@pytest.mark.parametrize("run_id", ["", ".", "..", "../labels", "a/b", "a\\b", "/", ".hidden", "a\0", "a\n", "x" * 500])
def test_an_id_never_leaves_the_folder(workspace, run_id):
    assert workspace.entry(run_id) is None
    for use in (workspace.folder, workspace.open, workspace.delete, workspace.cancel):
        with pytest.raises(InputError):
            use(run_id)


def test_a_run_from_a_newer_release_is_refused_clearly(workspace):
    manifest = workspace.folder(finished_run(workspace)) / "run.json"
    manifest.write_text(json.dumps({"format_version": storage.FORMAT_VERSION + 1}))
    (entry,) = workspace.entries()
    assert (entry.state, entry.can_retry) == ("failed", False)
    assert "newer PathTracer" in entry.error


def test_no_damaged_record_breaks_the_lists(workspace):
    deleted, kept = finished_run(workspace, "Deleted"), finished_run(workspace, "Kept")
    workspace.delete(deleted)
    workspace.submit(score_task(workspace), "Waiting")
    places = ("labels/*", "jobs/*", "trash/*.label", "uploads/*/upload.json", "runs/*/run.json")
    for path in (path for place in places for path in workspace.data_dir.glob(place)):
        whole = path.read_bytes()
        timeless = json.dumps(json.loads(whole) | {"created": "never"} if "created" in json.loads(whole) else {})
        for damaged in (b"", bytes(len(whole)), b"[]", b"{}", b'{"name": 1}', b"[" * 100_000, timeless.encode()):
            path.write_bytes(damaged)
            assert kept in [entry.id for entry in workspace.entries() if entry.name.strip()], path
            assert [run.id for run in workspace.trash.entries() if run.name.strip()] == [deleted]
            assert len(workspace.uploads.uploaded()) >= 8
        path.write_bytes(whole)


def test_a_damaged_copy_of_a_parsed_matrix_is_made_again(workspace):
    key = score_task(workspace).expression
    values = parsed_matrix(workspace.uploads, key, SETTINGS).values.copy()
    (path,) = workspace.data_dir.rglob("values.npy")
    path.write_bytes(path.read_bytes()[:-100] + bytes(100))
    assert (parsed_matrix(workspace.uploads, key, SETTINGS).values == values).all()


def test_a_deleted_run_can_be_restored_for_thirty_days(workspace):
    run_id = finished_run(workspace, HOSTILE)
    scores = workspace.open(run_id).scores.copy()
    workspace.delete(run_id)
    assert workspace.entries() == []
    with pytest.raises(InputError, match="deleted"):
        workspace.open(run_id)
    workspace.tidy(time.time() + 29 * DAY)
    assert workspace.restore(workspace.trash.entries()[0].key) == run_id
    assert workspace.entry(run_id).name == HOSTILE
    assert workspace.open(run_id).scores.equals(scores)

    workspace.delete(run_id)
    workspace.tidy(time.time() + 31 * DAY)
    assert not any(list((workspace.data_dir / name).iterdir()) for name in ("runs", "labels", "jobs", "trash"))


def test_restoring_never_overwrites_a_run(workspace):
    run_id = finished_run(workspace)
    run = workspace.open(run_id)
    workspace.delete(run_id)
    storage.save_run(run, workspace.folder(run_id))
    restored = workspace.restore(workspace.trash.entries()[0].key)
    assert {entry.id: entry.name for entry in workspace.entries()} == {run_id: run_id, restored: "First"}


def test_an_upload_survives_a_repeated_slice_and_keeps_its_name_as_text(workspace):
    uploads = workspace.uploads
    upload_id = uploads.begin(HOSTILE + ".tsv.gz", "expression", 6)
    assert uploads.write(upload_id, 0, io.BytesIO(b"abc")) is None
    assert uploads.available("expression") == []
    with pytest.raises(InputError, match="went missing"):
        uploads.write(upload_id, 4, io.BytesIO(b"ef"))
    for offset, content in ((0, b"abc"), (3, b"def"), (3, b"def")):
        file = uploads.write(upload_id, offset, io.BytesIO(content))
    assert (file.name, file.path.read_bytes(), file.path.suffix) == (HOSTILE + ".tsv.gz", b"abcdef", ".gz")
    assert file.path.resolve().is_relative_to(workspace.data_dir / "uploads" / upload_id)
    assert (uploads.available("expression"), uploads.available("phenotype")) == ([file], [])


def test_uploads_that_are_empty_too_large_or_longer_than_stated_are_refused(workspace):
    with pytest.raises(InputError, match="empty"):
        workspace.uploads.begin("a.tsv", "expression", 0)
    with pytest.raises(InputError, match="2 GB"):
        workspace.uploads.begin("a.tsv", "expression", 3 * 10**9)
    with pytest.raises(InputError, match="grew"):
        workspace.uploads.write(workspace.uploads.begin("a.tsv", "expression", 2), 0, io.BytesIO(b"abc"))
    assert not list((workspace.data_dir / "uploads").iterdir())


def test_abandoned_uploads_go_and_used_ones_stay(workspace):
    task = score_task(workspace)
    workspace.submit(task, "Uses three files")
    workspace.uploads.add("unused.tsv", "expression", b"a")
    workspace.uploads.begin("unfinished.tsv", "expression", 10)
    for days, left in ((0, 5), (2, 4), (8, 3), (400, 3)):
        workspace.tidy(time.time() + days * DAY)
        assert len(list((workspace.data_dir / "uploads").iterdir())) == left
    with pytest.raises(InputError, match="needs this file"):
        workspace.remove_upload(task.expression)
    drain(workspace)
    workspace.remove_upload(task.expression)
    assert workspace.uploads.available("expression") == []


def test_only_files_in_the_hosts_folder_are_offered(tmp_path, monkeypatch):
    (tmp_path / "cohorts" / "lung").mkdir(parents=True)
    for name in ("cohorts/lung/matrix.tsv", "cohorts/.hidden", "outside.tsv"):
        (tmp_path / name).write_text("a")
    monkeypatch.setenv("PATHTRACER_FILES_DIR", str(tmp_path / "cohorts"))
    uploads = Workspace(tmp_path / "data").uploads
    (file,) = uploads.available("expression")
    uploads.remove(file.key)
    assert uploads.get(file.key).path == tmp_path / "cohorts/lung/matrix.tsv"
    for key in ("folder:../outside.tsv", "folder:.hidden", f"folder:{tmp_path}/outside.tsv", "upload:../labels"):
        with pytest.raises(InputError):
            uploads.get(key)
