import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter
from lifelines.statistics import multivariate_logrank_test

import pathtracer_core as pt
from pathtracer_core import InputError, plot
from pathtracer_core.settings import METHOD_NAMES

PATHWAY = "Simulated loop 1"


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_every_figure_draws_and_offers_no_upload(runs, method):
    run, compared = runs[method], pt.groups(runs[method], "sex")
    figures = [
        plot.heatmap(run),
        plot.groups(run, compared),
        plot.groups(run, compared, PATHWAY),
        plot.map(run),
        plot.map(run, compared.contrast("male"), drawing="network"),
        plot.map(run, pt.associate(run, outcome="age")),
        plot.kaplan_meier(run, PATHWAY, within="sex"),
        plot.forest(run, PATHWAY, covariates="age"),
    ]
    if run.method.trace:
        figures += [
            plot.curve(run),
            plot.genes_along(run),
            plot.genes_along(run, PATHWAY, genes=run.genes(PATHWAY)[:2]),
        ]
    if run.method.finds_loops:
        figures += [plot.loops(run), plot.map(run, "loops")]
    for figure in figures:
        assert figure.data
        assert "sendChartToCloud" in figure.layout.modebar.remove


def test_the_curve_has_every_sample_at_its_components(runs):
    run = runs["pathtracer"]
    figure, normal = plot.curve(run, PATHWAY), run.phenotype["tissue"] == "normal"
    drawn = next(trace for trace in figure.data if trace.name.startswith("normal"))
    np.testing.assert_allclose(drawn.x, run.trace(PATHWAY).points[normal, 0], atol=1e-3)  # rounded for the browser


def test_rows_and_tiles_are_named_without_the_dashboards_scripts(runs):
    tiles = plot.map(runs["gsva"], hits_only=False).data[0].labels
    assert {label.replace("<br>", " ").replace("- ", "-") for label in tiles} == set(runs["gsva"].pathways.index)
    assert set(plot.heatmap(runs["gsva"]).layout.yaxis.ticktext) == set(runs["gsva"].pathways.index)


def test_survival_curves_and_cox_agree_with_lifelines(runs):
    run = runs["gsva"]
    groups, table = pt.clusters(run, 3), run.phenotype[["os_months", "os_event", "age"]]
    curves = pt.survival_curves(run, by=groups[::-1])
    table = table.iloc[curves.design.rows]
    expected = multivariate_logrank_test(table["os_months"], groups[table.index], table["os_event"])
    assert curves.table["p_test"].iloc[0] == pytest.approx(expected.p_value)
    score = run.scores.loc[PATHWAY, table.index].astype(float)
    fitted = CoxPHFitter().fit(table.assign(score=score / score.std()), "os_months", "os_event")
    ratio = pt.cox(run, PATHWAY, covariates=["age"]).table["hazard_ratio"].iloc[0]
    assert ratio == pytest.approx(fitted.hazard_ratios_["score"], rel=1e-4)  # lifelines' own convergence


def test_scores_trained_on_survival_get_no_ordinary_p(runs):
    run = runs["superpca"]
    assert pt.survival_curves(run, by=pt.clusters(run, 2)).table[["p", "p_test"]].isna().all(axis=None)
    assert pd.isna(pt.cox(run, PATHWAY).table["p"]).all()


@pytest.mark.parametrize(
    ("method", "draw", "message"),
    [
        ("pathtracer", lambda run: plot.curve(run, "Simulated lop 1"), "Did you mean 'Simulated loop 1'"),
        ("pathtracer", lambda run: plot.curve(run, colour="subtyp"), "Did you mean 'subtype'"),
        ("gsva", plot.curve, "fits no curves"),
        ("gsva", plot.genes_along, "fits no curves"),
        ("gsva", plot.loops, "no shape"),
        ("gsva", plot.kaplan_meier, "either a pathway"),
        ("gsva", lambda run: plot.kaplan_meier(run, by="sex", against="men"), "not a choice"),
        ("gsva", lambda run: plot.forest(run, PATHWAY, survial="a,b"), "Did you mean 'survival'"),
        ("gsva", lambda run: plot.forest(run, PATHWAY, interaction="sex"), "does not take 'interaction'"),
        ("gsva", lambda run: plot.map(run, drawing="hierarchy"), "Only Reactome"),
    ],
)
def test_a_wrong_call_is_explained(runs, method, draw, message):
    with pytest.raises(InputError, match=message):
        draw(runs[method])
