"""A targeted panel on which every gene rises, some pathways far more than others."""

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as pt
from pathtracer_core.cli import main

GENES, SAMPLES = [f"G{i}" for i in range(820)], [f"S{i}" for i in range(40)]
PHENOTYPE = pd.DataFrame({"state": ["cold"] * 20 + ["hot"] * 20}, SAMPLES)
SETS = {f"P{i}": GENES[20 * i : 20 * i + 20] for i in range(41)}
RISES = np.outer(np.repeat(np.linspace(0.6, 3, 41), 20), PHENOTYPE["state"] == "hot")
PANEL = pd.DataFrame(np.random.default_rng(0).normal(8, 1, RISES.shape) + RISES, GENES, SAMPLES)


@pytest.mark.parametrize("method", ["gsva", "ssgsea", "zscore"])
def test_genes_that_rise_are_called_up_whichever_way_the_score_goes(method):
    run = pt.score(PANEL, SETS, PHENOTYPE, method=method, reference="state=cold")
    assert (run.pathways.at["P0", "auc"] < 0.1) == (method != "zscore")
    for table in pt.ranked(run), pt.groups(run, "state", against="cold").contrasts:
        assert set(table["direction"]) == {"up"}
        assert not table.at["P0", "stands_out"]
        assert table.at["P40", "stands_out"]


@pytest.mark.parametrize(("method", "hinted"), [("gsva", True), ("ssgsea", True), ("zscore", False)])
def test_the_command_hints_at_the_z_score(method, hinted, tmp_path, capsys):
    PANEL.to_csv(tmp_path / "panel.csv")
    (tmp_path / "sets.gmt").write_text("\t".join(["P0", "", *SETS["P0"]]))
    files = [f"--expression={tmp_path}/panel.csv", f"--gene-sets={tmp_path}/sets.gmt", f"--out={tmp_path}/run"]
    assert main(["run", f"--method={method}", *files]) == 0
    assert ("With 820 genes this looks like a targeted panel" in "".join(capsys.readouterr())) == hinted


def test_a_whole_transcriptome_gets_no_hint():
    whole = pd.DataFrame(np.random.default_rng(0).normal(8, 1, (5000, 8))).add_prefix("G", axis=0).add_prefix("S")
    assert "panel" not in str(pt.gsva(whole, SETS).findings)
