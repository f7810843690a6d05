"""Genes along a curve and the two arms of one: on planted shapes, on noise, and on real cohorts."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter

import pathtracer_core as core
from pathtracer_core.downstream.loops.arms import arms_of
from pathtracer_core.downstream.loops.shapes import answer, by_evidence, references_remark
from tests.cohorts import with_phenotype

RA = "RA biosynthesis pathway"
N = 240
ALONG = np.random.default_rng(0).permutation(np.linspace(0, 1, N))


def scored(blocks, references, **columns):
    """A run with a pathway for each named block of genes by samples."""
    sets = {name: [f"{name}{gene:03}" for gene in range(len(block))] for name, block in blocks.items()}
    samples = [f"S{at}" for at in range(len(references))]
    expression = pd.DataFrame(8 + np.vstack(list(blocks.values())), np.concatenate(list(sets.values())), samples)
    phenotype = pd.DataFrame({"tissue": np.where(references, "normal", "tumour"), **columns}, samples)
    return core.pathtracer(expression, sets, phenotype, reference="tissue=normal", transform="none")


def with_columns(run, derived=frozenset(), **columns):
    return with_phenotype(run, run.phenotype.assign(**columns), derived)


@pytest.fixture(scope="module")
def planted():
    random, bump = np.random.default_rng(1), np.exp(-(((ALONG - 0.5) / 0.18) ** 2))
    courses = np.array([*[ALONG] * 5, *[-ALONG] * 5, bump, -bump, 0 * ALONG, 0 * ALONG])
    angle, turn = np.radians(290) * ALONG, random.uniform(0, 2 * np.pi, (14, 1))
    blocks = {
        "LINE": 3 * courses,
        "BENT": 2 * np.cos(angle + turn),
        "VEE": 4 * np.tile((ALONG + 0.45) % 1, (14, 1)),
    }
    late = ALONG > 0.62
    time = random.exponential(np.where(late, 10, 30))
    columns = {"late": np.where(late, "yes", "no"), "os_months": time.clip(0, 40), "os_event": (time < 40).astype(int)}
    return scored(
        {name: block + random.normal(0, 0.3, block.shape) for name, block in blocks.items()}, ALONG < 0.1, **columns
    )


def test_planted_trends_are_named(planted):
    table = core.gene_trends(planted, "LINE")
    assert table["explained"].is_monotonic_decreasing
    table = table.sort_index()
    assert table["trend"].tolist() == ["rising"] * 5 + ["falling"] * 5 + ["transient"] * 2 + ["none"] * 2
    assert table["turn"].tolist()[9:13] == ["", "peak", "dip", ""]
    assert table.at["LINE010", "peak"] == pytest.approx(0.5, abs=0.08)
    # A rising gene's course has variance 9 / 12, and its noise 0.09.
    assert table["explained"].iloc[:10].mean() == pytest.approx(0.75 / 0.84, abs=0.03)


@pytest.mark.parametrize("n", [24, 200])
def test_noise_has_no_trends_though_its_curve_explains_some_of_it(n):
    random = np.random.default_rng(2)
    run = scored({f"N{at}X": random.normal(size=(10 + 7 * at, n)) for at in range(8)}, np.arange(n) < n / 4)
    table = pd.concat(core.gene_trends(run, name) for name in run.pathways.index)
    assert table["explained"].max() > 0.3
    assert (table["trend"] == "none").all()


def test_a_bent_curve_is_cut_at_its_far_point_and_a_two_sided_one_at_the_references(planted):
    assert planted.pathways["shape"].to_dict() == {"LINE": "open", "BENT": "loop", "VEE": "two-sided"}
    bent, tumours = core.compare_arms(planted, "BENT").arms, ALONG > 0.1
    # The far point lies half a turn from the references, at 0.05 + 180 / 290.
    assert (bent[tumours & (ALONG < 0.6)] == "first arm").all()
    assert (bent[ALONG > 0.74] == "second arm").all()
    sides = pd.crosstab(core.compare_arms(planted, "VEE").arms[tumours], ALONG[tumours] > 0.55).to_numpy()
    assert sides.min(axis=1).sum() < 5
    with pytest.raises(core.InputError, match="is open"):
        core.compare_arms(planted, "LINE")


def test_survival_between_arms_is_a_cox_model_with_pts(planted):
    split = arms_of(planted, "BENT").among(~planted.references)
    rows, pts = split.groups.rows, planted.scores.loc["BENT"].astype(float)
    patients = planted.phenotype[["os_months", "os_event"]].assign(arm=split.second, pts=pts, square=pts**2).iloc[rows]
    theirs = CoxPHFitter().fit(patients, "os_months", "os_event").summary.loc["arm"]
    ours = core.screen_arms(planted, survival="os_months,os_event").loc["BENT"]
    assert ours["hazard_ratio"] > 1.5
    # lifelines stops at a looser tolerance.
    assert [ours["hazard_ratio"], ours["p"]] == pytest.approx([theirs["exp(coef)"], theirs["p"]], rel=1e-3)
    assert core.compare_arms(planted, "BENT").survival["p"].tolist() == [ours["p"]]


def test_what_only_follows_pts_does_not_split_the_arms(planted):
    run = with_columns(planted, follower=planted.scores.loc["BENT"] + np.random.default_rng(3).normal(0, 0.05, N))
    found = core.compare_arms(run, "BENT")
    assert abs(run.phenotype["follower"].groupby(found.arms).mean().diff().iloc[-1]) > 0.1
    assert found.phenotypes.at["follower", "p"] > 0.05
    assert found.phenotypes.at["late", "p"] < 1e-10
    assert "p" not in found.genes


def test_columns_that_made_the_scores_or_were_made_from_them_have_no_p(planted):
    run = with_columns(planted, frozenset({"arm"}), arm=core.compare_arms(planted, "BENT").arms)
    for column in ("tissue", "arm"):
        table = core.screen_arms(run, column)
        assert table["p"].isna().all()
        assert table["note"].str.startswith("no valid p").all()


def test_a_patient_counts_once(planted):
    run = with_columns(planted, patient=(ALONG * 60).astype(int).astype(str))
    assert core.screen_arms(run, "late").loc["BENT", ["n_first", "n_second"]].sum() <= 62


def test_bad_questions_are_refused(planted, runs):
    for run, question, words in (
        (planted, {}, "Give either"),
        (planted, {"column": "lat"}, "no column 'lat'"),
        (with_columns(planted, barcode=planted.samples), {"column": "barcode"}, "240 different values"),
        (runs["aespca"], {"column": "sex"}, "no shape"),
    ):
        with pytest.raises(core.InputError, match=words):
            core.screen_arms(run, **question)


def test_the_answer_in_words(planted):
    assert answer(planted) == "1 pathway's samples trace a loop; no curve folds"
    assert by_evidence(planted).index.tolist() == ["BENT", "VEE", "LINE"]
    untested = planted.pathways.assign(p_loop=np.nan, shape=["open", "fold", "fold"])
    assert answer(replace(planted, pathways=untested)) == "This run was not tested for loops; 2 curves fold"


@pytest.fixture(scope="module")
def brca(shared):
    cohort, sets = shared / "data/cohorts/tcga_brca", core.read_gene_sets("reactome")
    some = {name: found for at, (name, found) in enumerate(sets.items()) if at % 12 == 0 or name == RA}
    return core.pathtracer(cohort / "expression.tsv.gz", some, cohort / "phenotype.tsv", reference="tissue=normal")


def test_ra_biosynthesis_passes_through_basal_tumours(brca):
    assert core.gene_trends(brca, RA).loc[["CRABP1", "RDH10"], "trend"].tolist() == ["transient"] * 2
    found = core.screen_arms(brca, "pam50").loc[RA]
    assert (found["level"], found["fdr"] < 1e-20) == ("Basal", True)
    assert set(core.compare_arms(brca, RA).genes.index[:2]) == {"CRABP1", "RDH10"}
    assert "split between this curve's two ends" in references_remark(brca, RA)


def test_the_screen_holds_its_level_on_shuffled_subtypes(brca):
    random = np.random.default_rng(0)
    run = with_columns(brca, **{f"shuffle {at}": random.permutation(brca.phenotype["pam50"]) for at in range(30)})
    p = pd.concat(core.screen_arms(run, name)["p"] for name in run.phenotype.columns[-30:]).dropna()
    assert len(p) > 1000
    assert (p < 0.05).mean() < 0.07  # the pathways of one shuffle are far from independent


def test_the_clock_genes_peak_at_their_own_hours(shared):
    cohort = shared / "data/cohorts/liver_clock_48"
    inputs = cohort / "expression.tsv.gz", shared / "data/gene_sets/core_clock.gmt", cohort / "phenotype.tsv"
    run = core.pathtracer(*inputs, reference="phase=dawn")
    table, name = core.gene_trends(run, run.pathways.index[0]), run.pathways.index[0]
    assert (table["trend"] == "transient").all()
    waves = run.block(name) @ np.exp(2j * np.pi * run.phenotype["hour_of_day"].to_numpy() / 24)
    hours, peaks = waves / abs(waves), np.exp(2j * np.pi * table["peak"][run.genes(name)].to_numpy())
    assert max(abs(np.mean(peaks * hours)), abs(np.mean(peaks / hours))) > 0.9
