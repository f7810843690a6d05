"""One sample's scores set against a run's, whether the sample is the run's own or a new one."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.inputs.clinical.patients import patient_ids
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.direction import all_members, directions, shares_up
from pathtracer_core.runs.projection import Projection
from pathtracer_core.runs.run import Run

#: The groups that a sample is set against. The cohort is every sample of the run that is not a reference.
REFERENCES, COHORT = "references", "cohort"
#: A few references can lie on one point of a curve. Their SD is raised to this share of all samples' SD, or
#: every sample would seem infinitely far from them.
LEAST_SPREAD = 0.1


@dataclass(frozen=True, eq=False)
class Sample:
    """A sample of the run, or one of a projection onto it."""

    run: Run
    name: str
    projection: Projection | None = None

    @property
    def layers(self) -> Mapping[str, pd.DataFrame]:
        return (self.projection or self.run).layers

    @property
    def scores(self) -> pd.Series:
        """By pathway, in the layer that can fairly be set against a phenotype."""
        return self.layers[self.run.testable_layer][self.name]

    @property
    def expression(self) -> pd.DataFrame:
        """Its one column, on the run's genes."""
        matrix = (self.projection or self.run.cohort).expression
        return pd.DataFrame({self.name: matrix[self.name]})

    @property
    def relatives(self) -> pd.Index:
        """The same patient's other samples in the run."""
        if self.projection:
            return pd.Index([])
        patients = _patients(self.run)
        return patients.index[patients == patients[self.name]].drop(self.name)


def groups(run: Run) -> dict[str, np.ndarray]:
    """A mask for each group that the run has; the one that deregulation is measured from comes first."""
    if run.references is None:
        return {COHORT: np.ones(len(run.samples), bool)}
    return {REFERENCES: run.references, COHORT: ~run.references}


def profile(sample: Sample, against: str) -> pd.DataFrame:
    """Per pathway, most deregulated first: by `z`, the score's distance from the group's mean in the group's SDs.

    `percentile` is the share of the cohort that scores lower, with ties halved. `direction` is where the sample's
    genes lie from the group's. A pathway without a score comes last.
    """
    run, scores = sample.run, sample.scores.astype(float)
    mean, spread, gene_means = _baseline(run, against)
    ends = zip(("low", "high"), run.method.range_layers, strict=False)
    ranges = {end: sample.layers[layer][sample.name] for end, layer in ends}
    table = pd.DataFrame(
        {"description": run.pathways["description"], "score": scores, **ranges, "z": (scores - mean) / spread}
    )
    table["percentile"] = _percentiles(run, sample.scores.to_numpy())
    table["direction"] = pd.Series(_directions(sample, gene_means), table.index).where(scores.notna())
    if placed := sample.projection:
        table = table.assign(measured=placed.measured[sample.name], distance=placed.distance[sample.name])
        table["far"] = placed.far[sample.name]
    one_sided = against == REFERENCES and run.method.one_sided
    return table.sort_values("z", key=None if one_sided else np.abs, ascending=False, kind="stable")


def group_ranges(run: Run, pathways: pd.Index) -> dict[str, pd.DataFrame]:
    """For each group, the 5th, 50th and 95th percentiles of these pathways' scores."""
    scores = run.layers[run.testable_layer].loc[pathways].to_numpy()
    return {
        name: pd.DataFrame(np.percentile(scores[:, members], (5, 50, 95), axis=1).T, pathways, ["p5", "median", "p95"])
        for name, members in groups(run).items()
    }


@per_run
def _patients(run: Run) -> pd.Series:
    return patient_ids(run.phenotype, run.study_design)


@per_run
def _baseline(run: Run, group: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The group's mean and SD of each pathway's score, and its mean of each gene."""
    scores, members = run.layers[run.testable_layer].to_numpy(), groups(run)[group]
    mean, spread = np.empty((2, len(scores)))
    for rows in row_slices(*scores.shape):
        own = scores[rows].compress(members, axis=1).astype(float)
        mean[rows] = own.mean(axis=1)
        floor = LEAST_SPREAD * scores[rows].std(axis=1, ddof=1, dtype=float)
        spread[rows] = np.maximum(own.std(axis=1, ddof=int(members.sum() > 1)), floor)
    gene_means = run.cohort.expression.to_numpy() @ (members / members.sum()).astype(np.float32)
    return mean, np.where(spread > 0, spread, np.nan), gene_means


def _percentiles(run: Run, own: np.ndarray) -> np.ndarray:
    scores, members = run.layers[run.testable_layer].to_numpy(), groups(run)[COHORT]
    halves = [
        np.count_nonzero(compare(scores[rows], own[rows, None]) & members, axis=1)
        for compare in (np.less, np.less_equal)
        for rows in row_slices(*scores.shape)
    ]
    return np.where(np.isnan(own), np.nan, 50 * np.concatenate(halves).reshape(2, -1).sum(axis=0) / members.sum())


def _directions(sample: Sample, gene_means: np.ndarray) -> np.ndarray:
    spread = sample.run.scaling.spread
    shifts = (sample.expression.to_numpy()[:, 0] - gene_means) / np.where(spread > 0, spread, np.inf)
    return directions(shares_up(all_members(sample.run), shifts[:, None])[:, 0])
