import io

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from playwright.sync_api import expect

import pathtracer_core as core
from tests.browser.test_survival import PROGNOSTIC, log_rank_text, patients


def activity(dashboard):
    traces = dashboard.traces("activity")
    return pd.concat([pd.Series(trace["y"], trace["customdata"]) for trace in traces])


def test_loadings_and_activity_follow_the_component(dashboard, publish, simulated):
    run = core.aespca(simulated.expression, simulated.gene_sets, simulated.phenotype, components=2)
    name = "Simulated loop 1"
    address = publish(run, "two-components")
    dashboard.open(f"{address}/pathway?name={name}").choose("Component", "PC2")
    weights, (bars,) = run.pathway_loadings(name)["loading_pc2"], dashboard.traces("loadings")
    assert set(bars["customdata"]) == set(weights.index[weights != 0])
    np.testing.assert_allclose(bars["y"], weights[bars["customdata"]])
    np.testing.assert_array_equal(activity(dashboard)[run.samples], run.layers["scores_pc2"].loc[name])

    get = dashboard.page.request.get
    data = pd.read_csv(
        io.BytesIO(get(f"{dashboard.url}{address}/download/pathway-data.tsv?name={name}").body()), sep="\t", index_col=0
    )
    assert list(data.columns) == [*run.phenotype.columns, "PC1", "PC2", *run.genes(name)]
    assert data["sex"].equals(simulated.phenotype["sex"][data.index])
    genes = simulated.expression.loc[run.genes(name), data.index].T
    np.testing.assert_allclose(data[run.genes(name)], genes, rtol=1e-6)  # float32, as text
    report = get(f"{dashboard.url}{address}/download/report.html").text()
    assert "Loadings of the selected genes" in report
    assert "Principal curve." not in report


def test_a_method_without_loadings_shows_its_genes_in_the_order_of_the_scores(dashboard, runs):
    run, name = runs["gsva"], "Simulated loop 1"
    (cells,) = dashboard.open(f"/runs/gsva/pathway?name={name}&colour=score").traces("genes-in-each-sample")
    assert cells["x"] == list(run.scores.loc[name].sort_values().index)
    genes = run.cohort.expression.loc[run.genes(name)].T
    np.testing.assert_allclose(
        cells["z"], ((genes - genes.mean()) / genes.std()).loc[cells["x"], cells["y"]].T, atol=1e-4
    )
    assert cells["y"][0] == genes.corrwith(run.scores.loc[name]).idxmax()
    report = dashboard.page.request.get(f"{dashboard.url}/runs/gsva/download/report.html").text()
    assert "Genes in each sample" in report


def test_survival_by_score_and_by_gene_of_a_supervised_run(dashboard, runs):
    run = runs["superpca"]
    dashboard.open(f"/runs/superpca/pathway?name={PROGNOSTIC}")
    np.testing.assert_array_equal(activity(dashboard)[run.samples], run.layers["scores_cv"].loc[PROGNOSTIC])
    assert dashboard.panel("cox-by-gene").count() == 0
    dashboard.page.get_by_label("Show survival").press("Space")
    dashboard.plot("survival-by-gene").wait_for()

    row = dashboard.settle().rows("cox-by-gene")[1]
    table = patients(run).assign(gene=run.cohort.expression.loc[row["gene"]].astype(float))
    terms = table[["os_months", "os_event"]].assign(gene=table["gene"] / table["gene"].std())
    ratio = CoxPHFitter().fit(terms, "os_months", "os_event").hazard_ratios_["gene"]
    assert abs(float(row["ratio"]) - ratio) < 6e-4  # shown to three decimals
    expect(dashboard.panel("cox-by-gene")).to_contain_text("not adjusted for that selection")

    dashboard.panel("cox-by-gene").get_by_text(row["gene"]).click()
    dashboard.settle().choose("Within each", "sex")
    women = table[table["sex"] == "female"]
    expect(dashboard.plot("survival-by-gene")).to_contain_text(
        log_rank_text(women, women["gene"] > women["gene"].median())
    )
    expect(dashboard.plot("survival-by-score")).to_contain_text("sex = female")
    expect(dashboard.plot("survival-by-score")).not_to_contain_text("log-rank")
