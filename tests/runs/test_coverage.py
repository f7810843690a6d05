"""A pathway's measured genes out of its size, and the least share of them that is scored."""

import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.downstream.random_sets import random_aucs
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.runs.analysis import change_reference

SIZES = {"whole": (20, 20), "half": (20, 40), "sliver": (11, 200)}


@pytest.fixture(scope="module")
def sets(simulated):
    genes = list(simulated.expression.index)
    absent = [f"ABSENT{number}" for number in range(200)]
    return {name: genes[:found] + absent[: size - found] + genes[:1] for name, (found, size) in SIZES.items()}


def scored(simulated, sets, **options):
    return core.score(simulated.expression, sets, simulated.phenotype, method="zscore", **options)


def test_a_set_keeps_its_size_in_a_stored_run_and_in_runs_made_from_that(simulated, sets, tmp_path):
    core.save_run(scored(simulated, sets), tmp_path / "run")
    again = change_reference(core.load_run(tmp_path / "run"), "tissue=normal")
    for table in again.pathways, pd.read_csv(tmp_path / "run/pathways.tsv", sep="\t", index_col=0):
        assert {row.Index: (row.n_genes, row.set_size) for row in table.itertuples()} == SIZES


@pytest.mark.parametrize(("least", "kept"), [(5.5, 3), (50, 2), (50.1, 1), (100, 1)])
def test_sets_below_the_least_coverage_are_left_out_and_listed(simulated, sets, least, kept):
    run = scored(simulated, sets, min_coverage=least)
    assert list(run.pathways.index) == list(SIZES)[:kept]
    reason = f"with under {least:g}% of their genes measured"
    assert run.skipped.loc[run.skipped["reason"] == reason, "name"].tolist() == list(SIZES)[kept:]
    assert f"at least {least:g}% of the set" in methods_paragraph(run)
    assert not any("no effect" in finding.reason for finding in run.findings)


def test_a_coverage_that_no_set_has_is_refused_with_the_best(simulated, sets):
    with pytest.raises(core.InputError, match="the best has 50%") as refused:
        scored(simulated, {name: sets[name] for name in ("half", "sliver")}, min_coverage=80)
    assert refused.value.setting == "min_coverage"


def test_random_sets_count_as_wholly_measured(simulated, sets):
    assert random_aucs(scored(simulated, sets, min_coverage=50, reference="tissue=normal")).between(0, 1).all()


@pytest.mark.slow
def test_the_command_and_the_transformers_take_it(simulated, sets, files, tmp_path):
    (tmp_path / "sets.gmt").write_text("".join("\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()))
    inputs = ["--expression", str(files["expression"]), "--gene-sets", str(tmp_path / "sets.gmt")]
    main(["run", *inputs, "--method", "zscore", "--min-coverage", "50", "--out", str(tmp_path / "run")])
    assert list(core.load_run(tmp_path / "run").pathways.index) == ["whole", "half"]
    fitted = core.ZScore(gene_sets=sets, min_coverage=50).fit(simulated.expression.T)
    assert list(fitted.get_feature_names_out()) == ["whole", "half"]
