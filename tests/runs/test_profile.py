from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pathtracer_core as core
from pathtracer_core.downstream.profile import Sample, profile, summary
from pathtracer_core.settings import METHOD_NAMES
from pathtracer_core.stats.normal_range import reach, without_each

#: Scores are stored as float32.
CLOSE = {"rtol": 1e-4, "atol": 1e-5}


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_pathways_are_ranked_by_how_far_the_score_or_the_genes_lie_from_the_cohorts(runs, method):
    run = runs[method]
    scores, normal = run.scores, run.phenotype["tissue"] == "normal"
    name = run.samples[~normal][3]
    table = profile(Sample(run, name))
    for column, group in ("z", scores.loc[:, normal]), ("z_cohort", scores.loc[:, ~normal]):
        z = (scores[name] - group.mean(axis=1)) / np.maximum(group.std(axis=1), scores.std(axis=1) / 10)
        np.testing.assert_allclose(table[column], z[table.index], **CLOSE)
    for pathway, row in table.iterrows():
        tumours = scores.loc[pathway, ~normal]
        assert row["percentile"] == pytest.approx(stats.percentileofscore(tumours, tumours[name], kind="mean"))
        genes = stats.zscore(run.cohort.expression.loc[run.genes(pathway), ~normal].to_numpy(float), axis=1, ddof=1)
        distances = stats.zscore(np.log(np.abs(genes).mean(axis=0)), ddof=1)
        assert row["z_genes"] == pytest.approx(distances[3], abs=1e-4)
        assert row["unusual"] == max(abs(row["z_cohort"]), row["z_genes"])
    assert table["unusual"].is_monotonic_decreasing
    assert ("low" in table) == (method == "pathtracer")


@pytest.mark.parametrize(("shifts", "direction"), [([3], "up"), ([-3], "down"), ([3, -3], "mixed")])
@pytest.mark.parametrize("method", ["pathtracer", "aespca", "gsva"])
def test_a_change_planted_in_one_patient_comes_first(simulated, runs, method, shifts, direction):
    run = runs[method]
    tumours, planted = simulated.expression.loc[:, ~run.references], run.pathways.index[-1]
    new, genes = tumours.iloc[:, 5].astype(float).to_frame("new"), run.genes(planted)
    new.loc[genes, "new"] += np.resize(shifts, len(genes)) * tumours.loc[genes].std(axis=1)
    first = profile(Sample(run, "new", core.project(run, new))).iloc[0]
    assert (first.name, first["direction_cohort"]) == (planted, direction)


def test_a_placed_sample_gets_the_profile_that_it_has_in_the_run(simulated, runs):
    run = runs["pathtracer"]
    name = run.samples[7]
    own, placed = (
        profile(Sample(run, name)),
        profile(Sample(run, name, core.project(run, simulated.expression[[name]]))),
    )
    same = own.columns.drop("percentile")  # a score that is placed again may round to either side of itself
    pd.testing.assert_frame_equal(placed[same], own[same], atol=1e-3)


def test_each_cell_is_set_against_the_rest_of_its_row():
    values = np.random.default_rng(0).normal(size=(3, 6))
    others = np.stack([np.delete(values, at, axis=1) for at in range(6)], axis=1)
    np.testing.assert_allclose(without_each(values), [others.mean(axis=2), others.std(axis=2, ddof=1)])


@pytest.mark.parametrize("n", [4, 10, 40])
def test_few_new_references_pass_the_reach_on_any_pathway(n):
    random, passed = np.random.default_rng(0), []
    for _ in range(200):
        old, new = np.split(random.normal(size=(50, n + 20)), [n], axis=1)
        z = (new - old.mean(axis=1, keepdims=True)) / old.std(axis=1, ddof=1, keepdims=True)
        passed.append(np.abs(z).max(axis=0) > reach(old, old, np.zeros(50), one_sided=False))
    assert 0 < np.mean(passed) < 0.05


@pytest.mark.parametrize("method", ["pathtracer", "pathifier"])
def test_lung_tumours_are_deregulated_each_in_their_own_way_and_held_out_normals_are_not(lung, method):
    expression, phenotype = lung
    normals, tumours = (phenotype.index[phenotype["tissue"] == kind] for kind in ("normal", "tumour"))
    held_out = []
    for left in normals[::3], normals[1::3], normals[2::3]:
        used = normals.drop(left).append(tumours[:100])
        run = core.score(expression[used], "hallmark", phenotype.loc[used], method=method, reference="tissue=normal")
        placed = core.project(run, expression[left])
        held_out += [profile(Sample(run, name, placed))["deregulated"].any() for name in placed.scores]
    assert np.mean(held_out) <= 0.1
    tables = [profile(Sample(run, name)) for name in tumours[:40]]
    assert pd.Series([table.index[0] for table in tables]).value_counts(normalize=True).max() <= 0.25
    assert np.mean([table["deregulated"].any() for table in tables]) > 0.8


@pytest.fixture(scope="module")
def lung(shared):
    folder = shared / "data/cohorts/tcga_luad"
    expression, phenotype = (
        pd.read_csv(folder / name, sep="\t", index_col=0) for name in ("expression.tsv.gz", "phenotype.tsv")
    )
    genes = {gene for found in core.read_gene_sets("hallmark").values() for gene in found.genes}
    return expression[expression.index.isin(genes)], phenotype[["tissue"]]


@pytest.mark.parametrize(
    ("normals", "tumours", "told"), [(2, 20, "It takes references from 3"), (12, 1, "deregulated")]
)
def test_a_run_with_hardly_any_references_or_other_samples_still_gives_a_profile(simulated, normals, tumours, told):
    kinds = simulated.phenotype[["tissue"]]
    chosen = pd.concat([kinds.query("tissue == 'normal'")[:normals], kinds.query("tissue == 'tumour'")[:tumours]])
    run = core.zscore(simulated.expression[chosen.index], simulated.gene_sets, chosen, reference="tissue=normal")
    table = profile(Sample(run, chosen.index[-1]))
    assert table["unusual"].is_unique
    assert np.isfinite(table["unusual"]).all()
    assert ("deregulated" in table) == (normals >= 3)
    assert told in summary(run, table)


def test_references_on_one_point_give_finite_sds(runs):
    run = runs["pathtracer"]
    scores = run.scores.copy()
    scores.loc[:, run.references] = 0
    name = run.samples[~run.references][0]
    table = profile(Sample(replace(run, layers={**run.layers, "scores": scores}), name))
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
