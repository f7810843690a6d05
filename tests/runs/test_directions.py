"""Which way the genes go, beside a score that does not say."""

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.groups.directions import group_directions, outcome_directions
from pathtracer_core.downstream.survival import by_pathway, split_directions
from pathtracer_core.modelling.outcomes import build_design
from tests.runs.test_groups import AS_GIVEN


@pytest.fixture(scope="module")
def run():
    """Each set's genes drift together. In 'moved', they go far down in group b, who die early, and less far up in c."""
    random, group = np.random.default_rng(0), np.repeat(list("abc"), 30)
    values = np.repeat(random.normal(size=(101, 90)), 10, axis=0) + random.normal(size=(1010, 90))
    values[:10] += 3 * (group == "c") - 6 * (group == "b")
    time = random.exponential(np.where(group == "b", 1, 10))
    phenotype = pd.DataFrame(
        {"kind": group, "time": time, "event": 1.0 * (np.arange(90) > 0)}, [f"S{i}" for i in range(90)]
    )
    expression = pd.DataFrame(12 + values, [f"G{i}" for i in range(1010)], phenotype.index)
    sets = {f"P{i}" if i else "moved": expression.index[10 * i : 10 * i + 10] for i in range(101)}
    return core.pathtracer(expression, sets, phenotype, reference="kind=a", **AS_GIVEN)


def test_the_group_that_scores_highest_can_be_the_one_that_is_down(run):
    assert run.scores.loc["moved"].groupby(run.phenotype["kind"]).mean().idxmax() == "b"
    assert group_directions(run, run.phenotype["kind"], ["moved"]).loc["moved"].to_dict() == {"b": "down", "c": "up"}
    contrasts = core.groups(run, "kind", against="c", subset=["kind=b", "kind=c"]).contrasts
    assert (contrasts.at["moved", "effect"] > 0, contrasts.at["moved", "direction"]) == (True, "down")


def test_a_high_score_that_goes_with_early_deaths_is_told_to_be_down(run):
    design = build_design(run.phenotype, core.Settings(survival="time,event"))
    assert core.associate(run, survival="time,event").at["moved", "coef"] > 0
    assert outcome_directions(run, design, ["moved"])["moved"] == "down"
    assert split_directions(run, by_pathway(run, design, "moved", split="tertiles"), "moved")["high"] == "down"


def test_genes_that_only_drift_are_seldom_called_up_or_down(run):
    design, still = build_design(run.phenotype, core.Settings(survival="time,event")), run.pathways.index[1:]
    called = group_directions(run, run.phenotype["kind"], still).assign(outcome=outcome_directions(run, design, still))
    assert called.isin(["up", "down"]).mean(axis=None) < 0.09  # 5%, and three standard errors
