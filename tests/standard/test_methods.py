import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import pathtracer_core as core
from pathtracer_core.methods.gsva.cdf import MOST_SUMMED, KernelCdf
from pathtracer_core.methods.steps import Context

each_method = pytest.mark.parametrize("method", ["ssgsea", "gsva", "zscore"])


@each_method
@pytest.mark.parametrize("n", [6, 120])
def test_tied_values_score_alike_in_any_order_of_samples_and_on_any_number_of_threads(simulated, method, n):
    tied = simulated.expression.iloc[:, :n].round(1)
    shuffled = tied.sample(frac=1, axis=1, random_state=0)
    first = core.score(tied, simulated.gene_sets, method=method, workers=1).scores
    second = core.score(shuffled, simulated.gene_sets, method=method, workers=2).scores
    # Sums in another order can swap two of GSVA's genes, which moves a score by about one gene in the matrix.
    np.testing.assert_allclose(second[first.columns], first, atol=2 / len(tied) if method == "gsva" else 1e-5)


@each_method
def test_raising_a_pathway_in_one_sample_raises_that_score_most(simulated, runs, method):
    run, sample = runs[method], simulated.expression.iloc[:, [50]].copy()
    raised = run.scores.iloc[:, 50].idxmin()
    sample.loc[run.genes(raised)] += 1.5
    assert (core.project(run, sample).scores.iloc[:, 0] - run.scores.iloc[:, 50]).idxmax() == raised


@pytest.mark.parametrize("n", [MOST_SUMMED, MOST_SUMMED + 1])
def test_the_kernel_cdf_follows_its_definition_within_and_beyond_the_runs_values(n):
    random = np.random.default_rng(0)
    own = np.stack([random.normal(size=n), random.exponential(size=n) ** 3, np.arange(n) == 0]).astype(np.float32)
    asked = np.hstack([own, np.tile(np.float32([-1e4, -3.1, 0.3, 1.05, 1e4]), (3, 1))])
    bandwidths = own.std(axis=1, ddof=1)[:, None, None] / 4
    expected = norm.cdf((asked[:, :, None] - own[:, None]) / bandwidths).mean(axis=2)
    np.testing.assert_allclose(
        KernelCdf().apply(asked, Context(own, None, None)), expected, atol=4e-4
    )  # the table's step


@pytest.mark.parametrize("method", ["ssgsea", "gsva"])
def test_a_matrix_of_one_pathway_cannot_be_ranked(simulated, method):
    name, found = next(iter(simulated.gene_sets.items()))
    with pytest.raises(core.InputError, match="every gene of the matrix"):
        core.score(simulated.expression.loc[list(found.genes)], {name: found}, method=method)


@each_method
def test_shuffled_labels_are_found_at_the_stated_rate(method):
    random = np.random.default_rng(0)
    expression = pd.DataFrame(random.normal(8, 1, (3000, 40))).add_prefix("s").add_prefix("g", axis=0)
    sets = {f"set {i}": random.choice(expression.index, 15, replace=False) for i in range(600)}
    phenotype = pd.DataFrame({"group": ["a", "b"] * 20}, expression.columns)
    run = core.score(expression, sets, phenotype, method=method, reference="group=a", gene_ids="exact")
    assert 0.02 < (run.pathways["p_reference"] < 0.05).mean() < 0.08  # three SDs of a share of 600
