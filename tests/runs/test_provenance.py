import zipfile
from pathlib import Path

import numpy as np
import orjson
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.screens import ModelSpec, design_of
from pathtracer_core.downstream.survival import by_column
from pathtracer_core.runs.annotation import add_columns
from pathtracer_core.runs.provenance import judge


@pytest.mark.parametrize(
    ("method", "circular"),
    [
        ("pathtracer", {"tissue": "references"}),
        ("pathifier", {"tissue": "references"}),
        ("aespca", {}),
        ("superpca", {"os_months": "outcome", "os_event": "outcome"}),
    ],
)
def test_only_what_the_scores_have_seen_is_circular(runs, method, circular):
    run = runs[method]
    verdicts = {
        name: judge(run, run.phenotype[name]).circular for name in ("tissue", "sex", "age", "os_months", "os_event")
    }
    assert {name: kind for name, kind in verdicts.items() if kind} == circular


def test_a_copy_under_another_name_is_circular_too(runs):
    run = runs["pathifier"]
    assert judge(run, run.phenotype["tissue"].str.upper().rename("site")).circular == "references"


@pytest.mark.parametrize("method", ["aespca", "superpca"])
def test_saved_clusters_keep_what_they_were_made_from_whatever_their_name(runs, method, tmp_path):
    how = Clustering(layer=runs[method].testable_layer)
    core.save_run(runs[method], tmp_path)
    add_columns(tmp_path, cut_samples(runs[method], how, 4).to_frame("mine"), derived=True)
    run = core.load_run(tmp_path)
    assert core.associate(run, outcome="mine", event_value="C1")["p"].isna().all()
    assert np.isnan(track_tests(run, how, 3, ["mine"]).at["mine", "p"])
    survival = by_column(run, design_of(run, ModelSpec(run.settings)), run.phenotype["mine"])
    assert np.isnan(survival.parts[""].test.p) == run.method.supervised


def test_clusters_saved_in_format_1_are_known_by_their_mark(tmp_path):
    with zipfile.ZipFile(Path(__file__).parent / "formats" / "version-1.zip") as archive:
        archive.extractall(tmp_path)
    path = tmp_path / "superpca" / "store" / "phenotype.json"
    columns = orjson.loads(path.read_bytes())
    path.write_bytes(orjson.dumps([*columns, {**columns[0], "name": "cluster (supervised)"}]))
    assert core.load_run(tmp_path / "superpca").cohort.derived == {"cluster (supervised)"}
