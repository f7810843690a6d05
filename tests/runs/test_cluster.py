import logging
import socket

import pandas as pd
import psutil
import pytest
from distributed import Client, LocalCluster

import pathtracer_core as core
from pathtracer_core.compute import dask_cluster

OPTIONS = {"reference": "tissue=normal", "survival": "os_months,os_event"}


@pytest.fixture(scope="module")
def local():
    workers = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    with LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **workers) as started:
        yield started


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.scores, second.scores, check_exact=True)
    pd.testing.assert_frame_equal(first.pathways, second.pathways, check_exact=True)


@pytest.mark.slow
def test_a_cluster_gives_the_same_numbers_as_threads(local, simulated, runs):
    inputs = simulated.expression, simulated.gene_sets, simulated.phenotype
    for method, run in runs.items():
        assert_same(core.score(*inputs, method=method, scheduler=local.scheduler_address, **OPTIONS), run)
    shuffled = {"permutations": 2000, **OPTIONS}
    on_cluster = core.associate(runs["aespca"], scheduler=local.scheduler_address, **shuffled)
    pd.testing.assert_frame_equal(on_cluster, core.associate(runs["aespca"], **shuffled), check_exact=True)


@pytest.mark.slow
def test_a_run_survives_losing_a_worker(local):
    cohort = core.simulate_cohort(60, 40)
    inputs, options = (cohort.expression, cohort.gene_sets, cohort.phenotype), {"stabilise": True, **OPTIONS}
    killed_at = []

    def kill_one(stage, fraction):
        if fraction > 0 and not killed_at:
            psutil.Process(local.workers[0].pid).kill()
            killed_at.append((stage, fraction))

    with Client(local, set_as_default=False) as client:
        client.wait_for_workers(2)
    run = core.pathifier(*inputs, scheduler=local.scheduler_address, progress=kill_one, **options)
    assert killed_at[0][0] == "Scoring pathways"
    assert killed_at[0][1] < 0.9
    assert_same(run, core.pathifier(*inputs, **options))


@pytest.mark.slow
def test_a_scheduler_that_does_not_answer_is_named(simulated, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        with pytest.raises(core.InputError, match="No Dask scheduler answers"):
            core.aespca(simulated.expression, simulated.gene_sets, scheduler=address)
