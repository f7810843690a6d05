"""Transforms, gaps, subsets and new samples."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.loading import select_samples
from pathtracer_core.inputs.new_samples import load_new_samples
from pathtracer_core.settings import Settings
from tests.inputs.tables import assert_same, counts, load, matrix, named, phenotype

NAMES = [f"g{at:03}" for at in range(150)]
SETS = {"set": NAMES[:20]}


def structured(n_samples=40, gaps=0.0):
    """Log values of two groups of samples, with a share of them missing."""
    random = np.random.default_rng(3)
    groups = np.outer(random.normal(0, 1, len(NAMES)), np.arange(n_samples) % 2)
    values = random.uniform(4, 12, (len(NAMES), 1)) + groups + random.normal(0, 0.3, groups.shape)
    frame = pd.DataFrame(values, NAMES, [f"s{at}" for at in range(n_samples)])
    return frame.mask(random.random(values.shape) < gaps)


def test_counts_of_a_few_genes_become_log_cpm_without_the_tallies():
    tallied = pd.concat([counts(), counts(["__no_feature"]) * 100])
    cohort = load(tallied)
    assert cohort.reading["transform"] == "log-cpm"
    np.testing.assert_allclose(cohort.expression, np.log2(counts() / counts().sum() * 1e6 + 1), rtol=1e-6)  # float32
    assert_same(load(counts(), transform="none").expression, counts())


def test_unlogged_values_of_a_few_genes_become_log2():
    np.testing.assert_allclose(load(2 ** matrix()).expression, np.log2(2 ** matrix() + 1), rtol=1e-6)  # float32


def test_logs_z_scores_and_calls_are_left_alone():
    with_outlier = structured() - 8
    with_outlier.iloc[0, 0] = 900
    amplified = (structured() / 3).round()
    amplified.iloc[:2, 0] = 80
    with_times = pd.concat([structured(), 100 * structured()[:1].rename({"g000": "os_days"})])
    for values in (
        structured(),
        structured() + 25,
        with_outlier,
        (structured() / 3).round() - 3,
        amplified,
        with_times,
    ):
        assert load(values, SETS).reading["transform"] == "none"


def test_gaps_are_dropped_or_imputed_and_reported_apart_from_constants():
    values = structured()
    values.iloc[0, :9] = values.iloc[1] = values.iloc[2, :8] = np.nan
    values.iloc[3, 5], values.iloc[4] = np.inf, 7.0
    cohort = load(values, SETS)
    assert named(cohort.findings, "over 20%") == ("g000", "g001")
    assert named(cohort.findings, "same value") == ("g004",)
    assert named(cohort.findings, "gaps filled") == ("g002", "g003")
    assert cohort.imputed.tolist() == [*range(8), 45]
    assert "g000" in load(values, SETS, max_missing=25).expression.index


def test_gaps_are_filled_nearly_as_well_as_a_replicate_would():
    cohort = load(structured(gaps=0.05), SETS)
    errors = (cohort.expression - structured()).to_numpy().ravel()[cohort.imputed]
    # The noise is 0.3, so a replicate would err by 0.42. A sample of either group would give 0.82.
    assert np.sqrt(np.mean(errors**2)) < 0.46


@given(st.integers(0, 1000))
@pytest.mark.slow
def test_order_changes_nothing(seed):
    values = (2 ** structured(gaps=0.08)).round()
    values = pd.concat([values, values[:3].iloc[:, ::-1].set_axis(values.columns, axis=1)])
    shuffled = values.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    expected = load(values, SETS).expression
    pd.testing.assert_frame_equal(load(shuffled, SETS).expression[expected.columns], expected, check_exact=True)


def test_order_changes_nothing_where_only_some_samples_are_donors():
    values = structured(1100, gaps=0.02)
    expected = load(values, SETS).expression
    pd.testing.assert_frame_equal(
        load(values.iloc[::-1, ::-1], SETS).expression.iloc[:, ::-1], expected, check_exact=True
    )


def test_narrowing_a_cohort_equals_loading_the_subset():
    values = structured(gaps=0.02)
    values.iloc[0, 3:] = 5.0
    traits, choice = phenotype(values.columns.tolist()), {"subset": "tissue=tumour", "exclude": "s7"}
    narrowed, direct = (
        select_samples(load(values, SETS, traits), Settings(**choice)),
        load(values, SETS, traits, **choice),
    )
    assert narrowed.expression.shape == (149, 36)
    pd.testing.assert_frame_equal(narrowed.expression, direct.expression, check_exact=True)
    assert (narrowed.imputed.tolist(), narrowed.gene_sets) == (direct.imputed.tolist(), direct.gene_sets)
    assert (set(narrowed.findings), narrowed.reading) == (set(direct.findings), direct.reading)
    assert select_samples(narrowed, Settings(**choice)).expression.shape == (149, 36)


SCALES = {"log": lambda values: values, "unlogged": np.exp2, "counts": lambda values: np.exp2(values).round()}


@pytest.mark.parametrize("scale", SCALES)
def test_a_training_sample_comes_back_as_stored(write, scale):
    values = SCALES[scale](structured(gaps=0.08))
    values = pd.concat([values, values[3:6].set_axis(NAMES[:3])])
    cohort = select_samples(load(values, SETS), Settings(exclude=("s1", "s2")))
    for batch in (["s0"], ["s9", "s1", "s0"], values.columns):
        for source in (values[batch][::-1], write(values[batch].to_csv()), values[batch].T):
            new = load_new_samples(source, cohort, Settings())
            assert_same(new.expression[["s0"]], cohort.expression[["s0"]])


@pytest.mark.parametrize("scale", SCALES)
def test_a_new_sample_is_the_same_alone_or_in_a_batch(scale):
    values = SCALES[scale](structured(gaps=0.05))
    cohort, later = load(values.iloc[:, :30], SETS), values.iloc[10:, 30:]
    together, alone = load_new_samples(later, cohort, Settings()), load_new_samples(later["s33"], cohort, Settings())
    pd.testing.assert_series_equal(alone.expression["s33"], together.expression["s33"], check_exact=True)
    assert set(together.absent) == set(cohort.expression.index[cohort.expression.index < "g010"])
    assert np.array_equal(together.missing, later.reindex(cohort.expression.index).isna())
    truth = load(SCALES[scale](structured()), SETS).expression.loc[cohort.expression.index, later.columns]
    # Measured values agree but for library sizes, and a seventh are imputed with an error of about 0.35.
    assert np.sqrt(np.mean((together.expression - truth) ** 2)) < 0.2


def test_new_samples_use_the_probe_that_the_cohort_used(write):
    probes = matrix(["1_at", "2_at", "3_at"]) + np.array([[3], [0], [0]])
    cohort = load(probes, {"set": ["MYC"]}, probe_table=write("id,gene\n1_at,MYC\n2_at,MYC\n3_at,TP53\n"))
    new = load_new_samples(pd.DataFrame({"new": [5.0, 9.0, 6.0]}, probes.index), cohort, Settings())
    assert new.expression["new"].to_dict() == {"MYC": 5, "TP53": 6}


@pytest.mark.parametrize(
    ("stored", "new"), [("log", "counts"), ("log", "unlogged"), ("log", "z"), ("counts", "log"), ("unlogged", "log")]
)
def test_another_scale_is_refused(stored, new):
    scales = {**SCALES, "z": lambda values: values.sub(values.mean(axis=1), axis=0)}
    cohort = load(scales[stored](structured().iloc[:, :30]), SETS)
    with pytest.raises(InputError, match="not on the run's scale"):
        load_new_samples(scales[new](structured())[["s35"]], cohort, Settings())


def test_estimated_counts_are_counts_and_rounded_tpms_are_not():
    unlogged = 2 ** (structured() - 2)
    split_reads = np.where(np.arange(len(NAMES))[:, None] % 3, unlogged.round(), unlogged.round(2))
    estimated = pd.DataFrame(split_reads, NAMES, unlogged.columns)
    assert load(estimated, SETS).reading["scale"] == "counts"
    for tpm in unlogged.round(1), unlogged.clip(lower=8):
        assert load(tpm, SETS).reading["scale"] == "unlogged values"


def test_numbers_that_are_not_measurements_do_not_decide_the_scale():
    logged = structured()
    traits = phenotype(logged.columns).assign(**{f"days{at}": 300.0 + 9 * np.arange(40) for at in range(4)})
    weighed = logged.assign(**{"Mol. weight [kDa]": np.linspace(20, 400, len(logged))})
    for expression in weighed, logged.T.join(traits):
        assert_same(load(expression, SETS, traits).expression.loc[NAMES], logged)


def test_logged_and_unlogged_samples_together_are_refused():
    mixed = structured().assign(s3=lambda frame: 2 ** frame["s3"])
    with pytest.raises(InputError, match=r"mix log values \('s0'.*\('s3'\)"):
        load(mixed, SETS)
    assert named(load(mixed, SETS, transform="none").findings, "far from all") == ("s3",)
    assert not load(structured(), SETS).findings
    failed_library = (2 ** structured()).round().assign(s3=np.arange(len(NAMES)) % 3)
    assert load(failed_library, SETS).reading["scale"] == "counts"


@pytest.mark.parametrize("largest", [80, 9000])
def test_an_unknown_annotation_column_never_gets_log_values_logged_again(largest):
    random, genes = np.random.default_rng(0), [f"G{number}" for number in range(150)]
    values = pd.DataFrame(random.normal(8, 2, (150, 6)), genes, list("ABCDEF"))
    with pytest.raises(InputError, match=r"mix log values.*'extra'"):
        load(values.assign(extra=random.uniform(30, largest, 150)), {"set": genes[:20]})
