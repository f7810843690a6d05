"""The dashboard's figures from a run, in one call each. They are Plotly figures, which a notebook shows as they are."""

from collections.abc import Sequence
from typing import Literal, Unpack

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from pathtracer_core.downstream import defaults
from pathtracer_core.downstream.clusters import Clustering
from pathtracer_core.downstream.groups.comparison import GroupComparison
from pathtracer_core.downstream.groups.summaries import leading_means
from pathtracer_core.downstream.heatmap import arrange
from pathtracer_core.downstream.loops.shapes import by_evidence
from pathtracer_core.downstream.loops.trends import trends_along
from pathtracer_core.downstream.map import results
from pathtracer_core.downstream.screens import OUTCOME_WORDS, titles
from pathtracer_core.errors import InputError, check_choice, suggestion
from pathtracer_core.figures import views
from pathtracer_core.figures.curves import gallery
from pathtracer_core.figures.curves.curve import CurveStyle, curve_figure, score_hover
from pathtracer_core.figures.curves.trends import gene_lines, trend_heatmap
from pathtracer_core.figures.forest import forest_figure
from pathtracer_core.figures.groups import dot_plot
from pathtracer_core.figures.heatmap.standalone import standalone_heatmap
from pathtracer_core.figures.map.treemap import with_labels
from pathtracer_core.figures.survival import survival_figure
from pathtracer_core.figures.theme import cluster_colours, group_colours
from pathtracer_core.inputs.columns import column
from pathtracer_core.interface import outcomes, survival
from pathtracer_core.options.keywords import CoxOptions, SurvivalOptions
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import lineages

__all__ = ["curve", "forest", "genes_along", "groups", "heatmap", "kaplan_meier", "loops", "map"]

#: In pixels, as on their pages. With less, captions overlap and tiles lose their names.
_GALLERY_WIDTH, _MAP_HEIGHT = 1200, 600


@documented
def curve(
    run: Run,
    pathway: str | None = None,
    *,
    colour: str | None = None,
    sample: str | None = None,
    projection_lines: bool = False,
) -> go.Figure:
    """The samples and their principal curve in 3D, to rotate. By default, of the best pathway.

    colour: A phenotype column, a gene, or "score". By default the reference column.
    sample: A sample whose routes to the reference point are drawn.
    projection_lines: Join each sample to its place on the curve.
    """
    name = _pathway(run, pathway)
    place = None if sample is None else run.samples.get_loc(check_choice("Sample", sample, run.samples))
    trace = run.trace(name)
    style = CurveStyle(axes=range(min(3, trace.points.shape[1])), sample=place, projection_lines=projection_lines)
    return _local(curve_figure(trace, _colour(run, name, colour), style, score_hover(run, name)))


@documented
def genes_along(
    run: Run, pathway: str | None = None, *, group: str | None = None, genes: Sequence[str] = ()
) -> go.Figure:
    """The groups and the genes along a pathway's curve. By default, of the best pathway.

    genes: Draw these genes as lines through their samples, in place of all as a heatmap.
    """
    trends = trends_along(run, _pathway(run, pathway), 0)
    title = views.place_title(run, trends)
    if chosen := [genes] if isinstance(genes, str) else list(genes):
        names = [check_choice("Gene", gene, trends.table.index) for gene in chosen]
        return _local(gene_lines(trends, names, title, None))
    return _local(trend_heatmap(trends, _groups(run, group), title))


@documented
def loops(run: Run, pathways: str | Sequence[str] = (), *, group: str | None = None) -> go.Figure:
    """A gallery of curves with their shapes. By default the first page of the Loops page: loops, then folds."""
    table, page = by_evidence(run), gallery.COLUMNS * gallery.ROWS
    names = [pathways] if isinstance(pathways, str) else list(pathways) or table.index[:page]
    if len(names) > page:
        raise InputError(f"A gallery has room for {page} pathways. Name fewer.")
    traces = {name: run.trace(_pathway(run, name)) for name in names}
    figure = gallery.gallery_figure(traces, table.loc[list(traces)], _groups(run, group))
    return _local(figure).update_layout(width=_GALLERY_WIDTH)


@documented
def heatmap(
    run: Run,
    k: int = defaults.SAMPLE_CLUSTERS,
    *,
    how: Clustering | None = None,
    tracks: Sequence[str] | None = None,
    order_by: str | None = None,
) -> go.Figure:
    """The scores clustered both ways, under tracks of the phenotype. The clusters are those of `clusters`.

    tracks: Phenotype columns to draw and to test against the clusters. By default the first few groupings.
    order_by: Sort the samples by this column, and not by their tree.
    """
    asked = defaults.heatmap_tracks(run) if tracks is None else [tracks] if isinstance(tracks, str) else tracks
    arranged = arrange(
        run,
        how or survival.clustering(run),
        k,
        row_k=defaults.pathway_clusters(run),
        tracks=[_column_name(run, name) for name in asked],
        order_by=order_by and _column_name(run, order_by),
    )
    return _local(standalone_heatmap(arranged))


@documented
def groups(run: Run, comparison: GroupComparison | str, pathway: str | None = None) -> go.Figure:
    """The pathways that mark each group, as dots; or one pathway's scores in each group, with their tests.

    comparison: What `groups` returned, or a phenotype column, whose groups are each compared with the rest.
    """
    result = outcomes.groups(run, comparison) if isinstance(comparison, str) else comparison
    if pathway is not None:
        return _local(views.group_boxes(run, result, _pathway(run, pathway)))
    return _local(dot_plot(result, leading_means(run, result), titles(run), signed=run.method.signed))


@documented
def map(
    run: Run,
    result: Literal["references", "loops"] | pd.DataFrame = "references",
    *,
    drawing: Literal["themes", "hierarchy", "network"] = "themes",
    hits_only: bool = True,
) -> go.Figure:
    """A result over all pathways, as a few themes.

    result: "references", "loops", one group's `groups(...).contrast(GROUP)`, or the table of `associate`.
    drawing: Tiles by theme, tiles by Reactome's hierarchy, or a network of shared genes.
    hits_only: Leave out the pathways that pass no test, unless none does.
    """
    check_choice("Drawing", drawing, (views.THEMES, views.HIERARCHY, views.NETWORK))
    if drawing == views.HIERARCHY and lineages(run) is None:
        raise InputError("Only Reactome's pathways have a hierarchy. Draw the themes or the network.")
    mapped = _mapped(run, result)
    figure = views.map_figure(mapped.hits() if hits_only else mapped, drawing)[0]
    return _local(figure if drawing == views.NETWORK else with_labels(figure)).update_layout(height=_MAP_HEIGHT)


@documented
def kaplan_meier(
    run: Run,
    pathway: str | None = None,
    *,
    by: str | pd.Series | None = None,
    split: survival.Split = "median",
    within: str | None = None,
    against: str | None = None,
    cap: float | None = None,
    bands: bool = True,
    **options: Unpack[SurvivalOptions],
) -> go.Figure:
    """The curves of `survival_curves`, with the numbers at risk and the test.

    bands: Draw the 95% confidence bands.
    """
    view = survival.survival_curves(
        run, pathway, by=by, split=split, within=within, against=against, cap=cap, **options
    )
    if pathway is not None:
        title, colours = f"{defaults.score_label(run)} of {titles(run)[pathway]}", None
    else:
        values = by if isinstance(by, pd.Series) else column(run.phenotype, str(by))
        palette = cluster_colours if isinstance(by, pd.Series) else group_colours
        title, colours = f"By {values.name or 'group'}", palette(values)
    return _local(survival_figure(view, title, colours, bands=bands))


@documented
def forest(
    run: Run, pathways: str | Sequence[str] = (), *, cap: float | None = None, **options: Unpack[CoxOptions]
) -> go.Figure:
    """The hazard ratios of `cox`, with their intervals."""
    return _local(forest_figure(survival.cox(run, pathways, cap=cap, **options).table))


def _local(figure: go.Figure) -> go.Figure:
    """Without Plotly's "Share chart" button, which would upload the figure's data. A notebook lacks our config."""
    return figure.update_layout(modebar_remove=[*(figure.layout.modebar.remove or ()), "sendChartToCloud"])


def _pathway(run: Run, name: str | None) -> str:
    name = ranked(run).index[0] if name is None else name
    run.rows(name)  # refuses an unknown name
    return name


def _column_name(run: Run, name: str) -> str:
    return str(column(run.phenotype, name).name)


def _groups(run: Run, name: str | None) -> pd.Series:
    return defaults.groups_by(run, name and _column_name(run, name))


def _colour(run: Run, pathway: str, name: str | None) -> pd.Series:
    name, expression = name or defaults.main_grouping(run) or "score", run.cohort.expression
    if name in run.phenotype:
        return run.phenotype[name]
    if name == "score":
        return run.scores.loc[pathway].astype(np.float64).rename(defaults.score_label(run))
    if name not in expression.index:
        raise InputError(
            f"There is no column or gene '{name}'. {suggestion(name, [*run.phenotype, *expression.index])}"
        )
    return expression.loc[name].astype(np.float64)


def _mapped(run: Run, result: str | pd.DataFrame) -> results.MapResult:
    if isinstance(result, str):
        if check_choice("Result", result, ("references", "loops")) == "loops":
            return results.of_loops(run)
        if not run.settings.reference:
            raise InputError("This run has no reference group. Map a contrast of `groups`, or a table of `associate`.")
        return results.of_references(run)
    if kind := result.attrs.get("outcome"):
        return results.of_outcome(run, result.dropna(subset=["coef", "p"]).sort_values("p"), OUTCOME_WORDS[kind][2])
    if "stands_out" not in result or not result.index.is_unique:
        raise InputError("Map one group's contrast, as in groups(...).contrast(GROUP), or a table of `associate`.")
    return results.of_contrast(run, result)
