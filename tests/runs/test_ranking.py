"""What stands out in a run, and the order of its pathways."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.downstream.random_sets import random_aucs
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.runs.contrast import gene_tests
from pathtracer_core.runs.ranking import by_auc
from pathtracer_core.runs.store.migration import upgrade_run
from tests.runs.test_groups import AS_GIVEN, GENES, SAMPLES, SETS, noise


@pytest.fixture(scope="module")
def endometrial():
    files = ENDOMETRIAL / "rna.tsv.gz", "hallmark", ENDOMETRIAL / "phenotype.tsv"
    return core.pathtracer(*files, reference="tissue=normal")


@pytest.mark.slow
def test_proliferation_leads_where_every_pathway_parts_tumours_from_normals(endometrial):
    table = core.ranked(endometrial)
    assert (table["fdr_reference"] < 0.05).all()
    assert {"HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT"} < set(table.index[:4])
    assert 5 < table["stands_out"].sum() < 35
    assert table["stands_out"].is_monotonic_decreasing
    assert by_auc(endometrial)["auc"].is_monotonic_decreasing
    assert (random_aucs(endometrial) > 0.95).all()


@pytest.mark.slow
def test_random_sets_are_seldom_specific(endometrial):
    random, genes = np.random.default_rng(0), endometrial.cohort.expression.index
    sets = {str(i): core.GeneSet(tuple(random.choice(genes, 10 + i % 200, replace=False))) for i in range(1000)}
    run = replace(
        endometrial, cohort=replace(endometrial.cohort, gene_sets=sets), pathways=endometrial.pathways.reindex(sets)
    )
    assert 0.005 < (gene_tests(run)["p_specific"] < 0.05).mean() < 0.07


def test_the_file_comes_best_first_and_a_run_of_format_1_ranks_alike(runs, tmp_path):
    run = runs["pathtracer"]
    core.save_run(run, tmp_path / "run")
    written = pd.read_csv(tmp_path / "run" / "pathways.tsv", sep="\t", index_col=0)
    stored = replace(run, pathways=run.pathways.drop(columns=["p_specific", "fdr_specific", "p_either_way", "theme"]))
    older = core.ranked(upgrade_run(1, stored))
    assert list(written.index) == list(older.index) != list(run.pathways.index)
    np.testing.assert_allclose(written["p_specific"], older["p_specific"])


def test_a_supervised_run_comes_by_its_outcome(runs):
    assert core.ranked(runs["superpca"])["p"].is_monotonic_increasing


def test_nothing_stands_out_without_other_genes_to_compare_with():
    run = core.aespca(
        GENES[:16], {"all": GENES.index[:16], "set 1": SETS["set 1"]}, SAMPLES, reference="arm=b", **AS_GIVEN
    )
    assert core.ranked(run)["p_specific"].isna().to_dict() == {"set 1": False, "all": True}
    assert not core.ranked(run).at["all", "stands_out"]


def shifted(shifts, method):
    """A run on noise, in whose tumours each gene has moved by so many SDs."""
    run = noise(0, n=40, pathways=len(shifts) // 10, site=0, method="zscore")
    expression = run.cohort.expression.loc[[f"G{i}" for i in range(len(shifts))]]
    expression += np.outer(shifts, run.phenotype["tissue"] == "tumour")
    options = {"method": method, "reference": "tissue=normal", **AS_GIVEN}
    return core.score(expression, run.cohort.gene_sets, run.phenotype, **options)


@pytest.mark.parametrize("method", ["pathtracer", "pathifier", "aespca"])
def test_a_pathway_whose_genes_go_both_ways_comes_first_in_the_run_and_in_groups(method):
    run = shifted(np.r_[np.tile([1.5, -1.5], 5), np.zeros(490)], method)
    for table in core.ranked(run), core.groups(run, "tissue", against="normal").contrasts:
        assert table.query("stands_out")["direction"].to_dict() == {"P0": "mixed"}
        assert table.index[0] == "P0"


def test_a_pathway_that_moves_less_than_the_others_does_not_stand_out():
    run = shifted(np.r_[np.zeros(10), np.full(10, 0.7), np.full(10, 4), np.full(470, 2)], "gsva")
    assert (run.pathways.loc[["P0", "P1", "P2"], "fdr_reference"] < 0.05).all()
    assert list(core.ranked(run).query("stands_out").index) == ["P2"]


def test_the_methods_text_describes_the_test_that_a_run_was_made_with(runs):
    run = runs["pathtracer"]
    assert "both ways" in methods_paragraph(run)
    assert "both ways" not in methods_paragraph(replace(run, pathways=run.pathways.drop(columns="p_either_way")))
