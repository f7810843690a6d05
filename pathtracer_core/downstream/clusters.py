"""A chosen part of a run's scores, clustered both ways."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.downstream.filters import passing
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.columns import matching
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.clustering import Tree, cluster

_BATCH_VALUES = 200_000


@dataclass(frozen=True, kw_only=True)
class Clustering:
    """Which scores are clustered, and how."""

    layer: str = "scores"
    #: Conditions on the samples, as COLUMN=VALUE.
    only: tuple[str, ...] = ()
    search: str = ""
    least_auc: float | None = None
    most_fdr: float | None = None
    #: Of the pathways that pass the filters, keep this many with the largest variance.
    most_variable: int | None = None
    #: Whether each pathway is brought to mean 0 and SD 1 first.
    standardised: bool = False
    linkage: str = "ward"
    distance: str = "euclidean"


@dataclass(frozen=True)
class Part:
    """The pathways and samples that a `Clustering` keeps."""

    #: The whole layer, and the positions in it of what is kept.
    layer: pd.DataFrame
    rows: np.ndarray
    columns: np.ndarray
    #: How many pathways passed the filters, before the most variable were taken.
    passed: int
    #: Per kept row: what is clustered and coloured is (score - centre) / spread.
    centre: np.ndarray
    spread: np.ndarray

    @property
    def pathways(self) -> pd.Index:
        return self.layer.index[self.rows]

    @property
    def samples(self) -> pd.Index:
        return self.layer.columns[self.columns]

    def scores(self, rows: np.ndarray | slice = slice(None), columns: np.ndarray | slice = slice(None)) -> np.ndarray:
        """A copy of the scores; `rows` and `columns` count within the part."""
        return self.layer.to_numpy()[np.ix_(self.rows[rows], self.columns[columns])]

    def scale(self, scores: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return (scores - self.centre[rows, None]) / self.spread[rows, None]


@per_run
def chosen_part(run: Run, how: Clustering) -> Part:
    layer, columns = run.layers[how.layer], np.flatnonzero(matching(run.phenotype, how.only))
    if len(columns) < 2:
        raise InputError("Fewer than two samples are in all the groups under 'Use only'. Remove one of them.")
    rows = np.flatnonzero(passing(run, how.search, how.least_auc, how.most_fdr))
    if not len(rows):
        by_auc = how.least_auc is not None and run.settings.reference
        best = f" The highest AUC in this run is {run.pathways['auc'].max():.3f}." if by_auc else ""
        raise InputError(f"No pathway passes these filters. Loosen or clear one.{best}")
    means, spreads = _moments(layer.to_numpy(), rows, columns)
    kept = np.sort(np.argsort(-spreads, kind="stable")[: how.most_variable])
    centre, spread = np.zeros(len(kept), np.float32), np.ones(len(kept), np.float32)
    if how.standardised:
        centre[:], spread[:] = means[kept], np.where(spreads[kept] > 0, spreads[kept], 1)
    return Part(layer, rows[kept], columns, len(rows), centre, spread)


@per_run
def sample_tree(run: Run, how: Clustering) -> Tree:
    part = chosen_part(run, how)
    return cluster(part.scale(part.scores()).T, how.linkage, how.distance)


@per_run
def pathway_tree(run: Run, how: Clustering) -> Tree:
    part = chosen_part(run, how)
    return cluster(part.scale(part.scores()), how.linkage, how.distance)


def cut_samples(run: Run, how: Clustering, k: int) -> pd.Series:
    """Every sample's cluster, from C1 at the left of the heatmap; NaN for those filtered out."""
    names = [f"C{number}" for number in sample_tree(run, how).cut(k)]
    return pd.Series(names, chosen_part(run, how).samples, name="cluster").reindex(run.samples)


def _moments(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The rows' means and SDs over the columns that have a score."""
    moments = []
    for batch in np.array_split(rows, min(len(rows), 1 + len(rows) * len(columns) // _BATCH_VALUES)):
        block = values[batch].take(columns, axis=1).astype(float)
        known = np.isfinite(block)
        counts = known.sum(axis=1)
        means = block.sum(axis=1, where=known) / np.maximum(counts, 1)
        squares = np.sum((block - means[:, None]) ** 2, axis=1, where=known)
        moments.append([means, np.sqrt(squares / np.maximum(counts - 1, 1))])
    return np.concatenate(moments, axis=1)
