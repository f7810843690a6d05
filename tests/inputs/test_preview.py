import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA

from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.inputs.clinical.roles import propose_reference
from pathtracer_core.inputs.formats.matrix import load_matrix, save_matrix
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.loading import read_phenotype
from pathtracer_core.inputs.preprocessing.quality import QUANTILES, batch_confounding, sample_quantiles
from pathtracer_core.inputs.preview import preview, preview_head, sample_quality
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from tests.inputs.tables import SETS, assert_same, counts, load, matrix, phenotype


def test_a_saved_matrix_serves_as_its_file(write, tmp_path):
    values = counts().astype(float)
    values.iloc[0, 0] = np.inf
    path = write(values.T.to_csv(), "counts.csv")
    for _ in range(2):
        save_matrix(parse_matrix(path, Settings()), tmp_path / "kept")
    direct, kept = load(path), load(load_matrix(tmp_path / "kept"))
    pd.testing.assert_frame_equal(kept.expression, direct.expression)
    assert (kept.findings, kept.sources) == (direct.findings, direct.sources)
    assert kept.sources["expression"]["name"] == "counts.csv"


def test_preview_says_what_was_understood():
    values = counts().astype(float)
    values.iloc[0, :3] = np.nan
    seen = preview(values.T, SETS, phenotype()[1:], Settings())
    assert_same(seen.corner, values.iloc[:6, :8])
    assert [seen.reading[key] for key in ("orientation", "scale")] == ["genes-in-columns", "counts"]
    assert (seen.n_features, seen.n_samples, seen.missing_share) == (12, 10, pytest.approx(3 / 120))
    assert (len(seen.match.phenotype), seen.set_sizes.tolist()) == (9, [6, 7])
    assert "none of the matrix's samples" in str(preview(values, SETS, phenotype(list("abcd")), Settings()).problem)


def test_peek_reads_only_the_head(write):
    seen = preview_head(write(matrix([f"g{at}" for at in range(2000)]).to_csv() + "broken,x\n"), Settings())
    assert (seen.whole, seen.n_samples, seen.corner.index[0]) == (False, 10, "g0")
    assert preview_head(write(matrix().to_csv()), Settings()).whole


def test_quality_against_numpy_and_scikit_learn():
    _, pca = sample_quality(preview(matrix(), None, None, Settings()).match)
    expected = PCA(3).fit(matrix().T)
    # The values are float32.
    np.testing.assert_allclose(pca.coordinates.abs(), np.abs(expected.transform(matrix().T)), atol=1e-4)
    np.testing.assert_allclose(pca.variance, expected.explained_variance_ratio_, atol=1e-6)
    values = matrix().mask(matrix() > 9)
    quantiles = sample_quantiles(values.to_numpy(), values.columns)
    np.testing.assert_allclose(quantiles.iloc[:, :-1], np.nanquantile(values, QUANTILES, axis=0).T)


@pytest.mark.parametrize(
    ("batches", "verdict"), [("aaabbbbccc", "wholly"), ("aaaabbbbbb", "partly"), ("ababababab", "not")]
)
def test_batches(batches, verdict):
    traits = phenotype().assign(run=list(batches))
    assert batch_confounding(traits, "run", "tissue=normal").verdict == verdict
    cohort = load(traits=traits, batch="run", reference="tissue=normal")
    findings = analyse(cohort, Settings(method="zscore", min_genes=2, reference="tissue=normal")).findings
    assert any("confounded" in finding.reason for finding in findings) == (verdict != "not")


def test_the_reference_is_proposed_from_tissue_and_never_from_a_subtype():
    assert propose_reference(read_phenotype(ENDOMETRIAL / "phenotype.tsv")) == "tissue=normal"
    assert propose_reference(phenotype().rename(columns={"tissue": "PAM50"})) is None
    assert propose_reference(phenotype().replace("normal", "abnormal")) is None
