"""The study design's table, on New run and on Details."""

from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import pathtracer_core as core
from tests.browser.test_new_run import finished, start_button, stored

CASES = Path(__file__).parents[1] / "cases/files"


def test_an_offer_is_taken_on_the_form_and_the_design_is_changed_on_details(
    dashboard, server, simulated, files, tmp_path
):
    table = simulated.phenotype.assign(growth_plate=np.resize(["open", "closed"], len(simulated.phenotype)))
    table.to_csv(path := tmp_path / "traits.csv")
    dashboard.open(
        f"/new?{stored(server, expression=files['expression'], gene_sets=files['gene-sets'], phenotype=path)}"
    )
    meaning = dashboard.panel("new-study-design-meaning")
    expect(meaning).to_contain_text("No test allows for batches")
    expect(meaning).to_contain_text("os_months, with os_event = 1 as the event")
    dashboard.press("Use it")
    expect(meaning).to_contain_text("only within the 2 batches in 'growth_plate'")
    assert "--batch growth_plate" in dashboard.panel("new-command").text_content()
    start_button(dashboard).click()
    first = finished(dashboard, server)
    assert first.study_design.batches == ("growth_plate",)

    meaning = dashboard.tab("Details").panel("study-design-meaning")
    expect(meaning).to_contain_text("only within the 2 batches in 'growth_plate'")
    expect(dashboard.panel("derived-run-plan")).to_contain_text("change the table")
    dashboard.choose("Patient column", "None: count every sample").choose("Chosen cases", "sex = female")
    for label in "Batch columns", "Normal samples":
        dashboard.field(label).press("Backspace")
        dashboard.settle()
    expect(meaning).to_contain_text("counts as a patient of its own")
    expect(meaning).to_contain_text("No sample is marked as normal tissue")
    expect(dashboard.panel("derived-run-plan")).to_contain_text("The curves are kept")
    dashboard.page.get_by_role("button", name="Make the new run").click()
    dashboard.page.wait_for_url("**/pathways*")
    second = finished(dashboard, server)
    design = second.study_design
    assert (design.patient, design.batches, design.normal, dict(design.cases)["sex"]) == (None, (), (), "female")
    assert second.pathways["n"].max() == table["os_months"].count() > first.pathways["n"].max()
    np.testing.assert_array_equal(second.scores, first.scores)


def test_a_question_about_the_patients_is_settled_in_the_table(dashboard, server):
    folder = CASES / "subjects-numbered-per-group"
    files = {
        "expression": folder / "x.csv.gz",
        "phenotype": folder / "p.csv",
        "gene_sets": CASES / "label-null/sets.gmt",
    }
    dashboard.open(f"/new?{stored(server, **files)}")
    expect(dashboard.panel("new-study-design-meaning")).to_contain_text("Does each ID name one person?")
    expect(start_button(dashboard)).to_be_disabled()
    dashboard.panel("new-study-design").get_by_label("Patient column").first.click()
    dashboard.page.get_by_role("option", name="None: count every sample").click()
    expect(dashboard.settle().panel("new-study-design-meaning")).to_contain_text("Each of the 24 samples counts")
    expect(start_button(dashboard)).to_be_enabled()


def test_a_time_for_the_dead_alone_is_completed_on_the_survival_page(dashboard, simulated, publish):
    table = simulated.phenotype.dropna(subset="os_months")
    dead, months = table["os_event"] == 1, table["os_months"]
    table = table[["os_event"]].assign(died_at=months.where(dead), seen_until=months.mask(dead))
    address = publish(core.zscore(simulated.expression, simulated.gene_sets, table), "two-time-columns")
    dashboard.open(f"{address}/survival?outcome=other&time=died_at&event=os_event")
    expect(dashboard.page.locator("main")).to_contain_text("Name the column that has their times")
    summary = dashboard.choose("Other time column", "seen_until").panel("endpoint-summary")
    expect(summary).to_contain_text(f"{dead.sum()} events in {len(table)} samples")
