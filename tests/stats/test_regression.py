from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chi2

from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.association import associate
from pathtracer_core.stats.models.quick_fits import quick_fits
from pathtracer_core.stats.models.regression import (
    fit_each,
    likelihood_ratios,
    prepare,
    restrict,
    score_statistics,
    shuffled_score_statistics,
    wald_statistics,
)
from tests.stats.r_results import COHORT, OUTCOMES, SCORES, R, assert_agrees, model

COVARIATES = {"alone": (), "adjusted": ("age", "sex", "stage")}
each_kind = pytest.mark.parametrize("kind", OUTCOMES)


def from_r(prefix):
    return [R[f"{prefix} {score}"] for score in SCORES.index]


def test_the_cohort_has_ties_and_times_of_zero():
    assert set(COHORT.query("time == 0")["event"]) == {0, 1}
    assert COHORT.query("event == 1")["time"].duplicated().sum() > 50


@each_kind
@pytest.mark.parametrize("terms", COVARIATES)
def test_agrees_with_r(kind, terms):
    design, settings = model(kind, covariates=COVARIATES[terms])
    table = associate(SCORES, design, settings)
    assert_agrees(table[["coef", "se", "ci_low", "ci_high", "p"]], from_r(f"{kind} {terms}"))
    assert_agrees(wald_statistics(SCORES.to_numpy(), design), table["coef"] / table["se"])
    assert_agrees(np.divide(*score_statistics(SCORES.to_numpy(), prepare(design))), from_r(f"gene {kind} {terms}"))


@each_kind
def test_interactions_agree_with_r(kind):
    table = associate(SCORES, *model(kind, covariates="age", interaction="sex"))
    assert_agrees(table[["coef_interaction", "se_interaction", "p_interaction"]], from_r(f"{kind} sex"))
    assert_agrees(table["p"], associate(SCORES, *model(kind, covariates=("age", "sex")))["p"])
    joint = associate(SCORES, *model(kind, covariates="age", interaction="stage"))
    assert_agrees(joint["p_interaction"], from_r(f"{kind} stage"))
    assert joint["coef_interaction"].isna().all()


def test_breslow_agrees_with_r():
    fits = fit_each(SCORES.to_numpy(), prepare(model("survival")[0], ties="breslow"))
    assert_agrees(np.c_[fits.coef, fits.se] * SCORES.std(axis=1).to_numpy()[:, None], from_r("breslow"))


@each_kind
def test_gene_scores_are_in_the_genes_units(kind):
    design, _ = model(kind)
    power = -1 if kind == "continuous" else 1
    expected = np.array(score_statistics(SCORES.to_numpy(), design)) * 10.0**power
    assert_agrees(score_statistics(SCORES.to_numpy() * 10 + 3, design), expected)


@given(st.sampled_from(list(OUTCOMES)), st.integers(0, 1000), st.integers(8, 150), st.floats(0, 3))
def test_fast_statistics_match_full_fits_in_any_order(kind, seed, n, strength):
    random = np.random.default_rng(seed)
    cohort = COHORT.iloc[np.append([0, 1, 2, 3, 4, 5], 6 + random.permutation(144))[:n]]
    design, _ = model(kind, cohort)
    signal = -np.log1p(design.time) if kind == "survival" else design.response / design.response.std()
    scores = random.standard_t(2, (20, n)) + strength * signal
    expected = fit_each(scores, design).z
    assert_agrees(wald_statistics(scores, design), expected)
    assert_agrees(fit_each(scores[:, ::-1] * 1e-6, model(kind, cohort[::-1])[0]).z, expected)


@each_kind
def test_failed_fits_say_why_and_are_never_hits(kind):
    cohort = COHORT.assign(time=COHORT["time"] + np.arange(150) / 1000)
    perfect = {
        "survival": -cohort["time"],
        "binary": cohort["response"] + cohort["weak"] / 20,
        "continuous": cohort["size"],
    }
    scores = pd.DataFrame(
        {
            "constant": 0.0,
            "collinear": (cohort["age"] / 7).astype(np.float32),
            "separation": perfect[kind],
            "too few": np.nan,
            "": cohort["strong"],
        }
    ).T
    for shuffles in 0, 99:
        table = associate(scores, *model(kind, cohort, covariates="age", permutations=shuffles))
        assert all(reason in note for reason, note in table["note"].items())
        assert_agrees(table["p"][:4], [1, np.nan, np.nan, np.nan])
        assert table["coef"][:4].isna().all()
        assert table.loc["", "p"] <= 0.01
        assert table.loc["", "note"] == ""
    assert np.isnan(wald_statistics(scores.to_numpy()[[0, 2]], model(kind, cohort)[0])).all()


@pytest.mark.parametrize(("kind", "column"), [("survival", "event"), ("binary", "response")])
def test_a_score_that_marks_only_patients_without_events_separates(kind, column):
    marked = ((COHORT[column] == 0) & (COHORT["sex"] == "m")).to_numpy(float)[None]
    assert fit_each(marked, model(kind)[0]).notes[0].startswith("separation")
    assert np.isnan(wald_statistics(marked, model(kind)[0])).all()


@pytest.mark.parametrize("level", ["0", "IV"], ids=["as the reference", "as another level"])
@pytest.mark.parametrize(("kind", "column"), [("survival", "event"), ("binary", "response")])
def test_a_level_without_events_counts_for_nothing(kind, column, level):
    rare = (COHORT[column] == 0) & (COHORT["age"] > 68)
    cohort = COHORT.assign(stage=COHORT["stage"].mask(rare, level))
    with_level = fit_each(SCORES.to_numpy(), model(kind, cohort, covariates="stage")[0])
    without = fit_each(SCORES.to_numpy()[:, ~rare], model(kind, cohort[~rare], covariates="stage")[0])
    assert_agrees([with_level.coef, with_level.se, with_level.p], [without.coef, without.se, without.p])
    assert_agrees(
        quick_fits(np.array(SCORES, order="C"), prepare(model(kind, cohort, covariates="stage")[0])), without.z
    )


@each_kind
def test_missing_scores_leave_out_their_samples(kind):
    scores, known = SCORES.copy(), (COHORT["stage"] != "I").to_numpy()
    scores.loc["weak", ~known] = np.nan
    table = associate(scores, *model(kind, covariates="stage"))
    alone = associate(SCORES.loc[["weak"], known], *model(kind, COHORT[known], covariates="stage"))
    shown = ["n", "events", "coef", "se", "ci_low", "p"]
    assert_agrees(table.loc["weak", shown], alone[shown])
    assert table.loc["strong", "n"] == 150


def test_permutation_p_is_that_of_all_orders():
    cohort = COHORT[:7]
    x, y = cohort["weak"].to_numpy(), (cohort["size"] - cohort["size"].mean()).to_numpy()
    exact = np.mean([abs(y @ order) >= abs(y @ x) - 1e-9 for order in permutations(x)])
    table = associate(SCORES.iloc[:, :7], *model("continuous", cohort, permutations=20_000))
    assert table.loc["weak", "p"] == pytest.approx(exact, abs=0.011)  # three standard errors


@each_kind
def test_permutations_hold_their_level_under_confounding(kind):
    cohort = COHORT.assign(confounder=COHORT["strong"])
    noise = np.random.default_rng(0).normal(size=(2000, 150))
    scores = pd.DataFrame(noise + COHORT["strong"].to_numpy())
    design, settings = model(kind, cohort, covariates="confounder", permutations=499)
    table = associate(scores, design, settings, workers=1)
    assert 0.035 <= np.mean(table["p"] <= 0.05) <= 0.065  # three standard errors
    pd.testing.assert_frame_equal(associate(scores, design, settings, workers=3), table, check_exact=True)


def test_progress_can_cancel():
    def cancel(stage, fraction):
        if stage == "Shuffling outcomes":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        associate(SCORES, *model("survival", permutations=100_000), progress=cancel)


@pytest.mark.parametrize(
    ("patient", "n", "hits", "first"), [("none", 320, 14, "WP1559"), (None, 287, 39, "WP453")], ids=["paper", "default"]
)
def test_kidney_case_study(shared, patient, n, hits, first):
    folder = shared / "data/cohorts/kirp_scores"
    phenotype = pd.read_csv(folder / "phenotype.tsv", sep="\t", index_col=0)
    scores = pd.read_csv(folder / "scores.tsv.gz", sep="\t", index_col=0)[phenotype.index]
    settings = Settings(
        survival="os_days,os_event", interaction="sex", patient=patient, normal=("none",) if patient else ()
    )
    table = associate(scores, build_design(phenotype, settings), settings)
    assert table["n"].value_counts().to_dict() == ({n: 423} if patient else {n: 422, n - 1: 1})  # one extreme score
    assert (table["p_interaction"] < 0.05).sum() == hits
    assert table["p_interaction"].idxmin() == first
    if patient:
        r = pd.read_csv(shared / "reference/cox_kirp_sex_interaction.tsv", sep="\t", index_col=0).loc[table.index]
        per_unit = table[["coef_interaction", "se_interaction"]].div(scores.std(axis=1), axis=0)
        # R stopped at its default tolerance, and both files hold seven digits.
        np.testing.assert_allclose(per_unit.assign(p=table["p_interaction"]), r, rtol=1e-6, atol=1e-6)
        assert round(table.loc[first, "p_interaction"], 4) == 0.0057


@pytest.mark.parametrize("outcome", [{"survival": "t,e"}, {"outcome": "t"}, {"outcome": "e"}])
def test_shuffling_the_model_is_shuffling_the_values(outcome):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"t": random.exponential(size=200), "e": random.integers(2, size=200), "age": random.random(200)}
    )
    null, values = prepare(build_design(table, Settings(**outcome, covariates="age"))), random.normal(size=(30, 200))
    values -= values.mean(axis=1, keepdims=True)
    rows = random.permutation(200)
    effects, spreads = shuffled_score_statistics(values, null, rows[None])
    expected = score_statistics(values[:, np.argsort(rows)], null)
    np.testing.assert_allclose(effects[0], expected[0], atol=1e-6)  # the null model's own convergence
    excess = (spreads[0] / expected[1]) ** 2 - 1
    assert excess.min() > -1e-9
    # The Cox term that is left out averages the sum of 1 / (number at risk) over the events, out of one per event.
    omitted = (table.sort_values("t")["e"] / np.arange(200, 0, -1)).sum() / table["e"].sum()
    assert excess.mean() == pytest.approx(omitted if "survival" in outcome else 0, rel=0.4, abs=1e-9)


@each_kind
@pytest.mark.parametrize("terms", COVARIATES)
def test_float32_scores_give_four_digits_of_the_wald_statistic(kind, terms):
    scores = np.random.default_rng(0).gamma(2, size=(50, len(COHORT)))
    design, _ = model(kind, covariates=COVARIATES[terms])
    np.testing.assert_allclose(
        wald_statistics(scores.astype(np.float32), design), fit_each(scores, design).z, atol=5e-4
    )


@pytest.mark.parametrize("terms", COVARIATES)
def test_likelihood_ratios_are_those_of_full_fits(terms):
    design, _ = model("binary", covariates=COVARIATES[terms])
    scores = np.vstack([SCORES + 5, np.ones(len(COHORT)), design.response])
    assert_agrees(chi2.sf(likelihood_ratios(scores, prepare(design)), 1), fit_each(scores, design).p)


@pytest.mark.parametrize("kind", ["survival", "binary"])
@given(st.integers(0, 2**32), st.sampled_from([12, 30, 150]), st.sampled_from([0.3, 3, 30]))
def test_quick_fits_give_the_solver_s_statistic_or_its_failure(kind, seed, n, effect):
    rng = np.random.default_rng(seed)
    design = restrict(model(kind, covariates=COVARIATES["adjusted"])[0], rng.permutation(len(COHORT))[:n])
    scores = rng.standard_t(3, (9, n)) + effect * rng.random((9, 1)) * design.response
    scores[0] = design.covariates[:, 0] + 1e-4 * scores[0]
    np.testing.assert_allclose(wald_statistics(scores, design), fit_each(scores, design).z, rtol=1e-5, atol=1e-6)
