"""The order of a heatmap's rows and columns, and the tests of its tracks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.downstream.clusters import Clustering, Part, chosen_part, cut_samples, pathway_tree, sample_tree
from pathtracer_core.downstream.filters import chosen_on
from pathtracer_core.downstream.screens import titles
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.numbers import holds_groups
from pathtracer_core.inputs.clinical.patients import one_per_patient
from pathtracer_core.inputs.columns import is_numeric, levels
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.clustering import Tree
from pathtracer_core.stats.distributions import Significance, chi_squared
from pathtracer_core.stats.group_tests import compare_with_clusters

_THEMES_NAMED = 3


@dataclass(frozen=True)
class Heatmap:
    part: Part
    #: What the scores are called, and whether they are coloured as z-scores.
    label: str
    standardised: bool
    #: Rows are in the order of their tree, and numbered by cluster in that order.
    row_tree: Tree
    row_clusters: np.ndarray
    #: By cluster: the themes that most of its pathways belong to, with their counts.
    row_themes: dict[int, list[str]]
    #: Positions within the part, from left to right, and the tree if it gives that order.
    column_order: np.ndarray
    column_tree: Tree | None
    #: The clusters, then each track: whole columns of the run, so that groups keep their colours.
    clusters: pd.Series
    tracks: pd.DataFrame
    #: Per track: test, statistic, degrees_of_freedom and p, against the clusters.
    tests: pd.DataFrame

    @property
    def pathways(self) -> pd.Index:
        return self.part.pathways[self.row_tree.order]

    @property
    def samples(self) -> pd.Index:
        return self.part.samples[self.column_order]

    def table(self) -> pd.DataFrame:
        """The values that are coloured, in the order drawn."""
        rows = self.row_tree.order
        scores = self.part.scale(self.part.scores(rows, self.column_order), rows)
        return pd.DataFrame(scores, self.pathways.rename("pathway"), self.samples)


def arrange(
    run: Run, how: Clustering, k: int, *, row_k: int = 1, tracks: Sequence[str] = (), order_by: str | None = None
) -> Heatmap:
    """With `order_by`, samples are sorted by that column, and keep the tree's order among equals."""
    part, rows, columns = chosen_part(run, how), pathway_tree(run, how), sample_tree(run, how)
    order = columns.order
    if order_by:
        order = order[np.argsort(_sort_keys(run.phenotype[order_by])[part.columns[order]], kind="stable")]
    shown = list(dict.fromkeys([order_by, *tracks] if order_by else tracks))
    return Heatmap(
        part=part,
        label=run.method.layers[how.layer],
        standardised=how.standardised,
        row_tree=rows,
        row_clusters=rows.cut(row_k)[rows.order],
        row_themes=leading_themes(run, pd.Series(rows.cut(row_k), part.pathways)),
        column_order=order,
        column_tree=None if order_by else columns,
        clusters=cut_samples(run, how, k),
        tracks=run.phenotype[shown],
        tests=track_tests(run, how, k, shown),
    )


def leading_themes(run: Run, clusters: pd.Series) -> dict[int, list[str]]:
    """The commonest themes of each cluster of pathways; of equally common ones, the best."""
    names = {}
    for number, themes in ranked(run)["theme"].groupby(clusters):
        counts = themes.value_counts(sort=False).sort_values(ascending=False, kind="stable")[:_THEMES_NAMED]
        names[int(number)] = [f"{titles(run)[theme]} ({count:,} of {len(themes):,})" for theme, count in counts.items()]
    return names


def track_tests(run: Run, how: Clustering, k: int, tracks: Sequence[str]) -> pd.DataFrame:
    """Each phenotype column against the clusters."""
    tests = [_test(run, how, k, name) for name in tracks]
    rows = [(test.name, test.statistic, test.degrees_of_freedom, test.p) for test in tests]
    return pd.DataFrame(rows, pd.Index(tracks, name="track"), ["test", "statistic", "degrees_of_freedom", "p"])


@per_run
def _test(run: Run, how: Clustering, k: int, name: str) -> Significance:
    """A patient counts once, or once in each of their groups."""
    clusters, values = cut_samples(run, how, k), known_values(run.phenotype[name])
    known = (clusters.notna() & values.notna()).to_numpy()
    grouping = holds_groups(values, run.study_design)
    counted = one_per_patient(run.phenotype, run.study_design, known, within=values.to_numpy() if grouping else None)
    verdict = judge(run, values.where(counted), how.layer, chosen_on(run, how.least_auc, how.most_fdr))
    if verdict.circular:
        return chi_squared(f"not tested: {verdict.reason}", np.nan, 0)
    test = compare_with_clusters(
        values, clusters.where(counted), verdict.batches, grouping=grouping, seed=run.settings.seed
    )
    return test if counted.sum() == known.sum() else replace(test, name=f"{test.name}, without patients' repeats")


def _sort_keys(values: pd.Series) -> np.ndarray:
    """Numbers in the order of the column's levels; NaN, which sorts last, where there is no value."""
    ranked = values if is_numeric(values) else values.map({level: at for at, level in enumerate(levels(values))})
    return ranked.to_numpy(float)
