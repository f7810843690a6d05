"""Size factors, the filter for low genes, and the sum of a gene's rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from benchmarks.counts import by_method, replicates, sequenced
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.estimators import ZScore
from pathtracer_core.inputs.loading import select_samples
from pathtracer_core.inputs.new_samples import load_new_samples
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.cohorts.refit import refit
from pathtracer_core.settings import Settings
from tests.inputs.tables import assert_same, load, named

FIXTURES = Path(__file__).with_name("fixtures")
GENES = [f"G{at:03}" for at in range(1000)]
SETS = {f"P{at}": GENES[50 * at : 50 * at + 50] for at in range(20)}
#: Each set has a level of its own, as real ones do, from under one read in a shallow library to thousands.
MEANS = pd.Series(np.exp(np.repeat(np.linspace(0, 8, 20), 50) + np.random.default_rng(0).normal(size=1000)), GENES)
FORMS = {
    "counts": lambda counts: counts,
    "fractional": lambda counts: counts * np.linspace(0.61, 1.43, len(counts))[:, None],
    "TPM": lambda counts: counts / counts.sum() * 1e6,
    "intensities": lambda counts: (counts + 0.7) * 1e4,
    "shallow": lambda counts: thinned(counts, 0.002),
}


def library(trap="alike", n=12, seed=0, planted=1):
    random = np.random.default_rng(seed)
    abundances = replicates(MEANS, n, random)
    abundances.loc[SETS["P12"], n // 2 :] *= planted
    return sequenced(abundances, trap, 2e6, random)


def thinned(counts, share):
    return counts.apply(np.random.default_rng(0).binomial, args=(share,))


def placed(values, cohort):
    return load_new_samples(values, cohort, Settings()).expression


def test_the_filter_and_the_size_factors_are_those_of_edger_and_deseq2():
    factors, logs = (pd.read_table(FIXTURES / name, index_col=0) for name in ("size_factors.tsv", "log_cpm.tsv"))
    cohort = load(FIXTURES / "counts.tsv", SETS)
    np.testing.assert_allclose(cohort.sizes.factors, factors["factor"], rtol=1e-6)  # float32
    assert cohort.expression.index.tolist() == logs.index.tolist()
    np.testing.assert_allclose(cohort.expression, logs, atol=1e-5)  # R's five decimals


@pytest.mark.slow
@pytest.mark.parametrize(
    ("trap", "form", "earlier"),
    [("30% HBB", "counts", "log-cpm"), ("30% HBB", "TPM", "log2"), ("a tenth of the depth", "fractional", "log2")],
)
def test_unlike_libraries_hide_no_signal_and_make_none(trap, form, earlier):
    values = FORMS[form](library(trap, planted=1.5))
    for table in by_method(values, SETS, ["gsva", "zscore"]).values():
        assert table.index[table["stands_out"]].tolist() == ["P12"]
    assert (by_method(values, SETS, ["zscore"], transform=earlier)["zscore"]["fdr_reference"] < 0.05).sum() > 10


def test_shallow_counts_are_drawn_to_one_size_whatever_haemoglobin_takes():
    cohort = load(FORMS["shallow"](library("30% HBB")), SETS)
    assert cohort.reading["transform"] == "downsample"
    reads = (2 ** cohort.expression.drop("HBB") - 1).sum()
    assert reads[6:].mean() / reads[:6].mean() == pytest.approx(1, abs=0.05)  # equal totals would give 0.7


def test_low_genes_go_but_not_one_that_two_samples_express():
    counts = library(n=60)
    counts.loc["G000"], counts.loc["G001"] = [40, 40] + [0] * 58, np.arange(60) % 4
    cohort = load(counts, SETS)
    assert "G000" in cohort.gene_sets["P0"].genes
    assert "summed" not in methods_paragraph(core.zscore(counts, SETS))
    assert "G001" in named(cohort.findings, "too low")
    assert "G001" in load(counts, SETS, keep_low_genes=True).expression.index


def test_fractional_counts_need_ten_reads_and_tpms_one_per_million():
    counts = library("a tenth of the depth")
    fractional = FORMS["fractional"](counts)
    least = float(load(fractional, SETS).reading["least_per_million"])
    assert least * fractional.sum().min() / 1e6 == pytest.approx(10, abs=0.5)
    deep = sequenced(replicates(MEANS**2, 12, random := np.random.default_rng(0)), "alike", 3e7, random)
    assert load(FORMS["TPM"](deep), SETS).reading["least_per_million"] == "1"


def test_a_constant_gene_does_not_come_to_vary_with_depth():
    values = FORMS["intensities"](library("a tenth of the depth"))
    values.loc["G999"] = 2e5
    assert "G999" not in load(values, SETS).expression.index


@pytest.mark.parametrize("form", FORMS)
def test_a_stored_run_sizes_a_single_sample_as_its_own(form, tmp_path):
    values = FORMS[form](library("30% HBB"))
    core.save_run(core.zscore(values, SETS), tmp_path)
    run = core.load_run(tmp_path)
    for each in (run, refit(run, SETS["P19"])):
        np.testing.assert_allclose(core.project(each, values[["S9"]]).scores, each.scores[["S9"]], atol=1e-4)


@pytest.mark.parametrize("form", ["counts", "fractional", "intensities"])
def test_a_new_samples_depth_and_haemoglobin_change_nothing(form):
    values = FORMS[form](library())
    transformer, new = ZScore(SETS).fit(values.iloc[:, :10].T), values[["S11"]]
    bloody = 10 * new.mask((new.index == "G999")[:, None], 50 * new)
    # One gene has moved across the median. The last set has that gene.
    np.testing.assert_allclose(transformer.transform(bloody.T)[:, :-1], transformer.transform(new.T)[:, :-1], atol=0.05)


def test_a_file_with_a_few_of_the_genes_gets_the_same_size():
    counts = library()
    cohort, panel = load(counts.iloc[:, :10], SETS), GENES[700:900]
    difference = placed(counts.loc[panel, ["S11"]], cohort) - placed(counts[["S11"]], cohort)
    assert difference.loc[panel].abs().max().max() < 0.1  # the median of 200 ratios has an SD of 0.04 doublings


def test_counts_are_not_placed_among_tpms():
    counts = 10 * library() + np.random.default_rng(0).poisson(1, (1001, 12))
    with pytest.raises(core.InputError, match="not on the run's scale"):
        placed(counts[["S0"]], load(FORMS["TPM"](counts.iloc[:, 1:]), SETS))


@pytest.mark.parametrize("correction", [None, "lane"])
def test_a_narrowed_run_gets_back_the_depth_of_its_samples(tmp_path, correction):
    counts = library().join(thinned(library(seed=1), 0.01).add_suffix("b"))
    traits = pd.DataFrame({"kind": ["deep"] * 12 + ["shallow"] * 12, "lane": ["x", "y"] * 12}, counts.columns)
    core.save_run(core.zscore(counts, SETS, traits, correct_batch=correction), tmp_path)
    whole, settings = core.load_run(tmp_path), Settings(method="zscore", subset="kind=deep", correct_batch=correction)
    narrowed = analyse(select_samples(whole.cohort, settings), settings)
    direct = analyse(load(counts.loc[whole.cohort.expression.index], SETS, traits, subset="kind=deep"), settings)
    assert [run.cohort.reading["transform"] for run in (whole, narrowed)] == ["downsample", "size-factors"]
    assert_same(narrowed.cohort.expression, direct.cohort.expression)
    assert not any("downsampled" in finding.reason for finding in narrowed.findings)
    np.testing.assert_allclose(core.project(narrowed, counts[["S3"]]).scores, narrowed.scores[["S3"]], atol=1e-4)


def test_a_library_has_failed_only_beside_those_chosen_with_it():
    counts = (100 * library()).join(library(n=4, seed=1).add_suffix("b") // 2)
    traits = pd.DataFrame({"kind": ["deep"] * 12 + ["small"] * 4}, counts.columns)
    assert load(counts, SETS, traits).expression.shape[1] == 12
    assert load(counts, SETS, traits, subset="kind=small").expression.shape[1] == 4


def transcripts(values):
    """Each gene in two transcripts, whose shares differ from sample to sample."""
    shares = np.linspace(0.1, 0.9, values.shape[1])
    table = pd.concat([values * shares, values * (1 - shares)])
    names = pd.Index([f"ENST{at:011}" for at in range(len(table))], name="transcript")
    return table.set_axis(names), pd.Series(table.index, names, name="gene")


def test_transcripts_are_summed_in_a_run_and_in_new_samples(write):
    values = FORMS["TPM"](library())
    table, genes = transcripts(values)
    by_gene, by_transcript = load(values, SETS), load(table, SETS, probe_table=write(genes.to_csv()))
    np.testing.assert_allclose(by_transcript.expression, by_gene.expression, atol=1e-5)  # float32
    with_genes = write(genes.to_frame().join(table[["S3"]]).to_csv(), "new.csv")
    assert_same(placed(table[["S3"]], by_transcript), by_transcript.expression[["S3"]])
    assert_same(
        load_new_samples(with_genes, by_gene, Settings(gene_column="gene")).expression, by_gene.expression[["S3"]]
    )


def test_logged_transcripts_are_summed_unlogged(write):
    values = FORMS["TPM"](library()) + 0.3
    table, genes = transcripts(values)
    cohort = load(np.log2(table + 1), SETS, probe_table=write(genes.to_csv()))
    np.testing.assert_allclose(
        cohort.expression, np.log2(values + 1).loc[cohort.expression.index], atol=1e-5
    )  # float32


def test_probes_are_not_summed_for_naming_a_transcript(write):
    table, genes = transcripts(FORMS["intensities"](library()))
    probes = genes.to_frame().join(table).reset_index().rename(index="{}_at".format).rename_axis("probe")
    cohort = load(write(probes.to_csv()), SETS, gene_column="gene")
    assert len(named(cohort.findings, "highest mean")) >= 1000
