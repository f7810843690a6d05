"""Under shuffled labels, 3 to 7% of p-values are under 0.05. Each shuffle is a run of its own, on a few pathways."""

import numpy as np
import pytest

from pathtracer_core.inputs.clinical.patients import matched_pairs
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.methods.pathifier import method as pathifier
from pathtracer_core.methods.pathtracer import method as pathtracer
from pathtracer_core.settings import Settings
from tests.curves.cohorts import NORMAL, standardised, study_of


def pathway_values(cohort, samples, count, largest=10_000):
    sets = [found.genes for found in cohort.gene_sets.values() if 10 <= len(found.genes) <= largest]
    return [cohort.expression.loc[list(genes)].to_numpy()[:, samples] for genes in sets[:: len(sets) // count]]


def tumours(cohort, count):
    return np.flatnonzero(cohort.phenotype["tissue"] == "tumour")[:count]


def shuffles(n_samples, n_references, count, **settings):
    rng = np.random.default_rng(n_references)
    return [study_of(rng.permutation(n_samples) < n_references, seed=seed, **settings) for seed in range(count)]


def swaps(n_pairs, count, **settings):
    rng, pairs = np.random.default_rng(0), np.arange(2 * n_pairs).reshape(-1, 2)
    for seed in range(count):
        swapped = rng.permuted(pairs, axis=1)
        yield study_of(np.isin(np.arange(2 * n_pairs), swapped[:, 0]), swapped, seed=seed, **settings)


def level(module, score, n_pathways, studies, column, per_run):
    """`score(pathway's number, shared)` gives a fit."""
    rng, p = np.random.default_rng(1), []
    for study in studies:
        shared = module.prepare(study)
        fits = [score(i, shared) for i in rng.choice(n_pathways, per_run, replace=False)]
        p.extend(module.finish(fits, shared)[column])
    print(f"{np.mean(np.array(p) < 0.05):.2%} of {len(p)} under 0.05, {np.mean(np.array(p) < 0.01):.2%} under 0.01")
    return np.mean(np.array(p) < 0.05)


def consensus_level(values, studies, column):
    """The curves ignore labels, so each pathway is fitted once."""
    blocks, studies = [standardised(each) for each in values], list(studies)
    models = [pathtracer.fit(block, pathtracer.prepare(studies[0])).model for block in blocks]
    return level(pathtracer, lambda i, s: pathtracer.rescore(blocks[i], models[i], s), len(blocks), studies, column, 3)


def refitted_level(module, blocks, studies, column):
    return level(module, lambda i, shared: module.fit(blocks[i], shared), len(blocks), studies, column, 3)


@pytest.fixture(scope="module")
def paired(luad):
    """Real pairs, each side by side. Swapping labels within them at random makes a null that keeps their likeness."""
    return pathway_values(
        luad, matched_pairs(luad.phenotype, resolve(luad.phenotype, Settings(**NORMAL)))[:20].ravel(), 100, largest=100
    )


@pytest.mark.parametrize("n_references", [3, 10, 100])
def test_consensus_p_reference(luad, n_references):
    values = pathway_values(luad, tumours(luad, 500), 100)
    assert 0.03 <= consensus_level(values, shuffles(500, n_references, 1000), "p_reference") <= 0.07


def test_consensus_p_paired(paired):
    assert 0.03 <= consensus_level(paired, swaps(20, 600), "p_paired") <= 0.07


def test_published_p_paired(paired):
    blocks = [standardised(values) for values in paired]
    assert 0.03 <= refitted_level(pathtracer, blocks, swaps(20, 600, fit="published"), "p_paired") <= 0.07


@pytest.mark.parametrize("n_references", [3, 10])
def test_pathifier_p_reference(luad, n_references):
    blocks = [np.ascontiguousarray(values) for values in pathway_values(luad, tumours(luad, 45), 100, largest=100)]
    assert 0.03 <= refitted_level(pathifier, blocks, shuffles(45, n_references, 400), "p_reference") <= 0.07


def test_pathifier_p_paired(paired):
    blocks = [np.ascontiguousarray(values) for values in paired]
    assert 0.03 <= refitted_level(pathifier, blocks, swaps(20, 300), "p_paired") <= 0.07


def test_pathifier_p_reference_where_the_refits_are_coarse(luad):
    blocks = [np.ascontiguousarray(values) for values in pathway_values(luad, tumours(luad, 200), 100, largest=100)]
    assert 0.03 <= refitted_level(pathifier, blocks, shuffles(200, 10, 400), "p_reference") <= 0.07
