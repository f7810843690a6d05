import io

import numpy as np
import openpyxl
import pandas as pd
from playwright.sync_api import expect

import pathtracer_core as core

#: Where a point of the scene lies on the screen.
ON_SCREEN = """(plot, point) => {
    const scene = plot._fullLayout.scene._scene, { model, view, projection } = scene.glplot.cameraParams;
    const times = (m, v) => [0, 1, 2, 3].map(row => v.reduce((sum, x, column) => sum + m[4 * column + row] * x, 0));
    const scaled = [...point.map((x, i) => x * scene.dataScale[i]), 1];
    const [x, y, , w] = [model, view, projection].reduce((v, m) => times(m, v), scaled);
    const box = scene.container.getBoundingClientRect();
    return [box.left + box.width * (1 + x / w) / 2, box.top + box.height * (1 - y / w) / 2];
}"""


def named(dashboard, panel="curve"):
    return {trace.get("name"): trace for trace in dashboard.traces(panel)}


def points(trace):
    return np.column_stack([trace[axis] for axis in "xyz"])


def test_the_table_ranks_filters_sorts_and_opens_pathways(dashboard, runs):
    run = runs["pathtracer"]
    best = core.ranked(run)
    first = dashboard.open("/runs/pathtracer").rows("pathways")[0]
    assert (first["pathway"], first["auc"]) == (best.index[0], f"{best['auc'].iloc[0]:.3f}")

    loops = best[best["shape"] == "loop"].sort_values("n_genes", kind="stable")
    dashboard.choose("Shape", "loop").page.locator('.ag-header-cell[col-id="n_genes"]').click()
    dashboard.page.wait_for_url("**sort*")
    dashboard.page.reload()
    assert [row["pathway"] for row in dashboard.settle().rows("pathways")] == list(loops.index)
    downloaded = pd.read_csv(io.BytesIO(dashboard.download("pathways", "tsv")), sep="\t", index_col=0)
    np.testing.assert_allclose(downloaded["auc"], loops["auc"])
    sheet = openpyxl.load_workbook(io.BytesIO(dashboard.download("pathways", "xlsx"))).active
    assert [cell.value for cell in sheet["A"]] == ["pathway", *downloaded.index]

    wanted = loops.index[-1]
    dashboard.type("Has the gene", run.genes(wanted)[0].lower())
    assert [row["pathway"] for row in dashboard.rows("pathways")] == [wanted]
    dashboard.panel("pathways").get_by_text(wanted).click()
    dashboard.plot("curve").wait_for()
    assert dashboard.settle().query["name"] == [wanted]
    assert dashboard.facts("pathway-facts")["Shape"] == "loop"
    dashboard.page.go_back()
    assert dashboard.settle().rows("pathways")[0]["pathway"] == wanted


def test_a_curve_rotates_keeps_its_camera_and_shows_a_clicked_sample(dashboard, runs):
    run = runs["pathtracer"]
    dashboard.open("/runs/pathtracer/pathway")
    assert dashboard.plot("curve").evaluate("plot => plot._context.showSendToCloud") is False
    assert dashboard.page.locator('.modebar-btn[data-title*="Share"]').count() == 0
    start = dashboard.camera()
    turned = dashboard.drag("curve").camera()
    assert np.linalg.norm(turned - start) > 0.3
    assert "sample" not in dashboard.query

    dashboard.choose("Colour by", "subtype").press("Next")
    np.testing.assert_allclose(dashboard.camera(), turned, atol=1e-3)  # the camera eases to rest
    pathway = core.ranked(run).index[1]
    assert dashboard.query["name"] == [pathway]
    trace, members = run.trace(pathway), (run.phenotype["subtype"] == "B").to_numpy()
    np.testing.assert_allclose(points(named(dashboard)["B"]), trace.points[members, :3], atol=1e-5)
    np.testing.assert_allclose(
        points(named(dashboard)["Reference point"])[0], trace.curves[0].reference_point[:3], atol=1e-5
    )

    on_screen = np.array([dashboard.plot("curve").evaluate(ON_SCREEN, point) for point in trace.points[:, :3].tolist()])
    box = dashboard.plot("curve").bounding_box()
    inside = np.abs(on_screen[:, 1] - box["y"] - box["height"] / 2) < 0.4 * box["height"]
    alone = np.argmax(inside * np.sort(np.linalg.norm(on_screen[:, None] - on_screen, axis=2))[:, 1])
    dashboard.page.mouse.move(*on_screen[alone], steps=3)
    expect(dashboard.plot("curve").locator(".hovertext")).to_contain_text(run.samples[alone])
    dashboard.page.mouse.click(*on_screen[alone])
    dashboard.page.wait_for_url("**sample=*")
    value = {name: layer.at[pathway, run.samples[alone]] for name, layer in run.layers.items()}
    shown = dashboard.settle().facts("curve")
    assert (shown["Sample"], shown["PTS"], shown["PDS"]) == (
        run.samples[alone],
        f"{value['scores']:.3f}",
        f"{value['pds']:.3f}",
    )
    assert shown["Range over curves"] == f"{value['pts_low']:.3f} to {value['pts_high']:.3f}"
    ends = np.array([trace.curves[0].projections[alone], trace.curves[0].reference_point])[:, :3]
    np.testing.assert_allclose(points(named(dashboard)["Straight line"]), ends, atol=1e-5)
    along = points(named(dashboard)["Along the curve"])[[0, -1]]
    np.testing.assert_allclose(np.sort(along, axis=0), np.sort(ends, axis=0), atol=1e-3)  # interpolated in float32


def test_an_address_restores_the_view_and_its_downloads(dashboard, runs):
    run = runs["pathtracer"]
    pathway = run.pathways.index[1]
    trace, gene = run.trace(pathway), run.genes(pathway)[3]
    dashboard.open("/runs/pathtracer/pathway").choose("Pathway", pathway).choose("Curve", "Curve 2")
    dashboard.choose("Components", f"1, 2, 4 ({trace.variance[[0, 1, 3]].sum():.0%})")
    dashboard.choose("Colour by", "One gene").choose("Gene", gene)
    dashboard.page.get_by_label("Projections", exact=True).press("Space")
    dashboard.page.wait_for_url("**lines=true*")
    dashboard.page.reload()
    samples = dashboard.settle().traces("curve")[0]
    np.testing.assert_allclose(points(samples), trace.points[:, [0, 1, 3]], atol=1e-5)
    np.testing.assert_allclose(samples["marker"]["color"], run.cohort.expression.loc[gene], atol=1e-4)
    feet = points(named(dashboard)["Projections"])[1::3]
    np.testing.assert_allclose(feet, trace.curves[1].projections[:, [0, 1, 3]], atol=1e-5)
    boxes = dashboard.traces("scores-by-group")
    np.testing.assert_array_equal(boxes[0]["x"], run.scores.loc[pathway][run.references])

    assert dashboard.download("curve", "png").startswith(b"\x89PNG")
    assert dashboard.download("curve", "pdf").startswith(b"%PDF")
    for panel in ("curve", "scores-by-group"):
        image = dashboard.download(panel, "svg")
        assert b"<path" in image
        assert b"<image" not in image
        assert pathway.encode() in image
    table = pd.read_csv(io.BytesIO(dashboard.download("curve", "tsv")), sep="\t", index_col=0)
    np.testing.assert_allclose(table["position"], trace.curves[1].positions, rtol=1e-6)


def test_tab_passes_a_table_and_the_arrow_keys_enter_it(dashboard):
    page = dashboard.open("/runs/pathtracer/pathways").page
    first = dashboard.rows("pathways")[0]["pathway"]
    page.locator(".ag-header-cell").first.focus()
    for key in ("ArrowDown", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.closest('.grid')") is None
    for key in ("Shift+Tab", "Tab", "Shift+Tab"):
        page.keyboard.press(key)
    assert page.evaluate("Boolean(document.activeElement.closest('.grid'))")
    page.locator(".ag-header-cell").first.focus()
    for key in ("ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert dashboard.settle().query["name"] == [first]


def test_the_report_works_offline(dashboard, runs, tmp_path):
    run = runs["pathtracer"]
    pathway = run.pathways["auc"].idxmin()
    dashboard.open("/runs/pathtracer/pathway").choose("Pathway", pathway)
    with dashboard.page.expect_download() as started:
        dashboard.page.get_by_role("button", name="Report").click()
    started.value.save_as(tmp_path / "report.html")
    dashboard.page.context.set_offline(True)
    dashboard.page.goto((tmp_path / "report.html").as_uri())
    expect(dashboard.page.locator("#methods")).to_contain_text("tissue=normal")
    plot = dashboard.page.locator(".plot").first
    plot.scroll_into_view_if_needed()
    plot.locator("canvas").first.wait_for()
    assert dashboard.page.locator("h2").all_inner_texts()[2] == pathway
    eye = "plot => plot._fullLayout.scene._scene.getCamera().eye.x"
    before = plot.evaluate(eye)
    plot.drag_to(plot, source_position={"x": 200, "y": 250}, target_position={"x": 350, "y": 260}, steps=5)
    assert abs(plot.evaluate(eye) - before) > 0.1


def test_a_run_gains_columns_and_then_another_reference(dashboard, server, publish, runs, tmp_path):
    run = runs["pathtracer"]
    site = pd.Series(np.where(np.arange(len(run.samples)) % 3, "north", "south"), run.samples, name="site")
    site.iloc[::-1].to_csv(tmp_path / "sites.csv", index_label="sample")
    dashboard.open(publish(run, "to-annotate") + "/details")
    dashboard.page.locator("input[type=file]").set_input_files(tmp_path / "sites.csv")
    dashboard.page.get_by_text("Added 'site'.").wait_for()
    dashboard.settle().choose("Reference group", "site = south")
    expect(dashboard.panel("derived-run-plan")).to_contain_text("40 of them references. The curves are kept")
    dashboard.page.get_by_role("button", name="Make the new run").click()
    dashboard.page.get_by_text("against site = south").wait_for()
    derived = server.workspace.open(dashboard.page.url.split("/")[-2])
    expected = core.change_reference(core.load_run(server.data_dir / "runs" / "to-annotate"), "site=south")
    np.testing.assert_array_equal(derived.scores, expected.scores)


def test_wrong_addresses_say_so(dashboard):
    for path, words in (("/runs/absent/pathways", "no such run"), ("/nowhere", "no page")):
        expect(dashboard.open(path).page.locator("main")).to_contain_text(words)
    dashboard.open("/runs/pathtracer/pathway?name=absent")
    expect(dashboard.page.locator("main")).to_contain_text("no pathway 'absent'")


def test_a_default_gene_follows_the_pathway(dashboard):
    dashboard.open("/runs/pathtracer/pathway?colour=gene").press("Next")
    legend = dashboard.traces("curve")[0]["marker"]["colorbar"]["title"]["text"]
    assert (
        dashboard.field("Gene").first.input_value()
        == legend
        == max(dashboard.rows("pathway-genes"), key=lambda row: abs(float(row["correlation"])))["gene"]
    )
