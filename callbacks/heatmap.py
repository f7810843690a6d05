"""The heatmap, its tables, and saving its clusters."""

import re
from typing import Any

import pandas as pd

from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.saving import SAVED
from pages.components.choices import ONLY, PATHWAY
from pages.components.clusters import K, cluster_query, cluster_tests, clustering, describe_clusters, sample_clusters
from pages.components.grid import Column
from pages.components.panels import download_menu, link_button, toolbar
from pages.components.view import View, redraw_panels
from pages.heatmap import MOST_TRACKS, ORDER, ROW_K, TRACKS, ZOOM, Panel
from pathtracer_core.downstream.clusters import pathway_tree, sample_tree
from pathtracer_core.downstream.groups.directions import group_directions
from pathtracer_core.downstream.heatmap import Heatmap, arrange
from pathtracer_core.errors import InputError
from pathtracer_core.figures.heatmap.figure import drawn_window, goes_whole, heatmap_figure, whole
from pathtracer_core.figures.heatmap.raster import Window


def _arranged(view: View) -> Heatmap:
    return arrange(
        view.run,
        clustering(view),
        int(K.value(view) or 1),
        row_k=int(ROW_K.value(view) or 1),
        tracks=TRACKS.value(view)[:MOST_TRACKS],
        order_by=ORDER.value(view),
    )


@panel(Panel.HEATMAP)
def heatmap(view: View) -> Chart:
    arranged = _arranged(view)
    # The browser zooms by itself when it has every cell.
    zoom = _zoom(view.unwatched() if goes_whole(arranged) else view, whole(arranged))
    notes = [describe_clusters(view), *_tree_notes(view), *_thinning(drawn_window(arranged, zoom))]
    click, values = Click(PATHWAY.key, view.href("pathway")), arranged.label + ", row z-scores" * arranged.standardised
    return Chart(heatmap_figure(arranged, zoom), arranged.table, " ".join(notes), click, subject=values)


def _zoom(view: View, everything: Window) -> Window:
    """The part in view. One that lies outside the matrix, as after a change of filter, gives all of it."""
    if not re.fullmatch(r"[0-9]{1,7}(\.[0-9]{1,7}){3}", text := ZOOM.value(view)):
        return everything
    left, right, top, bottom = map(int, text.split("."))
    return Window(everything.rows[top:bottom] or everything.rows, everything.columns[left:right] or everything.columns)


def _tree_notes(view: View) -> list[str]:
    trees = {"Samples": sample_tree, "Pathways": pathway_tree}
    how = clustering(view)
    notes = {name: tree(view.run, how).note for name, tree in trees.items()}
    return [f"{name}: {note[0].lower()}{note[1:]}" for name, note in notes.items() if note]


def _thinning(drawn: Window) -> list[str]:
    steps = {"sample": drawn.columns.step, "pathway": drawn.rows.step}
    thinned = [f"1 {name} in {step}" for name, step in steps.items() if step > 1]
    return [f"Drawn: {' and '.join(thinned)}. Zoom in to see all."] if thinned else []


@panel(Panel.MENUS)
def menus(view: View) -> list[Any]:
    """The controls that list phenotype columns, which saving adds to."""
    only = ONLY.render(view, w=None, placeholder="All samples")
    return [only, ORDER.render(view, w=None), TRACKS.render(view, w=None, maxValues=MOST_TRACKS)]


@panel(Panel.TESTS)
def tests(view: View) -> Table:
    table = _arranged(view).tests
    if table.empty:
        raise InputError("Choose tracks to test. The Details page adds phenotype columns to a run.")
    shown = [
        Column("track", "Track", "name", width=120),
        Column("test", "Test", "text", width=420),
        Column("statistic", "Statistic"),
        Column("degrees_of_freedom", "df", "count", "Degrees of freedom", 56),
        Column("p", "p", "p"),
    ]
    return Table(table, shown)


@panel(Panel.MEMBERS)
def members(view: View) -> Table:
    arranged = _arranged(view)
    return Table(arranged.clusters.loc[arranged.samples].rename_axis("sample").to_frame())


@panel(Panel.PATHWAY_CLUSTERS)
def pathway_clusters(view: View) -> Table:
    arranged = _arranged(view)
    table = pd.DataFrame({"cluster": arranged.row_clusters}, arranged.pathways.rename("pathway"))
    names = table["cluster"].map(arranged.row_themes).str.join("; ")
    return Table(table.assign(cluster_themes=names, theme=view.run.pathways["theme"]))


@panel(Panel.DIRECTIONS)
def cluster_directions(view: View) -> Table:
    clusters = sample_clusters(view)
    table = group_directions(view.run, clusters, _arranged(view).pathways)
    if table.empty:
        raise InputError("Choose more clusters, to have one to compare.")
    shown = [Column("pathway", "Pathway", "name"), *(Column(name, name, "direction") for name in table)]
    baselines = ", ".join(sorted(set(clusters.dropna()) - set(table)))
    note = f"Mostly references, and so not listed: {baselines}." if baselines else None
    return Table(table, shown, note, Click(PATHWAY.key, view.href("pathway")), 300)


@panel(Panel.LINKS)
def links(view: View) -> Any:
    return toolbar(
        link_button("Survival by cluster", view.href("survival", by="clusters", **cluster_query(view))),
        download_menu(Panel.MEMBERS, label="Samples"),
        download_menu(Panel.PATHWAY_CLUSTERS, label="Pathways"),
    )


def _to_save(view: View) -> tuple[pd.Series, dict[str, str]]:
    if "outcome" in cluster_tests(view):
        raise InputError(
            "These pathways were chosen by their link with the outcome, so as a column their clusters would pass for a "
            "finding. Clear the FDR filter to save clusters."
        )
    redraw_panels()  # once the column is saved, so that the menus list it
    return sample_clusters(view), {}


SAVED[Panel.LINKS] = _to_save
