"""The smoother and the stratified tests, against R (see fixtures/curve_reading.R)."""

import numpy as np
import pandas as pd

from pathtracer_core.stats.loess import loess
from pathtracer_core.stats.stratified import exact_p, rank_p, two_groups
from tests.stats.r_results import FIXTURES, assert_agrees, read_results

SAMPLES = pd.read_csv(FIXTURES / "curve_reading_samples.tsv", sep="\t")
R = read_results("curve_reading_r.tsv")
PLACE, SCORE, FIRST, GENE, MARKED, SIZE = (values.to_numpy() for _, values in SAMPLES.items())


def test_the_smooth_is_loess():
    smoother = loess(PLACE)
    fitted_at = [PLACE.tolist().index(anchor) for anchor in smoother.anchors]
    assert_agrees(smoother.weights @ GENE, R["loess"][fitted_at])


def test_a_closed_smooth_has_no_seam():
    smooth = loess(PLACE, closed=True).at(np.r_[0, 1, PLACE]) @ GENE
    turned = loess((PLACE + 0.5) % 1, closed=True).at((PLACE + 0.5) % 1) @ GENE
    assert smooth[0] == smooth[1]
    np.testing.assert_allclose(turned, smooth[2:], atol=0.02)  # lines are joined between slightly other samples


def test_nothing_is_extrapolated_into_a_gap():
    places = np.r_[PLACE / 100, 0.99 + PLACE / 100]
    smooth = loess(places).at(np.linspace(0, 1, 50)) @ np.r_[PLACE, PLACE]
    assert -0.01 < smooth.min() < smooth.max() < 1.01


def test_one_stratum_gives_fisher_and_wilcoxon():
    groups = two_groups(FIRST, ~FIRST)
    assert_agrees([exact_p(groups, MARKED), rank_p(groups, SIZE)], [R["fisher"], R["wilcoxon"]])


def test_strata_of_like_scores():
    groups = two_groups(FIRST, ~FIRST, SCORE)
    assert_agrees(exact_p(groups, MARKED[groups.rows]), R["mantel_haenszel"])
    assert_agrees(rank_p(groups, SIZE[groups.rows]), R["stratified_ranks"])
    assert_agrees(SIZE[groups.rows] @ groups.weights @ [1, -1], R["difference"])


def test_tied_scores_make_strata_that_ignore_sample_order():
    def p(order):
        groups = two_groups(FIRST[order], ~FIRST[order], SCORE[order].round(1))
        return exact_p(groups, MARKED[order][groups.rows])

    assert_agrees(p(np.arange(len(FIRST))), p(np.random.default_rng(0).permutation(len(FIRST))))
