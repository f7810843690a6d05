"""The form for a new run, from dropped files to a finished run."""

import io
import shlex
import threading

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats.matrix import ANNDATA_SETTINGS
from pathtracer_core.settings import METHOD_NAMES, OPTIONS, Settings
from pathtracer_core.workspace.deferred import Deferred, NotReady, when_ready
from pathtracer_core.workspace.drafts import Draft
from pathtracer_core.workspace.workspace import Workspace
from tests.serving import PATIENCE


def stored(server, **paths):
    """The query that names these files, as earlier uploads."""
    uploads = server.workspace.uploads
    return "&".join(f"{role}={uploads.add(path.name, role, path.read_bytes()).key}" for role, path in paths.items())


def start_button(dashboard):
    return dashboard.page.get_by_role("button", name="Start", exact=True)


def finished(dashboard, server):
    """The run that the page has moved on to, once its table is there."""
    dashboard.page.locator("main:not([data-run='']) .ag-row").first.wait_for(timeout=PATIENCE * 1000)
    return server.workspace.open(dashboard.settle().page.locator("main").get_attribute("data-run"))


def status(dashboard, role):
    return dashboard.panel(f"new-{role}-status")


def test_a_real_cohort_goes_from_upload_to_a_rotated_curve(dashboard, server, shared):
    cohort = shared / "data/cohorts/tcga_brca"
    dashboard.open("/new")
    dashboard.upload("gene_sets", shared / "data/gene_sets/reactome_2026.gmt")
    dashboard.upload("phenotype", cohort / "phenotype.tsv")
    dashboard.upload("expression", cohort / "expression.tsv.gz").settle()
    counts = dashboard.facts("new-counts")
    assert (counts["Samples"], counts["Usable genes"]) == ("1,198 of 1,198", "17,118 of 17,118")
    assert "113 references and 1,085 other samples" in dashboard.panel("new-check").text_content()

    start_button(dashboard).click()
    run = finished(dashboard, server)
    assert (run.settings.reference, run.settings.survival) == ("tissue=normal", "os_months,os_event")
    assert counts["Pathways to score"] == f"{len(run.pathways):,} of 2,751"

    dashboard.page.locator(".ag-row").first.click()
    dashboard.plot("curve").wait_for()
    before = dashboard.settle().camera()
    assert not np.allclose(dashboard.drag("curve").camera(), before, atol=0.1)


@pytest.fixture
def untidy(simulated, files, tmp_path):
    """The simulated cohort with two samples that the phenotype lacks, a constant gene and a set of three genes."""
    paths = {role: tmp_path / name for role, name in [("expression", "my matrix.csv"), ("phenotype", "traits.tsv")]}
    matrix = simulated.expression.copy()
    matrix.loc["FLAT1"] = 5.0
    matrix.T.to_csv(paths["expression"], index_label="sample")
    plates = np.where(simulated.phenotype["tissue"] == "normal", "A", "B")
    simulated.phenotype.assign(plate=plates)[2:].to_csv(paths["phenotype"], sep="\t", index_label="sample")
    paths["gene_sets"] = tmp_path / "sets.gmt"
    paths["gene_sets"].write_text(files["gene-sets"].read_text() + "\t".join(["<b>tiny", "", *matrix.index[:3]]) + "\n")
    return paths


def test_the_form_shows_what_the_run_then_does(dashboard, server, simulated, untidy, tmp_path, monkeypatch):
    page, samples = dashboard.page, simulated.expression.columns
    dashboard.open("/new")
    expect(start_button(dashboard)).to_be_disabled()
    for role, path in untidy.items():
        dashboard.upload(role, path)
    dashboard.settle()

    genes, sets = len(simulated.expression), len(simulated.gene_sets)
    members = len(set().union(*(found.genes for found in simulated.gene_sets.values()), simulated.expression.index[:3]))
    assert dashboard.facts("new-counts") == {
        "Samples": "118 of 120",
        "Usable genes": f"{genes:,} of {genes + 1:,}",
        "Pathway genes found": f"{members:,} of {members:,}",
        "Pathways to score": f"{sets} of {sets + 1}",
    }
    assert "Genes in columns" in dashboard.panel("new-readings").inner_text()
    first_value = dashboard.panel("new-corner").locator("td").first.inner_text()
    assert float(first_value) == pytest.approx(simulated.expression.iloc[0, 0], rel=1e-3)  # four digits are shown
    assert "wholly confounded" in dashboard.panel("batch-check").inner_text()

    lines = dashboard.panel("input-findings-list").locator("li")
    assert lines.first.inner_text().startswith("2 samples left out, not in the phenotype table")
    assert "'<b>tiny'" in lines.last.inner_text()
    with page.expect_download() as download:
        lines.first.get_by_role("link").click()
    assert pd.read_table(io.BytesIO(download.value.path().read_bytes()))["name"].tolist() == samples[:2].tolist()

    # One sample goes by a click, and another by name.
    point = dashboard.plot("sample-pca").locator(".point").last
    point.scroll_into_view_if_needed()
    point.hover(force=True)
    dashboard.plot("sample-pca").locator(".hovertext").wait_for()
    point.click(force=True)
    page.wait_for_url("**exclude=*")
    clicked = dashboard.settle().query["exclude"][0]
    named = next(name for name in samples[2:] if name != clicked)
    dashboard.choose("Leave out", named).page.keyboard.press("Escape")
    drawn = {name for trace in dashboard.traces("sample-pca") for name in trace["customdata"]}
    assert drawn == set(samples[2:]) - {clicked, named}

    page.get_by_text("Method options").click()
    dashboard.choose("Fit", "Published").type("Run name", "My first run")
    expect(dashboard.field("Run name")).to_be_focused()
    page.reload()
    assert dashboard.settle().facts("new-counts")["Samples"] == "116 of 120"
    command = shlex.split(dashboard.panel("new-command").locator("code").inner_text())

    before = len(server.workspace.entries())
    start_button(dashboard).dblclick()
    run = finished(dashboard, server)
    entries = server.workspace.entries()
    assert (len(entries), entries[0].name) == (before + 1, "My first run")

    options = {"reference": "tissue=normal", "survival": "os_months,os_event", "fit": "published"}
    expected = core.pathtracer(**untidy, exclude=(clicked, named), **options)
    monkeypatch.chdir(tmp_path)
    assert main(command[1:]) == 0
    for other in (expected, core.load_run(tmp_path / "results")):
        assert (run.settings, run.study_design) == (other.settings, other.study_design)
        assert run.findings == other.findings
        pd.testing.assert_frame_equal(run.scores, other.scores, check_exact=True)


def test_bad_files_get_a_message_and_a_way_out(dashboard, server, simulated, files, tmp_path):
    page = dashboard.page
    swapped = stored(server, expression=files["phenotype"], phenotype=files["expression"], gene_sets=files["gene-sets"])
    dashboard.open(f"/new?{swapped}&run_name=Kept")
    assert "'traits.tsv'" in status(dashboard, "expression").get_by_role("alert").inner_text()
    expect(start_button(dashboard)).to_be_disabled()
    page.get_by_role("button", name="Swap with the phenotype table").first.click()
    assert dashboard.settle().facts("new-counts")["Samples"] == "120 of 120"

    (tmp_path / "empty.tsv").touch()
    page.locator('[data-upload="phenotype"] input').set_input_files(tmp_path / "empty.tsv")
    expect(page.locator("#new-phenotype-refusal")).to_contain_text("'empty.tsv' is empty")
    assert "400" in dashboard.faults.pop()  # the browser logs the refusal
    assert dashboard.field("Reference group").input_value() == "tissue = normal"

    # 1,234 could be about one, or about a thousand.
    simulated.expression.clip(1, 9).to_csv(tmp_path / "commas.tsv", sep="\t", decimal=",", float_format="%.3f")
    dashboard.upload("expression", tmp_path / "commas.tsv").settle()
    assert "decimal mark" in status(dashboard, "expression").inner_text()
    assert "Expression matrix" in dashboard.panel("new-readiness").inner_text()
    dashboard.choose("Decimal mark", "Comma")
    first_value = dashboard.panel("new-corner").locator("td").first.inner_text()
    assert float(first_value) == round(float(simulated.expression.clip(1, 9).iloc[0, 0]), 3)
    expect(start_button(dashboard)).to_be_enabled()
    assert dashboard.field("Run name").input_value() == "Kept"

    # The answer was about that file, and does not outlive it.
    dashboard.upload("expression", files["expression"]).settle()
    assert "--decimal" not in dashboard.panel("new-command").inner_text()

    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        simulated.phenotype[:50].to_excel(book, sheet_name="S1")
        simulated.phenotype[:70].to_excel(book, sheet_name="S2")
    dashboard.upload("phenotype", tmp_path / "book.xlsx").settle()
    assert "several sheets: 'S1', 'S2'" in status(dashboard, "phenotype").inner_text()
    dashboard.choose("Phenotype sheet", "S2")
    page.wait_for_url("**phenotype_sheet=S2*")
    assert dashboard.settle().facts("new-counts")["Samples"] == "70 of 120"

    key = dashboard.query["expression"][0]
    dashboard.panel("new-expression-source").get_by_role("button", name="Remove").click()
    page.get_by_role("menuitem", name="Erase").click()
    expect(dashboard.panel("new-readiness")).to_contain_text("Add an expression matrix")
    assert key not in [file.key for file in server.workspace.uploads.uploaded()]
    dashboard.open(f"/new?expression={key}")
    assert "no longer on the server" in status(dashboard, "expression").inner_text()


def test_the_columns_taken_are_shown_and_can_be_changed(dashboard, server, simulated, files, tmp_path):
    logs = simulated.expression.iloc[:, :6].set_axis(list("ABCDEF"), axis=1)
    table = pd.concat([logs.add_suffix("_TPM"), (2**logs).round().add_suffix("_count")], axis=1).assign(padj=0.5)
    table.to_csv(tmp_path / "both.csv")
    dashboard.open(
        f"/new?method=aespca&{stored(server, expression=tmp_path / 'both.csv', gene_sets=files['gene-sets'])}"
    )
    assert "several kinds of value" in status(dashboard, "expression").inner_text()
    dashboard.choose("Kind of value", "tpm")
    dashboard.page.get_by_text("Columns taken as samples: 6 of 13").click()
    assert "'A_TPM', 'B_TPM'" in dashboard.panel("new-taken").inner_text()
    dashboard.choose("Ignore", "B_TPM")
    expect(dashboard.panel("new-taken")).to_contain_text("5 of 13")
    assert "--quantity tpm --ignore-column B_TPM" in dashboard.settle().panel("new-command").inner_text()
    start_button(dashboard).click()
    assert finished(dashboard, server).samples.tolist() == [f"{name}_TPM" for name in "ACDEF"]


def test_each_method_asks_for_what_it_needs(dashboard, server, simulated, files, tmp_path):
    page, traits = dashboard.page, simulated.phenotype
    arms = traits[["os_months"]].assign(
        arm=traits["tissue"].map({"normal": "A", "tumour": "B"}), fate=traits["os_event"].map({0: "P", 1: "Q"})
    )
    arms.to_csv(tmp_path / "arms.tsv", sep="\t", index_label="sample")
    dashboard.open(f"/new?{stored(server, expression=files['expression'], phenotype=tmp_path / 'arms.tsv')}")

    dashboard.press("Paste a list").field("Genes").fill(", ".join(next(iter(simulated.gene_sets.values())).genes))
    dashboard.press("Use this list").page.wait_for_url("**gene_sets=*")
    assert dashboard.settle().facts("new-counts")["Pathways to score"] == "1 of 1"
    expect(page.get_by_role("radio", name="Z-score")).to_be_checked()

    refusals, labels = {}, set()
    for index, method in enumerate(METHOD_NAMES):
        page.get_by_role("radio").nth(index).check()
        refusals[method] = dashboard.settle().panel("new-readiness").inner_text()
        labels |= set(page.locator("label").all_text_contents())
        assert page.get_by_text("Fit", exact=True).count() == (method == "pathtracer")
    assert "needs a reference group" in refusals["pathtracer"]
    assert refusals["aespca"].startswith("Ready")
    assert "needs an outcome" in refusals["superpca"]
    shown_otherwise = {"method", "probe_table", *ANNDATA_SETTINGS}
    for name in OPTIONS.keys() - shown_otherwise:
        assert any(label.startswith(OPTIONS[name].label) for label in labels), name

    page.get_by_role("radio", name="SuperPCA").check()
    dashboard.settle().choose("Survival time", "os_months")
    expect(dashboard.field("Survival time")).to_be_focused()
    assert "Choose the event column" in dashboard.panel("new-readiness").inner_text()
    dashboard.choose("Survival event", "fate")
    assert "not clear which value marks an event" in dashboard.panel("new-readiness").inner_text()
    dashboard.panel("new-check").get_by_role("combobox").click()  # The refusal brings a copy of the control.
    page.get_by_role("option", name="Q", exact=True).click()
    dashboard.settle()
    assert f"'Q' as event and 'P' as censored: {traits['os_event'].sum():.0f} events" in (
        dashboard.panel("new-check").text_content()
    )
    start_button(dashboard).click()
    run = finished(dashboard, server)
    assert (run.settings.method, run.settings.event_value) == ("superpca", "Q")
    assert run.pathways.index.tolist() == ["Pasted genes"]


def test_slow_work_is_done_once_and_holds_up_no_request():
    work, release, calls = Deferred("Reading", kept=1), threading.Event(), []

    def read():
        calls.append(release.wait())
        return len(calls)

    for _ in range(2):
        with pytest.raises(NotReady, match="Reading"):
            work.get("first", read)
    release.set()
    assert [when_ready(lambda: work.get("first", read)) for _ in range(2)] == [1, 1]
    for _ in range(2):
        assert when_ready(lambda: work.get("second", read)) == 2
    assert when_ready(lambda: work.get("first", read)) == 3  # only one result is kept


def test_a_draft_takes_a_probe_table_by_key_and_proposes_only_what_holds(simulated, files, tmp_path):
    uploads, genes = Workspace(tmp_path).uploads, simulated.expression.index
    probes = pd.Index([f"{number}_at" for number in range(len(genes))], name="probe")
    contents = {
        "expression": simulated.expression.set_axis(probes).to_csv().encode(),
        "phenotype": files["phenotype"].read_bytes(),
        "gene_sets": files["gene-sets"].read_bytes(),
        "probe_table": pd.Series(genes, probes, name="symbol").to_csv().encode(),
    }
    keys = {role: uploads.add(f"{role}.txt", role, content).key for role, content in contents.items()}
    table = keys.pop("probe_table")
    for given, message in [(None, "probe table"), (str(uploads.get(table).path), "no longer on the server")]:
        with pytest.raises(InputError, match=message) as refusal:
            when_ready(Draft(uploads, keys, Settings(probe_table=given)).matched)
        assert refusal.value.setting == "probe_table"
    assert list(when_ready(Draft(uploads, keys, Settings(probe_table=table)).matched).rows) == sorted(genes)

    tumours, censored = (
        when_ready(Draft(uploads, keys, Settings(probe_table=table, subset=(only,))).proposals)
        for only in ("tissue=tumour", "os_event=0")
    )
    assert (tumours.reference, tumours.survival) == (None, "os_months,os_event")
    assert censored.survival is None


def test_a_table_of_sets_with_two_readings_is_settled_from_a_menu(dashboard, server, tmp_path):
    genes = list(core.read_gene_sets("hallmark")["HALLMARK_HYPOXIA"].genes[:60])
    sets = pd.DataFrame({"Gene": genes, "Programme": np.repeat(["a", "b", "c"], 20), "Arm": ["p", "q"] * 30})
    sets.to_csv(tmp_path / "sets.csv", index=False)
    pd.DataFrame(np.random.default_rng(0).poisson(2, (60, 8)), genes, list("ABCDEFGH")).to_csv(tmp_path / "x.csv")
    dashboard.open(f"/new?{stored(server, expression=tmp_path / 'x.csv', gene_sets=tmp_path / 'sets.csv')}")
    status(dashboard, "gene_sets").get_by_placeholder("Choose one").click()
    dashboard.page.get_by_role("option", name="Programme,Gene").click()
    assert dashboard.settle().facts("new-counts")["Pathways to score"] == "3 of 3"
    expect(dashboard.panel("new-readings")).to_contain_text("downsampled")
