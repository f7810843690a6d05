"""Themes: a result's overlapping pathways under the best of them, and under the top levels of their hierarchy."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.direction import all_members
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.run import Run, member_rows
from pathtracer_core.stats.themes import representatives

#: The top level of a set that the hierarchy lacks, as when it comes from a later release.
UNPLACED = "Other"
_GENES_NAMED, _NEARLY_COMMONEST = 5, 0.7


@per_run
def lineages(run: Run) -> pd.Series | None:
    """Each pathway's IDs from the top level down; None unless the hierarchy has most of the run's pathways."""
    known, described = reactome_hierarchy().lineages, run.pathways["description"]
    found = pd.Series([known.get(text) or known.get(name, ()) for name, text in described.items()], described.index)
    return found if found.astype(bool).mean() > 0.5 else None


def with_themes(run: Run, table: pd.DataFrame) -> pd.DataFrame:
    """A table of the run's pathways, best first, with each one's `theme` and, given a hierarchy, `category`."""
    members, names = all_members(run), run.pathways.index
    table = table.assign(theme=names[representatives(members.rows, members.sizes, names.get_indexer(table.index))])
    if (lines := lineages(run)) is None:
        return table
    titles = reactome_hierarchy().names
    return table.assign(category=[titles[line[0]] if line else UNPLACED for line in lines[table.index]])


def themed(run: Run) -> Run:
    """The run with the themes of its own ranking."""
    return replace(run, pathways=run.pathways.join(with_themes(run, ranked(run)[[]])))


def one_per_theme(table: pd.DataFrame) -> pd.DataFrame:
    """The first row of each theme, with the number of rows that it stands for."""
    return table.assign(n_pathways=table["theme"].map(table["theme"].value_counts())).drop_duplicates("theme")


def common_genes(run: Run, pathways: Iterable[str]) -> str:
    """A few of the genes that most of these pathways have: what makes them one theme, whatever their names say."""
    sets = gene_rows(run)
    rows, counts = np.unique(np.concatenate([sets[name] for name in pathways]), return_counts=True)
    commonest = rows[counts >= max(_NEARLY_COMMONEST * counts.max(), 2)]
    spread = commonest[:: max(len(commonest) // _GENES_NAMED, 1)]  # not all of one family
    return ", ".join(run.cohort.expression.index[spread[:_GENES_NAMED]])


@per_run
def gene_rows(run: Run) -> dict[str, np.ndarray]:
    """Each pathway's rows in the expression matrix."""
    return member_rows(run.cohort, run.scaling, run.pathways.index)
