"""The heatmap in a browser, against SciPy's clustering and the run's own scores."""

import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from plotly.colors import sample_colorscale, unlabel_rgb
from scipy import stats
from scipy.cluster import hierarchy

import pathtracer_core as core
from pathtracer_core.figures.theme import RISING


def table(dashboard, panel):
    query = dashboard.page.url.partition("?")[2]
    root = dashboard.page.url.rpartition("/heatmap")[0]
    text = dashboard.page.request.get(f"{root}/download/{panel}.tsv?{query}").text()
    return pd.read_csv(io.StringIO(text.lstrip("\ufeff")), sep="\t", index_col=0)


def shows(dashboard, view):
    dashboard.settle().page.locator(f'[data-panel="heatmap"] > [data-view="{view}"]').wait_for()


def place(dashboard, column, row):
    """Where on the page a point of the matrix lies."""
    return dashboard.plot("heatmap").evaluate(
        """(plot, [x, y]) => { const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(-y)]; }""",
        [column, row],
    )


def zoom(dashboard, left, right, top, bottom):
    mouse = dashboard.page.mouse
    mouse.move(*place(dashboard, left, top))
    mouse.down()
    mouse.move(*place(dashboard, right, bottom), steps=3)
    mouse.up()


def hover(dashboard, column, row):
    dashboard.page.mouse.move(*place(dashboard, column + 0.5, row + 0.5))
    return dashboard.page.locator(".heatmap-tip > div").all_inner_texts()


def check_hover(dashboard, run, column, row):
    """The label names a pathway and a sample, and gives their score."""
    pathway, score, sample, *tracks = hover(dashboard, column, row)
    assert float(score.split(": ")[1]) == pytest.approx(run.scores.at[pathway, sample], abs=6e-4)  # 3 decimals
    assert f"tissue: {run.phenotype.at[sample, 'tissue']}" in tracks
    return pathway, sample


def ticks(dashboard, axis):
    return dashboard.plot("heatmap").locator(f".{axis}tick text").all_text_contents()


def test_clusters_are_drawn_tested_zoomed_and_saved(dashboard, runs, publish):
    run = runs["pathtracer"]
    address = publish(run, "heatmap-journey")
    dashboard.open(f"{address}/heatmap").type("Sample clusters", "3")
    drawn, clusters = table(dashboard, "heatmap"), table(dashboard, "sample-clusters")["cluster"]
    np.testing.assert_allclose(drawn, run.scores.loc[drawn.index, drawn.columns], atol=1e-5)  # as written in text
    expected = hierarchy.fcluster(hierarchy.linkage(drawn.T, "ward"), 3, "maxclust")
    assert (pd.crosstab(clusters.to_numpy(), expected) > 0).sum().tolist() == [1, 1, 1]
    assert clusters.is_monotonic_increasing
    patients = run.phenotype.sort_values("tissue").drop_duplicates("patient", keep="last")  # by the tumour, if any
    p = stats.chi2_contingency(pd.crosstab(clusters, patients["sex"])).pvalue
    tests = {row["track"]: row for row in dashboard.rows("track-tests")}
    assert "1,999 simulated tables" in tests["sex"]["test"]  # one cluster has few patients
    assert abs(float(tests["sex"]["p"]) - p) < 0.034  # three standard errors of that simulation
    assert ["sex", "p", "=", tests["sex"]["p"]] in [tick.split() for tick in ticks(dashboard, "y2")]
    assert tests["tissue"]["test"] == "not tested: scores are measured from this group"
    assert check_hover(dashboard, run, 70, 11) == (drawn.index[11], drawn.columns[70])

    zoom(dashboard, 40, 60, 4, 12)
    shows(dashboard, "40.60.4.12")
    dashboard.page.reload()
    shows(dashboard, "40.60.4.12")
    assert ticks(dashboard, "y") == drawn.index[4:12].tolist()
    assert ticks(dashboard, "x") == drawn.columns[40:60].tolist()
    assert check_hover(dashboard, run, 45, 6) == (drawn.index[6], drawn.columns[45])
    check_saved_picture(dashboard, drawn)

    dashboard.page.mouse.click(*place(dashboard, 45.5, 6.5))
    dashboard.page.wait_for_url("**/pathway?*")
    assert dashboard.query == {"name": [drawn.index[6]], "sample": [drawn.columns[45]]}
    dashboard.page.go_back()
    shows(dashboard, "40.60.4.12")
    dashboard.page.mouse.dblclick(*place(dashboard, 45.5, 6.5))
    shows(dashboard, f"0.{drawn.shape[1]}.0.{len(drawn)}")

    dashboard.field("Column name").fill("my <b>groups")
    dashboard.press("Save clusters").page.get_by_text("Saved as the column 'my <b>groups'.").wait_for()
    dashboard.settle().choose("Use only", "my <b>groups = C2")
    assert set(table(dashboard, "heatmap").columns) == set(clusters.index[clusters == "C2"])


def check_saved_picture(dashboard, drawn):
    """Each cell in view is one flat colour in the PNG, that of its score on the colour bar.
    In the SVG, each is an outline."""
    picture = np.asarray(Image.open(io.BytesIO(dashboard.download("heatmap", "png"))).convert("RGB"), int)
    box, scale = dashboard.plot("heatmap").bounding_box(), 3

    def colour(column, row):
        x, y = place(dashboard, column, row)
        return picture[round(scale * (y - box["y"])), round(scale * (x - box["x"]))]

    shown = drawn.to_numpy()[4:12, 40:60]
    for cell in shown.argmin(), shown.argmax():
        row, column = np.add(np.unravel_index(cell, shown.shape), (4, 40)).tolist()
        middle, (expected,) = colour(column + 0.5, row + 0.5), sample_colorscale(RISING, float(shown.flat[cell]))
        np.testing.assert_allclose(middle, unlabel_rgb(expected), atol=2)  # one of 255 shades
        assert (colour(column + 0.2, row + 0.2) == middle).all()

    drawing = ElementTree.fromstring(dashboard.download("heatmap", "svg"))
    outlines = "".join(path.get("d") for path in drawing.findall(".//*[@class='shapelayer']//{*}path"))
    tracks = dashboard.plot("heatmap").evaluate("plot => plot.layout.meta.tracks.length")
    assert (outlines.count("Z"), drawing.find(".//{*}image")) == (shown.size + tracks * shown.shape[1], None)


def test_filters_order_and_empty_states(dashboard, runs):
    run = runs["pathtracer"]
    least = round(run.pathways["auc"].median(), 2)
    dashboard.open(f"/runs/pathtracer/heatmap?auc={least}&top=5&zoom=3.30.1.4").choose("Order samples by", "age")
    shows(dashboard, f"0.{len(run.samples)}.0.5")
    drawn = table(dashboard, "heatmap")
    assert set(drawn.index) == set(run.scores[run.pathways["auc"] >= least].var(axis=1).nlargest(5).index)
    assert run.phenotype["age"][drawn.columns].dropna().is_monotonic_increasing
    dashboard.type("Name contains", "no such pathway")
    assert "No pathway passes these filters" in dashboard.panel("heatmap").inner_text()
    dashboard.type("Name contains", "")
    check_hover(dashboard, run, 10, 2)
    shows(dashboard.tab("Heatmap"), f"0.{len(run.samples)}.0.{len(run.pathways)}")
    zoom(dashboard, 40, 60, 4, 12)
    shows(dashboard, "40.60.4.12")

    dashboard.open("/runs/superpca/heatmap?tracks=os_event&tracks=tissue")
    trained, other = dashboard.rows("track-tests")
    assert (trained["p"], trained["test"]) == ("–", "not tested: the scores' genes were chosen on it")
    assert other["p"] != "–"


def test_a_matrix_too_large_to_send_is_thinned_until_zoomed(dashboard, publish):
    cohort = core.simulate_cohort(16_500, 3, seed=2)
    run = core.aespca(cohort.expression, cohort.gene_sets, cohort.phenotype)
    scores = (run.scores / run.scores.abs().max(axis=None)).astype(np.float32)
    run = replace(run, layers={"scores": scores})
    dashboard.open(f"{publish(run, 'heatmap-large')}/heatmap?tracks=tissue")
    assert "Drawn: 1 sample in 2." in dashboard.panel("heatmap").inner_text()
    check_hover(dashboard, run, 9000, 1)
    zoom(dashboard, 8000, 10_000, 0.1, 2.9)
    dashboard.page.wait_for_url("**zoom=*")
    assert "Drawn" not in dashboard.settle().panel("heatmap").inner_text()
    check_hover(dashboard, run, 9000, 1)
