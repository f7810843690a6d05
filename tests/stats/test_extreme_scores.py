"""One far score must not make a finding, and a rare group of far scores must not be lost."""

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from benchmarks.extreme_scores import rare_group_p, shuffled_screens
from pathtracer_core.downstream.wording import methods_paragraph

SAMPLES = [f"s{at}" for at in range(60)]
PHENOTYPE = pd.DataFrame(
    {"time": np.arange(1.0, 61), "event": np.arange(1, 61) % 2, "size": [9, *np.cos(np.arange(59))]}, SAMPLES
)
ESTIMATES = ["n", "events", "coef", "se", "ci_low", "ci_high", "p"]


def scores_with_a_far_one():
    """The patient who dies first has the far scores."""
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(3, 60)), ["noise", "signal", "gap"], SAMPLES)
    scores.loc["signal"] -= np.arange(60) / 15
    scores["s0"] = [30, 30, np.nan]
    return scores


def run_with_a_far_sample(method, **options):
    values = pd.DataFrame(np.random.default_rng(1).normal(8, 1, (40, 60)), [f"G{at}" for at in range(40)], SAMPLES)
    values.iloc[:10, 0] += 9
    sets = {"far": list(values.index[:10]), "plain": list(values.index[10:20])}
    return core.score(values, sets, PHENOTYPE, method=method, survival="time,event", transform="none", **options)


@pytest.mark.parametrize("outcome", [{"survival": "time,event"}, {"outcome": "size"}])
def test_the_whole_row_is_that_of_the_model_without_the_extreme_patient(outcome):
    scores = scores_with_a_far_one()
    table, without = (core.associate(each, PHENOTYPE, **outcome) for each in (scores, scores.drop(columns="s0")))
    pd.testing.assert_series_equal(table.loc["noise", ESTIMATES], without.loc["noise", ESTIMATES])
    note, _, first_p = table.at["noise", "note"].partition("; with it, p = ")
    assert note == "fitted without the extreme score of 's0'"
    assert float(first_p) < 1e-3 < 0.05 < table.at["noise", "p"]


def test_a_signal_keeps_its_extreme_patient_and_a_gap_costs_one_sample():
    table = core.associate(scores_with_a_far_one(), PHENOTYPE, survival="time,event")
    assert table.loc[["signal", "gap"], ["n", "note"]].to_numpy().tolist() == [[60, ""], [59, ""]]
    assert table.index[table["fdr"] < 0.05].tolist() == ["signal"]


def test_of_two_extreme_patients_only_the_one_who_makes_the_p_is_set_aside():
    scores = scores_with_a_far_one().loc[["noise"]].assign(s8=32.0)
    row = core.associate(scores, PHENOTYPE, survival="time,event").loc["noise"]
    assert (row["n"], row["note"].split(";")[0]) == (59, "fitted without the extreme score of 's0'")


def test_shuffles_keep_every_patient():
    table = core.associate(scores_with_a_far_one(), PHENOTYPE, survival="time,event", permutations=200)
    assert (table.at["noise", "n"], table.at["noise", "note"]) == (60, "")


def test_a_rare_group_at_high_risk_is_found():
    assert (rare_group_p(200, size=6, shift=12, hazard_ratio=6, trials=200) < 0.05).mean() > 0.8


def test_shuffled_outcomes_seldom_give_a_finding_on_scores_with_long_tails():
    scores = np.random.default_rng(0).lognormal(size=(200, 60))
    p, plain = (shuffled_screens(scores, PHENOTYPE["time"], PHENOTYPE["event"], 40, plain=each) for each in (0, 1))
    assert (p < 0.05).mean() < 0.06
    assert (p < 1e-4).mean() < 5e-4 < (plain < 1e-4).mean()


def test_a_single_cox_model_and_the_methods_agree_with_the_screen():
    run = run_with_a_far_sample("zscore")
    row = core.associate(run, survival="time,event").loc["far"]
    model = core.cox(run, "far")
    assert (row["n"], model.n) == (59, 59)
    np.testing.assert_allclose(model.table.loc[0, ["coef", "se"]].tolist(), row[["coef", "se"]].tolist())
    both = core.cox(run, ["plain", "far"])
    assert both.table["note"].tolist() == ["", "fitted without the extreme score of 's0'"]
    assert core.cox(run, "plain").n == 60
    assert "For 1 of the pathways, one sample whose extreme score" in methods_paragraph(run)


def test_superpcas_effect_comes_from_the_same_patients_as_its_p():
    run = run_with_a_far_sample("superpca")
    row = core.associate(run, survival="time,event").loc["far"]
    assert (row["n"], row["note"], core.cox(run, "far").n) == (60, "", 60)
    assert row["p"] == run.pathways.at["far", "p"] > 0.001
