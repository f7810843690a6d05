"""What is saved is what was shown."""

import base64
import io
import re
from urllib.parse import urlencode
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
from PIL import Image, ImageColor
from playwright.sync_api import expect

import pathtracer_core as core
from pathtracer_core.figures.theme import group_colours
from tests.browser.test_pathway import ON_SCREEN, named, points

SVG = "{http://www.w3.org/2000/svg}"
TILTED = "0.3_-1.5_1.1_0.1_0_-0.2_0.4_0_0.9"


def table_of(tsv):
    return pd.read_csv(io.BytesIO(tsv), sep="\t", index_col=0)


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def dots(svg, colour):
    """Where the markers of one colour lie in a vector curve, without the legend's."""
    drawn = ElementTree.fromstring(svg).find(f".//{SVG}g[@id='axes_1']")
    marks = [mark for part in drawn if "PathCollection" in part.get("id", "") for mark in part.iter(f"{SVG}use")]
    return np.array([[float(m.get("x")), float(m.get("y"))] for m in marks if colour.lower() in m.get("style")])


def assert_same_picture(dashboard, svg, group, colour):
    """The file's dots are the screen's, but for one scale and a shift."""
    shown = np.array([dashboard.plot("curve").evaluate(ON_SCREEN, p) for p in points(named(dashboard)[group]).tolist()])
    saved, shown = (xy - xy.mean(axis=0) for xy in (dots(svg, colour), shown))
    np.testing.assert_allclose(saved * shown.std() / saved.std(), shown, atol=1)  # a pixel


def pixels_of(png, colour):
    return int((np.asarray(Image.open(io.BytesIO(png)).convert("RGB")) == ImageColor.getrgb(colour)).all(axis=2).sum())


def test_a_curves_files_have_its_camera_and_lack_its_hidden_traces(dashboard, runs):
    colours = group_colours(runs["pathtracer"].phenotype["tissue"])
    dashboard.open(f"/runs/pathtracer/pathway?camera={TILTED}")
    np.testing.assert_allclose(dashboard.camera(), [0.3, -1.5, 1.1], atol=1e-3)
    whole = dashboard.download("curve", "svg"), dashboard.download("curve", "pdf")
    assert_same_picture(dashboard, whole[0], "normal", colours["normal"])

    dashboard.plot("curve").locator(".legend .traces", has_text="tumour").locator(".legendtoggle").click()
    dashboard.page.wait_for_function("() => document.querySelector('.plot').data.some(t => t.visible == 'legendonly')")
    dashboard.drag("curve").page.mouse.wheel(0, 60)
    dashboard.page.wait_for_timeout(600)  # the camera eases to rest
    svg, eye = dashboard.download("curve", "svg"), dashboard.camera()
    assert_same_picture(dashboard, svg, "normal", colours["normal"])
    assert (len(dots(whole[0], colours["tumour"])), len(dots(svg, colours["tumour"]))) == (102, 0)
    assert ("tumour" in texts(whole[0]), "tumour" in texts(svg)) == (True, False)
    assert len(dashboard.download("curve", "pdf")) < len(whole[1])

    dashboard.page.reload()
    np.testing.assert_allclose(dashboard.settle().camera(), eye, atol=0.01)
    assert np.linalg.norm(eye - [0.3, -1.5, 1.1]) > 0.3


def test_a_flat_figures_files_have_its_words_its_subset_and_its_colours(dashboard):
    dashboard.open("/runs/pathtracer/survival?only=sex=male&cap=60&bands=false")
    plot, subset = dashboard.plot("kaplan-meier"), "Only sex = male; follow-up capped at 60"
    shown = plot.locator("svg text").all_text_contents()
    assert subset in shown
    assert set(shown) <= set(texts(dashboard.download("kaplan-meier", "svg")))
    png = dashboard.download("kaplan-meier", "png")
    assert Image.open(io.BytesIO(png)).width == 3 * plot.evaluate("plot => plot.clientWidth")
    steps = table_of(dashboard.download("kaplan-meier", "tsv"))
    for curve in (trace for trace in dashboard.traces("kaplan-meier") if trace["name"] in ("low", "high")):
        assert pixels_of(png, curve["line"]["color"]) > 1000
        np.testing.assert_allclose(np.unique(steps.loc[curve["name"], "survival"]).tolist()[0], curve["y"][-1])
    assert steps["time"].max() == 60


def test_tables_keep_their_filter_and_sort_and_so_does_next(dashboard, runs):
    run = runs["pathtracer"]
    page = dashboard.open("/runs/pathtracer/pathways").page
    dashboard.field("FDR at most").press_sequentially("1e-2")
    page.wait_for_url("**fdr=1e-2")
    for _ in range(2):
        dashboard.settle().page.locator('.ag-header-cell[col-id="n_genes"]').click()
    page.wait_for_url("**sort-pathways=-n_genes")
    shown = [row["pathway"] for row in dashboard.rows("pathways")]
    assert set(shown) == set(run.pathways.query("fdr_reference <= 1e-2").index)
    assert 2 < len(shown) < len(run.pathways)
    assert list(table_of(dashboard.download("pathways", "tsv")).index) == shown
    sheet = openpyxl.load_workbook(io.BytesIO(dashboard.download("pathways", "xlsx"))).active
    assert [cell.value for cell in sheet["A"][1:]] == shown

    dashboard.panel("pathways").get_by_text(shown[-2], exact=True).click()
    dashboard.plot("curve").wait_for()
    for expected in (shown[-1], shown[0]):
        assert dashboard.settle().press(f"Next of {len(shown)}").query["name"] == [expected]
    assert [row["pathway"] for row in dashboard.tab("Pathways").rows("pathways")] == shown
    expect(dashboard.field("FDR at most")).to_have_value("0.01")


def test_the_report_has_the_view_and_prints_every_curve(dashboard, runs, tmp_path):
    run, page = runs["pathtracer"], dashboard.page
    sample = run.samples[-1]
    dashboard.open(f"/runs/pathtracer/samples?sample={sample}")
    with page.expect_download() as started:
        page.get_by_role("button", name="Report").click()
    first = re.search("<section>\n<h2>(.*)</h2>", started.value.path().read_text())[1]
    assert first == dashboard.field("Pathway").input_value() != core.ranked(run).index[0]

    gene = run.genes(pathway := core.ranked(run).index[-1])[-1]
    query = urlencode({"name": pathway, "colour": "gene", "gene": gene, "camera": TILTED})
    shown = dashboard.open(f"/runs/pathtracer/pathway?{query}").traces("curve")[0]["marker"]["color"]
    with page.expect_download() as started:
        page.get_by_role("button", name="Report").click()
    started.value.save_as(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    figure = page.locator(".plot").first.evaluate("plot => JSON.parse(plot.dataset.figure)")
    assert figure["data"][0]["marker"]["color"] == shown
    assert figure["layout"]["scene"]["camera"]["up"] == {"x": 0.4, "y": 0, "z": 0.9}
    page.emulate_media(media="print")
    stills = page.locator("img.still:visible").evaluate_all(
        "all => all.filter(one => one.naturalWidth).map(one => one.src)"
    )
    assert len(stills) == page.locator("section").count() == 7
    assert all(gene in texts(base64.b64decode(still.partition(",")[2])) for still in stills)


def test_a_link_to_compare_names_both_runs(dashboard, server):
    dashboard.open("/compare?first=aespca")
    (second,) = dashboard.query["second"]
    assert dashboard.field("Second run").input_value().endswith(server.workspace.entry(second).name)
