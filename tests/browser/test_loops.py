"""The Loops page in a browser, against the run's layers, NumPy and lifelines."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from scipy import stats

from pathtracer_core.downstream.loops.shapes import by_evidence
from tests.cohorts import with_phenotype


def point_on_page(dashboard, name, x, y):
    dashboard.plot(name).scroll_into_view_if_needed()
    return dashboard.plot(name).evaluate(
        """(plot, [x, y]) => { const { xaxis, yaxis } = plot._fullLayout, box = plot.getBoundingClientRect();
            return [box.left + xaxis._offset + xaxis.l2p(x), box.top + yaxis._offset + yaxis.l2p(y)]; }""",
        [x, y],
    )


def lit_samples(dashboard, panel="loop-curve"):
    return {name for trace in dashboard.traces(panel) for name in trace.get("customdata", [])}


def test_a_looped_curve_is_found_and_its_samples_light_up(dashboard, runs):
    run, mouse = runs["pathtracer"], dashboard.page.mouse
    pts, pds = run.scores, run.layers["pds"]
    r, looped = run.layers["pts_lead"].corrwith(pds, axis=1), by_evidence(run).index
    dashboard.open("/runs/pathtracer/loops")
    loops = run.pathways.index[run.pathways["fdr_loop"] < 0.05]
    assert (
        dashboard.page.locator("main h2").first.inner_text().startswith(f"{len(loops)} pathways' samples trace a loop")
    )
    assert set(looped[: len(loops)]) == set(loops)
    marks = dashboard.plot("pts-pds-correlations").locator(".annotation-text").all_text_contents()
    assert marks == [f"{(r < limit).sum()} under {limit}" for limit in (0.5, 0.75)]
    assert sum(sum(trace["y"]) for trace in dashboard.traces("pts-pds-correlations")) == len(r)
    for trace in dashboard.traces("loop-index"):
        np.testing.assert_allclose(trace["x"], r[trace["customdata"]], atol=1e-5)  # float32
    assert dashboard.traces("curve-gallery")[0]["customdata"] == looped[:14].tolist()
    assert dashboard.press("More ›").traces("curve-gallery")[0]["customdata"] == looped[14:].tolist()

    mouse.click(*point_on_page(dashboard, "curve-gallery", 1.5, -0.5), delay=80)
    dashboard.page.wait_for_url("**name=*")
    name = looped[15]
    assert dashboard.settle().field("Pathway").input_value() == name
    in_3d = {text for trace in dashboard.traces("loop-curve") if "customdata" in trace for text in trace["hovertext"]}
    for trace in dashboard.traces("pts-against-pds")[:-1]:
        assert in_3d.issuperset(trace["hovertext"])
        np.testing.assert_array_equal(trace["x"], pds.loc[name].iloc[trace["customdata"]])
        np.testing.assert_array_equal(trace["y"], pts.loc[name].iloc[trace["customdata"]])

    # The box's edge lies in the widest gap between samples, where a pixel more or less changes nothing.
    middle = np.sort(pds.loc[name])[30:-30]
    edge = float(middle[np.diff(middle).argmax() :][:2].mean())
    mouse.move(*point_on_page(dashboard, "pts-against-pds", edge, -0.02))
    mouse.down()
    mouse.move(*point_on_page(dashboard, "pts-against-pds", 1.02, 1.02), steps=3)
    mouse.up()
    dashboard.page.wait_for_url("**selected=*")
    chosen = set(run.samples[pds.loc[name] > edge])
    assert lit_samples(dashboard.settle()) == chosen
    assert len(dashboard.query["selected"][0]) <= len(run.samples) / 6
    dashboard.page.reload()
    assert lit_samples(dashboard.settle()) == chosen
    marked = dashboard.traces("pts-against-pds")[:-1]
    assert {run.samples[trace["customdata"][at]] for trace in marked for at in trace["selectedpoints"]} == chosen
    assert lit_samples(dashboard.press("Clear selection")) == set(run.samples)


def test_the_scores_are_compared_in_tumours(dashboard, runs):
    run = runs["pathtracer"]
    tumours, genes = run.phenotype["tissue"] == "tumour", run.cohort.expression.index[:3]
    dashboard.open("/runs/pathtracer/loops?part=scores&only=tissue=tumour")
    dashboard.choose("Correlate with", "A signature of my own").type("Genes of the signature", " ".join([*genes, "X9"]))
    assert "not measured: 'X9'" in dashboard.panel("trait-correlations").inner_text().replace("X9.", "'X9'")
    signature, layers = run.cohort.expression.loc[genes].mean()[tumours], ("pds", "pts_lead", "scores")
    for layer, box, row in zip(
        layers, dashboard.traces("trait-correlations"), dashboard.rows("trait-correlation-summary"), strict=True
    ):
        r = run.layers[layer].loc[:, tumours].corrwith(signature, axis=1)
        np.testing.assert_allclose(box["y"], r, atol=1e-5)  # float32
        assert float(row["median"]) == pytest.approx(r.median(), abs=6e-4)  # 3 decimals

    p = pd.read_csv(io.BytesIO(dashboard.download("cox-shares", "tsv")), sep="\t", index_col=0)
    name = p["PTS"].idxmax()
    patients = run.phenotype[["os_months", "os_event"]].assign(score=run.scores.loc[name])[tumours].dropna()
    wald = CoxPHFitter().fit(patients, "os_months", "os_event").summary.at["score", "z"]
    # The score test and Wald's agree to second order in a weak effect.
    assert p.at[name, "PTS"] == pytest.approx(2 * stats.norm.sf(abs(wald)), abs=1e-3)
    for row in dashboard.rows("cox-share-table"):
        shares = (p < float(row["threshold"])).mean()
        assert list(row.values())[1:-1] == [f"{share:.3f}" for share in shares]


def test_a_run_of_format_1_is_not_shown_as_tested(dashboard, server):
    with ZipFile(Path(__file__).parents[1] / "runs/formats/version-1.zip") as archive:
        archive.extractall(server.data_dir / "runs", [name for name in archive.namelist() if "consensus/" in name])
    text = dashboard.open("/runs/consensus/loops").page.locator("main").text_content()
    assert "This run was not tested for loops" in text
    assert "ollowness" not in text


def test_what_is_missing_is_named(dashboard, runs, publish):
    assert "no PTS and PDS to compare" in dashboard.open("/runs/aespca/loops").page.locator("main").inner_text()
    run = runs["pathtracer"]
    bare = with_phenotype(run, run.phenotype[["tissue"]], survival=None)
    dashboard.open(f"{publish(bare, 'loops-bare')}/loops?part=scores")
    assert "Details page" in dashboard.panel("cox-shares").inner_text()
    assert "type other genes" in dashboard.panel("trait-correlations").inner_text()
