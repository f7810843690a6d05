"""What the consensus fit promises beyond the published one. Real cohorts are tested on every third gene set."""

from dataclasses import replace

import numpy as np
import pytest

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.methods.pathtracer import method as pathtracer
from pathtracer_core.runs.analysis import analyse, change_reference
from pathtracer_core.settings import Settings
from tests.curves.cohorts import NORMAL, correlations, simulated, standardised, study_of, with_samples, with_sets

CONSENSUS = Settings(**NORMAL)


@pytest.fixture(scope="module", params=["brca", "luad"])
def run(request):
    cohort = request.getfixturevalue(request.param)
    return analyse(with_sets(cohort, list(cohort.gene_sets)[::3]), CONSENSUS)


@pytest.mark.slow
def test_it_separates_tumours_from_normals_better_than_the_published_fit(run):
    published = analyse(run.cohort, replace(CONSENSUS, fit="published"))
    ours, theirs = run.pathways["auc"].median(), published.pathways["auc"].median()
    print(f"median AUC {ours:.4f} against {theirs:.4f}, {len(run.pathways)} pathways")
    assert ours > theirs


@pytest.mark.slow
def test_scores_survive_dropping_a_fifth_of_the_samples(run):
    n = run.scores.shape[1]
    kept = np.sort(np.random.default_rng(0).choice(n, round(0.8 * n), replace=False))
    unstable = correlations(run.scores, analyse(with_samples(run.cohort, kept), CONSENSUS).scores) < 0.9
    print(f"under r = 0.9: {unstable.mean():.1%}")
    assert unstable.mean() <= 0.03


@pytest.mark.slow
def test_the_order_of_samples_and_genes_is_immaterial(run):
    """Blocks go to the method itself, since the pipeline would sort the genes again. A method never sees names."""
    rng = np.random.default_rng(0)
    order = rng.permutation(run.scores.shape[1])
    groups = pathtracer.prepare(study_of((run.phenotype["tissue"] == "normal").to_numpy()[order]))
    agreement = []
    for name, scores in run.scores.iterrows():
        fit = pathtracer.fit(standardised(rng.permutation(run.block(name))[:, order]), groups)
        agreement.append(np.corrcoef(fit.layers["scores"], scores.to_numpy()[order])[0, 1])
    print(f"r >= 0.999: {np.mean(np.array(agreement) >= 0.999):.1%}; least r {min(agreement):.6f}")
    assert np.mean(np.array(agreement) >= 0.999) >= 0.99


def test_reordered_and_renamed_samples_give_the_same_table():
    cohort = simulated(400, 30)
    other = with_samples(cohort, np.random.default_rng(0).permutation(400))
    names = [f"x{i}" for i in range(400)]
    other = replace(
        other, expression=other.expression.set_axis(names, axis=1), phenotype=other.phenotype.set_axis(names)
    )
    columns = ["auc", "auc_chance", "p_reference", "p_paired", "r_pts_pds", "loop_index"]
    first, second = (analyse(each, CONSENSUS).pathways[columns] for each in (cohort, other))
    # float32 sums round differently, which can swap two close ranks; p far in the tail magnifies that.
    np.testing.assert_allclose(first, second, rtol=0.02, atol=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_planted_loops_and_only_they_are_called_loops(seed):
    truth = simulate_cohort(seed=seed).truth
    table = analyse(simulated(400, 120, seed), CONSENSUS).pathways.loc[truth.index]
    assert (table["shape"][truth["shape"] == "loop"] == "loop").all()
    assert (table["shape"][truth["shape"] == "open"] == "open").all()
    assert (table["shape"][truth["shape"] != "loop"] != "loop").all()
    assert (table["shape"][truth["shape"] == "fold"] == "fold").sum() >= 5  # of 6; some fit a straighter curve
    assert (table["fdr_reference"][truth["tumour"]] < 0.001).all()
    assert (table["fdr_reference"][~truth["tumour"]] < 0.05).sum() <= 5  # of 36; 1.3 are expected


def test_references_in_the_middle_of_a_straight_curve_make_it_two_sided():
    rng = np.random.default_rng(0)
    along = np.linspace(-3, 3, 300)
    block = standardised(along + rng.normal(0, 0.3, (20, 300)))
    assert pathtracer.fit(block, pathtracer.prepare(study_of(abs(along) < 0.3))).columns["shape"] == "two-sided"


def test_another_reference_group_needs_no_refit():
    cohort = simulated(400, 30)
    changed = change_reference(analyse(cohort, CONSENSUS), "subtype=B")
    afresh = analyse(cohort, replace(CONSENSUS, reference="subtype=B"))
    assert changed.pathways.equals(afresh.pathways)
    assert all(changed.layers[name].equals(layer) for name, layer in afresh.layers.items())
