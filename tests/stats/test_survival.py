import lifelines
import numpy as np
import pandas as pd
import pytest
from lifelines.statistics import multivariate_logrank_test

from pathtracer_core.errors import InputError
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.modelling.survival_groups import survival_by_group, survival_by_score, within_levels
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.null_model import restrict
from pathtracer_core.stats.survival.cox import cox_model
from pathtracer_core.stats.survival.kaplan_meier import kaplan_meier, log_rank
from pathtracer_core.stats.survival.splits import split_score
from tests.stats.r_results import COHORT, R, assert_agrees, model

DESIGN = model("survival")[0]
R_NAMES = {
    "time": "time",
    "at_risk": "n.risk",
    "events": "n.event",
    "censored": "n.censor",
    "survival": "surv",
    "low": "lower",
    "high": "upper",
}


def test_curves_agree_with_r():
    result = survival_by_group(DESIGN, COHORT["stage"])
    assert list(result.curves) == ["I", "II", "III"]
    for stage, curve in result.curves.items():
        for ours, theirs in R_NAMES.items():
            assert_agrees(getattr(curve, ours), R[f"{theirs} {stage}"])
        assert_agrees(result.table.loc[stage, ["median", "median_low", "median_high"]], R[f"median {stage}"])
        assert_agrees(result.at_risk([0, 1, 2.5, 10, 100]).loc[stage], R[f"at risk {stage}"])
        assert set(curve.censor_marks[0]) == set(COHORT.query("stage == @stage and event == 0")["time"])
    assert_agrees([result.test.statistic, result.test.p], R["log-rank"])
    assert_agrees(result.table[["hazard_ratio", "ci_low", "ci_high"]][1:], R["hazard ratios"])
    stratified = log_rank(DESIGN.time, DESIGN.response, *COHORT[["stage", "sex"]].to_numpy().T)
    assert_agrees([stratified.statistic, stratified.p], R["log-rank stratified"])


def test_model_agrees_with_r():
    settings = Settings(survival="time,event", covariates=("age", "sex", "stage"))
    fit = cox_model(build_design(COHORT, settings, reference_levels={"Stage": "ii"}), {"score": COHORT["strong"]})
    estimates = fit.table.query("not reference")
    assert estimates["level"].tolist() == ["", "", "m", "I", "III"]
    assert_agrees(estimates[["coef", "se", "p", "hazard_ratio", "ci_low", "ci_high"]], R["model"])
    assert_agrees([fit.concordance, fit.likelihood_ratio.statistic, fit.likelihood_ratio.p], R["model summary"])
    assert_agrees([*fit.terms["p_proportional"], fit.proportional_hazards.p], R["model zph"])
    assert_agrees(cox_model(model("survival", covariates="stage")[0]).concordance, R["concordance with ties"])
    by_stage = fit.table.query("term == 'stage'").set_index("level").sort_index()
    assert_agrees(by_stage[["n", "events"]], COHORT.groupby("stage")["event"].agg(["size", "sum"]))


def test_model_with_an_interaction_agrees_with_r():
    fit = cox_model(model("survival", covariates="age", interaction="sex")[0], {"score": COHORT["weak"]})
    assert fit.table[["term", "among"]].iloc[-1].tolist() == ["score", "× sex = m"]
    assert_agrees(fit.table[["coef", "se", "p"]].iloc[-1], R["survival sex weak"])


@pytest.mark.parametrize("factor", ["sex", "stage", "male", "age"])
def test_with_an_interaction_each_of_a_scores_ratios_says_whom_it_is_for(factor):
    cohort = COHORT.assign(male=1.0 * (COHORT["sex"] == "m"))
    design = model("survival", cohort, interaction=factor)[0]
    table = cox_model(design, {"score": cohort["weak"]}).table.set_index("among")
    z = (cohort["weak"] - cohort["weak"].mean()) / cohort["weak"].std()
    if factor == "age":
        among = f"at the mean age, {cohort['age'].mean():.4g}"
        slopes = pd.DataFrame({among: z, "× age, per unit": z * (cohort["age"] - cohort["age"].mean())})
    else:
        groups = pd.get_dummies(cohort[factor].map(lambda level: f"in {factor} = {level}".removesuffix(".0")))
        slopes = groups.mul(z, axis=0)
        assert table.loc[groups.columns, "n"].tolist() == groups.sum().tolist()
    terms = slopes.assign(
        time=design.time, event=design.response, **dict(zip("abcd", design.covariates.T, strict=False))
    )
    theirs = lifelines.CoxPHFitter().fit(terms, "time", "event").summary.loc[slopes.columns]
    # lifelines' stopping rule
    np.testing.assert_allclose(table.loc[slopes.columns, ["coef", "se"]], theirs[["coef", "se(coef)"]], atol=2e-4)
    assert "score" not in table.loc[[""], "term"].tolist()


def test_agrees_with_lifelines():
    time, event = DESIGN.time, DESIGN.response
    curve, theirs = kaplan_meier(time, event), lifelines.KaplanMeierFitter().fit(time, event)
    assert_agrees(
        [curve.survival, curve.at_risk], [theirs.survival_function_.iloc[:, 0], theirs.event_table["at_risk"]]
    )
    stage = COHORT["stage"].to_numpy()
    assert_agrees(log_rank(time, event, stage).p, multivariate_logrank_test(time, stage, event).p_value)
    fit = cox_model(model("survival", covariates=("age", "strong"))[0])
    precise = {"precision": 1e-12, "r_precision": 1e-16}
    peer = lifelines.CoxPHFitter().fit(COHORT[["age", "strong", "time", "event"]], "time", "event", fit_options=precise)
    assert_agrees(fit.table[["coef", "se", "p"]], peer.summary[["coef", "se(coef)", "p"]])
    assert_agrees(fit.concordance, peer.concordance_index_)


def test_median_is_the_middle_of_a_step_at_one_half():
    assert kaplan_meier(np.array([1.0, 2, 4, 8]), np.ones(4)).median[0] == 3
    assert np.isnan(kaplan_meier(np.array([1.0, 2, 4, 8]), np.array([1, 0, 0, 0])).median[0])


@pytest.mark.parametrize(("level", "lost"), [("IV", ["IV"]), ("0", ["I", "II", "III"])])
def test_a_group_without_events_has_no_ratio_and_spoils_no_other_term(level, lost):
    rare = (COHORT["event"] == 0) & (COHORT["age"] > 68)
    cohort = COHORT.assign(stage=COHORT["stage"].mask(rare, level))
    table = survival_by_group(DESIGN, cohort["stage"]).table
    assert table.index[table["hazard_ratio"].isna()].tolist() == lost
    assert table.loc[lost, "p"].isna().all()
    assert table.loc[lost, "note"].str.contains("no events").all()
    fits = [cox_model(model("survival", part, covariates=("strong", "stage"))[0]) for part in (cohort, cohort[~rare])]
    assert_agrees(*(fit.table[["coef", "se"]].iloc[0] for fit in fits))


def test_one_group_has_a_curve_and_no_test():
    result = survival_by_group(within_levels(DESIGN, COHORT["sex"])["m"], COHORT["sex"])
    assert result.table["n"].to_dict() == {"m": (COHORT["sex"] == "m").sum()}
    assert np.isnan(result.test.p)


@pytest.mark.parametrize(
    ("split", "sizes"), [("median", [75, 75]), ("tertiles", [50, 50, 50]), ("quartiles", [38, 37, 37, 38])]
)
def test_splits(split, sizes):
    result = survival_by_score(DESIGN, COHORT["strong"], split)
    assert result.table["n"].tolist() == sizes
    assert result.table["hazard_ratio"].is_monotonic_increasing
    assert result.test.p < 1e-4


@pytest.mark.parametrize("split", ["median", "best"])
def test_a_constant_score_is_refused(split):
    with pytest.raises(InputError, match="split"):
        survival_by_score(DESIGN, np.zeros(150), split)


def test_unusable_views_are_refused():
    with pytest.raises(InputError, match="'event' has no events"):
        survival_by_score(DESIGN, COHORT["weak"].where(COHORT["event"] == 0))
    with pytest.raises(InputError, match="too many for a curve each"):
        survival_by_group(DESIGN, COHORT["weak"])
    with pytest.raises(InputError, match="'age' is collinear with 'score'"):
        cox_model(model("survival", covariates="age")[0], {"score": COHORT["age"]})


def test_best_cut_finds_a_planted_step():
    score = np.arange(200.0)
    time = np.random.default_rng(0).exponential(np.where(score >= 140, 0.1, 1))
    design = build_design(pd.DataFrame({"t": time, "e": "dead"}), Settings(survival="t,e"))
    result = survival_by_score(design, score, "best")
    assert result.cuts[0] == pytest.approx(139, abs=5)
    assert result.test.p < 0.001
    assert "corrected" in result.test.name
    assert result.table[["p", "ci_low", "ci_high"]].isna().all(axis=None)


@pytest.mark.slow
def test_best_cut_holds_its_level_where_the_plain_test_does_not():
    design, random = restrict(DESIGN, np.arange(60)), np.random.default_rng(0)
    splits = [split_score(random.normal(size=60), design, "best", seed=seed) for seed in range(1000)]
    level = np.mean([split.corrected.p < 0.05 for split in splits])
    print(f"best cut-point under 0.05: {level:.1%}")
    assert 0.03 <= level <= 0.07  # three standard errors
    assert np.mean([log_rank(design.time, design.response, split.groups.codes).p < 0.05 for split in splits]) > 0.2
