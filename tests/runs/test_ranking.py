"""What stands out in a run, and the order of its pathways."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.downstream.random_sets import random_aucs
from pathtracer_core.runs.contrast import gene_tests
from pathtracer_core.runs.ranking import by_auc
from pathtracer_core.runs.store.migration import upgrade_run
from tests.runs.test_groups import AS_GIVEN, GENES, SAMPLES, SETS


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
    stored = replace(run, pathways=run.pathways.drop(columns=["p_specific", "fdr_specific", "theme"]))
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
