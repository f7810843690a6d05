from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pathtracer_core as core
from pathtracer_core.downstream.profile import Sample, profile
from pathtracer_core.settings import METHOD_NAMES

#: Scores are stored as float32.
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@pytest.mark.parametrize("against", ["references", "cohort"])
@pytest.mark.parametrize("method", METHOD_NAMES)
def test_pathways_are_ranked_by_sds_from_the_group(runs, method, against):
    run = runs[method]
    scores, normal = run.layers[run.testable_layer], run.phenotype["tissue"] == "normal"
    name, group = run.samples[~normal][3], scores.loc[:, normal == (against == "references")]
    z = (scores[name] - group.mean(axis=1)) / np.maximum(group.std(axis=1), scores.std(axis=1) / 10)
    table = profile(Sample(run, name), against)
    np.testing.assert_allclose(table["z"], z[table.index], **CLOSE)
    distances = method == "pathtracer" and against == "references"
    assert (table["z"] if distances else table["z"].abs()).is_monotonic_decreasing
    for pathway, row in table.iterrows():
        tumours = scores.loc[pathway, ~normal]
        assert row["percentile"] == pytest.approx(stats.percentileofscore(tumours, tumours[name], kind="mean"))
    assert ("low" in table) == (method == "pathtracer")


@pytest.mark.parametrize(("shift", "direction"), [(3, "up"), (-3, "down")])
def test_a_planted_change_in_a_new_sample_comes_first(simulated, runs, shift, direction):
    run = runs["aespca"]
    normals = simulated.expression.loc[:, run.references]
    new, planted = normals.mean(axis=1).to_frame("new"), run.pathways["n_selected"].idxmax()
    genes = run.genes(planted)
    new.loc[genes, "new"] += shift * normals.loc[genes].std(axis=1)
    first = profile(Sample(run, "new", core.project(run, new)), "references").iloc[0]
    assert (first.name, first["direction"], np.sign(first["z"])) == (planted, direction, np.sign(shift))


def test_references_on_one_point_give_finite_sds(runs):
    run = runs["pathtracer"]
    scores = run.scores.copy()
    scores.loc[:, run.references] = 0
    name = run.samples[~run.references][0]
    table = profile(Sample(replace(run, layers={**run.layers, "scores": scores}), name), "references")
    np.testing.assert_allclose(table["z"], (10 * scores[name] / scores.std(axis=1))[table.index], **CLOSE)


def test_a_run_that_matched_ids_exactly_takes_other_ids_when_asked():
    genes = ["TP53", "EGFR", "MYC", "KRAS", "PTEN"]
    matrix = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (5, 20)), genes).add_prefix("s")
    run = core.aespca(matrix, {"set": genes}, gene_ids="exact")
    by_entrez = matrix.set_axis(["7157", "1956", "4609", "3845", "5728"])
    with pytest.raises(core.InputError) as refusal:
        core.project(run, by_entrez)
    assert refusal.value.setting == "gene_ids"
    np.testing.assert_allclose(core.project(run, by_entrez, gene_ids="auto").scores, run.scores, atol=1e-4)
