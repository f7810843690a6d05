"""A simulated cohort with tied times and times of 0, and R's results on it (see fixtures/outcomes.R)."""

from pathlib import Path

import numpy as np
import pandas as pd

from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.settings import Settings

FIXTURES = Path(__file__).parent / "fixtures"
COHORT = pd.read_csv(FIXTURES / "outcomes_cohort.tsv", sep="\t", index_col=0)
SCORES = COHORT[["strong", "weak", "skewed"]].T


def read_results(file_name):
    """What an R script in `fixtures` wrote: arrays by name."""
    rows = pd.read_csv(FIXTURES / file_name, sep="\t", dtype=str).to_numpy()
    return {name: np.array(values.replace("NA", "nan").split(), float) for name, values in rows}


R = read_results("outcomes_r.tsv")
OUTCOMES = {
    "survival": {"survival": "time,event"},
    "binary": {"outcome": "response"},
    "continuous": {"outcome": "size"},
}


def model(kind, cohort=COHORT, **more):
    """The design and settings of one kind of outcome."""
    settings = Settings(**OUTCOMES[kind], **more)
    return build_design(cohort, settings), settings


def assert_agrees(ours, theirs):
    """To 1e-6, the agreement that the manual promises; relative, so that it holds for tiny p-values too."""
    np.testing.assert_allclose(np.ravel(ours).astype(float), np.ravel(theirs), rtol=1e-6)
