"""The map, and tables collapsed by theme, on the bundled tumours with part of Reactome."""

import io

import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL
from pathtracer_core.data.hierarchy import reactome_hierarchy
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.runs.themes import one_per_theme


@pytest.fixture(scope="module")
def run(server):
    sets = dict(list(core.read_gene_sets("reactome").items())[::5])
    files = ENDOMETRIAL / "rna.tsv.gz", sets, ENDOMETRIAL / "phenotype.tsv"
    scored = core.score(*files, method="zscore", reference="tissue=normal", min_genes=10)
    core.save_run(scored, server.data_dir / "runs/mapped")
    return scored


def click_tile(dashboard, wanted):
    """Click the first tile whose customdata passes a test, and return that customdata."""
    found = f"""plot => {{
        const tile = [...plot.querySelectorAll('.slice')].find(({{__data__: tile}}) =>
            !tile.children && ({wanted})(plot.data[0].customdata[tile.data.data.i]));
        const box = tile.getBoundingClientRect();
        return [box.x + box.width / 2, box.y + box.height / 2, plot.data[0].customdata[tile.__data__.data.data.i]];
    }}"""
    x, y, data = dashboard.plot("map").evaluate(found)
    dashboard.page.mouse.click(x, y)
    return data


def test_the_hits_are_drawn_as_themes_and_a_click_opens_one(dashboard, run):
    themes = one_per_theme(ranked(run).query("stands_out"))
    tiles = dashboard.open("/runs/mapped/map").traces("map")[0]
    assert {name for name, _ in tiles["customdata"] if name} == set(themes.index)
    assert themes["category"].iloc[0] in dashboard.plot("map").text_content()
    first = dashboard.rows("themes")[0]
    assert (first["pathway"], first["n_pathways"]) == (themes.index[0], str(themes["n_pathways"].iloc[0]))
    assert themes.index[0].split()[0] in dashboard.download("map", "svg").decode()
    name, _ = click_tile(dashboard, "() => true")
    dashboard.page.wait_for_url("**/pathway?*")
    assert dashboard.settle().query["name"] == [name]
    listed = core.read_gene_sets("reactome")[name].genes
    assert dashboard.facts("pathway-facts")["Genes"] == f"{len(run.genes(name)):,} of {len(listed):,}"


def test_a_branch_of_the_hierarchy_has_an_address(dashboard, run):
    dashboard.open("/runs/mapped/map").choose("Draw as", "Hierarchy")
    _, branch = click_tile(dashboard, "([, branch]) => branch")
    dashboard.page.wait_for_url("**branch=*")
    inside = dashboard.settle().traces("map")[0]["customdata"]
    assert dashboard.query["branch"] == [branch]
    dashboard.page.reload()
    assert dashboard.settle().traces("map")[0]["customdata"] == inside
    assert ["", branch] not in inside
    assert ["", branch] in dashboard.press("Up").traces("map")[0]["customdata"]  # now a frame among its siblings
    assert dashboard.query["branch"] == [reactome_hierarchy().lineages[branch][-2]]


def test_the_network_of_an_outcome_has_the_pathways_that_pass_its_test(dashboard, run):
    tests = core.associate(run, outcome="tp53_status")
    dashboard.open("/runs/mapped/outcomes?outcome=column:tp53_status")
    dashboard.page.get_by_role("link", name="See them on the map").click()
    dashboard.page.wait_for_url("**/map?*")
    dots = dashboard.settle().choose("Draw as", "Network").traces("map")[1]
    assert set(dots["customdata"]) == set(tests.index[tests["fdr"] < 0.05]) != set()
    box = dashboard.plot("map").locator(".scatterlayer .point").first.bounding_box()
    dashboard.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, delay=50)
    dashboard.page.wait_for_url("**/pathway?*")
    assert dashboard.settle().query["name"] == dots["customdata"][:1]


@pytest.mark.parametrize(
    ("page", "panel"), [("pathways", "pathways"), ("outcomes", "outcome-tests"), ("groups", "contrast")]
)
def test_a_table_collapses_to_its_themes_and_lists_one(dashboard, run, page, panel):
    def saved():
        address = f"{dashboard.url}/runs/mapped/download/{panel}.tsv?{dashboard.page.url.partition('?')[2]}"
        return pd.read_csv(io.BytesIO(dashboard.page.request.get(address).body()), sep="\t", index_col=0)

    dashboard.open(f"/runs/mapped/{page}")
    whole = saved()
    dashboard.page.get_by_label("One row a theme").check()
    dashboard.page.wait_for_url("**themes=true*")
    dashboard.settle().panel(panel).locator('[row-index="0"] [col-id="n_pathways"]').wait_for()
    assert list(saved().index) == list(whole["theme"].unique())
    dashboard.panel(panel).locator('[row-index="0"] [col-id="n_pathways"]').press("Enter")
    dashboard.page.wait_for_url("**&theme=*")
    dashboard.settle()
    assert list(saved().index) == list(whole.index[whole["theme"] == whole.index[0]])
    dashboard.press("All themes")
    assert saved()["n_pathways"].sum() == len(whole)
