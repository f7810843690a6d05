import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.downstream.profile import Sample, profile

#: With the least effect, in SDs, that the published scoring gives.
KNOWN = [("er_ihc", "positive", "negative", "Estrogen", 1.4), ("tp53_status", "wild-type", "mutated", "p53", 0.7)]


@pytest.fixture(scope="module")
def weights(simulated):
    genes = simulated.expression.index[::7][:12]
    return pd.Series([3, 2, 1, 0.5, 4, 1, 1, 2, -2, -1, -0.3, -5], genes)


@pytest.mark.parametrize("graded", [True, False])
def test_the_weighted_z_score_follows_its_formula_in_a_run_and_after_reloading(simulated, weights, tmp_path, graded):
    values, weights = simulated.expression.loc[weights.index].T, weights if graded else np.sign(weights)
    expected = zscore(values @ weights, ddof=1) if graded else zscore(values, ddof=1) @ weights / np.sqrt(len(weights))
    run = core.score(simulated.expression, {"A": {**weights, "NOT_MEASURED": 9}}, method="zscore")
    np.testing.assert_allclose(run.scores.loc["A"], expected, atol=1e-4)  # float32
    core.save_run(run, tmp_path)
    stored = core.load_run(tmp_path)
    assert stored.cohort.gene_sets["A"].weights == weights.to_dict()
    placed = core.project(stored, simulated.expression.iloc[:, [3]])
    assert placed.scores.iloc[0, 0] == pytest.approx(np.asarray(expected)[3], abs=1e-4)


def test_a_new_sample_needs_the_genes_that_weigh_most(simulated, weights):
    run = core.score(simulated.expression, {"A": weights.to_dict()}, method="zscore")
    by_weight = weights.abs().sort_values().index
    new = simulated.expression.iloc[:, :2] + 0.1
    assert core.project(run, new.drop(by_weight[-2:])).scores.isna().all(axis=None)
    assert core.project(run, new.drop(by_weight[:8])).scores.notna().all(axis=None)


@pytest.mark.parametrize(("shift", "direction"), [(2, "up"), (-2, "down")])
def test_a_samples_direction_counts_negative_genes_in_reverse(simulated, weights, shift, direction):
    expression, own = simulated.expression.copy(), simulated.expression.loc[weights.index]
    signs, name = pd.Series([1] * 4 + [-1] * 8, weights.index), expression.columns[0]
    expression.loc[own.index, name] = (own.mean(axis=1) + shift * signs * own.std(axis=1)).astype(own[name].dtype)
    run = core.score(expression, {"A": signs.to_dict()}, method="zscore")
    row = profile(Sample(run, name)).loc["A"]
    assert (row["direction"], np.sign(row["z"])) == (direction, np.sign(shift))


@pytest.mark.parametrize("method", ["ssgsea", "gsva"])
def test_a_walk_subtracts_the_genes_that_a_pathway_lowers(simulated, weights, method):
    sets = {"both": weights.to_dict(), "up": weights.index[:8], "down": weights.index[8:]}
    scores = core.score(simulated.expression, sets, method=method, min_genes=2).scores
    np.testing.assert_allclose(scores.loc["both"], (8 * scores.loc["up"] - 4 * scores.loc["down"]) / 12, atol=1e-6)


def test_weights_follow_their_genes_to_other_ids():
    rna = core.read_expression(ENDOMETRIAL / "rna.tsv.gz").iloc[:, :8].loc[["TP53", "EGFR", "MYC", "ESR1", "PGR"]]
    run = core.score(rna, {"A": {"7157": 2, "1956": -1, "4609": 0.5, "2099": 0}}, method="zscore", min_genes=2)
    assert run.cohort.gene_sets["A"].weights == {"TP53": 2, "EGFR": -1, "MYC": 0.5}


@pytest.mark.parametrize(("last", "message"), [("MYC\thigh", "weight of MYC is 'high'"), ("TP53\t2", "two different")])
def test_a_bad_weight_is_named(tmp_path, last, message):
    (tmp_path / "sets.tsv").write_text(f"pathway\tgene\tweight\nA\tTP53\t1\nA\tEGFR\t-1\nA\t{last}\n")
    with pytest.raises(core.InputError, match=message):
        core.read_gene_sets(tmp_path / "sets.tsv")


def test_progeny_finds_the_pathways_of_er_and_tp53_status_in_breast_tumours(shared):
    folder = shared / "data" / "cohorts" / "tcga_brca"
    run = core.score(folder / "expression.tsv.gz", "progeny", folder / "phenotype.tsv", method="zscore")
    assert len(run.pathways) == 14
    for column, active, inactive, pathway, least in KNOWN:
        means = run.scores.T.groupby(run.phenotype[column]).mean()
        effects = (means.loc[active] - means.loc[inactive]) / run.scores.std(axis=1)
        assert effects[pathway] > least
