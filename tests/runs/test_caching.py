import gc
import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as pt
from pathtracer_core.downstream.map.results import of_references
from pathtracer_core.runs import caching
from pathtracer_core.runs.caching import Budget, per_run


@pytest.fixture(scope="module")
def scored(simulated):
    return pt.zscore(simulated.expression, simulated.gene_sets, simulated.phenotype, reference="tissue=normal")


@pytest.fixture
def run(scored):
    return replace(scored)


@pytest.fixture
def small_budget(monkeypatch):
    budget = Budget(250_000)
    monkeypatch.setattr(caching, "_budget", lambda: budget)


def test_a_question_asked_by_many_at_once_is_computed_once(run):
    calls, all_asking = [], threading.Barrier(4, timeout=10)

    @per_run
    def slow(run):
        calls.append(1)
        threading.Event().wait(0.05)
        return object()

    def ask(_):
        all_asking.wait()
        return slow(run)

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(ask, range(4)))) == len(calls) == 1


def test_other_questions_and_other_runs_do_not_wait(run):
    all_computing = threading.Barrier(3, timeout=10)
    meet = per_run(lambda run, value: all_computing.wait())
    with ThreadPoolExecutor(3) as pool:
        assert sorted(pool.map(meet, [run, run, replace(run)], "aba")) == [0, 1, 2]


def test_a_failure_is_not_kept(run):
    divisors = iter([0, 2])
    half = per_run(lambda run: 1 / next(divisors))
    with pytest.raises(ZeroDivisionError):
        half(run)
    assert half(run) == half(run) == 0.5


def test_answers_go_with_their_run_even_if_they_refer_to_it(scored):
    run = replace(scored)
    watched = [weakref.ref(run), weakref.ref(of_references(run))]
    del run
    gc.collect()
    assert [one() for one in watched] == [None, None]


@dataclass
class Holder:
    parts: dict


@pytest.mark.parametrize("wrap", [np.asarray, pd.DataFrame, pd.Series, lambda values: Holder({"a": [values]})])
def test_all_runs_share_one_budget_and_the_least_recently_used_goes_first(run, small_budget, wrap):
    other, calls = replace(run), []

    @per_run
    def large(run, name):
        calls.append(name)
        return wrap(np.zeros(100_000, np.uint8))

    for name in "abacab":
        large(other if name == "c" else run, name)
    assert "".join(calls) == "abcb"


def test_an_answer_larger_than_the_budget_is_kept_until_the_next(run, small_budget):
    huge = per_run(lambda run, name: np.zeros(1_000_000))
    first = huge(run, "a")
    assert huge(run, "a") is first
    huge(run, "b")
    assert huge(run, "a") is not first


def test_a_mapped_file_takes_nothing_from_the_budget(run, small_budget, tmp_path):
    np.save(tmp_path / "matrix.npy", np.zeros((1000, 100)))
    mapped = per_run(lambda run, name: pd.DataFrame(np.load(tmp_path / "matrix.npy", mmap_mode="c"), copy=False))
    first = mapped(run, "a")
    mapped(run, "b")
    assert mapped(run, "a") is first


def test_a_run_with_answers_can_be_pickled(run):
    table = pt.ranked(run)
    pd.testing.assert_frame_equal(pt.ranked(pickle.loads(pickle.dumps(run))), table)
