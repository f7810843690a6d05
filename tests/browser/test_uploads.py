"""A file goes where it was dropped, and what was made of it can be undone."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from pathtracer_core.workspace.archive import export_run

SLICES = re.compile(r"/api/uploads/\w[\w-]*\?offset")


@pytest.fixture(autouse=True)
def patience():
    expect.set_options(timeout=60_000)


def drop_and_hold(page, file):
    """The upload's first slice, held up as by a slow line."""
    held = []
    page.route(SLICES, lambda route: held.append(route), times=1)
    page.locator("main input[type=file]").first.set_input_files(file)
    while not held:
        page.wait_for_timeout(20)
    return held[0]


def test_columns_go_to_the_run_they_were_dropped_on(dashboard, server, publish, runs, tmp_path):
    run, page = runs["pathtracer"], dashboard.page
    run.phenotype[["age"]].add_prefix("later ").to_csv(tmp_path / "ages.csv")
    publish(run, "opened-next")
    dashboard.open(publish(run, "dropped-on") + "/details")
    held = drop_and_hold(page, tmp_path / "ages.csv")
    page.get_by_role("link", name="Runs", exact=True).click()
    page.get_by_role("link", name="opened-next", exact=True).click()
    dashboard.settle().tab("Details")
    expect(page.locator(".uploads")).to_contain_text("Uploading “ages.csv”")
    expect(page.locator("[data-upload][aria-busy=true]")).to_have_count(0)
    held.continue_()
    expect(page.locator(".uploads")).to_contain_text("Added 'later age'.")
    assert "later age" in server.workspace.open("dropped-on").phenotype
    assert "later age" not in server.workspace.open("opened-next").phenotype

    page.get_by_role("link", name="Details · dropped-on").click()
    dashboard.settle().choose("Added and saved columns", "later age").press("Remove for good")
    expect(page.get_by_text("Removed 'later age'.")).to_be_visible()
    expect(dashboard.field("Added and saved columns")).to_have_count(0)
    assert list(server.workspace.open("dropped-on").phenotype) == list(run.phenotype)


def test_an_import_outlives_its_page_and_leaves_no_archive(dashboard, server):
    with export_run(server.workspace, "pathtracer") as file:
        archive = {"name": "run.zip", "mimeType": "application/zip", "buffer": file.read()}
    page, uploads = dashboard.open("/").page, server.data_dir / "uploads"
    files, count = set(uploads.iterdir()), len(server.workspace.entries())
    held = drop_and_hold(page, archive)
    page.get_by_role("link", name="pathtracer", exact=True).click()
    dashboard.settle()
    held.continue_()
    expect(page.locator(".uploads")).to_contain_text("“run.zip” was imported.")
    assert (len(server.workspace.entries()), set(uploads.iterdir())) == (count + 1, files)

    # A reload would end the upload, so the browser asks first.
    page.locator(".uploads").get_by_role("link", name="Runs").click()
    page.get_by_role("button", name="Import a run").wait_for()
    drop_and_hold(page, archive)
    assert set(uploads.iterdir()) > files
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    page.reload()
    dashboard.settle()
    assert (asked, set(uploads.iterdir())) == (["beforeunload"], files)


def test_sheets_are_added_from_a_menu(dashboard, server, publish, runs, tmp_path):
    run, page = runs["pathtracer"], dashboard.page
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        run.phenotype[["age"]].add_prefix("first ").to_excel(book, sheet_name="S1")
        run.phenotype.groupby("patient")[["age"]].first().add_prefix("second ").to_excel(book, sheet_name="S2")
    dashboard.open(publish(run, "with-sheets") + "/details")
    page.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
    expect(page.get_by_text("has several sheets")).to_be_visible()
    assert "400" in dashboard.faults.pop()  # the browser logs the refusal
    dashboard.choose("Sheet", "S2").press("Add this sheet")
    expect(page.get_by_text("Added 'second age'.")).to_be_visible()
    dashboard.choose("Sheet", "S1").press("Add this sheet")
    expect(page.get_by_text("Added 'first age'.")).to_be_visible()
    phenotype = server.workspace.open("with-sheets").phenotype
    assert phenotype["second age"].equals(phenotype["age"])


def test_new_samples_come_from_a_sheet_chosen_in_a_menu(dashboard, simulated, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        simulated.expression.iloc[:, :3].to_excel(book, sheet_name="S1")
        simulated.expression.iloc[:, :5].to_excel(book, sheet_name="S2")
    page = dashboard.open("/runs/pathtracer/samples").page
    page.locator("input[type=file]").set_input_files(tmp_path / "book.xlsx")
    expect(page.get_by_text("has several sheets").first).to_be_visible()
    assert dashboard.settle().choose("Matrix sheet", "S2").facts("placed-samples")["New samples"] == "5"
