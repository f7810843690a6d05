from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.downstream.wording import methods_paragraph

FIXTURES = Path(__file__).parent / "fixtures"
EXPECTED = pd.read_csv(FIXTURES / "gsva.tsv", sep="\t")
#: R's were rounded to five decimals. In GSVA, genes with nearly equal statistics may also change places.
TOLERANCE = {"ssgsea": 2e-5, "zscore": 2e-5, "gsva": 0.02}


@pytest.fixture(scope="module")
def rna():
    return core.read_expression(ENDOMETRIAL / "rna.tsv.gz").iloc[::-1]


@pytest.mark.parametrize(("method", "n"), EXPECTED.groupby(["method", "n"]).groups)
def test_scores_match_bioconductor_on_tied_values(rna, method, n):
    listed = EXPECTED.query("method == @method and n == @n").set_index("pathway")["scores"]
    expected = listed.str.split(expand=True).astype(float).set_axis(rna.columns[:n], axis=1)
    sets = {name: found for name, found in core.read_gene_sets("wikipathways").items() if name in expected.index}
    scores = core.score(rna.iloc[:, :n], sets, method=method, gene_ids="exact").scores.loc[expected.index]
    assert scores.corrwith(expected, axis=1).min() >= 0.999
    np.testing.assert_allclose(scores, expected, atol=TOLERANCE[method])


def test_gsva_has_no_kernel_from_200_samples(rna):
    expected, some = pd.read_table(FIXTURES / "ecdf.tsv", index_col=0), rna[::-1][::3]
    values = pd.DataFrame(np.hstack([some, some.iloc[::-1, :91]]), some.index, [f"s{at + 1}" for at in range(200)])
    sets = {name: found for name, found in core.read_gene_sets("hallmark").items() if name in expected.index}
    run = core.gsva(values, sets, gene_ids="exact")
    np.testing.assert_allclose(run.scores.loc[expected.index, expected.columns], expected, atol=2e-5)  # five decimals
    np.testing.assert_allclose(core.project(run, values[["s10"]]).scores, run.scores[["s10"]], atol=1e-6)  # float32
    assert "no kernel" in methods_paragraph(run)
    assert "Gaussian kernel" in methods_paragraph(core.gsva(values.iloc[:, 1:], sets, gene_ids="exact"))


def test_progeny_is_scored_as_by_its_authors(rna):
    expected = pd.read_table(FIXTURES / "progeny.tsv", index_col=0)
    run = core.zscore(rna.iloc[:, :20], "progeny", gene_ids="exact")
    np.testing.assert_allclose(run.scores.loc[expected.index], expected, atol=1e-4)  # the bundled weights are rounded
    assert "as in PROGENy" in methods_paragraph(run)
