from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL

EXPECTED = pd.read_csv(Path(__file__).parent / "fixtures" / "gsva.tsv", sep="\t")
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
