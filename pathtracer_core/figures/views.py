"""Figures that take some putting together, as a page and `pathtracer_core.plot` both show them."""

import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream.defaults import score_label
from pathtracer_core.downstream.groups.comparison import GroupComparison
from pathtracer_core.downstream.loops.trends import Trends
from pathtracer_core.downstream.map.network import network
from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.downstream.map.tiles import hierarchy_tiles, theme_tiles
from pathtracer_core.figures.map.network import network_figure
from pathtracer_core.figures.map.treemap import treemap
from pathtracer_core.figures.summaries import direction_label, paired_lines, scores_by_group
from pathtracer_core.figures.theme import format_p, group_colours, p_phrase, plain
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.runs.run import Run

THEMES, HIERARCHY, NETWORK = "themes", "hierarchy", "network"
BOXES_HEIGHT = 350
#: Pixels for a group's box and the three lines of its test.
_BOX_ROW = 48
#: More dots or tiles could not be told apart.
_MOST_DOTS, _MOST_THEMES = 1_000, 150


def place_title(run: Run, trends: Trends, curve: int = 0) -> str:
    """For the axis of the genes along a curve."""
    is_pds = run.method.finds_loops and not curve
    return ("Place round the curve" if trends.closed else "Place along the curve") + " (PDS)" * is_pds


def compared_scores(run: Run, result: GroupComparison, pathway: str) -> tuple[pd.Series, pd.Series]:
    """The scores and the groups of the samples in the comparison."""
    rows = result.design.model.rows
    return run.scores.loc[pathway].iloc[rows].rename(score_label(run)), result.design.labels.iloc[rows]


def group_boxes(run: Run, result: GroupComparison, pathway: str) -> go.Figure:
    """One pathway's scores in each group, with the group's test."""
    design, (scores, groups) = result.design, compared_scores(run, result, pathway)
    notes = {
        row.Index: f"{plain(p_phrase(row.p))}<br>{plain('FDR ' + format_p(row.fdr))}<br>"
        + (direction_label(row.direction, "genes ") if row.p < LEVEL else "")
        for row in result.contrasts.loc[[pathway]].set_index("group").dropna(subset="p").itertuples()
    }
    colours = group_colours(groups) | group_colours(run.phenotype[groups.name])
    figure = scores_by_group({score_label(run): scores}, groups, notes, {name: colours[name] for name in design.levels})
    figure.update_layout(height=max(BOXES_HEIGHT, _BOX_ROW * (len(design.levels) + 1)))
    if design.paired:
        figure.add_trace(paired_lines(scores, design.model.groups, design.model.blocks))
    return figure


def map_figure(result: MapResult, drawing: str, branch: str = "") -> tuple[go.Figure, str]:
    """The map, and a sentence on what it had no room for."""
    if drawing == NETWORK:
        drawn = result.only(slice(_MOST_DOTS))
        return network_figure(drawn, network(drawn)), _cut(len(result.table), _MOST_DOTS, "pathways")
    if drawing == THEMES:
        tiles = theme_tiles(result, branch)
        return treemap(result, tiles[:_MOST_THEMES]), _cut(len(tiles), _MOST_THEMES, "themes")
    return treemap(result, hierarchy_tiles(result, branch)), ""


def _cut(count: int, most: int, things: str) -> str:
    return f" The best {most:,} of {count:,} {things} are drawn." if count > most else ""
