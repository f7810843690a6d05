"""The heatmap's picture, for every method and at the edges."""

import base64
import gc
import io
import weakref
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor

from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.downstream.heatmap import arrange
from pathtracer_core.errors import InputError
from pathtracer_core.figures.heatmap.figure import heatmap_figure
from pathtracer_core.figures.heatmap.raster import Window, packed
from pathtracer_core.figures.theme import group_colours
from pathtracer_core.settings import METHOD_NAMES


def pixels(image):
    return Image.open(io.BytesIO(base64.b64decode(image.source.partition(",")[2])))


@pytest.mark.parametrize("method", METHOD_NAMES)
@pytest.mark.slow
def test_pixels_are_the_z_scores_under_their_samples_tracks(runs, method):
    run = runs[method]
    how = Clustering(layer=run.testable_layer, only=("tissue=tumour",), standardised=True)
    heatmap = arrange(run, how, 3, tracks=["sex"])
    cells, _, sex = map(pixels, heatmap_figure(heatmap).layout.images)
    scores = run.layers[how.layer].loc[heatmap.pathways, heatmap.samples]
    z = scores.sub(scores.mean(axis=1), axis=0).div(scores.std(axis=1), axis=0).clip(-2.5, 2.5)
    np.testing.assert_allclose(np.asarray(cells) / 254 * 5 - 2.5, z, atol=0.01)  # half of one of 255 shades
    colours = run.phenotype["sex"][heatmap.samples].map(group_colours(run.phenotype["sex"]))
    np.testing.assert_array_equal(np.asarray(sex.convert("RGB"))[0], [ImageColor.getrgb(one) for one in colours])
    assert set(heatmap.samples) == set(run.samples[run.phenotype["tissue"] == "tumour"])


def test_one_pathway_and_more_clusters_than_samples(runs):
    run = runs["pathtracer"]
    phenotype = run.phenotype.assign(few=["yes"] * 2 + ["no"] * (len(run.samples) - 3) + ["one"])
    run = replace(run, cohort=replace(run.cohort, phenotype=phenotype))
    heatmap = arrange(run, Clustering(only=("few=yes",), most_variable=1), 12, row_k=5, tracks=["age", "few"])
    assert pixels(heatmap_figure(heatmap).layout.images[0]).size == (2, 1)
    assert sorted(heatmap.clusters.dropna()) == ["C1", "C2"]
    with pytest.raises(InputError, match="Fewer than two samples"):
        arrange(run, Clustering(only=("few=one",)), 2)


def test_packed_values_keep_their_digits_and_gaps():
    values = np.array([[0.25, np.nan, -40.0, 7.125], [3, 3, 3, 3], [np.nan] * 4], np.float32)
    stored = packed(values)
    codes = np.frombuffer(base64.b64decode(stored["codes"]), "<u2").reshape(values.shape)
    read = np.where(codes == 65_535, np.nan, np.c_[stored["low"]] + codes * np.c_[stored["step"]])
    np.testing.assert_allclose(read, values, atol=48 / 65_534)  # one step of the widest row


def test_thinning_takes_from_the_longer_side():
    assert Window(range(300), range(100, 12_100)).thinned(800_000) == Window(range(300), range(100, 12_100, 5))
    assert Window(range(16_000), range(50)).thinned(400_000) == Window(range(0, 16_000, 2), range(50))


def test_kept_trees_do_not_keep_their_run(runs):
    run = replace(runs["pathtracer"])
    pd.testing.assert_series_equal(cut_samples(run, Clustering(), 3), arrange(run, Clustering(), 3).clusters)
    watched = weakref.ref(run)
    del run
    gc.collect()
    assert watched() is None
