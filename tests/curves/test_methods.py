"""The contract that both fits and Pathifier keep: placing, tracing, and awkward input."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.errors import InputError
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Skip
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from tests.curves.cohorts import NORMAL, VARIANTS, simulated, study_of

STABILISED = {"stabilised": {"method": "pathifier", "stabilise": True}}


@pytest.fixture(scope="module", params=[*VARIANTS, *STABILISED])
def run(request):
    return analyse(simulated(200, 7), Settings(**NORMAL, **(VARIANTS | STABILISED)[request.param]))


def test_a_training_sample_gets_its_own_scores_back_in_any_batch(run):
    batches = [[0], [199], [5, 3, 5], list(range(150, 10, -1))]
    for name in run.pathways.index:
        for batch in batches:
            placed = run.method.transform(np.ascontiguousarray(run.block(name)[:, batch]), run.models[name])
            for layer, stored in run.layers.items():
                np.testing.assert_allclose(placed[layer], stored.loc[name].iloc[batch], atol=1e-6)  # stored as float32


def test_the_trace_is_the_geometry_behind_the_scores(run):
    along = run.layers.get("pds", run.scores)
    for name in run.pathways.index:
        trace = run.trace(name)
        lead = trace.curves[0]
        length = lead.vertex_positions[-1] if lead.closed else lead.positions.max()
        np.testing.assert_allclose(lead.positions / length, along.loc[name], atol=1e-6)
        np.testing.assert_allclose(lead.scores, run.layers.get("pts_lead", run.scores).loc[name], atol=1e-6)
        distance = run.method.transform(run.block(name), run.models[name])["distance"]
        np.testing.assert_allclose(np.linalg.norm(trace.points - lead.projections, axis=1), distance, atol=1e-6)
        for curve in trace.curves:
            positions = [*curve.positions, curve.reference_position]
            found = [np.interp(positions, curve.vertex_positions, column) for column in curve.vertices.T]
            np.testing.assert_allclose(np.transpose(found), [*curve.projections, curve.reference_point], atol=1e-6)


def test_scores_run_up_to_one_within_their_range(run):
    assert (run.scores.max(axis=1) == 1).all()
    assert (run.scores >= 0).all(axis=None)
    assert (run.layers.get("pts_low", run.scores) <= run.scores).all(axis=None)
    assert (run.layers.get("pts_high", run.scores) >= run.scores).all(axis=None)


def test_threads_change_nothing(run):
    alone = analyse(run.cohort, run.settings, workers=1)
    assert alone.scores.equals(run.scores)
    assert alone.pathways.equals(run.pathways)


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_large_cohort_follows_its_planted_curve(variant):
    """Past 2,500 samples, fine curves are thinned while they are fitted."""
    run = analyse(simulated(3000, 1), Settings(**NORMAL, **VARIANTS[variant]))
    assert run.pathways["auc"].iloc[0] > 0.95
    assert next(iter(run.models.values()))["vertices"].shape[2] < 300


def _awkward(kind, rng, n_genes, n):
    values = rng.normal(size=(n_genes, n))
    if kind == "mostly identical":
        values[:, n // 6 :] = values[:, -1:]
        values[:, 0] += 1
    elif kind == "line":
        values = values[:, :1] * values[:1]
    elif kind == "outlier":
        values[:, -1] += 1e5
    elif kind == "two points":
        values = values[:, np.arange(n) % 2]
    elif kind == "few values":
        values = values.round().clip(0, 1)
    elif kind == "near copies":
        values = values[:, np.arange(n) % 3 % n] + 1e-6 * values
    return values.astype(np.float32)


@pytest.mark.parametrize("variant", [*VARIANTS, *STABILISED])
@pytest.mark.parametrize(
    "kind", ["noise", "mostly identical", "line", "outlier", "two points", "few values", "near copies"]
)
@given(st.integers(0, 2**32), st.sampled_from([2, 3, 12, 40]), st.sampled_from([2, 3, 5, 8, 30]), st.integers(1, 5))
@pytest.mark.slow
def test_awkward_input_gives_scores_or_a_reason(variant, kind, seed, n_genes, n, n_references):
    rng = np.random.default_rng(seed)
    references = rng.permutation(n) < min(n_references, n - 1)
    pairs = np.array(list(zip(np.flatnonzero(references), np.flatnonzero(~references), strict=False)))
    study = study_of(references, pairs, **(VARIANTS | STABILISED)[variant])
    method, values = get_method(study.settings.method), _awkward(kind, rng, n_genes, n)
    scaling, shared = method.scale(values, study), method.prepare(study)
    block = scaling.apply(values, np.flatnonzero(scaling.spread > 0))
    try:
        fit = method.fit(block, shared)
    except Skip as skip:
        reason = str(skip)
    else:
        numbers = [*fit.layers.values(), *fit.model.values(), *method.finish([fit], shared).values()]
        numbers += [value for value in fit.columns.values() if not isinstance(value, str)]
        assert all(np.isfinite(each).all() for each in numbers)
        assert fit.layers["scores"].max() == pytest.approx(1)
        return
    assert reason.startswith("with ")
    assert kind != "noise" or n < 8 or n_genes < 12


def test_pathtracer_refuses_one_component():
    with pytest.raises(InputError, match="2 to 10 components") as refusal:
        analyse(simulated(200, 6), Settings(**NORMAL, components=1))
    assert refusal.value.setting == "components"


def test_the_simulated_cohort_is_seeded_and_has_pairs():
    first, again, other = (simulate_cohort(100, 130, seed=seed, n_genes=5000) for seed in (1, 1, 2))
    assert first.expression.equals(again.expression)
    assert first.gene_sets == again.gene_sets
    assert not first.expression.equals(other.expression)
    assert first.expression.shape == (5000, 100)
    assert list(first.gene_sets) == list(first.truth.index)
    assert (first.phenotype.groupby("patient")["tissue"].nunique() == 2).sum() == 11
