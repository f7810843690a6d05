"""What was chosen on the new-run form is kept: when a file is replaced, and when the run fails."""

from dataclasses import replace

import pandas as pd
from playwright.sync_api import expect

from pathtracer_core.settings import Settings
from pathtracer_core.workspace.jobs import Derive
from tests.browser.test_new_run import finished, start_button, stored
from tests.hosting.lab import score_task
from tests.serving import wait_for


def test_a_new_phenotype_table_changes_no_choice_unnoticed(dashboard, server, simulated, files, tmp_path):
    given = stored(server, expression=files["expression"], phenotype=files["phenotype"], gene_sets=files["gene-sets"])
    page = dashboard.open(f"/new?{given}&subset=sex%3Dmale").page
    assert dashboard.field("Reference group").input_value() == "tissue = normal"  # proposed, not chosen

    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        simulated.phenotype.rename(columns={"tissue": "type", "sex": "gender"}).to_excel(book, sheet_name="Clinical")
        simulated.phenotype.to_excel(book, sheet_name="Earlier")
    dashboard.upload("phenotype", tmp_path / "book.xlsx").settle()
    expect(start_button(dashboard)).to_be_disabled()
    assert "no column 'sex'" in dashboard.panel("new-readiness").inner_text()
    assert dashboard.field("Reference group").input_value() == "tissue=normal (not available)"
    expect(dashboard.panel("new-check").get_by_text("sex=male (not available)").first).to_be_visible()

    page.get_by_text("More reading options").click()
    dashboard.choose("Phenotype sheet", "Earlier")
    expect(start_button(dashboard)).to_be_enabled()
    command = dashboard.settle().panel("new-command").inner_text()
    assert "--reference tissue=normal" in command
    assert "--subset sex=male" in command


def failed(server, task, name):
    run_id = server.workspace.submit(task, name)
    wait_for(lambda: server.workspace.entry(run_id).state == "failed", "the run to fail")
    return f"/runs/{run_id}/pathways"


def test_a_failed_run_reopens_its_form(dashboard, server):
    model = {"survival": "os_months,os_event", "covariates": ("age",), "subset": ("sex=male", "sex=female")}
    mistaken = Settings(reference="tissue=healthy", max_missing=7.5, min_genes=4, seed=3, **model)
    page = dashboard.open(failed(server, score_task(server.workspace, mistaken), "Second try")).page
    page.get_by_role("link", name="Change the settings").click()
    dashboard.settle().choose("Reference group", "tissue = normal")
    start_button(dashboard).click()
    run = finished(dashboard, server)
    assert run.settings == replace(mistaken, reference="tissue=normal", components=run.settings.components)
    assert page.locator(".run-name h1").inner_text() == "Second try"

    parent = page.locator("main").get_attribute("data-run")
    derived = Derive(parent, replace(run.settings, subset=("sex=male", "tissue=tumour")))
    dashboard.open(failed(server, derived, "No references left"))
    page.get_by_role("link", name="Change the settings").click()
    choices = page.locator(f'main[data-run="{parent}"] [data-panel="derived-run-choices"]')
    expect(choices.locator(".mantine-Pill-label")).to_have_text(["sex = male", "tissue = tumour"], timeout=60_000)
