import io

import numpy as np
import pandas as pd
from playwright.sync_api import expect

import pathtracer_core as core


def test_two_layers_of_the_same_patients(dashboard, simulated, runs, publish, server):
    first, noise = runs["aespca"], np.random.default_rng(0).normal(0, 1, simulated.expression.shape)
    layer = (simulated.expression + noise).iloc[:, :9:-1]
    second = core.aespca(layer, simulated.gene_sets, simulated.phenotype, survival="os_months,os_event")
    publish(first, "example-endometrial-protein")
    publish(second, "example-endometrial-copy-number")
    server.workspace.label("example-endometrial-copy-number", name="Layer <two>", simulated=True)
    worst = np.maximum(first.pathways["p"], second.pathways["p"]).sort_values()
    both = worst.index[worst < 0.05]
    assert 1 < len(both) < len(worst)

    summary = dashboard.open("/compare").facts("compare-summary")
    assert (summary["Shared samples"], summary["Significant in both"]) == (str(layer.shape[1]), str(len(both)))
    expect(dashboard.panel("compare-summary")).to_contain_text(
        "Simulated data, of no real patient or gene: 'Layer <two>'"
    )
    expect(dashboard.plot("activity-in-both")).to_contain_text("Simulated: Layer <two>")
    dots = {trace.get("name"): trace for trace in dashboard.traces("significance-in-both")}["Both"]
    np.testing.assert_allclose(dots["y"], -np.log10(second.pathways.loc[both, "p"]), rtol=1e-6)

    pathway = both[1]
    dashboard.panel("compared-pathways").get_by_text(pathway, exact=True).click()
    dashboard.settle().choose("Judged by", "FDR").type("Under", "0.2")
    selected = [run.pathway_loadings(pathway).query("loading != 0").index for run in (first, second)]
    # Each patient counts once: by their tumour, or else their normal.
    patients = second.phenotype.sort_values("tissue", ascending=False).drop_duplicates("patient").index
    r = layer.loc[selected[0].intersection(selected[1]), patients].corrwith(simulated.expression, axis=1).dropna()
    gene = r.nlargest(2).index[1]
    dashboard.panel("genes-selected-in-both").get_by_text(gene, exact=True).click()
    dashboard.settle().page.reload()
    hits = ((first.pathways["fdr"] < 0.2) & (second.pathways["fdr"] < 0.2)).sum()
    assert dashboard.settle().facts("compare-summary")["Significant in both"] == str(hits)
    assert dashboard.facts("gene-in-both").items() >= {"Gene": gene, "r": f"{r[gene]:.2f}"}.items()
    for trace in dashboard.traces("gene-in-both")[:-1]:
        np.testing.assert_allclose(trace["y"], layer.loc[gene, trace["customdata"]], rtol=1e-6)
    agreement = first.scores[patients].corrwith(second.scores, axis=1)
    assert dashboard.facts("scores-in-both")["r"] == f"{agreement[pathway]:.2f}"
    table = pd.read_csv(io.BytesIO(dashboard.download("agreement-of-scores", "tsv")), sep="\t", index_col=0)
    np.testing.assert_allclose(table["r"], agreement, atol=1e-5)  # float32 scores
    order = first.scores.loc[pathway, patients].sort_values(ascending=False).index
    percentiles = 100 * (second.scores.loc[pathway, order].rank() - 0.5) / len(order)
    np.testing.assert_allclose(dashboard.traces("activity-in-both")[1]["marker"]["color"], percentiles)

    dashboard.choose("Tested against", "Reference group")
    expect(dashboard.panel("significance-in-both")).to_contain_text("The second run lacks a test against a reference")
    assert dashboard.rows("compared-pathways")[0]["pathway"] == agreement.abs().idxmax()


def test_what_a_distance_adds_to_a_sum(dashboard, simulated, publish):
    genes, tumour = simulated.expression.index, (simulated.phenotype["tissue"] != "normal").to_numpy()
    values = np.random.default_rng(0).normal(8, 1, simulated.expression.shape)
    values[:40] += np.outer([1.5] * 30 + [-1.5] * 10, tumour)
    expression = pd.DataFrame(values, genes, simulated.phenotype.index)
    sets = {"All up": genes[:20], "Both ways": genes[20:40], "Unchanged": genes[40:60]}
    for method in ("pathtracer", "zscore"):
        run = core.score(expression, sets, simulated.phenotype, method=method, reference="tissue=normal")
        publish(run, f"planted-{method}")

    rows = dashboard.open("/compare?first=planted-pathtracer&second=planted-zscore").rows("separation-differences")
    assert (rows[0]["pathway"], rows[0]["direction"]) == ("Both ways", "both ways")
    high = {row["pathway"]: [float(row[f"separation_{side}"]) > 0.5 for side in ("first", "second")] for row in rows}
    assert high == {"All up": [True, True], "Both ways": [True, False], "Unchanged": [False, False]}


def test_two_methods_and_runs_with_little_in_common(dashboard, simulated, runs, publish):
    publish(core.aespca(simulated.expression.add_prefix("other "), simulated.gene_sets), "strangers")
    publish(core.aespca(simulated.expression, {"Unshared": simulated.expression.index[:9]}), "unshared")
    pathway, expression = runs["aespca"].pathways["n_selected"].idxmax(), simulated.expression

    dashboard.open(f"/compare?first=pathtracer&second=aespca&name={pathway}")
    genes = dashboard.traces("gene-in-both")[0]
    for axis, method in (("x", "pathtracer"), ("y", "aespca")):
        expected = expression.loc[genes["customdata"]].corrwith(runs[method].scores.loc[pathway], axis=1)
        np.testing.assert_allclose(genes[axis], expected, atol=1e-5)
    expect(dashboard.panel("genes-selected-in-both")).to_contain_text("PathTracer selects no genes")

    dashboard.choose("Second run", "unshared")
    expect(dashboard.panel("compare-summary")).to_contain_text("no pathway in common")
    expect(dashboard.panel("activity-in-both")).to_be_hidden()
    dashboard.choose("Second run", "pathtracer")
    expect(dashboard.panel("compare-summary")).to_contain_text("the same run twice")
    dashboard.choose("Second run", "strangers")
    expect(dashboard.panel("activity-in-both")).to_contain_text("no samples in common")
    expect(dashboard.panel("significance-in-both")).to_contain_text("The second run lacks a test against an outcome")
    assert dashboard.rows("genes-selected-in-both")[0]["r"] == "–"

    dashboard.open("/compare?first=aespca&second=deleted")
    expect(dashboard.panel("compare-summary")).to_contain_text("There is no finished run 'deleted'")
    assert int(dashboard.facts("compare-summary")["Shared samples"]) > 0  # never one of the two runs made here
