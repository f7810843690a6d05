"""No change to a stored run loses anything, or leaves anything behind."""

import errno
import threading
import time
from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data.simulated import simulate_validation
from pathtracer_core.errors import InputError
from pathtracer_core.runs import storage
from pathtracer_core.runs.annotation import add_columns, remove_column
from pathtracer_core.runs.cohorts import attached
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import REMOVED, attach, attached_cohorts, cohort_ids, scored_cohort
from pathtracer_core.runs.store.folders import check_free
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.cohorts import add_uploaded_columns

SETTINGS = core.Settings(survival="os_months,os_event")


@pytest.fixture(scope="module")
def run(runs):
    return runs["aespca"]


@pytest.fixture(scope="module")
def cohort(simulated, run):
    made = simulate_validation(simulated)
    return scored_cohort(run, read_for(run, made.expression, made.phenotype, SETTINGS), "All", SETTINGS)


@pytest.fixture
def folder(workspace, run):
    core.save_run(run, workspace.folder("found"))
    return workspace.folder("found")


def only(cohort, level, name):
    return replace(cohort, name=name, created=time.time(), settings=replace(SETTINGS, subset=(f"sex={level}",)))


def test_a_file_attached_again_destroys_no_cohort(run, folder, cohort):
    first, second = sorted(cohort.phenotype["sex"].dropna().unique())
    attach(run, folder, only(cohort, first, "First"))
    attach(run, folder, only(cohort, second, "Second"))
    with pytest.raises(InputError, match="tested in 'First' too"):
        attach(run, folder, cohort)
    subsets = [(found.name, found.settings.subset) for found in attached_cohorts(run, folder)]
    assert subsets == [("First", (f"sex={first}",)), ("Second", (f"sex={second}",))]
    assert not cohort_ids(folder, REMOVED)


def test_a_removed_or_replaced_cohort_can_be_restored(run, folder, cohort):
    attach(run, folder, cohort)
    attach(run, folder, narrower := only(cohort, cohort.phenotype["sex"].iloc[0], "All"))
    assert (cohort_ids(folder), cohort_ids(folder, REMOVED)) == ([narrower.id], [cohort.id])
    attached.detach(folder, narrower.id)
    attached.restore(run, folder, cohort.id)
    (restored,) = attached_cohorts(run, folder)
    pd.testing.assert_frame_equal(restored.tests, cohort.tests)
    attached.erase(folder, narrower.id)
    assert not list(folder.rglob(narrower.id))


def test_a_run_deleted_during_an_attach_leaves_nothing(workspace, run, folder, cohort):
    deleting = threading.Thread(target=workspace.delete, args=["found"])
    with workspace.changing("found") as place:
        deleting.start()
        deleting.join(0.2)
        attach(run, place, cohort)
    deleting.join()
    with pytest.raises(InputError, match="has been deleted"), workspace.changing("found") as place:
        attach(run, place, cohort)
    workspace.trash.remove(workspace.trash.entries()[0].key)
    assert not list(workspace.data_dir.rglob("*.npy"))


def test_overwriting_drops_no_added_column(run, folder):
    add_columns(folder, pd.DataFrame({"cluster": "A"}, run.samples), derived=True)
    for attempt in (lambda: check_free(folder, overwrite=True), lambda: core.save_run(run, folder, overwrite=True)):
        with pytest.raises(InputError, match="would be lost: 'cluster'"):
            attempt()
    core.save_run(core.load_run(folder), folder, overwrite=True)
    remove_column(folder, "cluster")
    core.save_run(run, folder, overwrite=True)


def test_a_full_disk_refuses_a_change_in_words(workspace, run, folder, cohort, monkeypatch):
    key = workspace.uploads.add("more.csv", "phenotype", run.phenotype.assign(site="A").to_csv().encode()).key

    def no_space(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(storage, "replace_file", no_space)
    monkeypatch.setattr(attached.np, "save", no_space)
    with pytest.raises(InputError, match="disk is full"):
        add_uploaded_columns(workspace, "found", key)
    with pytest.raises(InputError, match="disk is full"), workspace.changing("found") as place:
        attach(run, place, cohort)
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(InputError, match="disk is full"), workspace.changing("found", 1000):
        pass
    assert core.load_run(folder).phenotype.columns.equals(run.phenotype.columns)
    assert not list(folder.glob("cohorts/*"))
