import pandas as pd

import pathtracer_core as core
from tests.browser.test_new_run import finished, start_button
from tests.inputs.test_anndata import cells


def test_single_cells_are_pooled_into_a_run_with_the_numbers_of_python(dashboard, server, tmp_path):
    data, sets = cells(), tmp_path / "sets.gmt"
    data.write_h5ad(tmp_path / "cells.h5ad")
    sets.write_text("\t".join(["first", "", *data.var_names[:12]]) + "\n")
    dashboard.open("/new")
    dashboard.upload("gene_sets", sets)
    dashboard.upload("expression", tmp_path / "cells.h5ad").settle()
    assert dashboard.facts("new-counts")["Samples"] == "240 of 240"

    dashboard.choose("Layer", "logged")
    for column in ("donor", "type"):
        dashboard.choose("Pool cells by", column).page.keyboard.press("Escape")
    assert dashboard.settle().facts("new-counts")["Samples"] == "12 of 12"

    start_button(dashboard).click()
    run = finished(dashboard, server)
    expected = core.score(data, sets, method=run.settings.method, layer="logged", aggregate_by=["donor", "type"])
    pd.testing.assert_frame_equal(run.scores, expected.scores)
