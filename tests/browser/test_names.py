"""Every number stands under its own name. The panels are called without a browser."""

import re
from dataclasses import replace
from urllib.parse import urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest
from dash import dcc
from sklearn.metrics import roc_auc_score

import pathtracer_core as core
from callbacks.components.long_tests import _long_test
from callbacks.components.panels import PANELS, saved_table
from callbacks.pathway.header import numbers
from pages.components.view import View
from pathtracer_core.errors import InputError
from pathtracer_core.figures.theme import format_p
from pathtracer_core.worker.tasks import carry_out
from tests.browser.crawl import addresses, components, visit
from tests.cohorts import with_phenotype
from tests.figures.test_labels import ARMS

NAME, SURVIVAL = "Simulated prognostic pathway 1", "os_months,os_event"


@pytest.fixture
def view_of(served_here):
    """Store a run, and get the function from settings to a view of it."""

    def store(run):
        core.save_run(run, served_here.folder("run"))
        return lambda **query: View("run", urlencode(query, doseq=True))

    return store


def links(content):
    return {part.children: part.href for part in components(content) if isinstance(part, dcc.Link)}


def opened(href, **more):
    return View("run", urlsplit(href).query).changed(**more)


def test_the_forest_plot_says_whom_a_ratio_is_for(view_of, runs):
    view = view_of(runs["aespca"])
    ticks = PANELS["cox-model"](view(name=NAME, interaction="sex")).figure.layout.yaxis.ticktext
    own = [tick.partition("<br>")[2] for tick in ticks if tick.startswith(NAME)]
    assert own == ["in sex = female", "in sex = male", "× sex = male"]
    model = PANELS["cox-model"](view(name=NAME, interaction="age")).data
    screened = core.associate(runs["aespca"], survival=SURVIVAL, interaction="age").loc[NAME]
    assert model["among"][0].startswith("at the mean age")
    assert abs(model["coef"][0] - screened["coef"]) < screened["se"] / 2
    assert model["p"].iloc[-1] == pytest.approx(screened["p_interaction"], rel=1e-4)  # float32 scores


def test_adjusting_for_covariates_keeps_the_cap_in_the_queue_too(view_of, runs, served_here):
    screen = PANELS["cox-screen"](view_of(runs["aespca"])(cap=30))
    there = opened(links(screen.note)["Adjust for covariates"])
    table = PANELS["outcome-tests"](there).data
    pd.testing.assert_series_equal(table["p"], screen.data["p"])
    assert table["events"].max() < runs["aespca"].pathways["events"].max()

    task = _long_test(there.changed(permutations="100000"))
    task = replace(task, settings=replace(task.settings, permutations=99))
    served_here.tests.submit(task)
    (job,) = served_here.queue.jobs()
    carry_out(served_here, job, lambda *_: None)
    np.testing.assert_allclose(served_here.tests.result(task)["coef"], table["coef"][runs["aespca"].pathways.index])


def test_a_pathway_opened_from_outcomes_has_that_outcomes_p(view_of, runs):
    view = view_of(runs["pathtracer"])
    table = PANELS["outcome-tests"](view(outcome="column:age", only="tissue=tumour", covariates="sex", layer="pds"))
    shown, remark = numbers(opened(table.click.href, name=NAME))
    assert shown["p, age"] == format_p(table.data.at[NAME, "p"])
    assert re.fullmatch("p: PDS against age, adjusted for sex, by .*. Only tissue = tumour.", remark)
    assert numbers(view(name=NAME))[0]["p, os_event"] == format_p(runs["pathtracer"].pathways.at[NAME, "p"])


def test_the_header_follows_the_component(view_of, simulated):
    inputs, name = (simulated.expression, simulated.gene_sets, simulated.phenotype), "Simulated loop 1"
    run = core.aespca(*inputs, components=2, reference="tissue=normal", survival=SURVIVAL)
    view, second = view_of(run), run.layers["scores_pc2"]
    shown = numbers(view(name=name, component="scores_pc2"))[0]
    assert shown["AUC vs normal"] == f"{roc_auc_score(~run.references, second.loc[name]):.3f}"
    assert shown["AUC vs normal"] != numbers(view(name=name))[0]["AUC vs normal"]
    assert shown["Selected"] == str((run.pathway_loadings(name)["loading_pc2"] != 0).sum())
    assert shown["p, os_event"] == format_p(
        core.associate(second.loc[[name]], run.phenotype, survival=SURVIVAL)["p"][name]
    )


def test_a_supervised_screen_is_never_a_dead_end(view_of, simulated):
    run = core.superpca(
        simulated.expression, simulated.gene_sets, simulated.phenotype, survival=SURVIVAL, covariates=["age"]
    )
    view = view_of(run)
    own = PANELS["cox-screen"](view())
    np.testing.assert_array_equal(own.data["p"], run.pathways["p"][own.data.index])
    assert "adjusted for age" in own.note.children
    capped = PANELS["cox-screen"](view(cap=30))
    assert (capped.data["coef"] / capped.data["se"]).abs().dropna().is_monotonic_decreasing
    assert PANELS["outcome-tests"](opened(links(capped.note)["See SuperPCA's own test"])).data["p"].notna().all()


def test_an_unknown_sample_shows_no_patient(view_of, runs):
    view = view_of(runs["aespca"])
    for name in ("profile", "sample-place", "sample-pathways", "about-sample", "printable-profile"):
        with pytest.raises(InputError, match="no sample 'absent'"):
            PANELS[name](view(sample="absent"))
    assert PANELS["sample-menu"](view(sample="absent"))[0].value == "absent"


def test_on_every_page_figures_tell_long_groups_apart_and_name_their_subset(view_of, runs):
    run = runs["pathtracer"]
    phenotype = run.phenotype.assign(arm=np.resize(ARMS, len(run.samples)))
    view_of(with_phenotype(run, phenotype))
    query = {"colour": "column:arm", "by": "column:arm", "group": "arm", "tracks": "arm", "within": "arm"}
    query |= {"covariates": "arm", "result": "groups", "only": "sex=male"}
    told, narrowed = set(), set()
    for slug, part in addresses():
        for name, content in visit("run", slug, query | part)[1].items() if slug != "details" else ():
            if figure := getattr(content, "figure", None):
                layout = figure.layout.to_plotly_json()
                ticks = [text for key, axis in layout.items() if "axis" in key for text in axis.get("ticktext", ())]
                legend = [
                    trace.name for trace in figure.data if trace.name and getattr(trace, "showlegend", 0) is not False
                ]
                labels = [
                    text for text in (*ticks, *legend, *(n.text for n in figure.layout.annotations)) if "Neo" in text
                ]
                assert all(re.search("pembro|placebo", text.replace("<br>", "")) for text in labels), name
                told |= {name} if labels else set()
                narrowed |= {name} if figure.layout.title.text == "Only sex = male" else set()
    assert told >= {"curve", "scores-by-group", "heatmap", "kaplan-meier", "cox-model", "group-boxes", "arms"}
    assert narrowed >= {"heatmap", "kaplan-meier", "cox-model", "volcano", "map", "group-boxes", "arm-survival"}
    assert not narrowed & {"curve", "profile", "curve-gallery"}


def test_downloads_hold_the_values_and_names_on_screen(view_of, runs):
    run = runs["pathtracer"]
    view = view_of(run)

    def saved(name, **query):
        return saved_table(name, PANELS[name](view(**query)), view(**query))

    z = saved("heatmap", scale="z")
    scores = run.scores.loc[z.index, z.columns]
    np.testing.assert_allclose(z, scores.sub(scores.mean(axis=1), axis=0).div(scores.std(axis=1), axis=0), atol=1e-4)
    for name in ("pathway-data", "sample-pathways", "profile", "scores-by-group"):
        assert "PTS" in saved(name)
    by_size = run.pathways["n_genes"][saved("scores", **{"sort-pathways": "-n_genes"}).index]
    assert by_size.is_monotonic_decreasing


def test_next_follows_the_gallerys_shape_and_the_outcomes_order(view_of, runs):
    run = runs["pathtracer"]
    view = view_of(run)

    def stepped(menu):
        return menu.data[: getattr(menu, "data-among")]

    menu = PANELS["loop-chooser"](view(shape="open"))[0]
    assert set(stepped(menu)) == set(run.pathways.query("shape == 'open'").index)
    assert menu.value == stepped(menu)[0]
    table = PANELS["outcome-tests"](view(outcome="column:age"))
    assert stepped(PANELS["pathway-chooser"](opened(table.click.href))[0]) == list(table.data.index)
