import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist

from pathtracer_core.stats import clustering
from pathtracer_core.stats.clustering import DISTANCES, LINKAGES, cluster
from pathtracer_core.stats.group_tests import compare_with_clusters
from tests.stats.r_results import COHORT, assert_agrees

VALUES = np.random.default_rng(0).normal(size=(300, 12)) + 1000


def same_partition(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


@pytest.mark.parametrize("linkage", LINKAGES)
@pytest.mark.parametrize("distance", DISTANCES)
def test_agrees_with_scipy_in_any_order(linkage, distance):
    distances = pdist(VALUES, distance)
    if (linkage, distance) == ("ward", "correlation"):
        distances = np.sqrt(2 * distances)
    merges, tree = hierarchy.linkage(distances, linkage), cluster(VALUES, linkage, distance)
    assert_agrees(tree.heights, merges[:, 2])
    assert same_partition(tree.cut(7), hierarchy.fcluster(merges, 7, "maxclust"))
    assert set(np.diff(tree.cut(7)[tree.order])) == {0, 1}
    assert (299 - cluster(VALUES[::-1], linkage, distance).order).tolist() == tree.order.tolist()


def test_segments_and_cuts_of_a_small_tree():
    tree = cluster(np.array([[10.0], [0], [1]]), "complete")
    assert tree.order.tolist() == [1, 2, 0]
    assert_agrees(
        tree.segments(), [[0, 0, 1, 1, np.nan, 0.5, 0.5, 2, 2, np.nan], [0, 1, 1, 0, np.nan, 1, 10, 10, 0, np.nan]]
    )
    assert_agrees(tree.segments(most=1)[1], [1, 10, 10, 0, np.nan])
    assert [tree.cut(k).tolist() for k in (1, 2, 9)] == [[1, 1, 1], [2, 1, 1], [3, 1, 2]]


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("rows", [0, 1, 2, 5])
def test_constant_missing_and_too_few_rows(distance, rows):
    values = np.array([[1, 1, 1], [1, 1, 1], [1, np.nan, 3], [np.nan] * 3, [1, 2, 3]])[:rows]
    tree = cluster(values, "ward", distance)
    assert sorted(tree.order) == list(range(rows))
    assert np.isfinite(tree.heights).all()
    assert len(set(tree.cut(2))) == min(rows, 2)


@pytest.mark.parametrize("distance", DISTANCES)
def test_large_tables_are_clustered_through_representatives(monkeypatch, distance):
    monkeypatch.setattr(clustering, "MOST_EXACT", 60)
    groups = np.arange(300) % 4
    tree = cluster(VALUES + 8 * np.random.default_rng(1).normal(size=(4, 12))[groups], "ward", distance)
    assert sorted(tree.order) == list(range(300))
    assert same_partition(tree.cut(4), groups)
    assert "60 of 300" in tree.note


def test_tracks_agree_with_scipy():
    clusters, age = COHORT["stage"], COHORT["age"].where(COHORT["weak"] < 1)
    groups = compare_with_clusters(COHORT["response"], clusters, grouping=True)
    assert groups.name == "chi-squared test"
    assert_agrees(groups.p, stats.chi2_contingency(pd.crosstab(COHORT["response"], clusters)).pvalue)
    numbers = compare_with_clusters(age, clusters, grouping=False)
    assert numbers.name == "Kruskal-Wallis test"
    assert_agrees(numbers.p, stats.kruskal(*(part.dropna() for _, part in age.groupby(clusters))).pvalue)
    assert np.isnan(compare_with_clusters(COHORT["sex"], np.ones(150), grouping=True).p)


def test_a_sparse_table_is_simulated():
    test = compare_with_clusters(pd.Series(list("aaabbbba")), [1, 1, 1, 1, 2, 2, 2, 2], grouping=True)
    assert "simulated" in test.name
    assert test.p == pytest.approx(34 / 70, abs=0.034)  # Fisher's tea tasting, within three standard errors
