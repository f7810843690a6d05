"""Each kernel against a slow, plain computation of the same thing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pathtracer_core.compute.ordering import ascending
from pathtracer_core.curves.components import top_components
from pathtracer_core.curves.layouts import as_rows, from_rows
from pathtracer_core.curves.projection import project
from pathtracer_core.curves.smoothing import knot_count, smooth_on_grid, smooth_spline, with_ones
from pathtracer_core.methods.null import auc_within, paired_share, pooled_p
from pathtracer_core.stats.reference import rank_sum_within, signed_rank_p
from pathtracer_core.stats.stratified import two_groups
from tests.curves.cohorts import standardised

generators = st.integers(0, 2**32).map(np.random.default_rng)


@given(generators, st.integers(1, 400), st.sampled_from([0, 2, 15]))
def test_ascending_is_a_stable_sort(rng, n, digits):
    values = rng.standard_cauchy(n).round(digits)
    assert (ascending(values) == np.argsort(values, kind="stable")).all()


@pytest.mark.parametrize("far", [1e12, -1e12])
def test_ascending_stays_stable_when_a_far_value_crowds_the_others(far):
    values = np.append(np.random.default_rng(0).normal(size=20_000).round(2), far)
    assert (ascending(values) == np.argsort(values, kind="stable")).all()


@given(generators, st.integers(1, 11), st.sampled_from([2, 33, 97, 98, 600]), st.booleans())
def test_projection_finds_the_nearest_of_all_segments(rng, dimension, n_vertices, smooth):
    t = np.sort(rng.random(n_vertices).round(3))  # repeats give segments of no length
    vertices = np.sin(rng.uniform(1, 9, (dimension, 1)) * t) if smooth else rng.normal(size=(dimension, n_vertices))
    points = rng.normal(size=(dimension, 70))
    offsets, steps = points[:, :, None] - vertices[:, None, :-1], np.diff(vertices)[:, None, :]
    shares = ((offsets * steps).sum(0) / np.maximum((steps**2).sum(0), 1e-300)).clip(0, 1)
    nearest = ((offsets - shares * steps) ** 2).sum(0).min(1)

    places, squares = project(points, vertices)
    projections = np.array([np.interp(places, np.arange(n_vertices), row) for row in vertices])
    np.testing.assert_allclose(squares, nearest, atol=1e-10)  # rounding alone
    np.testing.assert_allclose(((points - projections) ** 2).sum(0), nearest, atol=1e-10)


def spline_through(points, positions, df):
    return from_rows(
        smooth_spline(as_rows(points), np.arange(len(positions), dtype=np.uint32), positions, df, 0.0)[0], len(points)
    )


@pytest.mark.parametrize("n", [20, 300])
@pytest.mark.parametrize("df", [2.5, 5.0, 12.0])
def test_smoothers_have_the_degrees_of_freedom_asked_for(n, df):
    positions = np.cumsum(np.random.default_rng(n).uniform(0.5, 1.5, n))
    positions -= positions[0]
    hat = spline_through(np.eye(n), positions, df)
    on_grid = from_rows(smooth_on_grid(with_ones(np.eye(n)), positions, df, 0.0)[0], n)
    grid = np.linspace(0, positions[-1], on_grid.shape[1])
    traces = np.trace(hat), sum(np.interp(at, grid, row) for at, row in zip(positions, on_grid, strict=True))
    assert traces == pytest.approx((df, df), rel=1e-4)  # the search stops within 1e-5


def test_positions_that_nearly_coincide_at_an_end_leave_a_line_straight():
    positions = np.concatenate([[0, 0, 7e-5], np.linspace(2.5, 27, 38), [27 + 7e-5]])
    vertices = spline_through(np.array([3 - 2 * positions]), positions, 5.0)
    np.testing.assert_allclose(vertices[0], 3 - 2 * positions, atol=1e-6)  # a line has no roughness


def test_knot_counts_are_those_of_r():
    assert [knot_count(n) for n in (49, 50, 51, 200, 800, 1198, 3200)] == [49, 49, 50, 99, 140, 148, 200]


@pytest.mark.parametrize(("n_genes", "n_samples"), [(12, 80), (29, 80), (150, 200), (200, 30), (500, 300), (60, 4)])
def test_top_components_are_those_of_the_svd(n_genes, n_samples):
    block = standardised(np.random.default_rng(0).normal(size=(n_genes, n_samples)))  # noise: the hardest spectrum
    loadings, squares = top_components(block, 4)
    vectors, values, _ = np.linalg.svd(block.astype(float), full_matrices=False)
    rank = min(4, n_samples - 1)
    # Products are taken in float32.
    np.testing.assert_allclose(squares, values[:4] ** 2, atol=1e-5 * squares[0])
    np.testing.assert_allclose(abs(loadings[:, :rank].T @ vectors[:, :rank]), np.eye(rank), atol=1e-3)


@given(generators, st.sampled_from([24, 140]), st.sampled_from([1, 6]))
def test_rank_tests_match_scipy(rng, n, digits):
    scores = rng.random((1, n)).round(digits)
    references, others = np.arange(n) < 8, np.arange(n) > 8  # one sample is in neither group
    exact = n < 50 and len(np.unique(scores[0, references | others])) == n - 1
    method = "exact" if exact else "asymptotic"
    expected = stats.mannwhitneyu(scores[0, others], scores[0, references], method=method)
    area = expected.statistic / (8 * (n - 9))
    assert rank_sum_within(scores, two_groups(others, references))[0][0] == pytest.approx(area)
    tested = np.flatnonzero(references | others)
    assert auc_within(scores[0], references, tested, np.array([0, n - 1])) == pytest.approx(area)
    assert rank_sum_within(scores, two_groups(others, references))[1][0] == pytest.approx(expected.pvalue)

    pairs, changes = np.arange(n).reshape(-1, 2), scores[0, 1::2] - scores[0, ::2]
    exact = n < 100 and changes.all() and len(np.unique(abs(changes))) == len(changes)
    expected = stats.wilcoxon(changes, correction=True, method="exact" if exact else "asymptotic")
    assert signed_rank_p(scores, pairs)[0] == pytest.approx(expected.pvalue)
    rising = stats.wilcoxon(changes, zero_method="zsplit", alternative="greater", method="asymptotic").statistic
    assert paired_share(scores[0], np.arange(n) % 2 == 0, pairs) == pytest.approx(rising / sum(range(len(pairs) + 1)))


@pytest.mark.parametrize("n_draws", [3, 10, 100, 2000])
def test_pooled_p_holds_its_level_with_any_number_of_draws(n_draws):
    rng = np.random.default_rng(0)
    p = np.array([pooled_p(rng.normal(size=20), rng.normal(size=n_draws), 0) for _ in range(800)])
    assert 0.035 < (p < 0.05).mean() < 0.065  # 3 SE with 3 draws, where the 20 of a row move together


def test_pooled_p_falls_steadily_to_the_least_possible():
    p = pooled_p(np.linspace(-3, 9, 500), np.random.default_rng(0).normal(size=1000), 1e-9)
    assert (np.diff(p) <= 0).all()
    assert p[-1] == 1e-9
