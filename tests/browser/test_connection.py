"""A page never shows one thing under the name of another: not after a lost request, a restart or an ended login."""

import itertools
import re

import pytest
from playwright.sync_api import expect

import pathtracer_core as core
from pages.registry import all_pages
from tests.browser.dashboard import Dashboard
from tests.browser.test_new_run import finished, start_button, stored
from tests.serving import TOKEN, serving

CALLBACKS = re.compile("_dash-update-component")
PATHS = [f"/runs/kept/{page.slug}" if page.of_run else f"/{page.slug}" for page in all_pages()]
LOST = "The server is not answering"

_CONTENT = """() => [...document.querySelectorAll('[data-panel]')]
    .map(panel => [panel.dataset.panel, panel.hasAttribute('data-stale'), JSON.stringify(panel.shown.figure?.data)])"""
#: Has the page ask for something, as a change of its controls would.
_ASK_AGAIN = """() => {
    const panel = document.querySelector('[data-panel]');
    panel ? pathtracer.refresh(panel) : pathtracer.reload();
}"""


@pytest.fixture(scope="module")
def own_server(runs, tmp_path_factory):
    """One that may be killed."""
    data_dir = tmp_path_factory.mktemp("data")
    core.save_run(runs["pathtracer"], data_dir / "runs" / "kept")
    with serving(data_dir) as running:
        yield running


@pytest.fixture
def tab(browser, own_server):
    expect.set_options(timeout=60_000)
    opened = Dashboard(browser, own_server.url)
    yield opened
    opened.page.context.close()
    assert faults_of(opened) == []
    assert not own_server.logged_a_fault, own_server.log


def faults_of(tab):
    """The browser itself logs each request that fails."""
    return [fault for fault in tab.faults if "Failed to load resource" not in fault]


def dropping(numbers):
    """Loses the request for the page, and after its repeat, that of the first panel."""
    return lambda route: route.abort() if next(numbers) in (1, 3) else route.continue_()


def test_every_page_outlasts_a_dropped_request_a_restart_and_an_ended_login(tab, own_server):
    tabs = {path: tab.beside() for path in PATHS}
    shown = {}
    for path, one in tabs.items():
        numbers = itertools.count(1)
        one.page.route(CALLBACKS, dropping(numbers))
        shown[path] = one.open(path).page.evaluate(_CONTENT)
        one.page.unroute(CALLBACKS)
        assert next(numbers) > 2, path

    own_server.kill()
    for one in tabs.values():
        one.page.evaluate(_ASK_AGAIN)
        expect(one.page.get_by_text(LOST)).to_be_visible()
    own_server.start()
    for path, one in tabs.items():
        one.page.evaluate("dispatchEvent(new Event('online'))")  # spares the wait for the next try
        expect(one.page.get_by_text(LOST)).to_have_count(0)
        assert one.settle().page.evaluate(_CONTENT) == shown[path], path

    tab.page.request.post(f"{own_server.url}/logout")
    for path, one in tabs.items():
        one.page.evaluate(_ASK_AGAIN)
        expect(one.page.get_by_label("Token")).to_be_visible()
        assert one.query["next"][0].partition("?")[0] == path
        assert faults_of(one) == [], path


def test_numbers_fade_while_offline_and_then_belong_to_the_pathway_named(tab):
    page = tab.open("/runs/kept/pathway").page
    numbers = tab.panel("pathway-facts").locator("> .panel-body > *").first
    first = numbers.inner_text()
    page.context.set_offline(True)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text(LOST)).to_be_visible()
    expect(tab.plot("curve")).to_have_css("opacity", "0.3")
    expect(numbers).to_have_css("opacity", "0.3")
    page.get_by_role("button", name="Next").click()
    page.context.set_offline(False)
    expect(page.locator("[data-stale]")).to_have_count(0)
    recovered = tab.settle().page.evaluate(_CONTENT), numbers.inner_text()
    assert recovered[1] != first

    # The login ends, and logging in leads back to the same view.
    address = page.url
    page.context.clear_cookies()
    page.get_by_role("button", name="Report").click()
    page.get_by_label("Token").fill(TOKEN)
    tab.press("Log in")
    assert (page.url, page.evaluate(_CONTENT), numbers.inner_text()) == (address, *recovered)


def test_a_page_that_was_left_is_out_of_use_until_the_next_arrives_and_a_fault_is_said(tab):
    page = tab.open("/runs/kept/pathways").page
    page.route(CALLBACKS, lambda route: route.fulfill(status=502))
    page.get_by_role("link", name="Details").click()
    expect(page.locator("main[inert]")).to_have_css("opacity", "0.3")
    page.unroute(CALLBACKS)
    expect(page.get_by_role("heading", name="Methods")).to_be_visible()
    assert faults_of(tab.settle()) == []

    page.route(CALLBACKS, lambda route: route.fulfill(status=500))
    page.get_by_role("link", name="Runs").click()
    expect(page.get_by_text("The server could not do what was asked")).to_be_visible()
    page.close()
    tab.faults.clear()  # Dash logs the refusal


def test_clusters_are_saved_as_typed_just_before_the_click(tab, own_server):
    page, name = tab.open("/runs/kept/heatmap?k=2").page, "typed last"
    page.context.set_offline(True)
    tab.field("Column name").fill(name)
    tab.field("Sample clusters").fill("6")
    # Sooner than the field reports by itself, however slow the machine.
    page.get_by_role("button", name="Save clusters").evaluate("button => (button.focus(), button.click())")
    page.context.set_offline(False)
    expect(page.get_by_text(f"Saved as the column '{name}'")).to_be_visible()
    assert own_server.workspace.open("kept").phenotype[name].nunique() == 6


def test_the_start_bar_fades_and_the_run_is_the_one_in_the_controls(tab, own_server, files):
    paths = {"expression": files["expression"], "phenotype": files["phenotype"], "gene_sets": files["gene-sets"]}
    page = tab.open(f"/new?{stored(own_server, **paths)}").page
    page.context.set_offline(True)
    page.get_by_role("radio", name="Z-score").click()
    expect(tab.panel("new-readiness").get_by_text("PathTracer will score")).to_have_css("opacity", "0.3")
    tab.field("Run name").fill("Typed last")
    start_button(tab).evaluate("button => (button.focus(), button.click())")
    page.context.set_offline(False)
    assert finished(tab, own_server).settings.method == "zscore"
    assert page.locator(".run-name h1").inner_text() == "Typed last"


def test_an_upload_outlasts_a_lost_slice_and_a_late_answer_stays_off_the_next_page(tab, own_server, runs, tmp_path):
    core.save_run(runs["pathtracer"], own_server.data_dir / "runs" / "other")
    runs["pathtracer"].phenotype[["age"]].add_prefix("later ").to_csv(tmp_path / "ages.csv")
    page, held = tab.open("/runs/kept/details").page, []
    page.route(re.compile("offset=0"), lambda route: route.abort(), times=1)
    page.locator("input[type=file]").set_input_files(tmp_path / "ages.csv")
    expect(page.get_by_text("Added 'later age'.")).to_be_visible()

    tab.settle().choose("Added and saved columns", "later age")
    page.route(CALLBACKS, lambda route: held.append(route), times=1)
    with page.expect_request(CALLBACKS):
        page.get_by_role("button", name="Remove for good").click()
    page.evaluate("pathtracer.open('/runs/other/details')")
    page.locator("main[data-run=other]").wait_for()
    with page.expect_response(lambda response: response.request == held[0].request):
        held[0].continue_()
    assert "later age" not in own_server.workspace.open("kept").phenotype
    assert tab.settle().page.get_by_text("Removed").count() == 0
