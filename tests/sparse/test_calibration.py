"""With no signal, 3.5 to 6.5% of p-values must fall under 0.05. The counts keep the standard error near 0.45%."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from pathtracer_core.methods.superpca import method as superpca
from pathtracer_core.methods.superpca.calibration import calibrated_p, draw_null
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.runs.analysis import make_study
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.regression import fit_each, prepare
from tests.sparse.cohorts import OUTCOMES, phenotype


@pytest.fixture(scope="module")
def by_size(proteome_run):
    return proteome_run.pathways["n_genes"].sort_values(kind="stable").index


@pytest.fixture(scope="module")
def blocks(proteome_run, by_size):
    return [proteome_run.block(name) for name in by_size]


@pytest.fixture(scope="module")
def outcomes(proteome_run):
    """The real survival, its time as a skewed continuous outcome, and its event as an uneven binary one."""
    time, event = proteome_run.phenotype["os_days"], proteome_run.phenotype["os_event"]
    return proteome_run.phenotype.assign(time=time, event=event, size=time, case=event)


def plan_without_folds(table, **settings):
    """The folds play no part in p, and would take a third of the time."""
    return replace(superpca.prepare(make_study(table, Settings(method="superpca", **settings))), training=())


def superpca_p(blocks, plan):
    return superpca.finish([superpca.fit(block, plan) for block in blocks], plan)["p"]


def assert_calibrated(p):
    """`p` is shuffles by pathways, from the smallest pathway to the largest."""
    smallest, _, largest = np.array_split(p, 3, axis=1)
    print("under 0.05 (all, smallest, largest):", *(f"{(part < 0.05).mean():.1%}" for part in (p, smallest, largest)))
    for part in p, smallest, largest:
        assert 0.035 <= (part < 0.05).mean() <= 0.065


@pytest.mark.parametrize("kind", OUTCOMES)
def test_aespca_on_shuffled_outcomes(proteome_run, by_size, outcomes, kind):
    """All 324 pathways on 400 shuffles."""
    null, random = prepare(build_design(outcomes, Settings(**OUTCOMES[kind]))), np.random.default_rng(0)
    scores = proteome_run.scores.loc[by_size].to_numpy()
    assert_calibrated(np.array([fit_each(random.permutation(scores, axis=1), null).p for _ in range(400)]))


@pytest.mark.parametrize("kind", OUTCOMES)
def test_superpca_on_shuffled_outcomes(blocks, outcomes, kind):
    """All 324 pathways 20 times, each time with a shuffle of its own: 6,480 shuffles."""
    plan, random = plan_without_folds(outcomes, **OUTCOMES[kind]), np.random.default_rng(0)
    p = np.array([superpca_p([random.permutation(block, axis=1) for block in blocks], plan) for _ in range(20)])
    assert_calibrated(p)
    assert 0.006 <= (p < 0.01).mean() <= 0.014  # three standard errors
    assert (p < 0.001).sum() <= 15  # 6.5 are expected
    assert 0.47 <= (p < 0.5).mean() <= 0.53  # a one-sided p would give 1


@pytest.mark.parametrize("kind", OUTCOMES)
def test_superpca_with_a_covariate_that_drives_both_genes_and_outcome(proteome_run, blocks, kind):
    """200 simulated outcomes, each on 12 pathways in rotation."""
    values, random = np.vstack(blocks[::10]), np.random.default_rng(0)
    confounder = stats.zscore(np.linalg.svd(values, full_matrices=False)[2][0].astype(float))
    p = []
    for turn in range(200):
        table = phenotype(0.7 * confounder, proteome_run.samples, random).assign(purity=confounder)
        p.append(superpca_p(blocks[turn % 27 :: 27], plan_without_folds(table, **OUTCOMES[kind], covariates="purity")))
    assert 0.035 <= (np.array(p) < 0.05).mean() <= 0.065


@pytest.mark.parametrize("freedom", [1, 4, 15])
@pytest.mark.parametrize("true_p", [1e-3, 1e-6, 1e-12])
def test_the_far_tail_follows_a_known_distribution(freedom, true_p):
    random, statistic = np.random.default_rng(0), stats.chi.isf(true_p, freedom)
    draws = [draw_null(statistic, lambda count: np.sqrt(random.chisquare(freedom, count))) for _ in range(200)]
    p = calibrated_p([statistic] * 200, draws)
    # A width that is 3% out moves log p by about 6%.
    assert np.median(np.log(p)) == pytest.approx(np.log(true_p), rel=0.1)


def test_p_is_no_smaller_than_the_share_of_shuffles_that_separate():
    draws = np.append(np.linspace(0.1, 2, 48), np.full(16, np.inf))
    assert calibrated_p([9.0], [draws])[0] >= 0.25
