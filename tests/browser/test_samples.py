import io
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import pathtracer_core as core
from pathtracer_core.downstream.profile import Sample, profile

MARKUP = "<b>odd</b> & %{x}"


def named(dashboard, panel):
    return {trace.get("name"): trace for trace in dashboard.traces(panel)}


def drop(dashboard, matrix, role="expression"):
    before = dashboard.page.url
    file = {"name": f"{role}.tsv", "mimeType": "text/plain", "buffer": matrix.to_csv(sep="\t").encode()}
    dashboard.page.locator(f'[data-upload="{role}"] input').set_input_files(file)
    dashboard.page.wait_for_function("before => location.href !== before", arg=before)
    return dashboard.settle()


def printed(dashboard):
    """The text of the printable profile, which must fill exactly one A4 page."""
    with dashboard.page.expect_popup() as opened:
        dashboard.page.get_by_role("link", name="Printable profile").click()
    sheet = opened.value
    sheet.locator(".annotation").first.wait_for()
    pdf = sheet.pdf(prefer_css_page_size=True)
    pages = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", pdf)
    np.testing.assert_allclose(np.array(pages, float), [[595.3, 841.9]], atol=1)  # Chromium rounds to pixels
    assert sheet.locator("main").evaluate("main => main.scrollHeight <= main.clientHeight")
    text = sheet.locator("main").inner_text()
    sheet.close()
    return text


def test_a_patients_profile_place_and_printed_page(dashboard, runs, publish, server):
    run = runs["pathtracer"]
    normal = run.samples[run.references][0]
    patients = run.phenotype["patient"]
    (tumour,) = run.samples[patients == patients[normal]].drop(normal)
    references = run.scores.loc[:, run.references]
    table = profile(Sample(run, tumour))
    top, deregulated = table.index[:10], f"Of 18 pathways, {table['deregulated'].sum()} "
    address = publish(run, "profiled")
    server.workspace.label("profiled", name="A long name " * 16, simulated=True)

    dashboard.open(f"{address}/samples?sample={normal}").press(f"{tumour} (tumour)")
    drawn = named(dashboard, "profile")
    np.testing.assert_allclose(drawn[tumour]["x"], run.scores.loc[top, tumour])
    np.testing.assert_allclose(drawn[normal]["x"], run.scores.loc[top, normal])
    highs = drawn[tumour]["x"] + drawn[tumour]["error_x"]["array"]
    np.testing.assert_allclose(highs, run.layers["pts_high"].loc[top, tumour], rtol=1e-6)
    band = drawn[f"References ({references.shape[1]})"]
    np.testing.assert_allclose(band["base"], references.loc[top].quantile(0.05, axis=1), rtol=1e-5)
    reach = drawn["Reference range"]
    ends = reach["base"] + reach["x"]
    np.testing.assert_array_equal(drawn[tumour]["x"] > ends, table.loc[top, "deregulated"])
    expect(dashboard.panel("sample-answer")).to_contain_text(deregulated)
    saved = pd.read_csv(io.BytesIO(dashboard.download("sample-pathways", "tsv")), sep="\t", index_col=0)
    assert saved["deregulated"].to_dict() == table["deregulated"].to_dict()
    assert list(saved.index) == list(table.index)
    assert dashboard.facts("about-sample")["subtype"] == run.phenotype.at[tumour, "subtype"]

    dashboard.plot("profile").scroll_into_view_if_needed()
    name = dashboard.plot("profile").locator(".annotation-text", has_text=top[2]).bounding_box()
    dashboard.page.mouse.click(name["x"] + 20, name["y"] + 5, delay=100)
    dashboard.page.wait_for_url("**name=*")
    dashboard.page.reload()
    assert dashboard.settle().query == {"sample": [tumour], "name": [top[2]]}
    dot = named(dashboard, "sample-place")[tumour]
    expected = run.trace(top[2]).points[run.samples.get_loc(tumour), :3]
    np.testing.assert_allclose([dot[axis][0] for axis in "xyz"], expected, atol=1e-5)
    assert dashboard.facts("sample-place")["Score in cohort"] == f"{table.at[top[2], 'z_cohort']:+.1f} SD"

    text = printed(dashboard)
    assert all(part in text for part in (tumour, top[0], deregulated, "Simulated data", "research use only"))


def test_new_samples_are_placed_warned_of_and_restored(dashboard, simulated, runs):
    run, random = runs["pathtracer"], np.random.default_rng(0)
    lost, kept = run.pathways.index[:2]
    noise = random.standard_normal((len(simulated.expression), 3)) * [0.1, 0.1, 3]
    new = (simulated.expression.iloc[:, :3] + noise * simulated.expression.std(axis=1).to_numpy()[:, None]).round(3)
    new = new.drop([*run.genes(lost), run.genes(kept)[0]]).set_axis(["twin", "twin", MARKUP], axis=1)
    expected = core.project(run, new, repeated_samples="number")

    drop(dashboard.open("/runs/pathtracer/samples"), new)
    expect(dashboard.page.get_by_role("alert").filter(has_text="more than one sample named 'twin'")).to_be_visible()
    expect(dashboard.plot("profile")).to_be_hidden()
    dashboard.choose("Repeated sample names", "number")
    genes = len(run.cohort.expression)
    assert dashboard.facts("placed-samples")["The run's genes found"] == f"{len(new):,} of {genes:,}"
    expect(dashboard.panel("sample-warnings")).to_be_hidden()
    dashboard.page.get_by_role("button", name="All their scores").click()
    with dashboard.page.expect_download() as started:
        dashboard.page.locator('[data-download="placed-scores"][data-format="tsv"]').click()
    scores = pd.read_csv(io.BytesIO(started.value.path().read_bytes()), sep="\t", index_col=0)
    pd.testing.assert_frame_equal(scores, expected.scores, check_dtype=False, check_names=False, atol=1e-6)

    dashboard.choose("Pathway", lost)
    expect(dashboard.panel("sample-place")).to_contain_text("no score for this pathway")
    dashboard.choose("Pathway", kept).choose("New sample", MARKUP).page.reload()
    dashboard.settle()
    trace, dot = run.trace(kept, expected.expression), dashboard.traces("sample-place")[-1]
    np.testing.assert_allclose([dot[axis][0] for axis in "xyz"], trace.points[2, :3], atol=1e-4)
    expect(dashboard.plot("sample-place").locator(".legend")).to_contain_text(MARKUP)
    expect(dashboard.panel("sample-place")).to_contain_text(f"{expected.distance.at[kept, MARKUP]:.1f} times as far")
    expect(dashboard.panel("sample-place")).to_contain_text(f"Filled in: 1 of {len(run.genes(kept))} genes")
    expect(dashboard.panel("sample-warnings")).to_contain_text("farther out than every sample")
    text = printed(dashboard)
    assert all(part in text for part in (MARKUP, "farther out than every sample", "research use only"))
    assert "Simulated data" not in text


def test_probes_are_placed_on_a_run_without_curves_references_or_phenotype(dashboard, simulated, publish):
    run = core.aespca(simulated.expression, simulated.gene_sets)
    address = publish(run, "bare")
    dashboard.open(f"{address}/samples?new=upload:gone")
    expect(dashboard.panel("placed-samples")).to_contain_text("no longer on the server")

    probes = pd.Index([f"{200000 + number}_at" for number in range(len(simulated.expression))], name="probe")
    drop(dashboard, simulated.expression.iloc[:, [4]].set_axis(probes))
    expect(dashboard.panel("placed-samples")).to_contain_text("Supply a probe table")
    drop(dashboard, pd.DataFrame({"symbol": simulated.expression.index}, probes), "probe_table")
    name = run.samples[4]
    first = profile(Sample(run, name)).index[0]
    assert dashboard.rows("sample-pathways")[0]["pathway"] == first
    bars, line = dashboard.traces("sample-place")
    assert bars["y"].sum() == len(run.samples)
    np.testing.assert_allclose(line["x"], run.scores.at[first, name], atol=1e-4)
