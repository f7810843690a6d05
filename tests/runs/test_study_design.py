"""The study design that is stored with a run."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.clusters import Clustering
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.runs import storage
from pathtracer_core.runs.analysis import reanalyse
from pathtracer_core.runs.annotation import add_columns, removable_columns, remove_column
from pathtracer_core.workspace.workspace import Workspace

FORMATS = Path(__file__).parent / "formats"


def unpacked(version, folder):
    with zipfile.ZipFile(FORMATS / f"version-{version}.zip") as archive:
        archive.extractall(folder)
    return folder


def append_column(folder, name, values):
    """As an earlier release wrote it."""
    path = folder / "store/phenotype.json"
    columns = orjson.loads(path.read_bytes())
    column = {"name": name, "type": "object", "values": np.resize(values, len(columns[0]["values"])).tolist()}
    path.write_bytes(orjson.dumps([*columns, column | ({"derived": False} if "derived" in columns[0] else {})]))


def test_later_columns_bring_endpoints_but_change_no_test(runs, tmp_path):
    core.save_run(run := runs["zscore"], tmp_path)
    pairs = (np.arange(len(run.samples)) // 2).astype(str).astype(object)
    later = run.phenotype[["os_months", "os_event"]].set_axis(["pfs_months", "pfs_event"], axis=1)
    add_columns(tmp_path, later.assign(flowcell=np.resize(["x", "y", "z"], len(later)).astype(object), donor=pairs))
    add_columns(tmp_path, core.clusters(run).to_frame("batch"), derived=True)
    changed = core.load_run(tmp_path)
    assert changed.study_design.endpoints[-1].name == "pfs_months,pfs_event"
    assert (changed.study_design.batches, methods_paragraph(changed)) == ((), methods_paragraph(run))
    pd.testing.assert_frame_equal(*(core.groups(each, "tissue").contrasts for each in (run, changed)))
    with pytest.raises(core.InputError, match="made from this run's scores"):
        core.groups(changed, "tissue", batch="batch")
    for name in removable_columns(changed):
        remove_column(tmp_path, name)
    assert core.load_run(tmp_path).study_design == run.study_design


def test_every_test_follows_the_design_that_the_run_was_given(runs):
    run = runs["pathtracer"]
    kept = reanalyse(run, replace(run.settings, patient="none", normal="none"))
    np.testing.assert_array_equal(kept.scores, run.scores)
    counted = kept.phenotype["os_months"].count()
    assert kept.pathways["n"].max() == counted
    assert len(core.groups(kept, "tissue").design.model.rows) == len(kept.samples)
    assert core.survival_curves(kept, kept.pathways.index[0]).table["n"].sum() == counted


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_run_gets_its_design_once(version, tmp_path):
    workspace = Workspace(tmp_path)
    for folder in unpacked(version, tmp_path / "runs").iterdir():
        before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
        design = workspace.open(folder.name).study_design
        assert design.reference == json.loads(before[folder / "run.json"])["settings"]["reference"]
        assert design.normal == (("tissue", "normal"),)
        assert all(path.read_bytes() == content for path, content in before.items())
        append_column(folder, "batch", ["x", "y"])
        assert core.load_run(folder).study_design == design
    core.save_run(core.load_run(folder), folder, overwrite=True)
    assert storage.read_manifest(folder)["format_version"] == storage.FORMAT_VERSION


def test_an_earlier_run_keeps_the_batches_and_normals_of_its_stored_tests(runs, tmp_path):
    run = runs["zscore"]
    table = run.phenotype.assign(growth_plate=np.resize(["open", "closed"], len(run.samples)))
    options = {"survival": run.settings.survival, "batch": "growth_plate", "patient": "none", "normal": "none"}
    core.save_run(made := core.zscore(run.cohort.expression, run.cohort.gene_sets, table, **options), tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_text())
    manifest["settings"] |= {"batch": None, "normal": []}  # Format 2 took this heading for a batch unasked.
    (tmp_path / "run.json").write_text(json.dumps(manifest | {"format_version": 2}))
    (tmp_path / "store/study_design.json").unlink()
    opened = core.load_run(tmp_path)
    assert opened.study_design == made.study_design
    np.testing.assert_allclose(core.associate(opened, survival=run.settings.survival)["p"], made.pathways["p"])


@pytest.mark.parametrize(("version", "saved"), [(1, True), (2, False)])
def test_clusters_saved_in_format_1_get_no_p_and_can_be_removed(version, saved, tmp_path):
    folder = unpacked(version, tmp_path) / "aespca"
    append_column(folder, "mine", ["C1", "C2", "C3"])
    run = core.load_run(folder)
    assert core.groups(run, "mine").contrasts["p"].isna().all() == saved
    assert np.isnan(track_tests(run, Clustering(), 2, ["mine"]).at["mine", "p"]) == saved
    assert removable_columns(run) == ["mine"] * saved
    if saved:
        remove_column(folder, "mine")
        add_columns(folder, run.phenotype[["mine"]])  # A user's own subtypes may have the same names.
        assert core.groups(core.load_run(folder), "mine").contrasts["p"].notna().all()
