"""R's numbers: on the ovarian cohorts of the pathwayPCA paper, and on bundled data for a fresh clone."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core
from pathtracer_core.data import ENDOMETRIAL
from tests.sparse.cohorts import LITERAL, OUTCOMES, ovarian, selected

FIXTURES = Path(__file__).parent / "fixtures"


def table(path, **options):
    return pd.read_csv(path, sep="\t", **options)


def significant(p):
    return set(p.index[p < 0.05])


@pytest.fixture(scope="module")
def copy_number_run(shared):
    return ovarian(shared, "aespca", "ovarian_cnv")


@pytest.fixture(scope="module")
def with_twins(copy_number_run):
    """Which pathways hold identical genes. R's choice of genes there changes when samples are reordered."""
    blocks = {name: copy_number_run.block(name) for name in copy_number_run.pathways.index}
    return pd.Series({name: len(np.unique(block, axis=0)) < len(block) for name, block in blocks.items()})


@pytest.fixture(scope="module")
def bundled():
    outcomes, genes = table(FIXTURES / "outcomes.tsv", index_col=0), table(FIXTURES / "aespca.tsv")
    expression = table(ENDOMETRIAL / "rna.tsv.gz", index_col=0).loc[genes["gene"].unique(), outcomes.index]
    return expression, genes.groupby("pathway")["gene"].agg(list).to_dict(), outcomes


def test_aespca_selects_the_genes_of_r(shared, proteome_run):
    theirs = selected(table(shared / "reference" / "aespca_ovarian_proteome_loadings.tsv.gz"))
    assert (selected(proteome_run.loadings) == theirs).mean() >= 0.99


def test_aespca_is_r_on_copy_number_without_identical_genes(shared, copy_number_run, with_twins):
    theirs = selected(table(shared / "reference" / "aespca_ovarian_cnv_loadings.tsv.gz"))
    their_p = table(shared / "reference" / "aespca_ovarian_cnv_pathways.tsv", index_col=0)["p_score_test"]
    plain = with_twins.index[~with_twins]
    assert len(plain) == 313
    assert selected(copy_number_run.loadings)[plain].equals(theirs[plain])
    # R ends its ten rounds early in a fifth of pathways, while loadings still move in the third decimal.
    np.testing.assert_allclose(copy_number_run.pathways["p"][plain], their_p[plain], rtol=0.02)
    assert np.isclose(copy_number_run.pathways["p"][plain], their_p[plain], rtol=1e-4).mean() > 0.75


def test_proteome_case_study(proteome_run):
    p = proteome_run.pathways["p"]
    assert (len(p), len(significant(p)), p.idxmin()) == (324, 50, "WP195")
    assert p.min() == pytest.approx(0.00247, abs=5e-6)  # as printed, to three figures
    assert list(proteome_run.pathway_loadings("WP195")["loading"].nlargest(3).index) == ["IKBKB", "NFKB1", "MYD88"]


def test_copy_number_case_study(shared, proteome_run, copy_number_run, with_twins):
    """The paper has 128 and 23, and R today 126 and 23. We differ where genes are identical, and at the very edge."""
    ours = significant(copy_number_run.pathways["p"])
    theirs = significant(table(shared / "reference" / "aespca_ovarian_cnv_pathways.tsv", index_col=0)["p_score_test"])
    both = ours & significant(proteome_run.pathways["p"])
    assert (len(copy_number_run.pathways), len(ours), len(both)) == (424, 127, 21)
    borderline = np.isclose(copy_number_run.pathways["p"], 0.05, rtol=0.02)
    assert (with_twins | borderline)[list(ours ^ theirs)].all()
    assert "WP195" in both
    assert "NFKB1" in selected(proteome_run.loadings)["WP195"] & selected(copy_number_run.loadings)["WP195"]


def test_superpca_has_the_statistic_and_genes_of_r(shared):
    run = ovarian(shared, "superpca", "ovarian_proteome")
    theirs = table(shared / "reference" / "superpca_ovarian_proteome_pathways.tsv", index_col=0)
    genes = table(shared / "reference" / "superpca_ovarian_proteome_genes.tsv.gz")
    # R's file has seven figures, and expression is held as float32.
    np.testing.assert_allclose(run.pathways["z"][theirs.index], theirs["abs_z"], atol=1e-5)
    assert selected(run.loadings).equals(selected(genes.rename(columns={"selected": "loading"})))


def test_aespca_loadings_on_bundled_data(bundled):
    run = pathtracer_core.aespca(*bundled, **LITERAL)
    for pathway, expected in table(FIXTURES / "aespca.tsv").groupby("pathway"):
        ours, theirs = run.pathway_loadings(pathway)["loading"][expected["gene"]], expected["loading"].to_numpy()
        assert list(ours != 0) == list(theirs != 0)
        np.testing.assert_allclose(ours * np.sign(ours @ theirs), theirs, atol=1e-4)  # float32, over ten rounds


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize("kind", OUTCOMES)
def test_superpca_statistics_on_bundled_data(bundled, kind, adjusted):
    run = pathtracer_core.superpca(*bundled, **OUTCOMES[kind], covariates=["age"] * adjusted, **LITERAL)
    expected = table(FIXTURES / "superpca.tsv", index_col=0).query("kind == @kind and adjusted == @adjusted")
    ours = run.pathways.loc[expected.index]
    assert list(ours["n_selected"]) == list(expected["n_selected"])
    np.testing.assert_allclose(ours["z"], expected["z"], atol=1e-5)  # float32 expression
