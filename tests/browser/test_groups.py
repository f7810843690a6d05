import io

import numpy as np
import pandas as pd

import pathtracer_core as core
from tests.browser.test_new_run import finished, start_button
from tests.runs.test_groups import AS_GIVEN, GENES, SAMPLES, SETS


def downloaded(dashboard, panel):
    return pd.read_csv(io.BytesIO(dashboard.download(panel, "tsv")), sep="\t", index_col=0)


def test_any_groups_are_compared_plotted_and_mapped(dashboard, runs):
    run = runs["pathtracer"]
    assert dashboard.open("/runs/pathtracer/groups").rows("contrast")[0]["pathway"] == core.ranked(run).index[0]
    assert "the run's own test" in dashboard.panel("group-summary").inner_text()

    first, shown, *_ = levels = sorted(run.phenotype["subtype"].dropna().unique())
    dashboard.choose("Groups", "subtype").choose("Against", first).choose("Covariates", "age")
    dashboard.page.keyboard.press("Escape")
    dashboard.choose("Show", shown).page.reload()
    expected = core.groups(run, "subtype", against=first, covariates=["age"]).contrast(shown)
    table = downloaded(dashboard.settle(), "contrast")
    assert list(table.index) == list(expected.index)
    np.testing.assert_allclose(table[["t", "p", "p_specific"]], expected[["t", "p", "p_specific"]])
    assert [trace["name"] for trace in dashboard.traces("pathways-by-groups")] == levels
    assert sum(len(trace["x"]) for trace in dashboard.traces("contrast-volcano")) == len(expected)

    name = expected.index[1]
    dashboard.panel("contrast").get_by_text(name, exact=True).click()
    box = next(trace for trace in dashboard.settle().traces("group-boxes") if trace.get("name") == shown)
    np.testing.assert_allclose(box["x"], run.scores.loc[name, run.phenotype["subtype"] == shown])

    dashboard.page.get_by_role("link", name="See them on the map").click()
    dashboard.plot("map").wait_for()
    assert f"subtype: {shown} against {first}" in dashboard.settle().panel("map").inner_text()


def test_a_paired_design_opens_paired(dashboard, publish):
    run = core.aespca(GENES, SETS, SAMPLES, **AS_GIVEN)
    dashboard.open(publish(run, "paired") + "/groups?against=a&show=b")
    assert "paired within 5 patients" in dashboard.panel("group-summary").inner_text()
    assert dashboard.rows("contrast")[0].items() >= {"pathway": "set 1", "stands_out": "yes", "direction": "up"}.items()
    dashboard.page.get_by_role("switch", name="Paired by patient").click()
    assert "paired within" not in dashboard.settle().panel("group-summary").inner_text()


def test_the_references_with_a_covariate_are_shuffled(dashboard):
    dashboard.open("/runs/pathtracer/groups?covariates=sex")
    assert "shuffles within strata" in dashboard.panel("group-summary").inner_text()
    assert downloaded(dashboard, "contrast")["p"].notna().all()


def test_the_auc_order_comes_with_what_random_sets_reach(dashboard, runs):
    dashboard.open("/runs/pathtracer").page.get_by_role("switch", name="Order by AUC").click()
    rows = dashboard.settle().rows("pathways")
    assert rows[0]["auc"] == f"{runs['pathtracer'].pathways['auc'].max():.3f}"
    assert 0.5 < float(rows[0]["auc_random"]) <= 1
    dashboard.panel("pathways").get_by_text(rows[0]["pathway"], exact=True).click()
    dashboard.plot("curve").wait_for()
    assert dashboard.settle().press("Next").query["name"] == [rows[1]["pathway"]]


def test_airway_is_four_clicks_from_its_upload(dashboard, server, shared):
    airway = shared / "data" / "cohorts" / "airway"
    dashboard.open("/new").upload("expression", airway / "expression.tsv.gz")
    dashboard.upload("phenotype", airway / "phenotype.tsv").settle()
    dashboard.choose("Gene sets", "Hallmark (built in)")
    start_button(dashboard).click()
    assert finished(dashboard, server).settings.method == "gsva"
    found = {row["pathway"]: row["fdr"] for row in dashboard.tab("Groups").rows("contrast")}
    assert "paired within 4 patients" in dashboard.panel("group-summary").inner_text()
    assert max(float(found[f"HALLMARK_{name}"]) for name in ("ADIPOGENESIS", "TNFA_SIGNALING_VIA_NFKB")) < 0.05
