"""Whether a phenotype column differs between clusters."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.stats.distributions import Significance, chi_squared, quadratic_test
from pathtracer_core.stats.strata import batch_codes

SIMULATED_TABLES = 1_999


def compare_with_clusters(
    values: pd.Series, clusters: ArrayLike, batches: pd.Series | None = None, *, grouping: bool, seed: int = 0
) -> Significance:
    """Chi-squared for a `grouping`, Kruskal-Wallis for numbers. Samples that lack either value are left out."""
    from scipy import stats  # Slow to import, so the server loads it after it has started.

    cluster = np.asarray(clusters)
    known = values.notna().to_numpy() & pd.notna(cluster)
    values, cluster = values[known], pd.factorize(cluster[known], sort=True)[0]
    if values.nunique() < 2 or not cluster.any() or not (grouping or pd.api.types.is_numeric_dtype(values)):
        return chi_squared("not tested", np.nan, 0)
    if batches is not None and (strata := batch_codes(batches, known)).any():
        measures = pd.get_dummies(values) if grouping else values.rank().to_frame()
        return _within(strata, np.eye(cluster.max() + 1)[cluster], measures.to_numpy(float), str(batches.name))
    if not grouping:
        samples = [sample for _, sample in values.groupby(cluster)]
        return chi_squared("Kruskal-Wallis test", stats.kruskal(*samples).statistic, len(samples) - 1)
    counts = stats.contingency.crosstab(pd.factorize(values, sort=True)[0], cluster).count
    statistic, _, df, expected = stats.chi2_contingency(counts, correction=False)
    if expected.min() >= 1 and np.mean(expected < 5) <= 0.2:  # Cochran's rule
        return chi_squared("chi-squared test", statistic, df)
    method = stats.MonteCarloMethod(n_resamples=SIMULATED_TABLES, rng=np.random.default_rng(seed))
    p = float(stats.chi2_contingency(counts, correction=False, method=method).pvalue)
    bound = ": none as extreme, so p is an upper bound" if p <= 1 / (1 + SIMULATED_TABLES) else ""
    return Significance(f"chi-squared test ({SIMULATED_TABLES:,} simulated tables{bound})", float(statistic), df, p)


def _within(strata: np.ndarray, first: np.ndarray, second: np.ndarray, name: str) -> Significance:
    """The generalised Cochran-Mantel-Haenszel test (Landis, Heyman and Koch 1978), on indicators or ranks."""
    size = first.shape[1] * second.shape[1]
    excess, covariance = np.zeros(size), np.zeros((size, size))
    for stratum in np.flatnonzero(np.bincount(strata) > 1):
        x, y = (each[strata == stratum] - each[strata == stratum].mean(axis=0) for each in (first, second))
        excess += (x.T @ y).ravel()
        covariance += np.kron(x.T @ x, y.T @ y) / (len(x) - 1)
    return quadratic_test(f"Mantel-Haenszel test within '{name}'", excess, covariance)
