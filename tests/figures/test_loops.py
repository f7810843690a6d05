"""The figures of the Loops page, and the selection that it keeps in the address."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pages.components.controls import Selection
from pathtracer_core.downstream.loops.scores import compared_layers
from pathtracer_core.downstream.loops.shapes import by_evidence
from pathtracer_core.downstream.loops.trends import trends_along
from pathtracer_core.figures.curves.curve import visible_part
from pathtracer_core.figures.curves.gallery import flattened, gallery_figure
from pathtracer_core.figures.curves.trends import trend_heatmap


@pytest.mark.parametrize(("options", "scores"), [({"fit": "published"}, 2), ({"components": 2}, 3)])
def test_thumbnails_keep_to_their_tiles(simulated, options, scores):
    inputs = simulated.expression, simulated.gene_sets, simulated.phenotype
    run = core.pathtracer(*inputs, reference="tissue=normal", **options)
    assert len(compared_layers(run)) == scores
    table = by_evidence(run)
    figure = gallery_figure({table.index[0]: run.trace(table.index[0])}, table, run.phenotype["tissue"])
    for trace in figure.data[1:]:
        assert 0 < np.nanmin(trace.x) <= np.nanmax(trace.x) < 1
        assert -1 < np.nanmin(trace.y) <= np.nanmax(trace.y) < 0


def test_a_thumbnail_shows_more_of_the_curve_than_the_first_two_components(runs):
    run = runs["pathtracer"]
    for name in run.pathways.index:
        trace = run.trace(name)
        assert flattened(trace)[1].var(axis=0).sum() >= visible_part(trace.curves[0])[:, :2].var(axis=0).sum()


def test_ridges_are_few_and_in_order_whatever_the_column(runs):
    run = runs["pathifier"]
    trends, numbers = trends_along(run, run.pathways.index[0], 0), pd.Series(range(-100, 20), run.samples)

    def ridges(column):
        return [trace.name for trace in trend_heatmap(trends, column, "").data[2:]]

    assert ridges(numbers) == ["Q1: -100 to -71", "Q2: -70 to -41", "Q3: -40 to -11", "Q4: -10 to 19"]
    assert ridges(numbers.astype(str)) == ["all samples"]


@pytest.mark.parametrize(
    ("text", "positions"),
    [("B", [0]), ("gD", [5, 6, 7]), ("B.9.C", [0, 61]), (".9999999.B", None), ("", None), ("<>", None)],
)
def test_a_selection_is_read_from_the_address(text, positions):
    view = SimpleNamespace(run=SimpleNamespace(samples=range(70)), get=lambda key: text)
    mask = Selection("selected", "").value(view)
    assert (None if mask is None else np.flatnonzero(mask).tolist()) == positions
