"""Small inputs for the tests of AES-PCA and SuperPCA."""

import numpy as np
import pandas as pd

import pathtracer_core

#: The settings for each kind of outcome in `phenotype` and in fixtures/outcomes.tsv.
OUTCOMES = {"survival": {"survival": "time,event"}, "continuous": {"outcome": "size"}, "binary": {"outcome": "case"}}
LITERAL = {"gene_ids": "exact", "transform": "none", "orientation": "genes-in-rows"}


def frame(values):
    genes, samples = (range(size) for size in values.shape)
    return pd.DataFrame(values, [f"G{i:04}" for i in genes], [f"S{i:03}" for i in samples], dtype="float32")


def phenotype(risk, samples, random):
    """Three outcomes that rise with `risk`."""
    n = len(risk)
    return pd.DataFrame(
        {
            "time": np.ceil(100 * random.exponential(np.exp(-risk))),
            "event": (random.random(n) < 0.75).astype(float),
            "size": risk + random.normal(size=n),
            "case": (1.5 * risk + random.logistic(size=n) > 0).astype(float),
        },
        samples,
    )


def planted(n_samples=120, seed=0):
    """Sets of 30 genes. The first 8 of 'harmful' follow the risk and those of 'protective' oppose it."""
    random = np.random.default_rng(seed)
    values, risk = random.normal(size=(180, n_samples)), random.normal(size=n_samples)
    values[:8] += 1.5 * risk
    values[30:38] -= 1.5 * risk
    expression = frame(values)
    names = ["harmful", "protective", "noise 1", "noise 2", "noise 3", "noise 4"]
    gene_sets = dict(zip(names, expression.index.to_numpy().reshape(6, 30).tolist(), strict=True))
    return expression, gene_sets, phenotype(risk, expression.columns, random)


def ovarian(shared, method, cohort):
    folder = shared / "data" / "cohorts" / cohort
    gene_sets = shared / "data" / "gene_sets" / "wikipathways_2018.gmt"
    return getattr(pathtracer_core, method)(
        folder / "expression.tsv.gz", gene_sets, folder / "phenotype.tsv", survival="os_days,os_event", gene_ids="exact"
    )


def selected(loadings):
    """Each pathway's genes with a loading, from a table in long form."""
    return loadings[loadings["loading"] != 0].groupby("pathway")["gene"].agg(set)
