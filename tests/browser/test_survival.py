import io

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.statistics import multivariate_logrank_test
from playwright.sync_api import expect

from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.figures.theme import format_p
from tests.cohorts import with_phenotype

PROGNOSTIC = "Simulated prognostic pathway 1"


def patients(run, pathway=PROGNOSTIC, layer="scores"):
    """Every simulated patient with survival has exactly one tumour."""
    table = run.phenotype.assign(score=run.layers[layer].loc[pathway].astype(float))
    return table[table["tissue"] == "tumour"]


def downloaded(dashboard, panel):
    return pd.read_csv(io.BytesIO(dashboard.download(panel, "tsv")), sep="\t")


def drawn(dashboard, name, panel="kaplan-meier"):
    return [trace for trace in dashboard.traces(panel) if trace["name"] == name]


def log_rank_text(table, groups):
    p = multivariate_logrank_test(table["os_months"], groups, table["os_event"]).p_value
    return f"p = {format_p(p)}, log-rank test"


def test_from_the_screen_to_curves_and_a_model(dashboard, runs):
    run = runs["pathtracer"]
    dashboard.open("/runs/pathtracer/survival?by=column:subtype")
    table = patients(run)
    expect(dashboard.plot("kaplan-meier")).to_contain_text(log_rank_text(table, table["subtype"]))
    expect(dashboard.panel("endpoint-summary")).to_contain_text(
        f"'1' as event and '0' as censored: {table['os_event'].sum():.0f} events in 102 samples. 18 of 120 samples"
    )

    dashboard.panel("cox-screen").get_by_text(PROGNOSTIC).click()
    dashboard.page.wait_for_url("**by=score*")
    high = table["score"] > table["score"].median()
    expect(dashboard.settle().plot("kaplan-meier")).to_contain_text(log_rank_text(table, high))
    fitted = KaplanMeierFitter().fit(table["os_months"][high], table["os_event"][high])
    (curve,), (at_risk,) = drawn(dashboard, "high"), drawn(dashboard, "Number at risk")
    np.testing.assert_allclose(curve["y"], fitted.predict(curve["x"]), atol=1e-9)
    counts = [
        (table["os_months"][high == row] >= time).sum() for time, row in zip(at_risk["x"], at_risk["y"], strict=True)
    ]
    assert at_risk["text"] == [str(count) for count in counts]
    assert b"Number at risk" in dashboard.download("kaplan-meier", "svg")

    dashboard.choose("Split", "Tertiles").choose("Within each", "sex").choose("Covariates", "age")
    dashboard.type("Follow-up cap", "60").page.reload()
    table = table.assign(
        os_event=table["os_event"] * (table["os_months"] <= 60), os_months=table["os_months"].clip(upper=60)
    )
    men = table[table["sex"] == "male"]
    thirds = pd.qcut(men["score"], 3, labels=["low", "middle", "high"])
    expect(dashboard.settle().plot("kaplan-meier")).to_contain_text(log_rank_text(men, thirds))
    last = dashboard.rows("survival-groups")[-1]
    assert (last["name"], last["events"]) == ("male, high", f"{men['os_event'][thirds == 'high'].sum():.0f}")
    terms = table[["os_months", "os_event", "age"]].assign(score=table["score"] / table["score"].std())
    expected = CoxPHFitter().fit(terms, "os_months", "os_event").summary.loc[["score", "age"]]
    model = downloaded(dashboard, "cox-model")
    np.testing.assert_allclose(model["hazard_ratio"], expected["exp(coef)"], rtol=1e-4)  # lifelines' stopping rule
    np.testing.assert_allclose(drawn(dashboard, "Hazard ratio", "cox-model")[0]["x"], model["hazard_ratio"])
    assert [row["term"] for row in dashboard.rows("proportional-hazards")] == [PROGNOSTIC, "age", "Whole model"]


def test_clusters_and_supervised_scores(dashboard, runs):
    run = runs["pathtracer"]
    table = patients(run)
    dashboard.open("/runs/pathtracer/survival?by=clusters&k=3&linkage=complete")
    clusters = cut_samples(run, Clustering(linkage="complete"), 3)[table.index]
    expect(dashboard.plot("kaplan-meier")).to_contain_text(log_rank_text(table, clusters))

    run = runs["superpca"]
    dashboard.open(f"/runs/superpca/survival?name={PROGNOSTIC}")
    own = format_p(run.pathways.at[PROGNOSTIC, "p"])
    expect(dashboard.plot("kaplan-meier")).to_contain_text("for high; no valid p")
    expect(dashboard.panel("kaplan-meier")).to_contain_text(f"against survival (os_months, os_event): p = {own}")
    assert [row["p"] for row in dashboard.rows("survival-groups")] == ["–", "–"]
    assert drawn(dashboard, "p", "cox-model")[0]["text"] == ["–"]


def test_a_run_without_recognised_survival_takes_any_columns(dashboard, publish, runs):
    run = runs["aespca"]
    fate = run.phenotype["os_event"].map({0: "kept", 1: "gone"})
    odd = run.phenotype.drop(columns=["os_months", "os_event"]).assign(span=run.phenotype["os_months"], fate=fate)
    dashboard.open(publish(with_phenotype(run, odd, survival=None), "odd-survival") + f"/survival?name={PROGNOSTIC}")
    expect(dashboard.page.locator("main")).to_contain_text("no survival columns")
    expect(dashboard.page.get_by_role("link", name="Add phenotype columns")).to_have_attribute(
        "href", "/runs/odd-survival/details"
    )
    dashboard.choose("Time", "span").choose("Event", "fate")
    expect(dashboard.panel("kaplan-meier")).to_contain_text("not clear which value marks an event")
    table = patients(run)
    dashboard.choose("Event value", "gone")
    expect(dashboard.plot("kaplan-meier")).to_contain_text(
        log_rank_text(table, table["score"] > table["score"].median())
    )
    assert downloaded(dashboard, "survival-groups")["events"].sum() == pytest.approx(table["os_event"].sum())
