"""The queue and the worker, in one process."""

import errno
import logging
import sqlite3
import sys
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs import storage
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import associate_run
from pathtracer_core.settings import Settings
from pathtracer_core.worker import tasks
from pathtracer_core.worker.logs import WithoutValues
from pathtracer_core.worker.process import Worker
from pathtracer_core.workspace import disk, queue, stored_inputs
from pathtracer_core.workspace.examples import EXAMPLES, queue_examples
from pathtracer_core.workspace.jobs import Associate, Derive
from pathtracer_core.workspace.queue import MOST_ATTEMPTS
from pathtracer_core.workspace.workspace import Workspace
from tests.hosting.lab import SETTINGS, drain, finished_run, score_task


def direct(workspace, task, settings):
    paths = [workspace.uploads.get(key).path for key in (task.expression, task.gene_sets, task.phenotype)]
    return analyse(load_cohort(*paths, settings), settings)


def test_a_job_gives_the_scores_of_a_direct_call(workspace):
    task = score_task(workspace)
    run_id = workspace.submit(task, "Mine")
    drain(workspace)
    entry = workspace.entry(run_id)
    assert (entry.name, entry.state, entry.method, entry.n_samples) == ("Mine", "done", "pathtracer", 80)
    pd.testing.assert_frame_equal(workspace.open(run_id).scores, direct(workspace, task, SETTINGS).scores)


@pytest.mark.parametrize("change", [{"reference": "sex=female"}, {"method": "aespca"}, {"subset": ("sex=female",)}])
def test_a_derived_run_equals_one_made_from_the_files(workspace, change):
    task = score_task(workspace)
    parent = workspace.submit(task, "Parent")
    drain(workspace)
    settings = replace(workspace.open(parent).settings, **change)
    child = workspace.submit(Derive(parent, settings), "Child")
    drain(workspace)
    # Reused curves are stored in single precision.
    assert workspace.open(child).scores.to_numpy() == pytest.approx(
        direct(workspace, task, settings).scores.to_numpy(), abs=1e-3
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"subset": ()}, "cannot bring back"),
        ({"subset": ("sex=female", "sex=male")}, "cannot bring back"),
        ({"exclude": ()}, "cannot bring back"),
        ({"transform": "log2"}, "Transform cannot be changed"),
    ],
)
def test_a_derived_run_is_refused_what_only_the_files_could_give(workspace, change, message):
    settings = replace(SETTINGS, subset=("sex=female",), exclude=("SIM-0015-T",))
    parent = workspace.submit(score_task(workspace, settings), "Parent")
    drain(workspace)
    with pytest.raises(InputError, match=message):
        workspace.submit(Derive(parent, replace(settings, **change)), "Child")
    narrower = replace(settings, subset=("sex=female", "tissue=tumour"), reference=None, method="aespca")
    assert workspace.entry(workspace.submit(Derive(parent, narrower), "Child")).state == "queued"


def test_a_matrix_is_parsed_once_for_all_its_runs(workspace, monkeypatch):
    parsed, real = [], stored_inputs.parse_matrix
    monkeypatch.setattr(stored_inputs, "parse_matrix", lambda *given: parsed.append(given) or real(*given))
    task = score_task(workspace)
    changes = [{"transform": "log2"}, {}, {"decimal": "point"}]
    run_ids = [workspace.submit(replace(task, settings=replace(SETTINGS, **change)), "Run") for change in changes]
    drain(workspace)
    assert len(parsed) == 2
    assert workspace.open(run_ids[1]).scores.equals(direct(workspace, task, SETTINGS).scores)


def test_a_probe_table_is_a_stored_file_and_never_a_path(workspace, tmp_path):
    task = score_task(workspace)
    matrix = workspace.uploads.get(task.expression).path.read_bytes()
    genes = [line.split("\t")[0] for line in matrix.decode().splitlines()[1:]]
    table = "probe\tgene\n" + "".join(f"{gene.replace('SIM', 'ILMN_')}\t{gene}\n" for gene in genes)
    (tmp_path / "probes.tsv").write_text(table)
    probes = replace(
        task, expression=workspace.uploads.add("a.tsv", "expression", matrix.replace(b"\nSIM", b"\nILMN_")).key
    )
    with pytest.raises(InputError, match="no longer on the server"):
        workspace.submit(replace(probes, settings=replace(SETTINGS, probe_table=str(tmp_path / "probes.tsv"))), "Path")

    key = workspace.uploads.add("probes.tsv", "probe_table", table.encode()).key
    run_id = workspace.submit(replace(probes, settings=replace(SETTINGS, probe_table=key)), "Probes")
    drain(workspace)
    assert workspace.entry(run_id).error is None
    assert workspace.open(run_id).settings.probe_table == "probes.tsv"
    assert workspace.open(run_id).scores.equals(direct(workspace, task, SETTINGS).scores)


def test_a_long_test_is_kept_with_its_run_until_the_phenotype_changes(workspace):
    run_id = finished_run(workspace)
    task = Associate(run_id, Settings(survival="os_months,os_event", permutations=50))
    assert workspace.tests.status(task) is None
    assert workspace.tests.submit(task) == workspace.tests.submit(task)
    workspace.tests.cancel(task)
    drain(workspace)
    assert (workspace.tests.status(task).state, workspace.tests.result(task)) == ("cancelled", None)

    workspace.tests.submit(task)
    assert [entry.id for entry in workspace.entries()] == [run_id]
    drain(workspace)
    run = workspace.open(run_id)
    assert workspace.tests.submit(task).state == "done"
    pd.testing.assert_frame_equal(workspace.tests.result(task), associate_run(run, task.settings), check_exact=True)

    storage.save_phenotype(workspace.folder(run_id), replace(run.cohort, phenotype=run.phenotype.assign(os_months=1.0)))
    assert workspace.tests.status(task) is None


def test_jobs_run_in_order_and_a_retry_goes_to_the_back(workspace):
    task = score_task(workspace)
    first, second, third = (workspace.submit(task, name) for name in "abc")
    workspace.cancel(first)
    workspace.retry(first)
    assert [workspace.entry(run_id).place for run_id in (first, second, third)] == [3, 1, 2]
    assert [workspace.queue.claim().id for _ in range(3)] == [second, third, first]
    assert workspace.queue.claim() is None


def test_a_double_click_starts_one_run_even_if_it_has_finished(workspace):
    task = score_task(workspace)
    run_id = workspace.submit(task, "Once")
    assert workspace.submit(task, "Once") == run_id
    drain(workspace)
    assert workspace.submit(task, "Once") == run_id
    assert workspace.submit(replace(task, settings=replace(SETTINGS, seed=1)), "Once") != run_id


def test_a_full_queue_says_so_and_keeps_nothing(workspace):
    workspace.queue.limit, task = 2, score_task(workspace)
    accepted = [workspace.submit(task, name) for name in "ab"]
    with pytest.raises(InputError, match="queue is full"):
        workspace.submit(task, "c")
    assert {path.stem for path in (workspace.data_dir / "labels").iterdir()} == set(accepted)
    workspace.cancel(accepted[0])
    assert workspace.entry(workspace.submit(task, "c")).place == 2


@pytest.mark.parametrize("step", ["analyse", "save_run"])
@pytest.mark.parametrize("stop", ["cancel", "delete"])
def test_a_job_stopped_under_way_leaves_no_run(workspace, monkeypatch, step, stop):
    run_id, real = workspace.submit(score_task(workspace), "Stopped"), getattr(tasks, step)

    def stopping(*arguments, **options):
        getattr(workspace, stop)(run_id)
        return real(*arguments, **options)

    monkeypatch.setattr(tasks, step, stopping)
    drain(workspace)
    assert [entry.state for entry in workspace.entries()] == (["cancelled"] if stop == "cancel" else [])
    assert not [*(workspace.data_dir / "runs").iterdir(), *(workspace.data_dir / "scratch").iterdir()]


def test_a_failed_run_says_why_and_the_log_does_not(workspace, caplog):
    caplog.set_level(logging.INFO)
    run_id = workspace.submit(score_task(workspace, Settings(reference="tissue=helthy")), "Typo")
    drain(workspace)
    entry = workspace.entry(run_id)
    assert (entry.state, entry.can_retry) == ("failed", True)
    assert "helthy" in entry.error
    assert run_id in caplog.text
    assert "helthy" not in caplog.text


def test_a_job_that_keeps_killing_its_worker_frees_the_queue(workspace):
    task = score_task(workspace)
    deadly, next_one = workspace.submit(task, "Deadly"), workspace.submit(task, "Next")
    for _ in range(MOST_ATTEMPTS + 2):  # an orderly stop is not held against a job
        workspace.queue.release(workspace.queue.claim())
        Worker(workspace).recover()
    for _ in range(MOST_ATTEMPTS):
        assert workspace.queue.claim().id == deadly
        Worker(workspace).recover()
    drain(workspace)
    assert "worker stopped 3 times" in workspace.entry(deadly).error
    assert workspace.entry(next_one).state == "done"


def test_a_job_too_large_for_the_memory_is_refused_before_it_is_queued(workspace, monkeypatch):
    parent, task = finished_run(workspace), score_task(workspace)
    monkeypatch.setenv("PATHTRACER_MEMORY_GB", "0.4")
    for large in (task, Derive(parent, SETTINGS)):
        with pytest.raises(InputError, match=r"needs .* of memory, and the server has 400 MB"):
            workspace.submit(large, "Large")
    assert len(workspace.entries()) == 1


def test_a_full_disk_fails_the_job_and_harms_no_stored_run(workspace, monkeypatch):
    stored, task = finished_run(workspace), score_task(workspace)
    before, run_id = workspace.open(stored).scores.copy(), workspace.submit(task, "Unlucky")

    def no_space(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as full:
        full.setattr(storage, "write_run_tables", no_space)
        drain(workspace)
        assert workspace.entry(run_id).error == disk.DISK_FULL
        full.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        for attempt in (lambda: workspace.submit(task, "Later"), lambda: workspace.uploads.begin("a", "expression", 1)):
            with pytest.raises(InputError, match="disk is full"):
                attempt()
    assert not list((workspace.data_dir / "scratch").iterdir())
    assert storage.load_run(workspace.folder(stored)).scores.equals(before)
    workspace.retry(run_id)
    drain(workspace)
    assert workspace.entry(run_id).state == "done"


def test_runs_are_listed_and_removed_when_not_a_byte_can_be_written(workspace, monkeypatch):
    stored = finished_run(workspace)
    running = workspace.submit(score_task(workspace), "Stuck")
    workspace.queue.claim()

    def refuse(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    monkeypatch.setattr(queue, "open_cache", refuse)
    monkeypatch.setattr(disk, "replace_file", refuse)
    full = Workspace(workspace.data_dir)
    assert {entry.id: entry.error for entry in full.entries()} == {stored: None, running: disk.DISK_FULL}
    full.delete(stored)
    full.trash.remove(full.trash.entries()[0].key)
    assert not list(full.data_dir.rglob(f"*{stored}*"))


def test_the_worker_hands_its_batches_to_the_scheduler_that_is_set(workspace, monkeypatch):
    distributed = pytest.importorskip("distributed")
    local = {"n_workers": 1, "threads_per_worker": 1, "processes": False, "dashboard_address": None}
    task = score_task(workspace)
    with distributed.LocalCluster(**local) as cluster:
        monkeypatch.setenv("PATHTRACER_SCHEDULER", cluster.scheduler_address)
        run_id = workspace.submit(task, "On the cluster")
        drain(workspace)
        assert cluster.scheduler.n_tasks > 0
    assert (workspace.open(run_id).scores.to_numpy() == direct(workspace, task, SETTINGS).scores.to_numpy()).all()


def test_a_run_that_a_queued_one_needs_is_not_deleted(workspace):
    parent = finished_run(workspace)
    child = workspace.submit(Derive(parent, replace(SETTINGS, seed=1)), "Second")
    test = Associate(parent, Settings(survival="os_months,os_event"))
    waiting = workspace.tests.submit(test).id
    with pytest.raises(InputError, match="needed by 'Second'"):
        workspace.delete(parent)
    assert (workspace.entry(parent).state, workspace.tests.status(test).state) == ("done", "queued")
    workspace.cancel(child)
    workspace.delete(parent)
    assert (workspace.entry(parent), workspace.queue.get(waiting).state) == (None, "cancelled")


def test_a_deleted_example_stays_deleted(workspace):
    queue_examples(workspace)
    assert {entry.id: entry.simulated for entry in workspace.entries()} == {
        run_id: run_id == "example-simulated" for run_id in EXAMPLES
    }
    workspace.delete("example-endometrial")
    workspace.trash.remove(workspace.trash.entries()[0].key)
    queue_examples(Workspace(workspace.data_dir))
    assert {entry.id for entry in workspace.entries()} == EXAMPLES.keys() - {"example-endometrial"}


def test_a_fault_is_logged_by_its_place_without_its_message():
    sample = "TCGA-" + "A1-0001"
    try:
        {}[sample]
    except KeyError:
        logged = WithoutValues().format(logging.makeLogRecord({"msg": "A fault.", "exc_info": sys.exc_info()}))
    assert "test_jobs.py" in logged
    assert logged.endswith("KeyError")
    assert sample not in logged
