import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from benchmarks.batch_correction import LAYOUTS, planted
from pathtracer_core.cli import main
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.inputs.loading import select_samples
from pathtracer_core.inputs.preprocessing.correction import batch_shifts, uncorrected
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings

OPTIONS = {"reference": "tissue=normal", "correct_batch": "lab"}


def in_batches(simulated, layout="unbalanced"):
    values, batches = planted(simulated.expression, (simulated.phenotype["tissue"] == "normal").to_numpy(), layout)
    return values, simulated.gene_sets, simulated.phenotype.assign(lab=batches)


@pytest.fixture(scope="module")
def inputs(simulated):
    return in_batches(simulated)


@pytest.fixture(scope="module")
def run(inputs):
    return core.pathtracer(*inputs, **OPTIONS)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("method", ["pathtracer", "aespca", "gsva"])
def test_corrected_scores_return_to_the_clean_ones(simulated, runs, method, layout):
    before, after = (
        core.score(*in_batches(simulated, layout), method=method, reference="tissue=normal", correct_batch=column)
        .scores.corrwith(runs[method].scores, axis=1)
        .abs()  # A component's sign follows its loadings' sum, which may be near 0.
        .median()
        for column in (None, "lab")
    )
    assert after >= max(0.9, before + 0.03)


def test_large_effects_get_the_least_squares_shifts_and_noise_gets_none():
    random = np.random.default_rng(0)
    batches, kept = pd.Series(np.repeat([*"abc"], 20)), (np.arange(60) < 15) | (np.arange(60) % 10 == 0)
    terms = np.column_stack([pd.get_dummies(batches), kept]).astype(float)
    noise = random.normal(size=(2000, 60))
    values = noise + random.normal(0, 10, (2000, 4)) @ terms.T
    fitted = np.linalg.lstsq(terms, values.T)[0][:3].T  # as limma's removeBatchEffect fits them
    # Shrinkage takes a thousandth of shifts this large, and all of one within a standard error, 0.2, of zero.
    np.testing.assert_allclose(batch_shifts(values, batches, kept), fitted - fitted.mean(axis=1)[:, None], atol=0.2)
    assert batch_shifts(noise, batches, kept).std() < 0.02
    gapped = np.where(random.random(values.shape) < 0.1, np.nan, values)
    assert np.corrcoef(batch_shifts(gapped, batches, kept)[:, 0], fitted[:, 0] - fitted.mean(axis=1))[0, 1] > 0.99


def test_tests_allow_for_the_column_whatever_its_name(run, inputs):
    assert "references allows for the 3 batches in 'lab'" in " ".join(map(str, run.findings))
    assert core.groups(run, "sex", batch="none").design.batches.name == "lab"
    later = inputs[2].drop(columns="lab")
    notes = core.associate(run, later, survival="os_months,os_event").attrs["findings"]
    assert "allows for the 3 batches in 'lab'" in " ".join(map(str, notes))
    assert "3 batches (lab) were removed" in methods_paragraph(run)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "tissue=normal", "correct_batch": "site"}, "reference group cannot be told from .* 'site'"),
        ({"correct_batch": "site"}, "normal tissue cannot be told"),
        ({"correct_batch": "patient"}, "two samples each"),
        ({"correct_batch": "lab", "subset": "lab=B2"}, "at least two batches"),
        ({"correct_batch": "labs"}, "no column 'labs'"),
    ],
)
def test_refusals(inputs, options, message):
    values, sets, phenotype = inputs
    site = phenotype["tissue"].map({"normal": "X"}).fillna(phenotype["lab"])
    with pytest.raises(core.InputError, match=message) as refusal:
        core.zscore(values, sets, phenotype.assign(site=site), **options)
    assert refusal.value.setting == "correct_batch"


def test_the_command_stores_the_correction(run, inputs, tmp_path):
    values, _, phenotype = inputs
    values.to_csv(tmp_path / "x.csv"), phenotype.to_csv(tmp_path / "p.csv")
    (tmp_path / "sets.gmt").write_text(
        "".join("\t".join([name, "", *found.genes]) + "\n" for name, found in run.cohort.gene_sets.items())
    )
    files = {"expression": "x.csv", "phenotype": "p.csv", "gene-sets": "sets.gmt", "out": "run"}
    flags = [f"--{role}={tmp_path / name}" for role, name in files.items()]
    assert main(["run", *flags, "--reference=tissue=normal", "--correct-batch=lab"]) == 0
    stored = core.load_run(tmp_path / "run")
    np.testing.assert_allclose(stored.cohort.expression, run.cohort.expression, atol=1e-5)
    np.testing.assert_allclose(
        uncorrected(stored.cohort).expression, values.loc[run.cohort.expression.index], atol=1e-5
    )
    np.testing.assert_allclose(core.project(stored, values.iloc[:, :3]).scores, stored.scores.iloc[:, :3], atol=1e-4)


def test_a_derived_run_is_corrected_afresh(run, inputs):
    other = core.change_reference(run, "sex=female")
    direct = core.pathtracer(*inputs, reference="sex=female", correct_batch="lab")
    np.testing.assert_allclose(other.cohort.expression, direct.cohort.expression, atol=1e-4)
    assert other.cohort.findings == direct.cohort.findings
    settings = Settings(method="zscore", subset=("sex=female",), **OPTIONS)
    fewer = analyse(select_samples(run.cohort, settings), settings)
    np.testing.assert_allclose(fewer.scores, core.zscore(*inputs, subset="sex=female", **OPTIONS).scores, atol=1e-3)


def test_a_new_sample_is_corrected_only_if_it_is_in_one_of_the_runs_batches(simulated, inputs):
    values, sets, phenotype = inputs
    new = phenotype.index[phenotype["lab"] == "B3"][:6]
    run = core.zscore(values.drop(columns=new), sets, phenotype, **OPTIONS)
    clean = simulated.expression.loc[run.cohort.expression.index, new]

    def error(table):
        placed = core.project(run, values[new], table)
        return (placed.expression - clean).std().mean(), " ".join(map(str, placed.findings))

    (named, notes), (unnamed, warning), (misnamed, _) = map(error, (phenotype, None, phenotype.assign(lab="B1")))
    assert named < 0.7 * unnamed
    assert misnamed == unnamed
    assert "not corrected" not in notes
    assert "6 samples not corrected for batch" in warning
