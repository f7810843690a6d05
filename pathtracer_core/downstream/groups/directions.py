"""Which way a pathway's genes go in each group, or with an outcome, for showing beside its score."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.inputs.clinical.patients import further_copies
from pathtracer_core.inputs.columns import labels, levels
from pathtracer_core.runs.direction import directions, members_of, shares_up
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import prepare

#: In place of up or down, where chance would move the genes' mean as far: a pathway's genes drift together.
UNCLEAR = "unclear"
_CLEAR_Z = 1.96
#: So that the whole matrix is never copied.
_SAMPLES_AT_ONCE = 256


def baseline(run: Run) -> str:
    """What `group_directions` compares each group with, in words."""
    return "the references" if run.settings.reference else "the other samples"


def group_directions(run: Run, groups: pd.Series, pathways: Sequence[str]) -> pd.DataFrame:
    """Pathways by groups, for a column over the run's samples. A group with nothing to compare has no column."""
    weights, named, copies = {}, labels(groups), further_copies(run.phenotype, run.study_design)
    for level in levels(groups):
        inside = (named == level).to_numpy()
        outside = groups.notna().to_numpy() & ~inside if run.references is None else run.references
        # A group of mostly references is the baseline; its few other samples would misdescribe it.
        if outside.any() and outside[inside].mean() < 0.5:
            weights[level] = np.select([copies, outside, inside], [np.nan, 0, 1], np.nan)
    return _along(run, pathways, pd.DataFrame(weights, run.samples))


def outcome_directions(run: Run, design: Design, pathways: Sequence[str]) -> pd.Series:
    """With earlier events, in cases, or as the outcome rises; beyond what the covariates explain."""
    null, residuals = prepare(design), np.full(len(run.samples), np.nan)
    residuals[design.rows[null.order]] = null.moments[0]
    return _along(run, pathways, pd.DataFrame({"direction": residuals}))["direction"]


def _along(run: Run, pathways: Sequence[str], traits: pd.DataFrame) -> pd.DataFrame:
    """Which way the genes go as each trait rises, among the samples that have it."""
    from scipy import sparse

    members = members_of(run, pathways)
    genes, places = np.unique(members.rows, return_inverse=True)
    members, centred = replace(members, rows=places), (traits - traits.mean()).fillna(0).to_numpy(np.float32)
    signs = sparse.csr_array((members.signs.astype(np.float32), places, members.starts))
    values, shifts = run.cohort.expression.to_numpy(), np.zeros((len(genes), traits.shape[1]), np.float32)
    sums = np.empty((len(pathways), len(traits)), np.float32)
    for start in range(0, len(traits), _SAMPLES_AT_ONCE):
        samples = slice(start, start + _SAMPLES_AT_ONCE)
        scaled = run.scaling.apply(np.ascontiguousarray(values[:, samples]), genes)
        shifts += scaled @ centred[samples]
        sums[:, samples] = signs @ scaled
    ways = directions(shares_up(members, shifts))
    for at, known in enumerate(traits.notna().to_numpy().T):
        chance = sums.compress(known, axis=1).std(axis=1, ddof=1) * np.linalg.norm(centred[:, at])
        ways[(np.abs(sums @ centred[:, at]) <= _CLEAR_Z * chance) & (ways[:, at] != "mixed"), at] = UNCLEAR
    return pd.DataFrame(ways, pd.Index(pathways, name="pathway"), traits.columns)
