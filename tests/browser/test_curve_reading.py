"""Reading a curve, selecting samples on it, and comparing its arms, in a browser."""

import io

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from scipy import stats

import pathtracer_core as core
from tests.browser.test_loops import lit_samples, point_on_page

LOOP = "Simulated loop 1"
_MARKER = "plot => ['x', 'y', 'z'].map(axis => plot.data.at(-1)[axis][0])"


def downloaded(dashboard, panel):
    return pd.read_csv(io.BytesIO(dashboard.download(panel, "tsv")), sep="\t", index_col=0)


def expect_marker(dashboard, curve, place):
    point = [np.interp(place * curve.positions.max(), curve.vertex_positions, axis) for axis in curve.vertices.T[:3]]
    near = f"([plot, point]) => ({_MARKER})(plot).every((value, at) => Math.abs(value - point[at]) < 0.002)"
    dashboard.page.wait_for_function(near, arg=[dashboard.plot("curve").element_handle(), point], timeout=15_000)


def test_a_curve_is_read_and_a_stretch_of_it_saved(dashboard, server, runs, publish):
    run, mouse = runs["pathtracer"], dashboard.page.mouse
    trends, curve = core.gene_trends(run, LOOP), run.trace(LOOP).curves[0]
    dashboard.open(f"{publish(run, 'to-read')}/pathway?name={LOOP}")
    by_peak = dashboard.traces("gene-trends")[1]["customdata"]
    assert by_peak == trends.sort_values("peak", kind="stable").index.tolist()
    first = dashboard.rows("pathway-genes")[0]
    assert (first["gene"], first["trend"]) == (trends.index[0], trends["trend"].iloc[0])

    turned = dashboard.drag("curve").camera()
    mouse.move(*point_on_page(dashboard, "gene-trends", 0.3, 2))
    expect_marker(dashboard, curve, 0.3)
    dashboard.page.locator(".along").press("ArrowRight")
    expect_marker(dashboard, curve, 0.32)
    np.testing.assert_allclose(dashboard.camera(), turned, atol=0.02)  # it eases to rest

    mouse.click(*point_on_page(dashboard, "gene-trends", 0.3, 2), delay=80)
    dashboard.page.wait_for_url("**trend=*")
    dots, _ = dashboard.settle().traces("gene-lines")
    np.testing.assert_allclose(dots["x"], run.layers["pds"].loc[LOOP], atol=1e-5)  # float32
    np.testing.assert_allclose(dots["y"], stats.zscore(run.cohort.expression.loc[by_peak[2]], ddof=1), atol=1e-4)

    members = downloaded(dashboard.drag("gene-lines", (0.6, 0.5), (0.9, 0.5)), "selected-samples").index
    chosen = run.samples.isin(members)
    assert 10 < chosen.sum() < 100
    assert lit_samples(dashboard, "curve") == set(members)
    top = dashboard.rows("selection-genes")[0]
    assert float(top["first"]) == pytest.approx(run.cohort.expression.loc[top["gene"], chosen].mean(), abs=1e-3)
    assert "tissue: no valid p" in dashboard.panel("selection-phenotypes").inner_text()

    dashboard.field("Column name").fill("far stretch")
    dashboard.press("Save selection").page.get_by_role("link", name="Colour by it").click()
    expect(dashboard.settle().field("Colour by")).to_have_value("far stretch")
    assert dashboard.field("Pathway").input_value() == LOOP
    saved = server.workspace.open("to-read")
    assert (saved.phenotype["far stretch"] == "selected").tolist() == chosen.tolist()
    assert "far stretch" in saved.study_design.derived


def test_the_arms_are_screened_compared_and_saved(dashboard, server, runs, publish):
    run = runs["pathtracer"]
    dashboard.open(f"{publish(run, 'two-armed')}/loops?name={LOOP}").page.get_by_text("Compare its arms").click()
    dashboard.plot("arms").wait_for()
    screen = core.screen_arms(run, "sex")
    shown = downloaded(dashboard.settle().choose("Look for a split by", "sex"), "arm-screen")
    pd.testing.assert_series_equal(shown["p"], screen["p"])
    assert f"No curve hides a split by sex, of {len(screen)} tested" in dashboard.panel("arm-answer").inner_text()

    name = screen.index.drop(LOOP)[0]
    dashboard.panel("arm-screen").get_by_text(name, exact=True).click()
    dashboard.page.wait_for_function("name => new URLSearchParams(location.search).get('name') === name", arg=name)
    found = core.compare_arms(run, name)
    assert dashboard.settle().rows("arm-genes")[0]["gene"] == found.genes.index[0]
    assert f"HR {found.survival['hazard_ratio'].iloc[0]:.2f}" in dashboard.plot("arm-survival").text_content()

    dashboard.press("Save arms").page.get_by_text("Saved as the column 'arm'").wait_for()
    pd.testing.assert_series_equal(server.workspace.open("two-armed").phenotype["arm"], found.arms)
    assert (
        "cannot be tested"
        in dashboard.open("/runs/two-armed/loops?part=arms&by=column:arm").panel("arm-answer").inner_text()
    )
