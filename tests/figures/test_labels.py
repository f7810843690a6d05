"""Groups can be told apart, by name and by colour."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathtracer_core.downstream.clusters import Clustering
from pathtracer_core.downstream.heatmap import arrange
from pathtracer_core.figures.heatmap.figure import heatmap_figure
from pathtracer_core.figures.heatmap.tracks import strips_of
from pathtracer_core.figures.labels import told_apart
from pathtracer_core.figures.theme import DIVERGING, GREY, RISING, group_colours

ARMS = [
    f"Neoadjuvant chemotherapy with carboplatin and paclitaxel with {drug}" for drug in ("pembrolizumab", "placebo")
]


def test_a_cut_spares_the_words_that_differ():
    labels = told_apart([*ARMS, "Control", "Surgery alone, without any systemic therapy"], 20)
    assert list(labels.values()) == ["Neoadj…pembrolizumab", "Neoadjuvant …placebo", "Control", "Surgery alone,…erapy"]


@given(
    st.sets(st.lists(st.sampled_from(["chemotherapy", "with", "a", "b"]), min_size=1).map(" ".join)),
    st.integers(8, 30),
    st.integers(1, 3),
)
def test_no_two_names_get_one_label(names, width, lines):
    labels = told_apart(names, width, lines).values()
    assert len(set(labels)) == len(names)
    assert all(label.count("<br>") < lines for label in labels)


@pytest.mark.parametrize("count", [17, 24, 300])
def test_no_two_groups_get_one_colour(count):
    assert len(set(group_colours(pd.Series([f"g{at}" for at in range(count)])).values())) == count


def test_no_two_tracks_share_a_colour(runs):
    heatmap = arrange(runs["pathtracer"], Clustering(), 4, tracks=["tissue", "sex", "age", "subtype", "os_months"])
    strips = strips_of(heatmap.clusters, heatmap.tracks, heatmap.samples)
    colours = [colour for one in strips for colour in one.key.values() if colour != GREY]
    assert len(set(colours)) == len(colours) > 15
    assert strips[1].key == group_colours(heatmap.tracks["tissue"])


@pytest.mark.parametrize(("standardised", "scale"), [(False, RISING), (True, DIVERGING)])
def test_only_a_score_with_a_sign_has_diverging_colours(runs, standardised, scale):
    how = replace(Clustering(), standardised=standardised)
    marker = heatmap_figure(arrange(runs["pathifier"], how, 2)).data[0].marker
    np.testing.assert_array_equal(marker.colorscale, scale)
