"""Groups against limma (see tests/stats/fixtures/groups.R), and where there is nothing to find."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.inputs.clinical.patients import repeats_within_groups
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.modelling.groups import GroupSpec, build_group_design
from pathtracer_core.stats.linear.moderated import GroupModel, fit_groups
from tests.cohorts import with_phenotype

FIXTURES = Path(__file__).parents[1] / "stats" / "fixtures"
SAMPLES, GENES = (pd.read_csv(FIXTURES / f"groups_{name}.tsv", sep="\t", index_col=0) for name in ("samples", "genes"))
R = {name: np.array(text.split(), float) for name, text in pd.read_csv(FIXTURES / "groups_r.tsv", sep="\t").to_numpy()}
SETS = {f"set {first}": list(GENES.index[first - 1 : first + 9 + first % 7]) for first in range(1, 102, 10)}
MODELS = {
    "plain": {},
    "covariates": {"covariates": ["purity", "site"]},
    "paired": {"paired": True},
    "both": {"covariates": ["purity"], "paired": True},
}
AS_GIVEN = {"transform": "none", "gene_ids": "exact", "orientation": "genes-in-rows"}


def assert_agrees(ours, theirs):
    """Relative, so that it holds for tiny p-values too. Expression is stored to seven digits, which limits it."""
    np.testing.assert_allclose(np.ravel(ours), theirs, rtol=1e-4)


def with_columns(run, **columns):
    return with_phenotype(run, run.phenotype.assign(**columns))


@pytest.fixture(scope="module")
def small():
    """A run whose scores are those of the R script."""
    run = core.aespca(GENES, SETS, SAMPLES, **AS_GIVEN)
    scores = pd.DataFrame({name: GENES.loc[genes].sum() / 10 for name, genes in SETS.items()}).T
    return replace(run, layers={"scores": scores})


def noise(seed, n=24, pathways=150, **options):
    """A run in which expression follows the site and the patient, and the tissue only follows the site."""
    random = np.random.default_rng(seed)
    site = np.arange(n) < n // 2
    normal = np.where(site, np.arange(n) % 3 > 0, np.arange(n) % 3 == 0)
    phenotype = pd.DataFrame(
        {"site": np.where(site, "x", "y"), "tissue": np.where(normal, "normal", "tumour")}, [f"S{i}" for i in range(n)]
    )
    values = (
        random.normal(size=(pathways * 10, n))
        + options.pop("site", 1.5) * random.normal(size=(pathways * 10, 1)) * site
    )
    values[:30] += options.pop("shift", 0) * ~normal
    expression = pd.DataFrame(8 + values, [f"G{i}" for i in range(len(values))], phenotype.index)
    sets = {f"P{i}": expression.index[10 * i : 10 * i + 10] for i in range(pathways)}
    return core.score(expression, sets, phenotype, **AS_GIVEN, **({"reference": "tissue=normal"} | options))


@pytest.mark.parametrize("against", ["a", "rest"])
@pytest.mark.parametrize("model", MODELS)
def test_moderated_tests_and_camera_match_limma(small, model, against):
    result = core.groups(small, "arm", against=None if against == "rest" else against, **MODELS[model])
    assert set(result.contrasts["against"]) == {against}
    for column in ("effect", "t", "p", "p_specific"):
        ours = [result.contrast(group).loc[list(SETS), column] for group in result.design.compared]
        assert_agrees(ours, R[f"{model} {against} {column}"])
    assert_agrees(result.pathways.loc[list(SETS), "f"], R[f"{model} {against} f"])
    assert_agrees(result.pathways.loc[list(SETS), "p"], R[f"{model} {against} f_p"])


@pytest.mark.parametrize("corner", ["many", "alike", "constant", "single"])
def test_the_prior_matches_limma_in_its_corners(corner):
    n, genes = len(SAMPLES), GENES.to_numpy()
    model = GroupModel(np.arange(n), SAMPLES["arm"].factorize(sort=True)[0], np.empty((n, 0)), np.zeros(n, int))
    alike = genes[:10] * (np.linspace(1, 1.1, 10) / np.sqrt(fit_groups(genes[:10], model).variance))[:, None]
    values = {
        "many": genes[:40],
        "alike": alike,
        "constant": np.vstack([genes[:9], np.full(n, 5)]),
        "single": genes[:1],
    }
    fit = fit_groups(values[corner], model)
    rows = slice(9 if corner == "constant" else None)  # limma's t for the constant row is rounding error
    assert_agrees(
        fit.t_p(np.array([[-1.0, 1, 0], [-1, 0, 1]]))[rows].T, R[f"{corner} p"].reshape(2, -1)[:, rows].ravel()
    )
    assert_agrees(fit.f_p[rows], R[f"{corner} f_p"][rows])


def test_planted_sets_come_first_with_their_direction(small):
    result = core.groups(small, "arm", against="a", paired=True)
    first = [result.contrast(group).iloc[0] for group in "bc"]
    assert [(row.name, row.direction, row.stands_out) for row in first] == [
        ("set 1", "up", True),
        ("set 31", "down", True),
    ]
    assert result.pathways["mean_b"].equals(
        small.scores.loc[result.pathways.index, result.design.labels == "b"].mean(axis=1)
    )


def test_the_order_of_samples_and_a_patients_second_sample_change_nothing():
    copies = SAMPLES.index[:6]
    genes = pd.concat([GENES, GENES[copies].add_suffix("b") + 0.01], axis=1)
    run = core.aespca(genes, SETS, pd.concat([SAMPLES, SAMPLES.loc[copies].set_axis(copies + "b")]), **AS_GIVEN)
    once = core.groups(run, "arm", exclude=list(copies + "b"), paired=True)
    twice = core.groups(run, "arm", paired=True)
    pd.testing.assert_frame_equal(twice.contrasts, once.contrasts)
    assert twice.findings[0].names == tuple(copies + "b")
    backwards = core.aespca(genes.iloc[:, ::-1], SETS, run.phenotype, **AS_GIVEN)
    pd.testing.assert_frame_equal(core.groups(backwards, "arm", paired=True).contrasts, once.contrasts, rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"group": "ram"}, "no column 'ram'"),
        ({"group": "arm", "against": "d"}, "No sample has 'd'"),
        ({"group": "arm", "against": "a", "subset": ["arm=b", "arm=c"]}, "No sample of 'a' is left"),
        ({"group": "arm", "subset": ["arm=b"]}, "has only 'b'"),
        ({"group": "arm", "covariates": ["arm"]}, "gives the groups"),
        ({"group": "arm", "covariates": ["twin"]}, "'arm' is collinear with 'twin'"),
        ({"group": "sex", "paired": True}, "nothing to pair"),
        ({"group": "nested", "paired": True}, "share no patient"),
        ({"group": "arm", "covariates": ["noise", "purity"], "exclude": ["S01", *SAMPLES.index[5:]]}, "needs at least"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused_with_the_cause(small, options, message):
    sex = SAMPLES["patient"].isin(["P1", "P2", "P3"]).map({True: "f", False: "m"})
    more = {"twin": SAMPLES["arm"] + "2", "sex": sex, "nested": sex + SAMPLES["arm"], "noise": GENES.iloc[0]}
    with pytest.raises(core.InputError, match=message):
        core.groups(with_columns(small, **more), **options)


def test_numbers_that_code_groups_are_groups_unless_given_as_a_slope(small):
    codes = np.arange(len(SAMPLES)) % 3 + 1.0
    run = with_columns(small, lot=codes, lettered=[f"lot {code}" for code in codes], amount=codes + 0.5)
    for ours, same in ({}, "lettered"), ({"slopes": ["lot"]}, "amount"):
        result = core.groups(run, "arm", covariates=["lot"], **ours)
        pd.testing.assert_frame_equal(result.contrasts, core.groups(run, "arm", covariates=[same]).contrasts)
        assert any("The numbers in 'lot' are modelled as" in str(found) for found in result.findings)


def test_counting_patients_once_does_not_sort_the_normals_into_one_group():
    names = [f"TCGA-AA-{patient:04}-{code}" for patient in range(40) for code in ("01", "11")]
    phenotype = pd.DataFrame({"label": np.where(np.arange(80) % 5, "common", "rare")}, names)
    assert not repeats_within_groups(phenotype, resolve(phenotype, core.Settings(reference="label=rare"))).any()
    design = build_group_design(phenotype, GroupSpec(core.Settings(), "label"))
    assert list(design.labels.dropna().index) == names[::2]


def test_one_of_many_contrasts_does_not_stand_out_alone(small):
    """The first set's score and genes are high in one group of seven: enough for its t, but not for F."""
    groups = np.arange(len(SAMPLES)) // 2
    genes = GENES * 0 + np.random.default_rng(0).normal(8, 1, GENES.shape)
    genes.iloc[:10, groups == 0] += 2
    run = core.aespca(genes, SETS, SAMPLES.assign(lot=[f"L{group}" for group in groups]), **AS_GIVEN)
    scores = run.scores * 0 + np.tile([-1.0, 1.0], 7)
    scores.loc["set 1", groups == 0] += 3.5
    result = core.groups(replace(run, layers={"scores": scores}), "lot", patient="none")
    found = result.contrast("L0").loc["set 1"]
    assert max(found["fdr"], found["fdr_specific"]) < 0.05 < result.pathways.at["set 1", "fdr"]
    assert not found["stands_out"]


def test_pairing_takes_over_a_covariate_of_the_patient(small):
    run = with_columns(small, age=SAMPLES["patient"].str[1].astype(float) * 7.5)
    result = core.groups(run, "arm", covariates=["age"], paired=True)
    pd.testing.assert_frame_equal(result.contrasts, core.groups(run, "arm", paired=True).contrasts)
    assert "pairing already adjusts" in str(result.findings[-1])


def test_the_reference_column_gets_the_runs_own_test_and_order(runs):
    run = runs["pathtracer"]
    table, own = core.groups(run, "tissue", against="normal").contrasts, core.ranked(run)
    assert list(table.index) == list(own.index)
    np.testing.assert_allclose(table[["p", "p_specific"]], own[["p_reference", "p_specific"]])


def test_groups_made_from_the_scores_get_no_p(small):
    run = with_phenotype(small, small.phenotype, ["arm"])
    result = core.groups(run, "arm")
    assert result.contrasts[["p", "p_specific"]].isna().all(axis=None)
    assert result.pathways["p"].isna().all()
    assert not result.contrasts["stands_out"].any()


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{}, {"method": "pathifier"}, {"method": "superpca", "outcome": "tissue", "reference": None}], ids=str
)
def test_scores_made_from_the_grouping_hold_their_level_with_a_confounder(options):
    result = core.groups(noise(1, shift=3, **options), "tissue", against="normal", covariates=["site"])
    p = result.contrasts["p"]
    assert "within strata" in result.tests["tumour"]
    assert (p[["P0", "P1", "P2"]] < 0.01).all()
    # 147 independent pathways: more than 15 below 0.05 happens once in 300 times.
    assert (p.drop(["P0", "P1", "P2"]) < 0.05).sum() <= 15


@pytest.mark.slow
def test_only_the_contrasts_with_the_references_are_shuffled():
    run = noise(2, pathways=20)
    run = with_columns(run, kind=run.phenotype["site"].where(run.phenotype["tissue"] == "tumour", "normal"))
    tests = core.groups(run, "kind", against="x").tests
    assert ("shuffles" in tests["normal"], tests["y"]) == (True, "moderated t-test")


def test_the_command_writes_both_tables(small, tmp_path, capsys):
    core.save_run(core.aespca(GENES, SETS, SAMPLES, **AS_GIVEN), tmp_path / "run")
    command = ["groups", str(tmp_path / "run"), "--group", "ARM", "--out", str(tmp_path / "out"), "--overwrite"]
    assert main(command) == 0
    assert main([*command, "--against", "a", "--covariate", "purity", "--paired"]) == 0
    assert "paired within 5 patients" in capsys.readouterr().out
    contrasts, pathways = (
        pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t") for name in ("contrasts", "pathways")
    )
    named = "pathway group against effect t p fdr direction p_specific fdr_specific stands_out theme"
    assert list(contrasts) == named.split()
    assert list(pathways) == ["pathway", "f", "p", "fdr", "mean_a", "mean_b", "mean_c"]
    assert_agrees(
        contrasts.pivot(index="group", columns="pathway", values="p_specific")[list(SETS)], R["both a p_specific"]
    )
    assert main([*command, "--against", "z"]) == 2
    assert "(see --against)" in capsys.readouterr().err


def test_dexamethasone_moves_adipogenesis_and_tnf_signalling(shared):
    airway = shared / "data" / "cohorts" / "airway"
    files = airway / "expression.tsv.gz", "hallmark", airway / "phenotype.tsv"
    run = core.score(*files, method="gsva")
    table = core.groups(run, "treatment", against="control", paired=True).contrasts
    assert (table.loc[["HALLMARK_ADIPOGENESIS", "HALLMARK_TNFA_SIGNALING_VIA_NFKB"], "fdr"] < 0.05).all()
    three = core.score(*files, method="gsva", exclude=list(run.samples[6:]))
    found = core.groups(three, "treatment", against="control", paired=True).contrasts.loc["HALLMARK_ADIPOGENESIS"]
    assert found["fdr"] < 0.05
    assert found["effect"] > 0
    assert found["direction"] != "down"  # about six tenths of its genes' shift is upward, near the line for "up"


def test_the_oestrogen_response_leads_er_positive_tumours(shared):
    brca = shared / "data" / "cohorts" / "tcga_brca"
    run = core.score(brca / "expression.tsv.gz", "hallmark", brca / "phenotype.tsv", method="ssgsea")
    first = core.groups(run, "er_ihc", against="negative").contrast("positive").iloc[0]
    assert (first.name, first["direction"], first["stands_out"]) == ("HALLMARK_ESTROGEN_RESPONSE_EARLY", "up", True)
    own = core.ranked(core.change_reference(run, "er_ihc=negative")).iloc[0]
    assert (own.name, own["direction"]) == (first.name, "up")
