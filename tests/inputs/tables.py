"""A small cohort, and ways to write it down."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.settings import Settings

GENES = ["AKT1", "BRCA1", "BRCA2", "CDK4", "EGFR", "ESR1", "KRAS", "MDM2", "MYC", "PTEN", "RB1", "TP53"]
SAMPLES = [f"S{number:02}" for number in range(1, 11)]
SETS = {"Cell cycle": GENES[:7], "Repair, β type": GENES[5:]}


def matrix(genes=GENES, samples=SAMPLES, seed=0):
    values = np.random.default_rng(seed).normal(6, 2.5, (len(genes), len(samples))).round(2)
    return pd.DataFrame(values, pd.Index(genes, name="gene"), samples)


def counts(genes=GENES, samples=SAMPLES):
    return (2 ** (matrix(genes, samples) + 4)).round().astype(int)


def phenotype(samples=SAMPLES):
    n = len(samples)
    columns = {
        "tissue": ["normal"] * 3 + ["tumour"] * (n - 3),
        "age": 40.25 + 3 * np.arange(n),
        "site": (["Zürich", "Oslo, Norway"] * n)[:n],
    }
    return pd.DataFrame(columns, pd.Index(samples, name="sample"))


def load(expression=None, sets=SETS, traits=None, **settings):
    return load_cohort(matrix() if expression is None else expression, sets, traits, Settings(**settings))


def named(findings, words):
    """The names of the one finding whose reason has these words."""
    (finding,) = [finding for finding in findings if words in finding.reason]
    return finding.names


def assert_same(read, written):
    assert read.index.tolist() == written.index.tolist()
    assert read.columns.tolist() == written.columns.tolist()
    # Text is rounded to float32 once, and the frame by way of float64, so the last bit may differ.
    np.testing.assert_allclose(read.to_numpy(), written.to_numpy(np.float32), rtol=2e-7)
