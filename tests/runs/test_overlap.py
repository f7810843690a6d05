from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pathtracer_core as core
from pathtracer_core.data.simulated import simulate_validation
from pathtracer_core.downstream.overlap import SAME_SCORE, Overlap, shared_samples
from pathtracer_core.figures.overlap import activity_rings, with_percentiles


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (["a-1", "b", "c"], ["c", "a.1", "d"], {"a-1": "a.1", "c": "c"}),
        (
            ["TCGA-AA-0001-11", "TCGA-AA-0001-06", "TCGA-AA-0001-01"],
            ["TCGA.AA.0001"],
            {"TCGA-AA-0001-01": "TCGA.AA.0001"},
        ),
        (["TCGA-AA-0001-11"], ["TCGA-AA-0001"], {}),
        (["TCGA-AA-0001-11", "TCGA-AA-0001-01"], ["TCGA-AA-0001-11A"], {"TCGA-AA-0001-11": "TCGA-AA-0001-11A"}),
        (["a"], ["b"], {}),
    ],
)
def test_samples_match_one_to_one_whichever_run_is_first(first, second, expected):
    assert shared_samples(pd.Index(first), pd.Index(second)).to_dict() == expected
    assert shared_samples(pd.Index(second), pd.Index(first)).to_dict() == {b: a for a, b in expected.items()}


def one_of_each(phenotype):
    """Each patient's tumour, or else their normal."""
    return phenotype.sort_values("tissue", ascending=False).drop_duplicates("patient").index


def test_imputed_values_play_no_part_in_a_genes_correlation(simulated, runs):
    random, first = np.random.default_rng(0), runs["aespca"]
    noisy = (simulated.expression + random.normal(0, 1, simulated.expression.shape)).iloc[:, :20:-1]
    noisy = noisy.mask(random.random(noisy.shape) < 0.08)
    second = core.aespca(noisy, simulated.gene_sets)
    pathway = second.pathways["n_selected"].idxmax()
    table = Overlap(first, second, "spearman").genes(pathway)
    chosen = [set(run.pathway_loadings(pathway).query("loading != 0").index) for run in (first, second)]
    assert set(table.index) == chosen[0] & chosen[1] != set()
    for gene, row in table.iterrows():
        measured = noisy.loc[gene, one_of_each(simulated.phenotype.loc[noisy.columns])].dropna()
        expected = stats.spearmanr(simulated.expression.loc[gene, measured.index], measured)
        assert tuple(row[["n", "r", "p"]]) == pytest.approx((len(measured), *expected))


def test_supervised_scores_are_compared_cross_validated(runs):
    first, second = runs["superpca"], runs["aespca"]
    expected = first.layers["scores_cv"][one_of_each(first.phenotype)].corrwith(second.scores, axis=1)
    np.testing.assert_allclose(Overlap(first, second).agreement()["r"], expected, atol=1e-5)  # float32 scores


def test_a_crowd_of_samples_shares_wedges():
    scores = pd.DataFrame({"first": np.arange(12_000.0), "second": -np.arange(12_000.0)})
    outer, inner = activity_rings(with_percentiles(scores), ["a", "b"]).data
    assert len(outer.theta) == 1200
    assert outer.hovertext[0].startswith("<b>11999</b> and 9 more")
    np.testing.assert_allclose(outer.marker.color + inner.marker.color, 100)


def test_the_ovarian_case_study(shared):
    """The paper has 23 in both; tests/sparse/test_against_r.py accounts for the other two."""
    sets, cohorts = next((shared / "data").rglob("wikipathways_2018.gmt")), shared / "data" / "cohorts"
    options = {"survival": "os_days,os_event", "gene_ids": "exact"}
    proteome, copy_number = (
        core.aespca(cohorts / name / "expression.tsv.gz", sets, cohorts / name / "phenotype.tsv", **options)
        for name in ("ovarian_proteome", "ovarian_cnv")
    )
    overlap = Overlap(proteome, copy_number)
    both = overlap.significance("outcome", "p", 0.05).query("significant_in in ('both', 'opposite')")
    assert (len(overlap.samples), len(both), both.at["WP195", "significant_in"]) == (83, 21, "both")
    assert (both["significant_in"] == "opposite").sum() == 3
    genes = overlap.genes("WP195")
    expected = stats.pearsonr(
        *(run.cohort.expression.loc["NFKB1", proteome.samples] for run in (proteome, copy_number))
    )
    assert genes["r"].to_dict() == {"NFKB1": pytest.approx(expected.statistic, abs=1e-6)}
    assert genes.at["NFKB1", "p"] < 0.001


def test_opposite_effects_are_not_agreement(runs):
    first = runs["aespca"]
    mirrored = replace(first, pathways=first.pathways.assign(coef=-first.pathways["coef"]))
    hits = (first.pathways["p"] < 0.05).sum()
    for second, call in (first, "both"), (mirrored, "opposite"):
        table = Overlap(first, second).significance("outcome", "p", 0.05)
        assert table["significant_in"].value_counts().drop("neither").to_dict() == {call: hits}
        pd.testing.assert_series_equal(table["effect_second"], second.pathways["coef"][table.index], check_names=False)


def test_a_component_refitted_in_another_cohort_is_known_to_differ(simulated, runs):
    made, changed = simulate_validation(simulated), "Simulated open curve 1"
    genes, random = made.expression.index.intersection(made.gene_sets[changed].genes), np.random.default_rng(0)
    made.expression.loc[genes] += np.outer(np.resize([3, -3], len(genes)), random.normal(size=200)).astype("float32")
    likeness = Overlap(runs["aespca"], core.aespca(made.expression, made.gene_sets, made.phenotype)).likeness()
    assert likeness[changed] < SAME_SCORE < likeness["Simulated open curve 2"]
