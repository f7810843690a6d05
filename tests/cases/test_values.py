"""Counts, intensities, codes and gaps as files really hold them: through the command and through the form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.downstream.wording import methods_paragraph
from tests.inputs.tables import assert_same, load, named

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("files")
SETS = FILES / "logged-counts/sets.gmt"
COUNTS = pd.read_table(FILES / "logged-counts/counts.tsv", index_col=0)
LOGS = np.log2(COUNTS / COUNTS.sum() * 1e6 + 1).round(3).sort_index()
#: As log2(TPM + 1) does, these come close to zero.
LOW = (LOGS - 4).abs() + 0.1


def expression(frame):
    return load(frame, SETS).expression


def test_logged_counts_score_like_counts(run, save):
    folder = FILES / "logged-counts"
    plain = run(folder / "counts.tsv", folder / "p.tsv", SETS, reference="depth=low")
    values, scores = plain.cohort.expression.copy(), plain.scores.copy()
    logged = run(folder / "logged.tsv", folder / "p.tsv", SETS, reference="depth=low")
    assert logged.cohort.reading["scale"] == "logged counts"
    assert "Logged counts were unlogged" in methods_paragraph(logged)
    np.testing.assert_allclose(logged.scores, scores, atol=2e-3)  # four decimals no longer tell the largest counts
    for path in (
        save(np.log1p(COUNTS).T.rename_axis("cell line"), "natural.csv"),
        save(np.log2(COUNTS + 1).round(2), "rounded.xlsx"),
    ):
        # Two decimals move a value by up to 0.01, and its sample's size factor by up to 0.005.
        np.testing.assert_allclose(run(path, sets=SETS).cohort.expression, values, atol=0.015)
    assert_same(run(save(LOGS, "cpm.tsv"), sets=SETS).cohort.expression, LOGS)


def test_spike_ins_are_not_library(run, save):
    folder = FILES / "nanostring-controls"
    options = {"phenotype": folder / "p.csv", "sets": folder / "sets.gmt", "reference": "rna=low"}
    expected = run(folder / "no_controls.csv", **options).scores.copy()
    result = run(folder / "counts.csv", **options)
    pd.testing.assert_frame_equal(result.scores, expected)
    assert len(named(result.findings, "spike-ins")) == 14

    spikes = pd.DataFrame(90_000, ["ERCC-00002", "ERCC-00130", "SIRV101"], COUNTS.columns)
    genes = COUNTS.rename({"ABCA1": "ERCC1"})
    classed = pd.concat([genes.assign(kind="target"), spikes.set_axis([*"xyz"]).assign(kind="Spike-in")])
    for path in (save(pd.concat([spikes, genes]).T, "wells.csv"), save(classed.rename_axis("gene"), "panel.xlsx")):
        assert_same(run(path, sets=SETS).cohort.expression, expression(genes))


def test_zero_intensities_are_missing(run, save):
    folder = FILES / "maxquant"
    written = pd.read_table(folder / "lfq_only.tsv", index_col=0)
    blank = written.mask(written == 0)
    expected = load(blank, SETS).expression
    result = run(folder / "lfq_only.tsv", folder / "p.csv")
    assert (result.cohort.reading["scale"], result.cohort.reading["transform"]) == ("intensities", "size-factors")
    assert len(result.cohort.imputed) == blank.loc[expected.index].isna().to_numpy().sum() > 0
    for path, shift, clean in [
        (folder / "lfq_only.tsv", 0, expected),
        (save((written / 1024).T.rename_axis("Run"), "areas.csv"), 10, expected),
        (save(np.log2(written + 1), "logged.xlsx"), 0, load(np.log2(blank + 1), SETS).expression),
    ]:
        np.testing.assert_allclose(run(path).cohort.expression + shift, clean, atol=0.02)  # the 1 that is added


@pytest.mark.parametrize(
    ("values", "code", "cells"),
    [
        (LOGS, -9999, 1),
        (LOGS, 853, 1),
        (LOGS - 10, 999, 90),
        (COUNTS, -1, 90),
        (COUNTS, 4e9, 1),
        (2**LOGS, -99, 9),
        (LOW, -1, 9),
        (LOW, 0, 90),
    ],
)
def test_a_code_or_a_wild_cell_is_a_gap(run, save, values, code, cells):
    damaged = np.isin(np.arange(values.size), np.arange(cells) * 37).reshape(values.shape)
    result = run(save(values.mask(damaged, code), "x.tsv"), sets=SETS)
    assert_same(result.cohort.expression, expression(values.mask(damaged)))
    assert len(named(result.findings, "count as missing")) == cells


def test_genes_that_are_off_in_a_group_and_clipped_ratios_are_measured():
    off = LOW.copy()
    off.iloc[:15, :6] = 0
    ratios = LOGS.sub(LOGS.mean(axis=1), axis=0).mask(np.eye(*LOGS.shape, dtype=bool), -3)
    for values in (off, ratios):
        assert_same(expression(values), values)


def test_the_transform_none_keeps_every_number():
    damaged = LOGS.mask(np.eye(*LOGS.shape, dtype=bool), -99)
    assert_same(load(damaged, SETS, transform="none").expression, damaged)


@pytest.mark.parametrize(
    ("values", "failed"),
    [(LOGS, 0), (LOGS, 1), (2**LOGS, 0), (COUNTS, COUNTS["S01"] // 400), (LOGS, LOGS["S01"] - LOGS.mean(axis=1))],
)
def test_a_failed_sample_changes_no_other(run, save, values, failed):
    result = run(save(values.assign(S13=failed), "x.csv"), sets=SETS)
    assert_same(result.cohort.expression, expression(values))
    assert result.findings[0].names == ("S13",)


def shallow(seed, genes=800, depths=(1, 2)):
    random = np.random.default_rng(seed)
    means = random.gamma(0.8, 1.2, (genes, 1)) * np.repeat(depths, (20, 40))
    return pd.DataFrame(random.poisson(means), [f"G{at}" for at in range(genes)], [f"S{at}" for at in range(60)])


def null_share(values, references):
    """The share of 40 pathways in which the first samples differ from the rest at p < 0.05."""
    tissue = pd.DataFrame({"tissue": ["normal"] * references + ["tumour"] * (60 - references)}, values.columns)
    sets = {f"P{at}": values.index[at::40] for at in range(40)}
    found = core.pathtracer(values, sets, tissue, reference="tissue=normal", workers=1)
    return (found.pathways["p_reference"] < 0.05).mean()


def test_shallow_counts_are_brought_to_one_depth(run, save):
    counts = shallow(0, 300).set_axis(COUNTS.index)
    result = run(save(counts, "umis.tsv"), sets=SETS)
    depth = int(result.cohort.reading["depth"])
    assert (result.cohort.reading["scale"], depth) == ("counts", counts.sum().nsmallest(3).max())
    np.testing.assert_allclose((2**result.cohort.expression - 1).sum(), depth, rtol=1e-5)  # float32
    expected = result.cohort.expression.copy()
    assert_same(core.project(result, counts[["S50"]]).expression, expected[["S50"]])
    for path in (save(counts[::-1].T[::-1], "cells.csv"), save(np.log2(counts + 1).round(3), "logged.txt")):
        assert_same(run(path, sets=SETS).cohort.expression[expected.columns], expected)


def test_copy_numbers_and_grades_are_not_shallow_counts():
    random = np.random.default_rng(0)
    ploidy = random.choice([2, 3, 4], 12)
    for calls in (ploidy + random.choice([-1, -1, 0, 0, 0, 1, 4], COUNTS.shape), random.integers(4, size=COUNTS.shape)):
        assert load(pd.DataFrame(calls, COUNTS.index, COUNTS.columns), SETS).reading["transform"] == "none"


def test_neither_depth_nor_gaps_set_the_references_apart():
    def gapped(seed):
        random = np.random.default_rng(seed)
        values = shallow(seed) * 0 + random.normal(8, 2, (800, 1)) + random.normal(size=(800, 60))
        return values.mask((random.random(values.shape) < 0.5) & (np.arange(60) < 10))

    # Of 200 null tests, 5% give 2 to 20 hits, 998 times in 1,000.
    assert 0.01 <= np.mean([null_share(shallow(seed), 20) for seed in range(5)]) <= 0.1
    assert 0.01 <= np.mean([null_share(gapped(seed), 10) for seed in range(5)]) <= 0.1


@pytest.mark.parametrize(
    ("values", "odd"),
    [(LOGS, 2 ** LOGS["S12"]), (2**LOGS, LOGS["S12"]), (COUNTS, LOGS["S12"]), (COUNTS, LOGS["S12"] - 10)],
)
def test_project_judges_each_samples_scale(save, tmp_path, values, odd):
    core.save_run(stored := core.aespca(values.iloc[:, :9], SETS), tmp_path / "run")
    with pytest.raises(core.InputError, match="not on the run's scale"):
        core.project(stored, odd)
    batch = values.iloc[:, 9:11].assign(odd=odd)
    assert named(core.project(stored, batch).findings, "another scale") == ("odd",)
    words = ["project", tmp_path / "run", "--expression", save(batch, "new.tsv"), "--out", tmp_path / "new"]
    assert main(list(map(str, words))) == 0
    scores = pd.read_table(tmp_path / "new/scores.tsv", index_col=0)
    np.testing.assert_allclose(scores, core.project(stored, values.iloc[:, 9:11]).scores, atol=1e-4)  # as written


def test_project_reads_each_samples_codes_and_logged_counts():
    stored = core.aespca(COUNTS.iloc[:, :9], SETS)
    gap, new = COUNTS.index == "ABCA1", COUNTS.iloc[:, 9:]
    written = new.assign(S10=np.log2(new["S10"] + 1), S11=new["S11"].mask(gap, -9999))
    expected = core.project(stored, new.assign(S11=new["S11"].mask(gap))).expression
    assert_same(core.project(stored, written).expression, expected)


@pytest.mark.parametrize("rows", [[5.0], [5.0, 6.0, 4.0]])
@pytest.mark.parametrize("constant", [True, False])
def test_a_repeated_round_value_does_not_make_log_values_counts(simulated, rows, constant):
    matrix = simulated.expression.astype(float)
    for at, value in enumerate(rows if constant else rows[:1]):
        matrix.loc[f"FLAT{at}"] = [value if constant else 9.3, *[value] * (matrix.shape[1] - 1)]
    assert core.aespca(matrix, simulated.gene_sets).cohort.reading["transform"] == "none"


def test_fractional_counts_of_unlike_depth_do_not_differ(run):
    folder = FILES / "length-scaled-counts"
    for name in ("counts.tsv", "salmon.merged.gene_counts_length_scaled.tsv"):
        result = run(folder / name, folder / "p.csv", folder / "sets.gmt", method="pathtracer", reference="arm=control")
        factors = result.cohort.sizes.factors
        assert factors[6:].mean() / factors[:6].mean() == pytest.approx(2, abs=0.1)
        assert result.pathways["fdr_reference"].min() > 0.05


def test_depth_is_judged_on_the_chosen_samples(run, save):
    folder = FILES / "subset-downsampled"
    options = {"phenotype": folder / "p.csv", "sets": folder / "sets.gmt", "method": "zscore"}
    alone = save(pd.read_csv(folder / "pools.csv", index_col=0).filter(like="_T"), "t.csv")
    expected = run(alone, **options, reference="disease=ctrl").cohort.expression.copy()
    result = run(folder / "pools.csv", **options, subset=("cell_type=T",), reference="disease=ctrl")
    assert result.cohort.reading["transform"] == "size-factors"
    assert_same(result.cohort.expression, expected)
    assert result.pathways.loc["SET1", "auc"] == 1


def test_an_isoform_switch_moves_no_gene(run):
    folder = FILES / "transcript-rows"
    options = {"phenotype": folder / "p.csv", "sets": folder / "sets.gmt", "method": "zscore", "reference": "arm=a"}
    by_gene = run(folder / "gene.tsv", **options)
    expected, paragraph = by_gene.scores.copy(), methods_paragraph(by_gene)
    result = run(folder / "tx.tsv", **options)
    np.testing.assert_allclose(result.scores, expected, atol=0.02)  # the transcripts were rounded
    assert not core.ranked(result)["stands_out"].any()
    assert len(named(result.findings, "summed")) == len(result.cohort.expression)
    assert ["summed" in text for text in (paragraph, methods_paragraph(result))] == [False, True]
