"""Whether a phenotype column differs between clusters."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.inputs import columns
from pathtracer_core.stats.distributions import Significance, chi_squared
from pathtracer_core.stats.models.endpoints import known_values

SIMULATED_TABLES = 1_999


def compare_with_clusters(values: pd.Series, clusters: ArrayLike, *, seed: int = 0) -> Significance:
    """Chi-squared for groups, Kruskal-Wallis for numbers. Samples that lack either value are left out."""
    values = known_values(values)
    grouping, cluster = columns.is_grouping(values), np.asarray(clusters)
    known = values.notna().to_numpy() & pd.notna(cluster)
    values, cluster = values[known], pd.factorize(cluster[known], sort=True)[0]
    if values.nunique() < 2 or not cluster.any() or not (grouping or columns.is_numeric(values)):
        return chi_squared("not tested", np.nan, 0)
    if not grouping:
        return _kruskal_wallis(values.rank().to_numpy(), cluster)
    level = pd.factorize(values, sort=True)[0]
    counts = np.zeros((level.max() + 1, cluster.max() + 1), int)
    np.add.at(counts, (level, cluster), 1)
    return _independence(counts, seed)


def _kruskal_wallis(ranks: np.ndarray, cluster: np.ndarray) -> Significance:
    """Dividing by the ranks' own variance corrects for ties."""
    between = np.bincount(cluster, ranks - ranks.mean()) ** 2 / np.bincount(cluster)
    return chi_squared("Kruskal-Wallis test", between.sum() / ranks.var(ddof=1), len(between) - 1)


def _independence(counts: np.ndarray, seed: int) -> Significance:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    statistic, freedom = np.sum((counts - expected) ** 2 / expected), (len(counts) - 1) * (counts.shape[1] - 1)
    if expected.min() >= 1 and np.mean(expected < 5) <= 0.2:  # Cochran's rule
        return chi_squared("chi-squared test", statistic, freedom)
    extreme = np.sum(_simulated_statistics(counts, expected, seed) >= statistic * (1 - 1e-9))
    bound = "" if extreme else ": none as extreme, so p is an upper bound"
    name = f"chi-squared test ({SIMULATED_TABLES:,} simulated tables{bound})"
    return Significance(name, float(statistic), freedom, float((1 + extreme) / (1 + SIMULATED_TABLES)))


def _simulated_statistics(counts: np.ndarray, expected: np.ndarray, seed: int) -> np.ndarray:
    """Tables with the same margins, dealt cell by cell. (scipy.stats can, but takes a second to import.)"""
    random, statistics = np.random.default_rng(seed), np.zeros(SIMULATED_TABLES)
    undealt = np.tile(counts.sum(axis=0)[:, None], SIMULATED_TABLES)
    for row_total, row_expected in zip(counts.sum(axis=1), expected, strict=True):
        wanted, later = np.full(SIMULATED_TABLES, row_total), undealt.sum(axis=0)
        for left, cell_expected in zip(undealt, row_expected, strict=True):
            later -= left
            dealt = random.hypergeometric(left, later, wanted)
            left -= dealt
            wanted -= dealt
            statistics += (dealt - cell_expected) ** 2 / cell_expected
    return statistics
