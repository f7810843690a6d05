"""Ways round the gate that keeps scores from being tested against what they were made from."""

import gc
import weakref

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core


def noise(n, n_sets=8, seed=0, prefix="S"):
    random = np.random.default_rng(seed)
    genes, samples = [f"G{at}" for at in range(15 * n_sets)], [f"{prefix}{at:03}" for at in range(n)]
    values = pd.DataFrame(random.normal(8, 1, (len(genes), n)), genes, samples)
    table = pd.DataFrame({"time": random.integers(20, 3000, n), "event": random.integers(2, size=n)}, samples)
    return values, {f"P{at}": genes[15 * at : 15 * at + 15] for at in range(n_sets)}, table


@pytest.mark.parametrize("method", ["pathtracer", "pathifier"])
@pytest.mark.parametrize("reference", ["event=0", "outlook=good"])
def test_survival_has_no_p_when_the_references_are_the_survivors(method, reference):
    values, sets, table = noise(80)
    table["outlook"] = np.where((table["time"] > 1200) & (table["event"] == 0), "good", "poor")
    run = core.score(values, sets, table, method=method, reference=reference, survival="time,event")
    assert run.pathways["p"].isna().all()
    assert run.pathways["note"].str.contains("no valid p").all()
    assert core.survival_curves(run, "P0").table["p_test"].isna().all()


def test_references_that_have_nothing_to_do_with_survival_leave_its_p():
    values, sets, table = noise(80)
    table["arm"] = ["a"] * 20 + ["b"] * 60
    assert core.pathifier(values, sets, table, reference="arm=a", survival="time,event").pathways["p"].notna().all()


@pytest.mark.parametrize(
    "options", [{"method": "pathifier", "reference": "arm=a"}, {"method": "superpca", "outcome": "arm"}]
)
def test_a_runs_table_of_scores_is_tested_as_the_run_is(options, tmp_path):
    values, sets, table = noise(60)
    table["arm"] = ["a"] * 15 + ["b"] * 45
    run = core.score(values, sets, table, **options)
    expected = core.associate(run, outcome="arm")["p"]
    assert expected.notna().all()
    core.save_run(run, tmp_path)
    tables = [run.scores, run.layers["scores"], 2 * run.scores.iloc[::-2], core.load_run(tmp_path).scores]
    del run
    gc.collect()
    for scores in tables:
        pd.testing.assert_series_equal(core.associate(scores, table, outcome="arm")["p"], expected[scores.index])
    assert core.associate(tables[0].iloc[:, 5:], table, outcome="arm")["p"].isna().all()
    assert core.associate(tables[0], table, survival="time,event")["p"].notna().all()


def test_knowing_a_runs_scores_keeps_none_of_its_matrices():
    values, sets, table = noise(30)
    table["arm"] = ["a"] * 10 + ["b"] * 20
    run = core.pathifier((2**values).round(), sets, table, reference="arm=a")
    matrices = [weakref.ref(each) for each in (run.cohort.expression, run.cohort.unlogged)]
    del run
    gc.collect()
    assert [matrix() is None for matrix in matrices] == [True, True]


def other_layer(values, seed, likeness):
    """The same patients, measured again so that each gene correlates this much with the first measurement."""
    return likeness * values + np.sqrt(1 - likeness**2) * np.random.default_rng(seed).normal(size=values.shape)


@pytest.fixture(scope="module")
def discovery():
    values, sets, table = noise(120, 20)
    return core.zscore(values, sets, table, survival="time,event"), values, table


def test_the_runs_own_patients_are_known_by_their_outcomes_under_other_names(discovery):
    run, values, table = discovery
    order, names = np.random.default_rng(1).permutation(120)[:80], [f"N{at}" for at in range(80)]
    again = other_layer(values, 2, 0.1).iloc[:, order].set_axis(names, axis=1)
    assert len(core.project(run, again, table.iloc[order].set_axis(names), align=True).own) == 80


@pytest.mark.parametrize("rounding", [1, 30])
def test_a_few_of_them_among_others_are_known_by_outcome_and_expression(rounding):
    (values, sets, table), (fresh, _, theirs) = noise(120, 20), noise(70, 20, seed=5, prefix="F")
    table, theirs = (each.assign(time=each["time"] // rounding + 1) for each in (table, theirs))
    run, names = core.zscore(values, sets, table, survival="time,event"), [f"N{at}" for at in range(30)]
    mixed = fresh.join(other_layer(values - 8, 2, 0.5).iloc[:, :30].set_axis(names, axis=1) + 8)
    own = set(core.project(run, mixed, pd.concat([theirs, table.iloc[:30].set_axis(names)]), align=True).own)
    assert own >= set(names)
    assert len(own) <= 30 + 6  # By chance, about two of the 70 have the time of one of their closest matches.


@pytest.mark.parametrize("rounding", [1, 30, 180])
def test_other_patients_are_not_taken_for_the_runs(discovery, rounding):
    _, values, table = discovery
    run = core.zscore(
        values, noise(1, 20)[1], table.assign(time=table["time"] // rounding * rounding), survival="time,event"
    )
    for seed in range(1, 6):
        fresh, _, theirs = noise(120, 20, seed=seed)
        assert core.project(run, fresh, theirs.assign(time=theirs["time"] // rounding * rounding), align=True).own == ()
