from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.drivers import gene_drivers
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.methods.pathtracer import method as pathtracer
from pathtracer_core.settings import METHOD_NAMES

OPTIONS = {"reference": "tissue=normal", "survival": "os_months,os_event"}


def inputs(cohort):
    return cohort.expression, cohort.gene_sets, cohort.phenotype


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_any_number_of_workers_gives_the_same_numbers(simulated, runs, method):
    for workers in (1, 3):
        run = core.score(*inputs(simulated), method=method, workers=workers, **OPTIONS)
        pd.testing.assert_frame_equal(run.scores, runs[method].scores, check_exact=True)
        pd.testing.assert_frame_equal(run.pathways, runs[method].pathways, check_exact=True)


def test_inputs_are_left_as_they_were(simulated):
    expression, phenotype = simulated.expression.copy(), simulated.phenotype.copy()
    core.pathifier(expression, simulated.gene_sets, phenotype, min_expression=7, **OPTIONS)
    assert expression.equals(simulated.expression)
    assert phenotype.equals(simulated.phenotype)


def test_a_small_set_is_listed_and_stops_nothing(simulated):
    sets = {"tiny": simulated.expression.index[:3], **simulated.gene_sets}
    run = core.pathtracer(simulated.expression, sets, simulated.phenotype, reference="Tissue = Normal")
    assert run.settings.reference == "tissue=normal"
    assert list(run.pathways.index) == list(simulated.gene_sets)
    assert ["pathway", "tiny", "with fewer than 10 measured genes"] in run.skipped.to_numpy().tolist()


def test_another_reference_needs_no_refit_and_equals_a_fresh_run(simulated, runs, monkeypatch):
    fresh = core.pathtracer(*inputs(simulated), **{**OPTIONS, "reference": "sex=female"})
    monkeypatch.setattr(pathtracer, "METHOD", replace(pathtracer.METHOD, fit=lambda *_: pytest.fail("refitted")))
    changed = core.change_reference(runs["pathtracer"], "sex=female")
    for name, layer in fresh.layers.items():
        np.testing.assert_allclose(changed.layers[name], layer, atol=1e-4)  # stored curves are float32
    assert changed.pathways["shape"].equals(fresh.pathways["shape"])
    assert (changed.scores - runs["pathtracer"].scores).abs().to_numpy().max() > 0.2


def test_direction_follows_the_genes(simulated):
    name, genes = next((name, list(found.genes)) for name, found in simulated.gene_sets.items())
    tumours = simulated.phenotype["tissue"] == "tumour"
    for shift, expected in ((6, "up"), (-6, "down")):
        expression = simulated.expression.copy()
        expression.loc[genes, tumours] += shift
        run = core.pathtracer(expression, {name: genes}, simulated.phenotype, reference="tissue=normal")
        assert run.pathways.loc[name, "direction"] == expected


def test_raising_from_progress_cancels(simulated):
    def cancel(stage, fraction):
        raise KeyboardInterrupt(stage)

    with pytest.raises(KeyboardInterrupt, match="Scoring"):
        core.pathtracer(*inputs(simulated), progress=cancel, **OPTIONS)


def test_supervised_scores_never_meet_their_own_outcome_in_sample(runs):
    run = runs["superpca"]
    crossed = core.associate(run.layers["scores_cv"], run.phenotype, **OPTIONS)
    renamed = run.phenotype.rename(columns={"os_months": "t", "os_event": "e"})
    for table in (
        core.associate(run, **OPTIONS),
        core.associate(run, renamed, reference="tissue=normal", survival="t,e"),
    ):
        np.testing.assert_array_equal(table["coef"], crossed["coef"])
        np.testing.assert_array_equal(table["p"], run.pathways["p"])
    adjusted = core.associate(run, covariates="age", **OPTIONS)
    assert adjusted["p"].isna().all()
    assert adjusted["note"].str.contains("no valid p").all()
    assert core.associate(run, outcome="age")["p"].notna().all()


def test_the_methods_paragraph_states_the_settings(runs):
    text = methods_paragraph(runs["pathtracer"])
    for part in ("120 samples", "at least 10 measured genes", "tissue=normal", "Cox regression", "seed 0"):
        assert part in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs a reference group"),
        ({"method": "superpca"}, "needs an outcome"),
        ({"refrence": "a=b"}, "Did you mean 'reference'"),
        ({"reference": "tissue"}, "COLUMN=VALUE"),
        ({"reference": "tissue=normal", "subset": "tissue=normal"}, "none is left to compare"),
        ({"reference": "tissue=normal", "min_genes": 5000}, "No gene set has 5000"),
        ({"reference": "tissue=normal", "components": 2.5}, "whole number from 1 to 10"),
        ({"reference": "tissue=normal", "workers": 0}, "at least 1"),
    ],
)
def test_settings_that_cannot_work_say_why(simulated, options, message):
    with pytest.raises(core.InputError, match=message):
        core.score(*inputs(simulated), **options)


def test_a_supervised_pathway_without_a_p_says_why(simulated):
    table = core.superpca(*inputs(simulated), outcome="tissue").pathways
    assert 0 < table["p"].isna().sum() < len(table)
    assert table.loc[table["p"].isna(), "note"].str.contains("separat").all()


def test_scores_get_no_ordinary_p_against_their_own_reference_column(runs, files, tmp_path):
    run = runs["pathtracer"]
    core.save_run(run, tmp_path)
    for table in (
        core.associate(run, outcome="tissue"),
        core.associate(tmp_path / "scores.tsv", files["phenotype"], outcome="tissue"),
    ):
        fitted = table["coef"].notna()
        assert fitted.any()
        np.testing.assert_array_equal(table["p"][fitted], run.pathways["p_reference"][fitted])
    assert core.associate(run, outcome="tissue", covariates="age")["p"].isna().all()
    assert core.associate(tmp_path / "pds.tsv", files["phenotype"], outcome="tissue")["p"].isna().all()
    assert core.associate(run, outcome="sex")["p"].notna().all()


def test_an_endpoint_close_to_the_training_one_gets_no_ordinary_p(runs):
    run = runs["superpca"]
    spared = np.arange(len(run.samples)) % 10 == 0
    related = run.phenotype.assign(time=run.phenotype["os_months"], event=run.phenotype["os_event"].mask(spared, 0))
    assert core.associate(run, related, survival="time,event")["p"].isna().all()


def test_another_methods_setting_is_reported(simulated, runs):
    run = core.aespca(*inputs(simulated), stabilise=True, components=1)
    assert [found.names for found in run.findings if "no effect" in found.reason] == [("stabilise",)]
    assert not [found for each in runs.values() for found in each.findings if "no effect" in found.reason]


def test_a_later_test_counts_the_runs_patients(simulated):
    phenotype = simulated.phenotype.assign(animal=[f"a{at // 2}" for at in range(len(simulated.phenotype))])
    run = core.aespca(simulated.expression, simulated.gene_sets, phenotype, patient="animal", **OPTIONS)
    again = core.associate(run, survival=OPTIONS["survival"])
    pd.testing.assert_frame_equal(again[["n", "p"]], run.pathways[["n", "p"]])
    assert (core.associate(run, survival=OPTIONS["survival"], patient="none")["n"] > again["n"]).all()
    assert core.associate(run, simulated.phenotype, survival=OPTIONS["survival"])["p"].notna().all()


@pytest.mark.parametrize("method", ["pathtracer", "pathifier", "aespca"])
@pytest.mark.slow
def test_replicates_add_no_evidence_against_the_references(method):
    random, genes = np.random.default_rng(0), [f"g{at}" for at in range(3_000)]
    noise = random.normal(size=(300, 30)).repeat(10, axis=0) + random.normal(size=(3_000, 30))
    expression = pd.DataFrame(noise.repeat(3, axis=1) + random.normal(0, 0.1, (3_000, 90)), genes).add_prefix("s")
    phenotype = pd.DataFrame({"group": ["a"] * 30 + ["b"] * 60, "donor": np.arange(90) // 3}, expression.columns)
    sets = {genes[at]: genes[at : at + 10] for at in range(0, 3_000, 10)}
    run = core.score(expression, sets, phenotype, method=method, reference="group=a")
    assert [len(found.names) for found in run.findings if "same patient" in found.reason] == [60]
    # 5% of 300 null pathways, give or take three standard errors. Counting every sample gives about 30%.
    assert 0.012 < (run.pathways["p_reference"] < 0.05).mean() < 0.088


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_genes_shift_is_in_standard_deviations(simulated, runs, method):
    shown = gene_drivers(runs[method], "Simulated open curve 1")["shift"]
    values = simulated.expression.loc[shown.index].T.astype(float)
    means = values.groupby(simulated.phenotype["tissue"]).mean()
    np.testing.assert_allclose(shown, (means.loc["tumour"] - means.loc["normal"]) / values.std(), atol=1e-4)  # float32
