"""Cohorts and blocks for the curve tests."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.methods.base import Study
from pathtracer_core.settings import Settings

NORMAL = {"reference": "tissue=normal", "gene_ids": "exact"}
#: The settings of each way to fit a curve.
VARIANTS = {"consensus": {}, "published": {"fit": "published"}, "pathifier": {"method": "pathifier"}}


def real_cohort(shared, name, gene_sets="reactome_2026.gmt"):
    folder = shared / "data" / "cohorts" / name
    sets = shared / "data" / "gene_sets" / gene_sets
    return load_cohort(folder / "expression.tsv.gz", sets, folder / "phenotype.tsv", Settings(**NORMAL))


@cache
def simulated(n_samples, n_pathways, seed=0):
    made = simulate_cohort(n_samples, n_pathways, seed=seed)
    return load_cohort(made.expression, made.gene_sets, made.phenotype, Settings(**NORMAL))


def with_sets(cohort, names):
    return replace(cohort, gene_sets={name: cohort.gene_sets[name] for name in names})


def with_samples(cohort, positions):
    values = np.ascontiguousarray(cohort.expression.to_numpy()[:, positions])
    expression = pd.DataFrame(values, cohort.expression.index, cohort.expression.columns[positions])
    return replace(cohort, expression=expression, phenotype=cohort.phenotype.iloc[positions])


def standardised(values):
    values = np.asarray(values, float)
    scaled = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, ddof=1, keepdims=True)
    return np.ascontiguousarray(scaled, np.float32)


def study_of(references, pairs=None, **settings):
    return Study(Settings(**settings), len(references), references, ~references, pairs)


def correlations(ours, theirs):
    """Per pathway of `theirs`, over its samples."""
    return ours.loc[theirs.index, theirs.columns].corrwith(theirs, axis=1)


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)
