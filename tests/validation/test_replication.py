import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.validation import Validation
from pathtracer_core.runs.associations import required_design
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import attach, attached_cohorts, detach, erase, scored_cohort
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.pooling import pool, replication_p
from pathtracer_core.workspace.archive import export_run, import_run
from pathtracer_core.workspace.workspace import Workspace

SETTINGS = core.Settings(survival="os_months,os_event")


def scored(run, expression, phenotype, name, settings=SETTINGS):
    return scored_cohort(run, read_for(run, expression, phenotype, settings), name, settings)


def validated(run, cohorts, carried="p"):
    return Validation(run.pathways, required_design(run.phenotype, SETTINGS, run.study_design), cohorts, carried)


@pytest.fixture(scope="module")
def run(runs):
    return runs["pathtracer"]


@pytest.fixture(scope="module")
def cohorts(run, second, third):
    return [scored(run, made.expression, made.phenotype, name) for name, made in (("B", second), ("A", third))]


def test_pooling_matches_metafor():
    table = pd.read_csv(Path(__file__).with_name("metafor.tsv"), sep="\t")
    pooled = pool(
        table.filter(like="y.").set_axis(range(6), axis=1), table.filter(like="s.").set_axis(range(6), axis=1)
    )
    expected = table[pooled.columns.drop("cohorts")].copy()
    expected.loc[pooled["cohorts"] == 1, "tau2":] = np.nan
    assert (expected["tau2"] > 0.01).sum() > 10
    assert (expected["p"] > expected["p_normal"]).sum() > 20
    pd.testing.assert_frame_equal(pooled[expected.columns], expected, rtol=1e-5, atol=1e-8)  # both iterate


def drawn(k, effect, between):
    """The pooling of 2,000 draws of k cohorts, each with a standard error of 0.1."""
    effects = np.random.default_rng(0).normal(effect, np.hypot(0.1, between), (2000, k))
    return pool(pd.DataFrame(effects), pd.DataFrame(np.full(effects.shape, 0.1)))


@pytest.mark.parametrize("k", [2, 3, 5])
def test_the_pooled_p_holds_its_level_when_cohorts_differ(k):
    pooled = drawn(k, 0, between=0.3)
    assert (pooled["p"] < 0.05).mean() < 0.06 < 0.1 < (pooled["p_normal"] < 0.05).mean()  # 5%, and two standard errors
    assert ((pooled["ci_low"] > 0) | (pooled["ci_high"] < 0)).equals(pooled["p"] < 0.05)


@pytest.mark.parametrize("k", [2, 3, 5])
def test_the_verdict_keeps_its_power_when_cohorts_agree(k):
    pooled = drawn(k, 0.35 / k**0.5, between=0)
    # Power can be lost only in the one draw in twenty where Cochran's test errs.
    assert (replication_p(pooled) < 0.05).mean() > max(0.8, (pooled["p_normal"] < 0.05).mean() - 0.05)


def test_cohorts_with_the_same_effect_do_not_get_an_interval_of_no_width():
    (row,) = pool(pd.DataFrame([[0.1, 0.1]]), pd.DataFrame([[0.2, 0.2]])).itertuples()
    assert row.ci_high - row.coef == pytest.approx(1.96 * 0.2 / 2**0.5, rel=1e-4)
    assert row.p == row.p_normal > 0.4


def test_cohorts_that_contradict_each_other_are_said_to_differ(simulated, run, cohorts):
    table = validated(run, [cohorts[0], replace(cohorts[1], scores=-cohorts[1].scores)]).pathways
    assert set(table.loc[simulated.truth.query("survival").index, "verdict"]) == {"cohorts differ"}


def test_the_planted_pathways_replicate_with_an_fdr_over_those_carried(simulated, run, cohorts):
    table = validated(run, cohorts).pathways
    assert set(table.query("verdict == 'replicated'").index) == set(simulated.truth.query("survival").index)
    carried = table.query("p_discovery < 0.05")
    np.testing.assert_allclose(carried["fdr"], adjust(carried["p_replication"].to_numpy(), "bh"))
    assert table.drop(carried.index)["fdr"].isna().all()


def test_a_cohort_is_pooled_without_the_patient_whose_extreme_score_makes_its_p(run, cohorts):
    cohort, pathway = cohorts[0], run.pathways["p"].idxmax()
    design, scores = cohort.design, cohort.scores.copy()
    first_to_die = design.rows[np.argmin(np.where(design.response > 0, design.time, np.inf))]
    scores.iloc[scores.index.get_loc(pathway), first_to_die] = 1e3
    absent = scores.mask(scores == 1e3)
    far, without = (validated(run, [replace(cohort, scores=each), cohorts[1]], "all") for each in (scores, absent))
    pd.testing.assert_frame_equal(far.effects(pathway), without.effects(pathway))
    assert far.effects(pathway).at["B", "n"] == len(design.rows) - 1


def test_an_effect_of_the_other_sign_does_not_replicate(run, cohorts):
    table = validated(run, [replace(cohort, scores=-cohort.scores) for cohort in cohorts]).pathways
    assert "replicated" not in set(table["verdict"])
    assert table["verdict"].iloc[0] == "opposite"


@pytest.mark.slow
def test_shuffled_outcomes_rarely_replicate(run, cohorts):
    random = np.random.default_rng(0)

    def shuffled(cohort):
        copy = replace(cohort, scores=cohort.scores.iloc[:, random.permutation(len(cohort.phenotype))])
        vars(copy)["design"] = cohort.design
        return copy

    verdicts = (validated(run, list(map(shuffled, cohorts)), "all").pathways["verdict"] for _ in range(60))
    assert np.mean([(verdict == "replicated").any() for verdict in verdicts]) <= 0.07


def test_no_patient_counts_twice(simulated, second, run, cohorts, tmp_path):
    for _ in range(2):
        attach(run, tmp_path, cohorts[0])
    assert len(attached_cohorts(run, tmp_path)) == 1
    with pytest.raises(core.InputError, match="count twice"):
        attach(run, tmp_path, scored(run, second.expression.iloc[:, :90], second.phenotype, "part"))
    with pytest.raises(core.InputError, match="own samples"):
        attach(run, tmp_path, scored(run, simulated.expression, simulated.phenotype, "itself"))


@pytest.mark.slow
def test_cohorts_go_with_their_run_and_are_never_overwritten(run, cohorts, tmp_path):
    workspace = Workspace(tmp_path / "data")
    core.save_run(run, folder := workspace.folder("found"))
    for cohort in cohorts:
        attach(run, folder, cohort)
    with pytest.raises(core.InputError, match="would be lost"):
        core.save_run(run, folder, overwrite=True)
    workspace.delete("found")
    workspace.restore(workspace.trash.entries()[0].key)
    with export_run(workspace, "found") as archive, (tmp_path / "run.zip").open("wb") as file:
        shutil.copyfileobj(archive, file)
    imported = workspace.folder(import_run(workspace, tmp_path / "run.zip", "run.zip"))
    pd.testing.assert_frame_equal(
        validated(run, attached_cohorts(run, imported)).pathways, validated(run, cohorts).pathways
    )
    scores = folder / "cohorts" / cohorts[0].id / "scores.npy"
    scores.write_bytes(scores.read_bytes()[:-4] + b"1234")
    with pytest.raises(core.InputError, match="damaged"):
        export_run(workspace, "found")
    for cohort in cohorts:
        detach(folder, cohort.id)
        erase(folder, cohort.id)
    core.save_run(run, folder, overwrite=True)


def test_a_cohort_moves_to_a_refitted_run_without_its_files(second, run, cohorts):
    refitted = core.refit(run, cohorts[0].absent)
    direct = scored(refitted, second.expression, second.phenotype, "B")
    np.testing.assert_allclose(cohorts[0].on(refitted).scores, direct.scores, atol=1e-3)  # float32, twice over


def test_proliferation_is_prognostic_in_three_breast_cohorts(shared):
    def files(name):
        return shared / "data/cohorts" / name / "expression.tsv.gz", shared / "data/cohorts" / name / "phenotype.tsv"

    names = ["HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT"]
    sets, (expression, phenotype) = core.read_gene_sets("hallmark"), files("tcga_brca")
    options = {"reference": "tissue=normal", "survival": SETTINGS.survival}
    run = core.pathtracer(expression, {name: sets[name] for name in names}, phenotype, **options)
    settings = core.Settings(survival="time,event")
    cohorts = [
        scored(run, *files(name), name, settings) for name in ("breast_gse3143", "breast_gse1992", "breast_scanb")
    ]
    for name in names:
        effects = validated(run, cohorts).effects(name)
        assert (effects["coef"].iloc[1:] > 0).all()
        assert effects["ci_low"].iloc[-1] > 0
        row = validated(run, cohorts, "all").pathways.loc[name]
        assert (row["verdict"], row["p_replication"] < 0.001) == ("replicated", True)
