import zipfile
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pytest
from playwright.sync_api import expect

import pathtracer_core as core
from callbacks.components.panels import PANELS
from callbacks.validate.cohorts import _attach, _refit
from pages.components.view import View
from pages.validate.page import Panel
from pathtracer_core.data.simulated import simulate_validation
from pathtracer_core.runs.cohorts.attached import attached_cohorts
from pathtracer_core.worker.tasks import carry_out
from pathtracer_core.workspace.examples import EXAMPLES, SIMULATED
from pathtracer_core.workspace.jobs import Example
from tests.browser.crawl import visit
from tests.cohorts import write_cohort

pytestmark = pytest.mark.slow


def form(workspace, expression, phenotype, **fields):
    tables = {"expression": expression, "phenotype": phenotype}
    keys = {
        role: workspace.uploads.add(f"{role}.csv", role, table.to_csv().encode()).key for role, table in tables.items()
    }
    return {f"cohort-{name}": value for name, value in (keys | fields).items()}


def test_from_the_example_to_a_validation_figure_and_a_cohort_of_ones_own(dashboard, server, tmp_path):
    name, settings = EXAMPLES[SIMULATED]
    server.workspace.label(SIMULATED, name=name, simulated=True)
    server.workspace.queue.push(SIMULATED, Example(SIMULATED, settings))
    server.wait_until_idle()
    dashboard.open("/").page.get_by_role("link", name=name, exact=True).click()
    dashboard.settle().tab("Validate")
    assert dashboard.facts("validation-summary")["Replicated"] == "12"
    assert dashboard.rows("replication")[0]["pathway"].startswith("Simulated prognostic")
    assert b"Pooled validation" in dashboard.download("pooled-effect", "svg")

    files = write_cohort(simulate_validation(core.simulate_cohort(), 60, seed=3), tmp_path)
    for role in "expression", "phenotype":
        dashboard.page.locator(f'[data-upload="{role}"] input').set_input_files(files[role])
        expect(dashboard.field("Matrix" if role == "expression" else "Phenotype table")).to_have_value(files[role].name)
        dashboard.settle()
    dashboard.page.get_by_text("Its study design").click()
    meaning = dashboard.panel("cohort-study-design-meaning")
    expect(meaning).to_contain_text("The 60 samples come from 53 patients")
    dashboard.choose("Patient column", "None: count every sample")
    expect(meaning).to_contain_text("Each of the 60 samples counts as a patient")
    dashboard.field("Name").fill("<b>Mine</b>")
    dashboard.page.get_by_role("button", name="Attach", exact=True).click()
    expect(dashboard.plot("pooled-effect")).to_contain_text("<b>Mine</b>", timeout=60_000)
    mine = dashboard.settle().panel("validation-cohorts").locator(".cohort", has_text="<b>Mine</b>")
    mine.get_by_text("More", exact=True).click()
    mine.get_by_role("button", name="Remove this cohort").click()
    expect(dashboard.panel("removed-cohorts")).to_contain_text("<b>Mine</b>", timeout=60_000)
    expect(dashboard.settle().plot("pooled-effect")).not_to_contain_text("<b>Mine</b>")
    dashboard.press("Restore")
    expect(dashboard.plot("pooled-effect")).to_contain_text("<b>Mine</b>", timeout=60_000)
    dashboard.settle()


@pytest.mark.parametrize("name", [Panel.SCORES, Panel.FOREST, Panel.SCATTER, Panel.CURVES, Panel.PLACED, Panel.TABLE])
def test_a_download_from_a_run_without_cohorts_is_refused(served_here, runs, name):
    core.save_run(runs["pathtracer"], served_here.folder("found"))
    with pytest.raises(core.InputError, match="cohort"):
        PANELS[name](View("found"))


def test_a_panel_is_validated_after_a_refit(served_here, simulated, runs):
    core.save_run(runs["aespca"], served_here.folder("found"))
    made = simulate_validation(simulated)
    _attach(View("found", urlencode(form(served_here, made.expression.iloc[::4], made.phenotype))), "Panel")
    found, contents = visit("found", "validate", {})
    assert "refit" in [getattr(component, "data-action", None) for component in found]
    assert "untested" in set(contents["replication"].data["verdict"])
    refitted = _refit(View("found"), attached_cohorts(runs["aespca"], served_here.folder("found"))[0].id)
    carry_out(served_here, served_here.queue.get(refitted), lambda *_: None)
    table = visit(refitted, "validate", {})[1]["replication"].data
    assert "untested" not in set(table["verdict"])
    assert table.index[0].startswith("Simulated prognostic")
    report = PANELS["report"](View(refitted)).decode()
    assert "Scores were validated in Panel (170 samples" in report
    assert "effect in each cohort" in report


@pytest.mark.parametrize(("outcome", "effect"), [("sex", "Odds ratio"), ("age", "Slope")])
def test_other_outcomes_are_pooled_only_with_their_like(served_here, simulated, runs, outcome, effect):
    core.save_run(runs["gsva"], served_here.folder("found"))
    made = simulate_validation(simulated)
    _attach(View("found", urlencode(form(served_here, made.expression, made.phenotype, time="", event=outcome))), "")
    assert "The discovery outcome is survival" in str(visit("found", "validate", {})[1]["validation-summary"])
    chart = visit("found", "validate", {"outcome": f"column:{outcome}"})[1]["pooled-effect"]
    assert chart.figure.layout.xaxis.title.text == f"{effect} per SD"


@pytest.mark.parametrize("name", ["consensus", "superpca"])
def test_a_run_of_format_1_is_validated(served_here, name):
    with zipfile.ZipFile(Path(__file__).parents[1] / "runs/formats/version-1.zip") as archive:
        archive.extractall(served_here.data_dir / "runs")
    run = served_here.open(name)
    noise = np.random.default_rng(0).normal(0, 0.5, run.cohort.expression.shape)
    # Other patients: in another order, and with follow-up times of their own.
    traits = run.phenotype.assign(os_months=run.phenotype["os_months"] * 1.0137).rename(index="new{}".format)
    other = (run.cohort.expression + noise).add_prefix("new").iloc[:, ::-1], traits
    _attach(View(name, urlencode(form(served_here, *other))), "Second")
    contents = visit(name, "validate", {})[1]
    assert contents["pooled-effect"].data["coef"].notna().all()
    assert contents["survival-in-each-cohort"].data["cohort"].unique().tolist() == ["Discovery", "Second"]
