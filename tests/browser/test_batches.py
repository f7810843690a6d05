"""Batches in the form: the check, the correction, and its refusal."""

import re

from playwright.sync_api import expect

from benchmarks.batch_correction import planted
from tests.browser.test_new_run import finished, start_button, stored


def test_a_correction_is_shown_before_and_after_and_a_confounded_one_is_refused(
    dashboard, server, simulated, files, tmp_path
):
    normal = simulated.phenotype["tissue"] == "normal"
    values, batches = planted(simulated.expression, normal.to_numpy(), "unbalanced")
    paths = {"expression": tmp_path / "batches.csv", "phenotype": tmp_path / "traits.csv"}
    values.to_csv(paths["expression"])
    table = simulated.phenotype.assign(batch=batches, hospital=normal.map({True: "Oslo", False: "Bergen"}))
    table.to_csv(paths["phenotype"])
    form = f"/new?{stored(server, gene_sets=files['gene-sets'], **paths)}"
    dashboard.open(f"{form}&correct_batch=hospital")
    expect(dashboard.panel("after-correction")).to_contain_text("cannot be told from the batches in 'hospital'")
    expect(start_button(dashboard)).to_be_disabled()

    dashboard.open(form)
    expect(dashboard.panel("batch-check")).to_contain_text("'batch' is partly confounded")
    expect(dashboard.panel("after-correction")).to_have_count(0)

    dashboard.choose("Correct for", "batch")
    expect(dashboard.panel("after-correction")).to_contain_text("Batch explains")
    before, after = (
        int(re.search(r"explains (\d+)%", dashboard.panel(f"{when}-correction").inner_text())[1])
        for when in ("before", "after")
    )
    assert before > 80 > 10 > after
    assert [trace["name"][:2] for trace in dashboard.traces("after-correction")] == ["B1", "B2", "B3"]
    assert "--correct-batch batch" in dashboard.panel("new-command").text_content()

    start_button(dashboard).click()
    assert finished(dashboard, server).cohort.correction.shifts.columns.tolist() == ["B1", "B2", "B3"]
    expect(dashboard.tab("Details").page.locator("main")).to_contain_text("3 batches (batch) were removed")
