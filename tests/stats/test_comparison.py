import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pathtracer_core.errors import InputError
from pathtracer_core.stats.comparison import correlate_tables, correlate_with_trait, signature_score, significant_shares
from tests.stats.r_results import COHORT, SCORES, assert_agrees


@pytest.mark.parametrize(("method", "peer"), [("pearson", stats.pearsonr), ("spearman", stats.spearmanr)])
def test_correlations_agree_with_scipy_on_the_samples_in_common(method, peer):
    scores, trait = SCORES.mask(SCORES < -1), COHORT["age"].where(COHORT["sex"] == "m")[:10:-1]
    by_trait = correlate_with_trait(scores, trait, method)
    for name, score in scores.iterrows():
        both = pd.concat([score, trait], axis=1).dropna()
        assert_agrees(by_trait.loc[name, ["n", "r", "p"]], [len(both), *peer(*both.T.to_numpy())])
    repeated = pd.DataFrame(dict.fromkeys(["other", "weak"], trait)).T
    assert_agrees(correlate_tables(scores, repeated, method)[["n", "r", "p"]], by_trait.loc["weak", ["n", "r", "p"]])


def test_constant_and_identical_scores():
    scores = pd.DataFrame({"constant": 0.1, "same": COHORT["age"], "missing": np.nan}).T
    assert_agrees(correlate_with_trait(scores, COHORT["age"])[["r", "p"]], [np.nan, np.nan, 1, 0, np.nan, np.nan])
    assert correlate_with_trait(scores, COHORT["age"][:0])["r"].isna().all()


def test_signature_is_the_mean_of_centred_genes():
    expression = pd.DataFrame([[1, 3], [10, 20], [0, 99]], ["MKI67", "NUF2", "TP53"])
    assert signature_score(expression).score.tolist() == [-3, 3]
    typed = signature_score(expression, ["mki67", "MKI67", "absent"])
    assert (typed.used, typed.missing) == (("MKI67",), ("absent",))
    with pytest.raises(InputError, match="'absent'"):
        signature_score(expression, ["absent"])


def test_shares_count_failed_fits_as_not_significant():
    table = significant_shares({"PDS": [0.04, 0.5, 0.5, np.nan], "PTS": [0.04, 0.0005, 0.5, 0.05]})
    assert_agrees(table.loc[[0.05, 0.001]], [0.25, 0.5, 2, 0, 0.25, np.nan])
