"""AES-PCA and SuperPCA through the Python interface: planted signals, invariances and awkward inputs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pathtracer_core
from pathtracer_core.interface.scoring import score
from tests.sparse.cohorts import LITERAL, OUTCOMES, frame, phenotype, planted, selected

METHODS = ["aespca", "superpca"]


def run_on(inputs, method, kind="survival", **options):
    return score(*inputs, method=method, **OUTCOMES[kind], **LITERAL, **options)


def one_set(values, seed=0):
    expression, random = frame(values), np.random.default_rng(seed)
    table = phenotype(np.zeros(values.shape[1]), expression.columns, random)
    return expression, {"set": list(expression.index)}, table


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("method", METHODS)
def test_planted_pathways_and_their_genes_are_found(method, kind):
    inputs = planted(240)
    run = run_on(inputs, method, kind)
    assert run.pathways["p"][["harmful", "protective"]].max() < 1e-5
    assert run.pathways["p"].filter(like="noise").min() > 0.005
    for name in "harmful", "protective":
        assert set(run.pathway_loadings(name)["loading"].abs().nlargest(5).index) <= set(inputs[1][name][:8])


def test_aespca_scores_rise_with_the_genes_and_superpca_scores_with_the_risk():
    unsupervised, supervised = (run_on(planted(), method) for method in METHODS)
    assert unsupervised.pathways["coef"]["harmful"] > 0 > unsupervised.pathways["coef"]["protective"]
    assert (supervised.pathways["coef"][["harmful", "protective"]] > 0).all()
    assert supervised.pathway_loadings("protective")["loading"].sum() < 0


@settings(max_examples=12)
@given(st.integers(0, 1000), st.sampled_from(METHODS), st.sampled_from(list(OUTCOMES)))
def test_order_of_rows_and_columns_and_number_of_workers_change_nothing(seed, method, kind):
    expression, gene_sets, table = planted(50, seed)
    shuffled = expression.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    first = run_on((expression, gene_sets, table), method, kind, workers=1)
    second = run_on((shuffled, dict(reversed(gene_sets.items())), table[::-1]), method, kind, workers=3)
    for name, layer in first.layers.items():  # sums in another order round differently
        pd.testing.assert_frame_equal(second.layers[name], layer, check_like=True, atol=1e-5)
    pd.testing.assert_frame_equal(second.pathways, first.pathways, check_like=True, rtol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_sample_placed_afterwards_gets_its_own_score_back(method):
    run = run_on(planted(), method)
    placed = pathtracer_core.project(run, run.cohort.expression.iloc[:, [7]])
    np.testing.assert_allclose(placed.layers["scores"], run.layers["scores"].iloc[:, [7]], atol=1e-5)  # float32


@pytest.mark.parametrize("n_genes", [19, 20, 21, 60, 1200])
@pytest.mark.parametrize("method", METHODS)
def test_twenty_samples_give_finite_repeatable_loadings(method, n_genes):
    inputs = one_set(np.random.default_rng(n_genes).normal(size=(n_genes, 20)))
    first, second = run_on(inputs, method), run_on(inputs, method)
    assert np.linalg.norm(first.loadings["loading"]) == pytest.approx(1)
    assert first.loadings.equals(second.loadings)
    assert all(np.isfinite(layer.to_numpy()).all() for layer in first.layers.values())
    assert not first.pathways["p"]["set"] < 0.01


@pytest.mark.parametrize("kind", OUTCOMES)
@pytest.mark.parametrize("shape", ["identical samples", "a line", "an outlier", "six samples"])
@pytest.mark.parametrize("method", METHODS)
def test_degenerate_clouds_give_finite_scores(method, shape, kind):
    values = np.random.default_rng(0).normal(size=(12, 30))
    shapes = {
        "identical samples": values[:, np.minimum(np.arange(30), 5)],
        "a line": np.outer(values[:, 0], values[0]),
        "an outlier": values + 1e4 * (np.arange(30) == 3),
        "six samples": values[:, :6],
    }
    run = run_on(one_set(shapes[shape]), method, kind)
    assert all(np.isfinite(layer.to_numpy()).all() for layer in run.layers.values())
    assert run.scores.to_numpy().std() > 0


@pytest.mark.parametrize("method", METHODS)
def test_an_oversized_set_is_skipped_with_its_reason(method):
    expression, gene_sets, table = one_set(np.random.default_rng(0).normal(size=(5001, 12)))
    run = run_on((expression, gene_sets | {"small": gene_sets["set"][:9]}, table), method)
    assert run.skipped.set_index("name")["reason"]["set"] == "with more than 5,000 measured genes"


def test_all_zero_loadings_mean_no_component(monkeypatch):
    """Standardised genes nearly always repay one loading, so the lasso's answer is forced."""
    monkeypatch.setattr("pathtracer_core.methods.aespca.method.best_on_path", lambda gram, *_: np.zeros(len(gram)))
    run = run_on(planted(), "aespca", components=2)
    assert not any(layer.to_numpy().any() for layer in run.layers.values())
    assert run.pathways[["n_selected", "p", "note"]].drop_duplicates().to_numpy().tolist() == [[0, 1, "no component"]]


def test_of_identical_genes_aespca_keeps_the_first_by_name():
    expression, gene_sets, table = planted()
    expression.loc["G0001"], expression.loc["G0002"] = expression.loc["G0000"], 3 - 2 * expression.loc["G0000"]
    genes = selected(run_on((expression, gene_sets, table), "aespca").loadings)["harmful"]
    assert genes & {"G0000", "G0001", "G0002"} == {"G0000"}


def test_further_components_find_further_groups_of_genes():
    random = np.random.default_rng(0)
    values = random.normal(size=(30, 200))
    values[:10] += 3 * random.normal(size=200)
    values[10:15] += 3 * random.normal(size=200)
    run = run_on(one_set(values), "aespca", components=2)
    loadings = run.pathway_loadings("set")
    assert list(run.layers) == ["scores", "scores_pc2"]
    assert list(np.flatnonzero(loadings["loading"] > 0.1)) == list(range(10))
    assert list(np.flatnonzero(loadings["loading_pc2"] > 0.1)) == list(range(10, 15))


def test_components_past_the_rank_are_zero():
    run = run_on(one_set(np.random.default_rng(0).normal(size=(5, 40))), "aespca", components=7, plain_pca=True)
    assert [bool(layer.to_numpy().any()) for layer in run.layers.values()] == [True] * 5 + [False] * 2


@pytest.mark.parametrize("components", [1, 3])
def test_plain_pca_is_the_singular_value_decomposition(components):
    run = run_on(planted(), "aespca", components=components, plain_pca=True)
    axes = np.linalg.svd(run.block("harmful").astype(float))[0][:, :components]
    np.testing.assert_allclose(run.pathway_loadings("harmful"), axes * np.sign(axes.sum(axis=0)), atol=1e-6)


def test_cross_validated_scores_of_noise_do_not_follow_the_outcome():
    expression, _, table = one_set(np.random.default_rng(0).normal(size=(2000, 80)))
    gene_sets = {f"set {i}": list(expression.index[i::40]) for i in range(40)}
    run = run_on((expression, gene_sets, table), "superpca", "continuous")
    seen, unseen = (run.layers[name].T.corrwith(table["size"]).mean() for name in ("scores", "scores_cv"))
    assert seen > 0.3
    assert abs(unseen) < 0.07  # three standard errors of a mean of 40


def test_samples_without_an_outcome_are_scored_and_a_patients_second_sample_shares_a_fold():
    expression, gene_sets, table = planted(60)
    twins = expression.add_suffix("-again")
    table = table.assign(patient="patient " + table.index, tissue="tumour")
    table = pd.concat([table, table.assign(tissue="normal").set_axis(twins.columns)])
    run = run_on((expression.join(twins), gene_sets, table), "superpca", reference="tissue=normal")
    assert (run.pathways["n"] == 60).all()
    for layer in run.layers.values():
        np.testing.assert_allclose(layer[twins.columns], layer[expression.columns], atol=1e-5)


def test_a_covariate_explains_a_signal_away():
    expression, gene_sets, table = planted(300)
    table["size"] = (marker := expression.iloc[:8].mean()) + np.random.default_rng(1).normal(size=300)
    inputs = expression, gene_sets, table.assign(marker=marker.astype(float))
    assert run_on(inputs, "superpca", "continuous").pathways["p"]["harmful"] < 1e-20
    assert run_on(inputs, "superpca", "continuous", covariates="marker").pathways["p"]["harmful"] > 0.05


def test_permutation_p_has_its_floor_and_agrees_with_the_default():
    fitted, counted = (run_on(planted(), "superpca", permutations=count).pathways["p"] for count in (0, 999))
    assert counted["harmful"] == 0.001
    np.testing.assert_allclose(counted, fitted, atol=0.25)  # a middling default p rests on 24 shuffles


def test_separation_gives_a_reason_and_no_p():
    expression, gene_sets, table = planted(40)
    expression.iloc[:8] += (30 * table["case"].to_numpy()).astype("float32")
    row = run_on((expression, gene_sets, table), "superpca", "binary").pathways.loc["harmful"]
    assert np.isnan(row["p"])
    assert "separation" in row["note"]


def test_a_single_event_leaves_one_fold_nothing_to_learn_from():
    expression, gene_sets, table = planted(40)
    table["event"] = (table.index == table["time"].sort_values().index[10]).astype(float)
    run = run_on((expression, gene_sets, table), "superpca")
    assert np.isfinite(run.layers["scores_cv"].to_numpy()).all()
    assert not (run.pathways["p"] < 0.01).any()


def test_a_set_that_varies_only_outside_the_model_is_skipped():
    expression, gene_sets, table = planted(40)
    expression.iloc[:30, 5:], table.iloc[:5, 0] = 1.0, np.nan
    run = run_on((expression, gene_sets, table), "superpca")
    assert "no gene that varies" in run.skipped.set_index("name")["reason"]["harmful"]


def test_a_set_that_varies_in_one_sample_leaves_one_fold_nothing_to_learn_from():
    expression, gene_sets, table = planted(40)
    expression.loc[gene_sets["harmful"]] = (np.arange(40) == 3).astype("float32")
    run = run_on((expression, gene_sets, table), "superpca", "continuous")
    assert run.layers["scores_cv"].loc["harmful"].iloc[3] == 0
    assert not run.pathways["p"]["harmful"] < 0.01
