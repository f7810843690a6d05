"""A method with steps over the whole matrix and no loadings needs nothing but its record."""

import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest

import pathtracer_core as core
from pathtracer_core import settings
from pathtracer_core.methods.base import Fit, Method
from pathtracer_core.methods.steps import Step


@dataclass(frozen=True)
class RanksAboutMedians(Step):
    kind = "trial"
    medians: np.ndarray

    @classmethod
    def fit(cls, values):
        return cls(np.median(values, axis=1))

    def apply(self, values):
        return (values - self.medians[:, None]).argsort(axis=0).argsort(axis=0).astype(np.float32)


TRIAL = Method(
    title="Mean rank",
    summary="",
    citation="",
    describe=str,
    layers={"scores": "Mean rank"},
    options=(),
    min_genes=5,
    has_loadings=False,
    steps=(RanksAboutMedians,),
    fit=lambda block, _: Fit({"scores": block.mean(axis=0)}, {}, {}),
    transform=lambda block, _: {"scores": block.mean(axis=0)},
)


@pytest.fixture
def trial(monkeypatch):
    monkeypatch.setitem(sys.modules, "pathtracer_core.methods.trial", SimpleNamespace(METHOD=TRIAL))
    monkeypatch.setitem(
        settings.OPTIONS, "method", replace(settings.OPTIONS["method"], choices=(*settings.METHOD_NAMES, "trial"))
    )


def test_fitted_steps_are_stored_and_applied_to_new_samples(trial, simulated, tmp_path):
    run = core.score(simulated.expression, simulated.gene_sets, method="trial")
    core.save_run(run, tmp_path)
    stored = core.load_run(tmp_path)
    np.testing.assert_array_equal(stored.steps[0].medians, run.steps[0].medians)
    placed = core.project(stored, simulated.expression.iloc[:, [7]])
    np.testing.assert_allclose(placed.scores, run.scores.iloc[:, [7]], atol=1e-5)  # float32 sums
    assert not placed.far.to_numpy().any()
    assert not (tmp_path / "loadings.tsv").exists()
