import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson
import pandas as pd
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
    assert core.load_run(tmp_path / "superpca").study_design.derived == ("cluster (supervised)",)


def noise(n, n_sets, seed):
    random, genes = np.random.default_rng(seed), [f"G{at}" for at in range(12 * n_sets)]
    expression = pd.DataFrame(random.normal(8, 1, (len(genes), n)), genes, [f"S{at}" for at in range(n)])
    return expression, {f"P{at}": genes[12 * at : 12 * at + 12] for at in range(n_sets)}, random


@pytest.mark.slow
def test_a_number_that_marks_the_references_gets_no_false_p():
    expression, sets, random = noise(40, 100, 0)
    others = np.arange(40) >= 5
    columns = {"arm": np.where(others, "treated", "control"), "tissue": np.where(others, "tumour", "normal")}
    phenotype = pd.DataFrame(columns | {"purity": random.uniform(0.6, 0.9, 40) * others}, expression.columns)
    run = core.pathifier(expression, sets, phenotype[["arm", "purity"]], reference="arm=control")
    assert core.associate(run, outcome="purity")["p"].isna().all()
    assert judge(run, run.phenotype["purity"]).circular == "references"
    # With the reference group adjusted for, or left out as normal tissue, there is a valid p.
    for table in (
        core.associate(run, outcome="purity", covariates="arm"),
        core.associate(run, phenotype, outcome="purity"),
    ):
        assert table["p"].notna().all()
        assert (table["p"] < 0.05).sum() <= 11  # three standard errors above 5 in 100


@pytest.mark.slow
def test_a_copy_of_supervised_scores_does_not_carry_the_outcome(tmp_path):
    expression, sets, random = noise(80, 40, 1)
    phenotype = pd.DataFrame({"t": random.exponential(size=80), "e": random.integers(2, size=80)}, expression.columns)
    run = core.superpca(expression, sets, phenotype, survival="t,e")
    core.save_run(run, tmp_path)
    for name, layer in ("scores", "scores_cv"), ("scores_fitted", "scores"):
        written = pd.read_csv(tmp_path / f"{name}.tsv", sep="\t", index_col=0)
        np.testing.assert_array_equal(written.astype("float32"), run.layers[layer])
    copies = (pd.DataFrame(each.to_numpy(), each.index, each.columns) for each in (run.scores, run.layers["scores"]))
    default, fitted = (core.associate(copy, phenotype, survival="t,e") for copy in copies)
    assert (default["fdr"] < 0.05).sum() <= 1 < (fitted["fdr"] < 0.05).sum()


@pytest.mark.parametrize("kept", [0.0, 0.9])
def test_a_stored_outcome_that_reads_otherwise_today_stays_circular_and_lends_no_p(runs, kept):
    """The run's table counts other samples than today's reading does, or today's reading refuses the outcome."""
    run = runs["superpca"]
    lost = (run.phenotype["os_event"] == 0) & (np.arange(len(run.samples)) >= kept * len(run.samples))
    phenotype = run.phenotype.assign(os_months=run.phenotype["os_months"].mask(lost))
    run = replace(run, cohort=replace(run.cohort, phenotype=phenotype))
    verdict = judge(run, phenotype["os_event"])
    assert (verdict.circular, verdict.own_p, judge(run, phenotype["sex"]).circular) == ("outcome", None, None)
