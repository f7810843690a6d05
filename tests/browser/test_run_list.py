"""The list of runs and the waiting view, in a browser, behind a token and a path prefix."""

import pytest
from filelock import FileLock
from playwright.sync_api import expect

from pathtracer_core.settings import Settings
from pathtracer_core.workspace.examples import EXAMPLES
from pathtracer_core.workspace.workspace import Workspace
from tests.browser.dashboard import Dashboard
from tests.hosting.lab import HOSTILE, finished_run, score_task
from tests.serving import TOKEN, serving

ENVIRONMENT = {"PATHTRACER_PATH_PREFIX": "/lab"}


@pytest.fixture(autouse=True)
def close_tabs(browser):
    expect.set_options(timeout=60_000)
    earlier = set(browser.contexts)
    yield
    for context in set(browser.contexts) - earlier:
        context.close()


def logged_in(browser, server, path):
    tab = Dashboard(browser, server.url, token=None)
    tab.page.goto(server.url + path)
    tab.page.get_by_label("Token").fill(TOKEN)
    return tab.press("Log in")


def test_a_run_is_renamed_exported_deleted_restored_and_imported(browser, tmp_path):
    run_id = finished_run(Workspace(tmp_path / "data"))
    with serving(tmp_path / "data", ENVIRONMENT) as server:
        tab = logged_in(browser, server, "/")
        page, links = tab.page, tab.page.get_by_role("link", name=HOSTILE, exact=True)
        tab.press("Rename First").field("Name").fill(HOSTILE)
        page.keyboard.press("Enter")
        expect(links).to_have_count(1)

        with page.expect_download() as started:
            page.get_by_role("link", name="Export").click()
        assert started.value.suggested_filename == "img_srcx_onerroralert1SUMA1.pathtracer.zip"

        tab.press("Delete")
        expect(links).to_have_count(0)
        page.get_by_text("Deleted runs (1)").click()
        tab.press("Restore")
        expect(links).to_have_count(1)
        tab.press("Delete").press("Remove for good")
        page.get_by_role("dialog").get_by_role("button", name="Remove for good").click()
        expect(page.get_by_text("Deleted runs")).to_have_count(0)
        expect(page.get_by_role("dialog")).to_have_count(0)
        assert not list((tmp_path / "data").rglob(f"*{run_id}*"))

        zone = page.get_by_role("button", name="Import a run")
        with page.expect_file_chooser() as chooser:
            zone.press("Enter")
        # More than one slice, so that they have to be joined.
        chooser.value.set_files({"name": "<b>notes.zip", "mimeType": "application/zip", "buffer": bytes(9 * 2**20)})
        expect(page.get_by_text("'<b>notes.zip' is not a zip file")).to_be_visible()
        assert "400" in tab.faults.pop()  # the browser logs the refusal
        dropped = page.evaluate_handle(
            "bytes => { const data = new DataTransfer(); "
            "data.items.add(new File([new Uint8Array(bytes)], 'run.zip')); return data; }",
            list(started.value.path().read_bytes()),
        )
        zone.dispatch_event("drop", {"dataTransfer": dropped})
        links.click()
        expect(page.locator(".ag-row")).to_have_count(6)
        assert server.workspace.uploads.uploaded("archive") == []

        tab.open("/").page.get_by_role("button", name="Log out").click()
        expect(page.get_by_label("Token")).to_be_visible()
        assert tab.faults == []


def test_a_waiting_tab_cancels_retries_and_gets_its_result_across_a_kill(browser, tmp_path):
    workspace = Workspace(tmp_path)
    mistaken = workspace.submit(score_task(workspace, Settings(reference="tissue=<b>")), "Mistaken")
    run_id = workspace.submit(score_task(workspace), "Wanted")
    # While the test holds the worker's lock, jobs stay in the queue.
    with FileLock(tmp_path / "worker.lock") as held, serving(tmp_path, ENVIRONMENT) as server:
        tab = logged_in(browser, server, f"/runs/{run_id}/pathways")
        expect(tab.page.get_by_text("Number 2 in the queue")).to_be_visible()
        tab.press("Cancel")
        expect(tab.page.get_by_text("This run was cancelled")).to_be_visible()
        tab.press("Try again")
        expect(tab.page.get_by_text("Number 2 in the queue")).to_be_visible()
        tab.open(f"/runs/{run_id}/pathways")
        expect(tab.page.get_by_text("Number 2 in the queue")).to_be_visible()
        assert tab.faults == []

        server.kill()
        expect(tab.page.get_by_text("The server is not answering")).to_be_visible()
        server.start()
        held.release()
        expect(tab.page.locator(".ag-row")).to_have_count(6)
        # The browser itself logs each refused request; the pauses between them double.
        assert [fault for fault in tab.faults if "Failed to load resource" not in fault] == []
        assert len(tab.faults) < 10

        tab.open(f"/runs/{mistaken}/pathways")
        expect(tab.page.locator(".reason").first).to_contain_text("<b>")


def test_the_examples_are_built_at_first_start_and_open_in_one_click(browser, tmp_path):
    with serving(tmp_path, examples=True) as server:
        tab = Dashboard(browser, server.url).open("/")
        server.wait_until_idle()
        assert [(entry.state, entry.error) for entry in server.workspace.entries()] == [("done", None)] * len(EXAMPLES)
        expect(tab.page.locator('tr[data-job-state="done"]')).to_have_count(len(EXAMPLES))
        expect(tab.page.locator('[data-run-id="example-simulated"]')).to_contain_text("Simulated data")
        tab.page.get_by_role("link", name="Endometrial cancer, RNA", exact=True).click()
        expect(tab.page.locator(".ag-row").first).to_be_visible()
        assert tab.faults == []
        assert not server.logged_a_fault, server.log
