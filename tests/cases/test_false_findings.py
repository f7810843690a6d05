"""Data that hold nothing to find. benchmarks/false_findings.py measures the same nulls over more seeds."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pathtracer_core as core
from benchmarks.false_findings import Noise, p_values, paired_outcome
from pathtracer_core.cli import main
from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.downstream.filters import chosen_on
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.overlap import Overlap
from pathtracer_core.downstream.screens import ModelSpec, design_of
from pathtracer_core.downstream.survival import by_clusters, by_column, by_pathway
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.copies import originals
from pathtracer_core.settings import METHOD_NAMES, Settings
from pathtracer_core.stats.group_tests import compare_with_clusters

P_COLUMNS = ["p_reference", "fdr_reference", "p_specific", "fdr_specific"]


def few_sets(data, count=6):
    data.sets = dict(list(data.sets.items())[:count])
    return data


def said(result):
    return " ".join(map(str, result.findings))


@pytest.mark.slow
@pytest.mark.parametrize(
    "null",
    [
        "copies in a table of scores",
        "paired outcome",
        "replicates: compare",
        "unbalanced batches: compare",
        *(f"unbalanced batches: references, {method}" for method in ("PathTracer", "Pathifier", "AES-PCA")),
        *(f"unbalanced batches: {test}" for test in ("survival", "numeric outcome", "groups", "arms")),
        "small batches: two-level outcome",
        "corrected, unbalanced: references, AES-PCA",
    ],
)
def test_p_holds_its_level(null):
    p = p_values(null, 3)
    assert len(p) >= 110
    assert (p < 0.05).mean() <= 0.12  # Of 120 null tests, 5% give at most 14 hits, 999 times in 1,000.
    assert (p < 0.5).mean() >= 0.25  # and they are not merely all large


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_sample_twice_changes_no_result(method):
    once, twice = (few_sets(data).run(method, survival="time,event") for data in (Noise(0, 40), Noise(0, 40).twice()))
    pd.testing.assert_frame_equal(twice.pathways, once.pathways, rtol=1e-4)  # sums in float32
    for suffix in ("", "b"):
        np.testing.assert_allclose(twice.scores[once.samples + suffix], once.scores, atol=1e-5)
    assert "40 samples with the same values as another" in said(twice)


def test_copies_count_once_on_every_page():
    once, twice = (few_sets(data).run("aespca") for data in (Noise(0), Noise(0).twice()))
    pd.testing.assert_frame_equal(*(core.groups(run, "response").pathways for run in (once, twice)), rtol=1e-4)
    assert (Overlap(twice, twice).agreement()["n"] == 60).all()
    later = twice.phenotype[["time", "event"]]
    assert (core.associate(twice, later, survival="time,event", patient="none")["n"] == 60).all()
    clusters = cut_samples(twice, Clustering(), 2)[once.samples]
    expected = stats.kruskal(*(ages for _, ages in once.phenotype["age"].groupby(clusters))).pvalue
    assert track_tests(twice, Clustering(), 2, ["age"]).at["age", "p"] == pytest.approx(expected)


def test_rounded_scores_that_agree_by_chance_are_no_copies():
    values = np.random.default_rng(0).normal(size=(40, 300)).round(1)
    assert (originals(values[:2]) == np.arange(300)).all()
    values[3, 5] = np.nan
    assert originals(np.hstack([values, values[:, [5]]])).tolist() == [*range(300), 5]


def test_a_paired_outcome_gets_the_paired_test():
    data = few_sets(Noise(0, 20, 0).twice(noise=0.3))
    data.phenotype["response"] = ["no"] * 20 + ["yes"] * 20
    run = data.run("zscore", reference=None, outcome="response")
    expected = stats.ttest_rel(*np.split(run.scores.to_numpy(float), 2, axis=1), axis=1).pvalue
    np.testing.assert_allclose(run.pathways["p"], expected)
    assert "within each patient" in methods_paragraph(run)
    # 2,000 shuffles fix a p to about 0.01, and 20 pairs bring them close to the t distribution.
    np.testing.assert_allclose(paired_outcome(0, permutations=2000), paired_outcome(0), atol=0.06)


@pytest.mark.parametrize(
    ("title", "is_batch"),
    [
        *((title, True) for title in ("batch", "Batch_ID", "admin.batch_number", "seqBatch", "Plate", "scan date")),
        *((title, False) for title in ("platelets", "plate_well", "template", "batch size", "site", "growth_plate")),
    ],
)
def test_a_batch_is_known_by_its_name(title, is_batch):
    assert resolve(pd.DataFrame({title: [1.0, 1, 2, 2]}), Settings()).batches == (title,) * is_batch


def batch_equals_group():
    data = few_sets(Noise(0))
    data.phenotype["Plate"] = np.repeat([1, 2, 3], 20)
    data.values.iloc[:, 20:] += data.random.normal(0, 0.7, (len(data.values), 1))
    return data


@pytest.mark.parametrize("method", ["pathtracer", "pathifier", "aespca", "gsva"])
def test_a_batch_that_equals_the_group_leaves_scores_and_no_p(method):
    run, ignored = (batch_equals_group().run(method, batch=batch) for batch in (None, "none"))
    assert run.pathways[P_COLUMNS].isna().all(axis=None)
    assert "No p is given, as the reference group cannot be told from the batches in 'Plate'" in said(run)
    assert ignored.pathways[P_COLUMNS].notna().all(axis=None)
    pd.testing.assert_frame_equal(run.scores, ignored.scores)


def test_no_other_test_of_that_group_has_a_p(tmp_path, capsys):
    data = batch_equals_group()
    run = data.run("zscore")
    groups = core.groups(run, "arm")
    assert groups.contrasts[["p", "p_specific"]].isna().all(axis=None)
    assert "'Plate'" in groups.caution
    assert core.groups(run, "arm", batch="none").contrasts["p"].notna().all()
    for table in core.associate(run, outcome="arm"), core.associate(run.scores, data.phenotype, outcome="arm"):
        assert table["p"].isna().all()
        assert table["note"].str.contains("'Plate'").all()
    tracks = track_tests(run, Clustering(), 2, ["arm", "Plate", "age"])
    assert tracks["p"].isna().tolist() == [True, False, False]
    assert tracks.at["age", "test"] == "Mantel-Haenszel test within 'Plate'"
    core.save_run(run, tmp_path / "run")
    assert main(["groups", str(tmp_path / "run"), "--group", "arm", "--out", str(tmp_path / "groups")]) == 0
    assert "'Plate'" in capsys.readouterr().err


def test_only_the_group_with_a_batch_of_its_own_loses_its_p():
    data = few_sets(Noise(0))
    data.phenotype = data.phenotype.assign(kind=[*"ab"] * 20 + ["c"] * 20, batch=np.repeat([*"XYZ"], 20))
    run = data.run("zscore", reference=None)
    result = core.groups(run, "kind", against="a")
    assert result.contrast("c")["p"].isna().all()
    assert "'c' in 'kind' cannot be told" in result.caution
    alone = core.groups(run, "kind", against="a", subset=["kind=a", "kind=b"], covariates=["batch"])
    np.testing.assert_allclose(*(each.contrast("b")["effect"].sort_index() for each in (result, alone)))


def test_an_unbalanced_batch_is_a_covariate_and_a_true_effect_survives_it():
    data = few_sets(Noise(0, 90, 30).in_batches())
    data.values.iloc[:20, 30:] += 1
    run = data.run(survival="time,event")
    assert run.pathways["fdr_reference"].idxmin() == "P0"
    assert run.pathways.at["P0", "fdr_reference"] < 0.01
    named = core.associate(run, survival="time,event", covariates="batch")
    np.testing.assert_allclose(run.pathways["p"], named["p"], rtol=1e-6)
    assert "adjusted for, batch" in methods_paragraph(run)
    design = design_of(run, ModelSpec(run.settings))
    assert by_pathway(run, design, "P1").comparisons[""].test.name == "stratified log-rank test"
    assert by_column(run, design, run.phenotype["arm"]).comparisons[""].test.name == "log-rank test"


def test_clusters_of_pathways_chosen_on_a_column_are_not_tested_against_it():
    run = Noise(0).run("zscore", survival="time,event")
    how = Clustering(least_auc=0.55)
    assert track_tests(run, how, 2, ["arm", "age"])["p"].isna().tolist() == [True, False]
    assert track_tests(run, Clustering(), 2, ["arm"])["p"].notna().all()
    run = Noise(0).run("zscore", survival="time,event", reference=None)
    how = Clustering(most_fdr=run.pathways["fdr"].max() - 1e-6)
    design, clusters = design_of(run, ModelSpec(run.settings)), cut_samples(run, how, 2)
    assert by_clusters(run, design, clusters, chosen_on=chosen_on(run, None, how.most_fdr)).trained
    assert track_tests(run, how, 2, ["event"])["p"].isna().all()
    assert track_tests(run, replace(how, most_fdr=1), 2, ["event"])["p"].notna().all()


def test_a_track_that_goes_with_the_references_is_not_tested_on_scores_measured_from_them():
    data = few_sets(Noise(0, 100, 20))
    data.phenotype["smoker"] = ["no"] * 50 + ["yes"] * 50  # r = 0.5
    run = data.run("pathifier")
    assert track_tests(run, Clustering(), 2, ["smoker", "age"])["p"].isna().tolist() == [True, False]
    assert track_tests(run, Clustering(only=("arm=treated",)), 2, ["smoker"])["p"].notna().all()


def test_the_stratified_track_test_matches_r():
    at = np.arange(60)
    batches, clusters, values = (
        pd.Series(at // 20, name="batch"),
        at * at % 7 % 3,
        pd.Series(at * 5 % 11 % 4 + at // 40),
    )
    # at <- 0:59; mantelhaen.test(factor(at^2 %% 7 %% 3), factor((at * 5) %% 11 %% 4 + at %/% 40), factor(at %/% 20))
    test = compare_with_clusters(values, clusters, batches, grouping=True)
    assert (test.statistic, test.degrees_of_freedom, test.p) == pytest.approx((20.47019, 8, 0.0086962598))
