"""Themes and maps of a run: on real data whose answer is known, and where there is nothing to find."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.downstream.clusters import Clustering
from pathtracer_core.downstream.heatmap import arrange
from pathtracer_core.downstream.map.network import network
from pathtracer_core.downstream.map.results import of_references
from pathtracer_core.downstream.map.tiles import hierarchy_tiles, theme_tiles
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.themes import common_genes, one_per_theme

CELL_CYCLE = "R-HSA-1640170"


@pytest.fixture(scope="module")
def endometrial():
    files = ENDOMETRIAL / "rna.tsv.gz", "reactome", ENDOMETRIAL / "phenotype.tsv"
    return core.score(*files, method="zscore", reference="tissue=normal", min_genes=10)


@pytest.mark.slow
def test_the_table_on_disk_has_each_pathway_under_a_better_one_that_it_overlaps(endometrial, tmp_path):
    core.save_run(endometrial, tmp_path / "run")
    table = pd.read_csv(tmp_path / "run/pathways.tsv", sep="\t", index_col=0)
    assert list(one_per_theme(table).index) == list(table["theme"].unique())
    for name, theme in table["theme"].items():
        own, other = (set(endometrial.genes(each)) for each in (name, theme))
        assert 2 * len(own & other) >= min(len(own), len(other))
    assert table.loc[["Cell Cycle", "Mitotic Prometaphase", "Glycolysis"], "category"].tolist() == [
        "Cell Cycle",
        "Cell Cycle",
        "Metabolism",
    ]


@pytest.mark.slow
def test_the_genes_in_common_tell_what_unlike_names_share(endometrial):
    degraded = ["Degradation of DVL", "Vpu mediated degradation of CD4", "Regulation of RAS by GAPs"]
    assert common_genes(endometrial, degraded).count("PSM") >= 3
    assert common_genes(endometrial, ["Degradation of DVL"]) == ""


@pytest.mark.slow
@pytest.mark.parametrize("branch", ["", CELL_CYCLE])
@pytest.mark.parametrize("tiled", [theme_tiles, hierarchy_tiles])
def test_tiles_count_every_pathway_once(endometrial, tiled, branch):
    result = of_references(endometrial).within(branch)
    tiles = tiled(result, branch)
    assert tiles["n_pathways"].sum() == len(result.table) > 2 * len(tiles)
    assert tiles.index[0] == result.table.index[0]
    for row in tiles[tiles["branch"] != ""].itertuples():
        assert row.n_pathways == len(result.within(row.branch).table)
    assert not branch or set(result.table["category"]) == {"Cell Cycle"}


@pytest.mark.slow
@pytest.mark.parametrize("count", [1, 2, 40, 1000])
def test_no_dot_of_a_network_hides_another_and_links_share_genes(endometrial, count):
    drawn = network(of_references(endometrial).only(slice(count)))
    places = (drawn.nodes["x"] + 1j * drawn.nodes["y"]).to_numpy()
    assert (np.abs(places[:, None] - places)[np.triu_indices(count, 1)] > 0.75 * drawn.spacing).all()
    assert drawn.nodes["x"].between(0, drawn.width).all()
    assert drawn.nodes["y"].between(0, drawn.height).all()
    sets = [set(endometrial.genes(name)) for name in drawn.nodes.index]
    for at, own in enumerate(sets[:40]):
        alike = {other for other, genes in enumerate(sets) if len(own & genes) >= 0.2 * len(own | genes)} - {at}
        linked = set(drawn.links[(drawn.links == at).any(axis=1)].ravel()) - {at}
        assert linked <= alike
        assert len(linked) >= min(len(alike), 3)


@pytest.mark.slow
def test_a_cluster_of_pathways_is_named_by_its_commonest_theme(endometrial):
    heatmap = arrange(endometrial, Clustering(most_variable=200), 2, row_k=4)
    for number in range(1, 5):
        themes = endometrial.pathways["theme"][heatmap.pathways[heatmap.row_clusters == number]]
        most = themes.value_counts().max()
        assert heatmap.row_themes[number][0] in {f"{theme} ({most} of {len(themes)})" for theme in themes.mode()}


@pytest.mark.slow
def test_shuffled_labels_colour_nothing(endometrial):
    traits = endometrial.phenotype.assign(arm=np.random.default_rng(0).choice(["a", "b"], len(endometrial.samples)))
    run = core.score(endometrial.cohort.expression, "reactome", traits, method="zscore", reference="arm=a")
    assert set(of_references(run).table["trend"]) == {"none"}


def test_a_run_of_format_1_gains_themes_by_overlap(tmp_path):
    zipfile.ZipFile(Path(__file__).parent / "formats/version-1.zip").extractall(tmp_path)
    manifests = list(tmp_path.rglob("run.json"))
    assert manifests
    for manifest in manifests:
        table = ranked(core.load_run(manifest.parent))
        assert table["theme"].isin(table.index).all()
        assert table["theme"].iloc[0] == table.index[0]
        assert table["set_size"].isna().all()
        assert "category" not in table


def test_the_hits_of_breast_cancer_read_as_at_most_100_themes(shared):
    folder = shared / "data/cohorts/tcga_brca"
    run = core.pathtracer(folder / "expression.tsv.gz", "reactome", folder / "phenotype.tsv", reference="tissue=normal")
    hits = ranked(run).query("stands_out")
    themes = one_per_theme(hits)
    assert len(hits) > 400
    assert len(themes) <= 100
    assert themes["category"].iloc[0] == "Cell Cycle"
    assert "Other" not in set(themes["category"])
