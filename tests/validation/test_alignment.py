import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.settings import METHOD_NAMES
from tests.cohorts import write_cohort

SURVIVAL = "os_months,os_event"


def on_another_scale(expression):
    random = np.random.default_rng(0)
    return expression * random.uniform(0.5, 1.5, (len(expression), 1)) + random.uniform(1, 4, (len(expression), 1))


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_tumours_on_another_scale_get_their_own_scores_back(simulated, runs, method):
    run, tumours = runs[method], simulated.phenotype.query("tissue == 'tumour'").index
    placed = core.project(run, on_another_scale(simulated.expression)[tumours], align=True)
    # Rounding to float32 may swap two ranks.
    np.testing.assert_allclose(placed.layers["scores"], run.layers["scores"][tumours], atol=5e-3)
    assert placed.own == tuple(tumours)


@pytest.mark.parametrize("names", [{}, {"normal": "NAT", "tumour": "Primary Tumor"}])
def test_a_cohort_rich_in_normals_is_matched_kind_by_kind(simulated, runs, names):
    phenotype, run = simulated.phenotype.groupby("tissue").head(18).replace({"tissue": names}), runs["pathtracer"]
    expression = on_another_scale(simulated.expression)[phenotype.index]
    told, blind = (core.project(run, expression, table, align=True).scores for table in (phenotype, None))
    errors = [(scores - run.scores[phenotype.index]).abs().mean(axis=None) for scores in (told, blind)]
    assert errors[0] < 0.06 < 0.12 < errors[1]


def test_like_narrows_the_samples_that_are_matched(simulated, runs):
    subtype = simulated.phenotype.query("subtype == 'A'").index
    placed = core.project(runs["aespca"], on_another_scale(simulated.expression)[subtype], align=True, like="subtype=A")
    np.testing.assert_allclose(placed.scores, runs["aespca"].scores[subtype], atol=1e-3)


def test_too_few_samples_are_refused(runs, second):
    with pytest.raises(core.InputError, match="too few samples to align: 14"):
        core.project(runs["pathtracer"], second.expression.iloc[:, :14], align=True)


def test_a_projection_is_tested_as_its_table_would_be(runs, second):
    options = {"survival": SURVIVAL, "covariates": ["age"]}
    placed = core.project(runs["pathtracer"], second.expression, second.phenotype, align=True, **options)
    pd.testing.assert_frame_equal(core.associate(placed, **options), placed.pathways)
    plain = core.associate(placed.scores.reset_index(drop=True).rename(index="P{}".format), second.phenotype, **options)
    pd.testing.assert_frame_equal(
        core.associate(placed, second.phenotype, **options), plain.set_axis(placed.scores.index)
    )
    assert placed.pathways["p"].idxmin().startswith("Simulated prognostic")


def test_samples_that_chose_the_genes_cannot_test_them_under_any_name(simulated, runs):
    renamed = simulated.expression.add_prefix("x"), simulated.phenotype.rename(index="x{}".format)
    with pytest.raises(core.InputError, match="own samples"):
        core.project(runs["superpca"], *renamed, survival=SURVIVAL)


def test_namesakes_are_not_taken_for_the_runs_patients(runs, second):
    expression = second.expression.iloc[:, :120].set_axis(runs["aespca"].samples, axis=1)
    assert core.project(runs["aespca"], expression, align=True).own == ()


@pytest.mark.slow
def test_one_command_refits_on_a_panel_and_tests_it(simulated, runs, second, tmp_path, capsys):
    panel = second.expression.iloc[::4]
    files = write_cohort(second, tmp_path)
    panel.to_csv(files["expression"], sep="\t")
    core.save_run(runs["aespca"], tmp_path / "run")
    words = ["project", tmp_path / "run", "--align", "--survival", SURVIVAL, "--out", tmp_path / "out", "--overwrite"]
    words += ["--expression", files["expression"], "--phenotype", files["phenotype"]]
    assert main(list(map(str, words))) == 0
    assert "--refit" in capsys.readouterr().err
    for _ in range(2):
        assert main([*map(str, words), "--refit"]) == 0
    tests = pd.read_csv(tmp_path / "out/pathways.tsv", sep="\t", index_col=0)
    assert tests["p"].notna().all()
    assert tests["p"].idxmin().startswith("Simulated prognostic")
    options = {"reference": "tissue=normal", "survival": SURVIVAL}
    fresh = core.aespca(simulated.expression.loc[panel.index], simulated.gene_sets, simulated.phenotype, **options)
    pd.testing.assert_frame_equal(core.load_run(tmp_path / "out/refitted").scores, fresh.scores)


def test_arrays_of_the_same_lung_tumours_get_their_scores(shared):
    seq, array = (shared / "data/cohorts" / name for name in ("tcga_luad", "tcga_luad_array"))
    run = core.pathtracer(seq / "expression.tsv.gz", "hallmark", seq / "phenotype.tsv", reference="tissue=normal")
    placed = core.project(run, array / "expression.tsv.gz", align=True)
    assert len(placed.own) == 21
    assert placed.scores.corrwith(run.scores[placed.scores.columns], axis=1).median() >= 0.85
