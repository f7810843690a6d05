import numpy as np
import pytest
from scipy import stats

from pathtracer_core.stats.shuffling import shuffled_labels, shuffles

STRATA = np.array([700, 3, 700, 3, 3, 9])


@pytest.mark.parametrize(("strata", "ways"), [(None, 720), (STRATA, 12)])
def test_every_shuffle_within_strata_is_equally_likely(strata, ways):
    rows = shuffles(np.random.default_rng(0), 20_000, 6, strata)
    assert (np.sort(rows) == np.arange(6)).all()
    assert strata is None or (strata[rows] == strata).all()
    counts = np.unique(rows, axis=0, return_counts=True)[1]
    assert len(counts) == ways
    assert stats.chisquare(counts).pvalue > 0.01


def test_labels_move_only_among_the_members_of_their_stratum():
    labels = np.array([True, True, False, True, False, True, False])
    masks = shuffled_labels(labels, np.array([0, 2, 1, 3, 4]), np.array([0, 2, 5]), 6_000, 0)
    assert (masks[:, [0, 2]].sum(axis=1) == 1).all()
    assert (masks[:, [1, 3, 4]].sum(axis=1) == 2).all()
    assert (masks[:, 5:] == labels[5:]).all()
    counts = np.unique(masks, axis=0, return_counts=True)[1]
    assert len(counts) == 6
    assert stats.chisquare(counts).pvalue > 0.01
