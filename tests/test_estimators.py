import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import pathtracer_core
from pathtracer_core import AESPCA, GSVA, InputError, Pathifier, PathTracer, SsGSEA, SuperPCA, ZScore
from tests.sparse.cohorts import planted

EXPRESSION, GENE_SETS, PHENOTYPE = planted()
X, CASE = EXPRESSION.T, PHENOTYPE["case"]

each_transformer = pytest.mark.parametrize(
    "transformer", [PathTracer, Pathifier, AESPCA, SuperPCA, SsGSEA, GSVA, ZScore]
)


@pytest.mark.parametrize(
    ("estimator", "method", "settings", "layer"),
    [
        (PathTracer(GENE_SETS, curve_fit="published"), "pathtracer", {"reference": "case=0", "fit": "published"}, ""),
        (Pathifier(GENE_SETS, reference=1, min_sd=2), "pathifier", {"reference": "case=1", "min_sd": 2}, ""),
        (AESPCA(GENE_SETS, plain_pca=True), "aespca", {"plain_pca": True}, ""),
        (SuperPCA(GENE_SETS, seed=3), "superpca", {"outcome": "case", "seed": 3}, "_cv"),
        (SsGSEA(GENE_SETS), "ssgsea", {}, ""),
        (GSVA(GENE_SETS, min_genes=3), "gsva", {"min_genes": 3}, ""),
        (ZScore(GENE_SETS), "zscore", {}, ""),
    ],
)
def test_a_clone_gives_the_scores_of_the_function(estimator, method, settings, layer):
    run = getattr(pathtracer_core, method)(EXPRESSION, GENE_SETS, PHENOTYPE, **settings)
    features = clone(estimator).set_output(transform="pandas").fit_transform(X, CASE)
    pd.testing.assert_frame_equal(features, run.layers[f"scores{layer}"].T, check_names=False)


@each_transformer
def test_cross_validation_of_a_pipeline_finds_the_signal(transformer):
    pipeline = make_pipeline(transformer(GENE_SETS), LogisticRegression())
    y = X.iloc[:, :8].mean(axis=1) > 0  # the planted genes
    assert cross_val_score(pipeline, X, y, cv=3, scoring="roc_auc", error_score="raise").mean() > 0.85


@each_transformer
def test_a_sample_scores_the_same_alone_and_with_its_genes_in_another_order(transformer):
    fitted = transformer(GENE_SETS).fit(X[:90], CASE[:90])
    np.testing.assert_allclose(fitted.transform(X.iloc[[95], ::-1])[0], fitted.transform(X[90:])[5], atol=1e-5)


@pytest.mark.parametrize("transformer", [PathTracer, Pathifier, AESPCA, SsGSEA, GSVA, ZScore])
def test_fit_transform_is_fit_then_transform(transformer):
    estimator = transformer(GENE_SETS)
    np.testing.assert_allclose(estimator.fit_transform(X, CASE), estimator.transform(X), atol=1e-4)  # float32


@each_transformer
def test_a_plain_array_with_gene_names_scores_as_the_frame_does(transformer):
    framed, plain = transformer(GENE_SETS), transformer(GENE_SETS, genes=X.columns)
    expected = framed.fit_transform(X, CASE)
    np.testing.assert_allclose(plain.fit_transform(X.to_numpy(), CASE.to_numpy()), expected, atol=1e-5)  # float32
    np.testing.assert_allclose(plain.transform(X.to_numpy()[:5]), framed.transform(X[:5]), atol=1e-5)


_ALL, _TWO = ({"set": [f"x{place}" for place in range(count)]} for count in (10, 2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("estimator", "does_not_apply", "most"),
    [
        (ZScore(_ALL), None, 0),
        (AESPCA(_ALL), None, 0),
        (PathTracer(_ALL, reference=1), None, 0),
        # Some checks bring two genes, or three that move as one.
        (Pathifier(_ALL, reference=1), "fewer than 3 components", 9),
        (SsGSEA(_TWO), "leaves none to rank it against", 6),
        (GSVA(_TWO), "leaves none to rank it against", 6),
        # Cross-validated on purpose, as scikit-learn's own TargetEncoder is.
        (SuperPCA(_ALL), "fit_transform and transform outcomes not consistent", 3),
    ],
)
def test_scikit_learns_own_checks(estimator, does_not_apply, most):
    results = check_estimator(estimator.set_params(min_genes=2), on_fail=None, on_skip=None)
    failed = {at: str(result["exception"]) for at, result in enumerate(results) if result["status"] == "failed"}
    assert len(results) > 40
    assert len(failed) <= most, {results[at]["check_name"]: reason for at, reason in failed.items()}
    assert all(does_not_apply in reason for reason in failed.values())


def test_a_grid_search_sets_parameters_and_names_further_components():
    pipeline = make_pipeline(AESPCA(GENE_SETS), LogisticRegression())
    best = GridSearchCV(pipeline, {"aespca__components": [2]}, cv=2).fit(X, CASE).best_estimator_
    assert list(best[0].get_feature_names_out()) == [*GENE_SETS, *(f"{name} PC2" for name in GENE_SETS)]
    assert best[-1].n_features_in_ == 12
    assert list(best.feature_names_in_) == list(X.columns)


def test_superpca_hands_the_next_step_no_trace_of_a_random_outcome():
    y = pd.Series(np.random.default_rng(5).normal(size=len(X)), X.index)
    gene_sets = {f"set {i}": list(X.columns.to_series().sample(40, random_state=i)) for i in range(20)}
    estimator = SuperPCA(gene_sets).set_output(transform="pandas")
    assert estimator.fit_transform(X, y).corrwith(y).mean() < 0.1  # the SD of one correlation is 0.09
    assert estimator.transform(X).corrwith(y).mean() > 0.2


def test_survival_in_each_usual_form():
    table = PHENOTYPE[["time", "event"]]
    structured = np.array(list(zip(table["event"], table["time"], strict=True)), [("dead", bool), ("days", float)])
    expected = pathtracer_core.superpca(EXPRESSION, GENE_SETS, PHENOTYPE, survival="time,event").layers["scores_cv"]
    for y in table, table[::-1], table.to_numpy(), structured:
        np.testing.assert_array_equal(SuperPCA(GENE_SETS).fit_transform(X, y), expected.T)


def test_covariates_are_further_columns_of_y():
    run = SuperPCA(GENE_SETS, covariates=["size"]).fit(X, PHENOTYPE[["size", "time", "event"]]).run_
    assert (run.settings.survival, run.settings.covariates) == ("time,event", ("size",))


def test_labels_as_text_flags_or_a_list_and_rows_without_names():
    expected = PathTracer(GENE_SETS).fit_transform(X, CASE)
    for y, reference in (np.where(CASE, "tumour", "normal"), "normal"), (CASE == 0, True), (list(CASE), 0):
        features = PathTracer(GENE_SETS, reference=reference).fit_transform(X.reset_index(drop=True), y)
        np.testing.assert_allclose(features, expected, atol=1e-5)  # float32


def test_a_bootstrap_sample_keeps_its_repeated_rows():
    features = AESPCA(GENE_SETS).fit_transform(X.iloc[[0, *range(len(X))]])
    assert len(features) == len(X) + 1
    np.testing.assert_allclose(features[0], features[1], atol=1e-6)  # float32


@pytest.mark.parametrize(
    ("estimator", "features", "y", "message"),
    [
        (AESPCA(GENE_SETS), X.to_numpy(), None, "Give their names as genes="),
        (AESPCA(GENE_SETS, genes=["A", "B"]), X.to_numpy(), None, "genes has 2 names"),
        (SuperPCA(GENE_SETS), X, None, "requires y"),
        (SuperPCA(GENE_SETS), X, CASE[1:], "120 samples but y has 119"),
        (SuperPCA(GENE_SETS), X, PHENOTYPE, "y has 4 columns"),
        (PathTracer(GENE_SETS), X, PHENOTYPE, "one label per sample"),
        (PathTracer(GENE_SETS, reference="normal"), X, CASE, "No sample has 'normal'"),
    ],
)
def test_bad_input_is_explained(estimator, features, y, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(features, y)


def test_transform_needs_fit():
    with pytest.raises(NotFittedError):
        AESPCA().transform(X)
