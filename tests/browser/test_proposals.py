"""What New run proposes, and what it says of a design before the run."""

from playwright.sync_api import expect

from tests.browser.test_new_run import finished, start_button, stored


def test_three_against_three_on_a_panel_gets_the_z_score_and_a_warning_before_the_run(
    dashboard, server, simulated, files, tmp_path
):
    few = simulated.phenotype[["tissue"]].groupby("tissue").head(3)
    few.to_csv(tmp_path / "six.tsv", sep="\t", index_label="sample")
    query = stored(server, expression=files["expression"], gene_sets=files["gene-sets"], phenotype=tmp_path / "six.tsv")
    page = dashboard.open(f"/new?{query}").page
    expect(page.get_by_role("radio", name="Z-score")).to_be_checked()
    expect(dashboard.panel("new-proposal")).to_contain_text("Z-score is proposed: curves need about 20 samples")
    page.get_by_role("radio", name="GSVA").check()
    expect(dashboard.settle().panel("new-check")).to_contain_text("this looks like a targeted panel")

    page.get_by_role("radio", name="PathTracer").check()
    expect(dashboard.settle().panel("new-check")).to_contain_text("cannot reach significance: its least p is 0.05")
    expect(dashboard.panel("new-proposal")).to_contain_text("PathTracer is chosen, in place of the proposed Z-score")
    expect(dashboard.panel("new-readiness")).to_contain_text("Too few samples")

    dashboard.open(f"/new?{query}")
    start_button(dashboard).click()
    assert finished(dashboard, server).settings.method == "zscore"
