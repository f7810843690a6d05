"""The compiled kernels against plain library versions."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import lars_path

from pathtracer_core.methods.aespca.lasso import best_on_path
from pathtracer_core.methods.lanczos import EXACT, N_THRESHOLDS, ROUGH, best_components, first_axis
from pathtracer_core.methods.superpca.selection import SHORTLIST, Outcome, Searches
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.regression import restrict, score_statistics
from tests.sparse.cohorts import OUTCOMES, phenotype

seeds = st.integers(0, 10_000)


def correlated(n_genes, n_samples, random):
    values = random.normal(size=(n_genes, 3)) @ random.normal(size=(3, n_samples))
    return values + random.normal(size=(n_genes, n_samples))


@given(seeds, st.integers(2, 60), st.integers(8, 80), st.sampled_from([0.5, 4.0]))
def test_lasso_takes_the_best_breakpoint_of_the_whole_path(seed, n_genes, n_samples, price):
    values = correlated(n_genes, n_samples, np.random.default_rng(seed))
    gram = values @ values.T
    target = np.linalg.eigh(gram)[1][:, -1].copy()
    path = lars_path(values.T * np.abs(target), target @ values, method="lasso")[2].T * np.abs(target)
    path[np.abs(path) < 1e-12] = 0  # scikit-learn leaves rounding in a gene that drops out
    bic = np.square((target - path) @ values).sum(axis=1) + price * np.count_nonzero(path, axis=1)
    ours = best_on_path(gram, target, np.ones(n_genes, bool), price)
    np.testing.assert_allclose(ours, path[bic.argmin()], atol=1e-7)  # rounding, over dozens of steps


@given(seeds, st.integers(2, 300), st.integers(3, 300))
def test_first_axis_of_noise_whose_eigenvalues_crowd(seed, n_genes, n_samples):
    values = np.random.default_rng(seed).normal(size=(n_genes, n_samples))
    axis, expected = first_axis(values @ values.T), np.linalg.svd(values, full_matrices=False)[0][:, 0]
    np.testing.assert_allclose(axis * np.sign(axis @ expected), expected, atol=1e-7)  # the tolerance over the gap


def test_first_axis_is_found_among_unrelated_groups_of_opposed_genes():
    gram = np.kron(np.diag([1.0, 1.1]), [[1.0, -1.0], [-1.0, 1.0]])
    np.testing.assert_allclose(np.abs(first_axis(gram)), [0, 0, 0.5**0.5, 0.5**0.5], atol=1e-9)


@pytest.mark.parametrize("n_genes", [5, 6, 19, 20, 21, 60, 499, 700])
def test_thresholds_follow_the_quantiles_of_capped_gene_scores(n_genes):
    random = np.random.default_rng(n_genes)
    values = correlated(n_genes, 30, random)
    effects, spreads = random.normal(size=(1, n_genes)), random.uniform(1, 2, (1, n_genes))
    strengths = np.abs(effects[0]) / (spreads[0] + np.median(spreads))
    capped = np.minimum(strengths, np.quantile(strengths, 1 - 5 / n_genes))
    sets = np.unique([capped + 1e-6 > cut for cut in np.quantile(np.sort(capped)[-500:], np.arange(20) / 20)], axis=0)

    loadings = best_components(values @ values.T, effects, spreads, effects, 5, N_THRESHOLDS, EXACT)[0]
    np.testing.assert_array_equal(np.unique(loadings[: len(sets)] != 0, axis=0), sets)
    assert not loadings[len(sets) :].any()
    for axis in loadings[: len(sets)]:
        assert np.linalg.norm(axis @ values) == pytest.approx(np.linalg.norm(values[axis != 0], 2))


@pytest.mark.parametrize("covariates", [None, "age"])
@pytest.mark.parametrize("kind", OUTCOMES)
def test_a_folds_search_is_that_of_the_other_rows_alone(kind, covariates):
    random = np.random.default_rng(0)
    values = correlated(600, 60, random)
    table = phenotype(values[0] / 2, [f"S{i}" for i in range(60)], random).assign(age=values[1] + random.random(60))
    table["time"] = (table["time"].rank() // 3) + 1  # ties
    design = build_design(table, Settings(**OUTCOMES[kind], covariates=covariates))
    training, whole = [np.flatnonzero(np.arange(60) % 3 != fold) for fold in range(3)], Outcome.of(design)
    together = Searches.of(whole, training, 5).best(whole.adjust(values.copy()))[0]
    for loadings, rows in zip(together[1:], training, strict=True):
        outcome = Outcome.of(restrict(design, rows))
        own = outcome.adjust(values.take(rows, axis=1))
        statistics = np.array([*score_statistics(own, outcome.null), own @ outcome.residuals])[:, None]
        axes = best_components(own @ own.T, *statistics, 5, SHORTLIST, ROUGH)[0]
        expected = axes[outcome.wald(axes @ own).argmax()]
        np.testing.assert_allclose(loadings, expected * np.sign(expected @ statistics[2, 0]), atol=1e-9)
