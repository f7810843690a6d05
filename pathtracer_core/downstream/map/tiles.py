"""A result as the tiles of a treemap. A tile stands for some pathways, and has the row of the best of them.

Besides that row it has `n_pathways`; the ID of the `frame` that it lies in, if any; and the ID of the `branch` that it
leads to, which is empty if it leads to its own pathway.
"""

import pandas as pd

from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import lineages


@per_run
def branches(run: Run) -> dict[str, str]:
    """Names by ID of the hierarchy's pathways that have some of the run's below them, top level first."""
    lines, names = lineages(run), reactome_hierarchy().names
    found = set() if lines is None else {pair for ids in lines for pair in enumerate(ids[:-1] or ids)}
    return {node: names[node] for _, node in sorted(found, key=lambda pair: (pair[0], names[pair[1]].casefold()))}


def theme_tiles(result: MapResult, branch: str) -> pd.DataFrame:
    """A tile for each theme, framed by the level below `branch`."""
    themes = result.themes()
    return themes.assign(frame=[next(iter(ids), "") for ids in _below(result, branch, themes.index)], branch="")


def hierarchy_tiles(result: MapResult, branch: str) -> pd.DataFrame:
    """The two levels below `branch`, as frames and tiles. A frame's own pathway is one of its tiles."""
    table, names = result.table, reactome_hierarchy().names
    paths = _below(result, branch, table.index)
    nodes = pd.Series([ids[:2][-1] if ids else name for name, ids in zip(table.index, paths, strict=True)], table.index)
    counts = nodes.map(nodes.value_counts())
    tiles = table.assign(frame=[next(iter(ids), "") for ids in paths], n_pathways=counts, common_genes="")
    tiles["branch"] = nodes.where(counts > 1, "")
    tiles["title"] = tiles["branch"].map(names).fillna(table["title"])
    return tiles[~nodes.duplicated()]


def _below(result: MapResult, branch: str, pathways: pd.Index) -> list[tuple[str, ...]]:
    lines = lineages(result.run)
    depth = len(reactome_hierarchy().lineages.get(branch, ()))
    return [()] * len(pathways) if lines is None else [ids[depth:] for ids in lines[pathways]]
