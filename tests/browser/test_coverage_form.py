"""The least coverage, from the form to the run."""

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from tests.browser.test_new_run import finished, start_button, stored


def test_the_form_counts_the_pathways_that_a_least_coverage_leaves(dashboard, server):
    matrix = ENDOMETRIAL / "rna.tsv.gz"
    table = core.score(matrix, "hallmark", method="zscore").pathways
    kept = set(table.index[table["n_genes"] == table["set_size"]])
    assert 0 < len(kept) < 50
    dashboard.open(f"/new?{stored(server, expression=matrix)}&gene_sets=hallmark&method=zscore")
    dashboard.page.get_by_text("Method options").click()
    assert dashboard.type("Least coverage (%)", "100").facts("new-counts")["Pathways to score"] == f"{len(kept)} of 50"
    start_button(dashboard).click()
    assert set(finished(dashboard, server).pathways.index) == kept
