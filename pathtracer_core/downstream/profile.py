"""One sample's scores set against a run's, whether the sample is the run's own or a new one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.inputs.clinical.patients import patient_ids
from pathtracer_core.inputs.preprocessing.moments import row_moments
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.direction import all_members, directions, shares_up
from pathtracer_core.runs.projection import Projection
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.normal_range import FEWEST_REFERENCES, reach

#: The groups that a sample is set against. The cohort is every sample of the run that is not a reference.
REFERENCES, COHORT = "references", "cohort"
#: A few references can lie on one point of a curve. Their SD is raised to this share of all samples' SD, or
#: every sample would seem infinitely far from them.
LEAST_SPREAD = 0.1
#: Fewer samples are no cohort to be unusual in, so the references then count as part of it.
_FEWEST = 5
#: The genes' spread is taken from at most this many of the cohort's samples, to bound time and memory.
_MOST_FOR_GENES = 600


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
    everyone = np.ones(len(run.samples), bool)
    if run.references is None:
        return {COHORT: everyone}
    return {REFERENCES: run.references, COHORT: ~run.references if sum(~run.references) >= _FEWEST else everyone}


def profile(sample: Sample) -> pd.DataFrame:
    """A row for each pathway. Those in which the sample is least like the cohort come first, and unscored ones last.

    `unusual` is the larger of two distances, in the cohort's SDs: that of the score (`z_cohort`, on either side), and
    that of the genes (`z_genes`). A score alone would miss a change in one patient, as a curve or a component follows
    only what varies in many. `percentile` is the share of the cohort that scores lower, with ties halved.

    `z` and `direction` are measured from the references, or from the cohort in a run that has none. A pathway is
    `deregulated` if its score is outside the `normal_range`.
    """
    run, scores = sample.run, sample.scores.astype(float)
    ends = zip(("low", "high"), run.method.range_layers, strict=False)
    ranges = {end: sample.layers[layer][sample.name] for end, layer in ends}
    table = pd.DataFrame({"description": run.pathways["description"], "score": scores, **ranges})
    values, scored = sample.expression.to_numpy(), scores.notna()
    for suffix, group in ("", next(iter(groups(run)))), ("_cohort", COHORT):
        mean, spread, gene_means = _baseline(run, group)
        table[f"z{suffix}"] = (scores - mean) / spread
        table[f"direction{suffix}"] = pd.Series(_directions(run, values[:, 0] - gene_means), table.index).where(scored)
    table["z_genes"] = pd.Series(_gene_yardstick(run).z(values)[:, 0], table.index).where(scored)
    table["unusual"] = np.fmax(table["z_cohort"].abs(), table["z_genes"])
    table["percentile"] = _percentiles(run, sample.scores.to_numpy())
    if (normal := normal_range(run)) is not None:
        table = table.join(normal).assign(
            deregulated=(scores < normal["normal_low"]) | (scores > normal["normal_high"])
        )
    if placed := sample.projection:
        table = table.assign(measured=placed.measured[sample.name], distance=placed.distance[sample.name])
        table["far"] = placed.far[sample.name]
    return table.sort_values("unusual", ascending=False, kind="stable")


def summary(run: Run, table: pd.DataFrame) -> str:
    """What a `profile` says of deregulation, in words."""
    if run.references is None:
        return "This run has no reference group, so the sample is compared with the cohort alone."
    if "deregulated" not in table:
        return f"It takes references from {FEWEST_REFERENCES} patients to say which pathways are deregulated."
    count, beyond = table["deregulated"].sum(), "outside the reference range"
    meaning = "That range is what a reference sample left out of the run would reach."
    if not count:
        return f"No pathway is deregulated: no score is {beyond}. {meaning}"
    found = "is deregulated: its score is" if count == 1 else "are deregulated: their scores are"
    return f"Of {table['score'].count():,} pathways, {count:,} {found} {beyond}. {meaning}"


@per_run
def normal_range(run: Run) -> pd.DataFrame | None:
    """Per pathway, the lowest and highest score that a reference sample left out of the run would reach.

    It holds for all pathways at once. A run with too few references has none.
    """
    if run.references is None:
        return None
    references = np.flatnonzero(run.references)
    references = references[~_patients(run).iloc[references].duplicated().to_numpy()]
    if len(references) < FEWEST_REFERENCES:
        return None
    method, scores = run.method, run.scores.to_numpy()
    own = left_out = scores[:, references].astype(float)
    if method.score_left_out:
        matrix = pd.DataFrame(np.ascontiguousarray(run.cohort.expression.to_numpy()[:, references]))
        blocks = ((run.block(name, matrix), run.models[name]) for name in run.pathways.index)
        left_out = np.array([method.score_left_out(block, model, run.settings) for block, model in blocks])
    least_sd = _least_sd(scores)
    margin = reach(own, left_out, least_sd, one_sided=method.one_sided) * np.maximum(own.std(axis=1, ddof=1), least_sd)
    low = 0 if method.one_sided else own.mean(axis=1) - margin
    return pd.DataFrame({"normal_low": low, "normal_high": own.mean(axis=1) + margin}, run.pathways.index)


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


def _least_sd(values: np.ndarray) -> np.ndarray:
    return LEAST_SPREAD * row_moments(values, ddof=1)[1]


@per_run
def _baseline(run: Run, group: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The group's mean and SD of each pathway's score, and its mean of each gene."""
    scores, members = run.scores.to_numpy(), groups(run)[group]
    mean, spread = row_moments(scores.compress(members, axis=1), ddof=int(members.sum() > 1))
    spread = np.maximum(spread, _least_sd(scores))
    gene_means = run.cohort.expression.to_numpy() @ (members / members.sum()).astype(np.float32)
    return mean, np.where(spread > 0, spread, np.nan), gene_means


@dataclass(frozen=True)
class _GeneYardstick:
    """How far a sample's genes lie from the cohort's, pathway by pathway."""

    #: Pathways by genes, with ones for the members; and each gene's mean and SD in the cohort, as columns.
    membership: csr_array
    gene_means: np.ndarray
    gene_sds: np.ndarray
    #: The mean and SD of the cohort's own distances, as columns.
    mean: np.ndarray | float = 0
    sd: np.ndarray | float = 1

    def z(self, values: np.ndarray) -> np.ndarray:
        """Pathways by samples: the sum of the genes' absolute z-scores, logged to be about normal, and standardised."""
        distances = self.membership @ (np.abs(values - self.gene_means) / self.gene_sds)
        return (np.log(np.maximum(distances, 1e-6)) - self.mean) / self.sd


@per_run
def _gene_yardstick(run: Run) -> _GeneYardstick:
    members, values = all_members(run), run.cohort.expression.to_numpy()
    cohort = np.flatnonzero(groups(run)[COHORT])
    typical = values.take(cohort[:: -(-len(cohort) // _MOST_FOR_GENES)], axis=1)
    means, sds = row_moments(typical, ddof=1)
    ones, shape = np.ones(len(members.rows), np.float32), (len(members.sizes), len(values))
    moments = np.array([means, np.maximum(sds, _least_sd(values))], np.float32)[..., None]
    raw = _GeneYardstick(csr_array((ones, members.rows, members.starts), shape), *moments)
    mean, sd = row_moments(raw.z(typical), ddof=1)
    return replace(raw, mean=mean[:, None], sd=np.where(sd > 0, sd, np.nan)[:, None])


def _percentiles(run: Run, own: np.ndarray) -> np.ndarray:
    scores, members = run.layers[run.testable_layer].to_numpy(), groups(run)[COHORT]
    halves = [
        np.count_nonzero(compare(scores[rows], own[rows, None]) & members, axis=1)
        for compare in (np.less, np.less_equal)
        for rows in row_slices(*scores.shape)
    ]
    return np.where(np.isnan(own), np.nan, 50 * np.concatenate(halves).reshape(2, -1).sum(axis=0) / members.sum())


def _directions(run: Run, shifts: np.ndarray) -> np.ndarray:
    spread = np.where(run.scaling.spread > 0, run.scaling.spread, np.inf)
    return directions(shares_up(all_members(run), (shifts / spread)[:, None])[:, 0])
