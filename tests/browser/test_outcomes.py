import numpy as np
from playwright.sync_api import expect
from scipy import stats

import pathtracer_core as core
from pathtracer_core.figures.theme import format_p
from tests.browser.test_survival import downloaded
from tests.cohorts import with_phenotype

SURVIVAL = {"survival": "os_months,os_event"}


def assert_shows(dashboard, p):
    """The bars and the table rank by these p-values."""
    (bars,) = dashboard.traces("leading-pathways")
    for expected in (p.dropna().sort_values(), p[bars["customdata"]]):
        np.testing.assert_allclose(bars["x"], -np.log10(expected), rtol=1e-6)  # scores are float32
    assert dashboard.rows("outcome-tests")[0]["pathway"] == bars["customdata"][0]


def test_the_model_changes_without_rescoring(dashboard, runs):
    run = runs["pathtracer"]
    assert_shows(dashboard.open("/runs/pathtracer/outcomes"), run.pathways["p"])

    dashboard.choose("Interaction with", "sex").choose("Adjustment", "Holm").page.reload()
    expected = core.associate(run, **SURVIVAL, interaction="sex", adjustment="holm")
    assert_shows(dashboard.settle(), expected["p_interaction"])
    first = dashboard.rows("outcome-tests")[0]
    assert "sex-dependent" in first["pathway"]
    assert first["fdr_interaction"] == format_p(expected["fdr_interaction"].min())

    dashboard.open("/runs/pathtracer/outcomes?outcome=column:age&only=tissue=tumour&layer=pds")
    tumours = run.phenotype["tissue"] == "tumour"
    pds, age = run.layers["pds"].loc[:, tumours].astype(float), run.phenotype["age"][tumours]
    p = pds.apply(lambda scores: stats.linregress(scores, age).pvalue, axis=1)
    assert_shows(dashboard, p)

    dashboard.choose("Outcome", "subtype").choose("Case, against the rest", "B")
    expected = core.associate(run, outcome="subtype", event_value="B")
    assert_shows(dashboard.choose("Score", "PTS"), expected["p"])
    point = dashboard.plot("volcano").locator(".scatterlayer .trace").last.locator(".point").first.bounding_box()
    wanted = next(trace for trace in dashboard.traces("volcano")[::-1] if len(trace["customdata"]))["customdata"][0]
    dashboard.page.mouse.click(point["x"] + point["width"] / 2, point["y"] + point["height"] / 2)
    dashboard.page.wait_for_url("**/pathway?*")
    assert dashboard.settle().query["name"] == [wanted]


def test_long_shuffles_queue_cancel_and_outlive_a_reload(dashboard, server, runs):
    dashboard.open("/runs/aespca/outcomes?permutations=100000")
    expect(dashboard.panel("leading-pathways")).to_contain_text("p: Cox score test")
    queue, worker = dashboard.panel("queued-test"), server.worker()
    with server.workspace.queue.lock:  # so that the worker is not paused while it holds the lock
        worker.suspend()
    try:
        dashboard.press("Start the shuffles")
        expect(queue).to_contain_text("Next in the queue", timeout=60_000)
        dashboard.press("Cancel")
        expect(queue).to_contain_text("The test was cancelled", timeout=60_000)
        dashboard.press("Start the shuffles")
        queue.get_by_text("Next in the queue").wait_for()
    finally:
        worker.resume()
    dashboard.page.get_by_text("p: permutation test (100,000 shuffles)").wait_for(timeout=300_000)
    dashboard.settle().choose("Adjustment", "Bonferroni").page.reload()
    expected = core.associate(runs["aespca"], **SURVIVAL, permutations=100_000, adjustment="bonferroni")
    assert_shows(dashboard.settle(), expected["p"])
    table = downloaded(dashboard, "outcome-tests").set_index("pathway")
    np.testing.assert_allclose(table["fdr"], expected["fdr"][table.index])
    expect(queue).to_be_hidden()


def test_failed_fits_give_their_reason_and_never_rank(dashboard, publish, runs):
    run = runs["aespca"]
    name = run.pathways.index[2]
    side = np.where(run.scores.loc[name] > run.scores.loc[name].median(), "upper", "lower").astype(object)
    split = with_phenotype(run, run.phenotype[["tissue"]].assign(side=side), survival=None)
    dashboard.open(publish(split, "split") + "/outcomes")
    expect(dashboard.field("Outcome")).to_have_value("side")
    assert name not in dashboard.traces("leading-pathways")[0]["customdata"]
    last = downloaded(dashboard, "outcome-tests").iloc[-1]
    assert (last["pathway"], last["note"].split(":")[0], np.isnan(last["p"])) == (name, "separation", True)
    expect(dashboard.panel("volcano")).to_contain_text("1 without a result")
