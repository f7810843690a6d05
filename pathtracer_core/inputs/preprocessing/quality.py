"""A look at the samples before a run: their values, their likeness, their batches and their groups."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.preprocessing.moments import row_moments
from pathtracer_core.inputs.preprocessing.scale import FEWEST_TO_COMPARE

QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
#: Part of the reason of every finding on batches.
BATCH_REASON = "confounded with the reference group"

_PCA_GENES = 500
#: In real cohorts of RNA, protein and copy number, sound samples stay under 2.5 on the measure of `_far`.
_FAR = 4
#: Cramér's V from which a batch says much about a sample's group; Cohen calls it a large effect.
_STRONG = 0.5


def sample_quantiles(values: np.ndarray, samples: pd.Index) -> pd.DataFrame:
    """For each column of a genes-by-samples matrix: its QUANTILES, and the share that is "missing"."""
    ordered = np.sort(values, axis=0)
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    places = np.maximum(counts - 1, 0) * np.array(QUANTILES)[:, None]
    below, above = (np.take_along_axis(ordered, way(places).astype(np.intp), axis=0) for way in (np.floor, np.ceil))
    table = pd.DataFrame((below + (above - below) * (places % 1)).T, samples, [f"{share:.0%}" for share in QUANTILES])
    return table.assign(missing=1 - counts / len(values))


def _far(table: pd.DataFrame) -> np.ndarray:
    """The columns several times farther from the rows' medians than nine in ten are. Gaps do not count."""
    if table.empty:
        return np.zeros(table.shape[1], bool)
    values = table.to_numpy()
    medians = sample_quantiles(values.T, table.index)[["50%"]].to_numpy()
    distances = pd.DataFrame((values - medians) ** 2).mean() ** 0.5
    usual = distances.quantile(0.9, interpolation="lower")
    return ((distances > _FAR * usual) & (usual > 0)).to_numpy()


def far_samples(values: np.ndarray, samples: pd.Index) -> list[Finding]:
    names = tuple(samples[_far(pd.DataFrame(values, dtype=float))])
    return [Finding("sample", "far from all the others, perhaps of another tissue", names, False)] if names else []


def off_scale_samples(values: np.ndarray) -> np.ndarray:
    """The mask of one or two far columns whose very level or spread is unlike the others'. More would be a group."""
    table = pd.DataFrame(values, dtype=float)
    far = _far(table) & (len(table) >= FEWEST_TO_COMPARE)
    if not 0 < far.sum() <= 2:
        return np.zeros_like(far)
    levels, spread = table.mean(), table.std()
    usual = spread.median()
    return far & (((levels - levels.median()).abs() > 0.75 * usual) | ~spread.between(usual / 2, usual * 2)).to_numpy()


@dataclass(frozen=True, eq=False)
class SamplePca:
    #: Samples by PC1, PC2 and so on.
    coordinates: pd.DataFrame
    #: Each component's share of the variance.
    variance: np.ndarray

    def explained_by(self, batches: pd.Series, kinds: np.ndarray) -> float:
        """Of the first two components' variance within kinds of sample, the share between batches, beyond chance's."""
        points = self.coordinates.iloc[:, :2]
        with_batches, without = (
            (points - cells.transform("mean")).pow(2).sum().sum() / max(len(points) - cells.ngroups, 1)
            for cells in (points.groupby([kinds, batches.to_numpy()]), points.groupby(kinds))
        )
        return float(max(1 - with_batches / (without or 1), 0))


def sample_pca(values: np.ndarray, samples: pd.Index, components: int = 3) -> SamplePca:
    """Principal components of the most variable genes. A gap counts as its gene's mean."""
    spread = row_moments(values, ddof=0)[1].astype(np.float32)
    chosen = values[np.sort(np.argsort(-spread, kind="stable")[:_PCA_GENES])].astype(np.float64)
    centred = np.nan_to_num(chosen - np.nanmean(chosen, axis=1, keepdims=True))
    variances, vectors = np.linalg.eigh(centred @ centred.T)
    count = min(components, len(centred), len(samples) - 1)
    variances, vectors = variances[::-1], vectors[:, ::-1][:, :count]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    names = [f"PC{number + 1}" for number in range(count)]
    return SamplePca(pd.DataFrame(centred.T @ vectors, samples, names), variances[:count] / variances.sum())


@dataclass(frozen=True, eq=False)
class Confounding:
    #: Batches by "references" and "others".
    counts: pd.DataFrame
    #: Cramér's V, corrected for the number of batches: 0 if they say nothing of the group, 1 if everything.
    strength: float
    #: wholly, partly or not.
    verdict: str
    sentence: str


def batch_confounding(phenotype: pd.DataFrame, batch: str, reference: str) -> Confounding:
    """Whether the batches could pass for the difference between the references and the other samples."""
    values = columns.column(phenotype, batch, setting="batch")
    references, others = columns.reference_groups(phenotype, reference)
    groups = pd.DataFrame({"references": references, "others": others}, phenotype.index)
    counts = groups.groupby(columns.labels(values)).sum().reindex(columns.levels(values))
    counts = counts[counts.sum(axis=1) > 0]
    strength = _cramers_v(counts.to_numpy(np.float64))
    if counts.sum().all() and not counts.all(axis=1).any():
        verdict, effect = "wholly", "No batch has both, so no test can tell batch from biology."
    elif strength >= _STRONG:
        verdict, effect = "partly", "Scores may reflect batch, but tests compare samples only within batches."
    else:
        verdict, effect = "not", "The references are spread over the batches much as the other samples are."
    return Confounding(counts, strength, verdict, f"The column '{values.name}' is {verdict} {BATCH_REASON}. {effect}")


def _cramers_v(counts: np.ndarray) -> float:
    """With Bergsma's correction, without which many small batches always look confounded."""
    total = counts.sum()
    if len(counts) < 2 or total < 3 or not counts.sum(axis=0).all():
        return 0.0
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / total
    excess = ((counts - expected) ** 2 / expected).sum() / total - (len(counts) - 1) / (total - 1)
    return float(np.sqrt(np.clip(excess / (1 - 1 / (total - 1)), 0, 1)))


def batch_findings(phenotype: pd.DataFrame, study_design: StudyDesign) -> list[Finding]:
    names, reference = study_design.batches, study_design.reference
    checks = [batch_confounding(phenotype, name, reference) for name in names] if reference else []
    return [
        Finding("file", each.sentence.removesuffix("."), left_out=False) for each in checks if each.verdict != "not"
    ]
