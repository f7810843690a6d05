import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.settings import METHOD_NAMES

CASES = [{"method": method} for method in METHOD_NAMES] + [
    {"fit": "published"},
    {"method": "aespca", "components": 2},
    {"method": "pathifier", "min_expression": 6},
]


@pytest.mark.parametrize("form", ["complete", "with gaps", "counts", "a sample twice"])
@pytest.mark.parametrize("options", CASES, ids=str)
def test_a_training_sample_gets_its_score_back_alone_or_in_a_batch(simulated, options, form, tmp_path):
    random, expression = np.random.default_rng(0), simulated.expression
    if form == "with gaps":
        expression = expression.mask(random.random(expression.shape) < 0.03)
    if form == "counts":
        expression = (2**expression * random.uniform(2, 8, expression.shape[1])).round()
    if form == "a sample twice":
        expression = expression.assign(**{expression.columns[3]: expression.iloc[:, 90]})
    sets = dict(list(simulated.gene_sets.items())[:6])
    fitted = core.score(expression, sets, simulated.phenotype, reference="tissue=normal", outcome="age", **options)
    core.save_run(fitted, tmp_path)
    run = core.load_run(tmp_path)
    for columns in ([7], [90, 3, 41], slice(None)):
        batch = expression.iloc[::-1, columns]
        placed = core.project(run, batch)
        # A cross-validated score comes from a fold's model, which by design is not the stored one.
        for name in run.layers.keys() - {"scores_cv"}:
            np.testing.assert_allclose(placed.layers[name], run.layers[name][batch.columns], atol=1e-4)
        assert not placed.far.to_numpy().any()


# Pathifier's least SD is in the units of the values, so it cannot score these at all.
@pytest.mark.parametrize(
    "options", [{"gene_scaling": "none"}, *({"method": name} for name in METHOD_NAMES if name != "pathifier")], ids=str
)
def test_very_small_values_are_placed_like_any_others(simulated, options):
    sets = dict(list(simulated.gene_sets.items())[:3])
    placed = []
    for values in (simulated.expression, simulated.expression * 2.0**-23):
        run = core.score(
            values.iloc[:, :-2], sets, simulated.phenotype, reference="tissue=normal", outcome="age", **options
        )
        placed.append(core.project(run, values))
        own = run.layers["scores"]
        np.testing.assert_allclose(placed[-1].layers["scores"][own.columns], own, atol=1e-5 * own.to_numpy().std())
    usual, small = (each.scores / each.scores.to_numpy().std() for each in placed)
    np.testing.assert_allclose(small, usual, atol=1e-3)  # float32, through a fitted curve
    np.testing.assert_allclose(placed[1].distance, placed[0].distance, atol=1e-3)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_pathway_that_lacks_its_genes_gets_no_score(simulated, runs, method):
    run = runs[method]
    lost, thinned = run.pathways.index[:2]
    weakest = run.pathway_loadings(thinned).abs().sum(axis=1).idxmin()
    placed = core.project(run, simulated.expression.drop([*run.genes(lost), weakest]).iloc[:, :5])
    assert placed.scores.loc[lost].isna().all()
    assert placed.scores.loc[thinned].notna().all()
    assert any(finding.kind == "pathway" and lost in finding.names for finding in placed.findings)


def test_a_sample_unlike_the_cohort_is_flagged(simulated, runs):
    new = simulated.expression.iloc[:, :2].copy()
    spread = simulated.expression.std(axis=1)
    new.iloc[:, 1] += (3 * spread * np.random.default_rng(0).standard_normal(len(new))).astype("float32")
    placed = core.project(runs["pathtracer"], new)
    assert placed.far.mean().round().tolist() == [0, 1]
    assert [finding.names for finding in placed.findings if "farther" in finding.reason] == [(new.columns[1],)]


def test_a_matrix_on_another_scale_is_refused(simulated, runs):
    with pytest.raises(core.InputError, match="scale"):
        core.project(runs["pathtracer"], simulated.expression.iloc[:, :5] * 1000 - 4000)


def test_a_stored_run_remembers_which_probe_stood_for_each_gene(simulated, tmp_path):
    probes = simulated.expression.rename(index="{}_at".format)
    lines = ["probe\tsymbol", *(f"{gene}_at\t{gene}" for gene in simulated.expression.index)]
    (tmp_path / "probes.tsv").write_text("\n".join(lines))
    run = core.aespca(probes, simulated.gene_sets, probe_table=str(tmp_path / "probes.tsv"))
    core.save_run(run, tmp_path / "run")
    placed = core.project(core.load_run(tmp_path / "run"), probes.iloc[:, :2])
    np.testing.assert_allclose(placed.scores, run.scores.iloc[:, :2], atol=1e-4)


@pytest.mark.parametrize("name", ["counts", "shallow", "transcripts", "twice", "many", "weights"])
def test_a_run_of_format_2_places_samples_as_it_did(name, tmp_path):
    """Each run was stored, and its `new.tsv` placed, before size factors, GSVA's plain ECDF and PROGENy's score."""
    with zipfile.ZipFile(Path(__file__).with_name("formats") / "version-2-placing.zip") as archive:
        archive.extractall(tmp_path)
    placed = core.project(tmp_path / name, tmp_path / name / "new.tsv", gene_column="gene")
    np.testing.assert_allclose(placed.scores, pd.read_table(tmp_path / name / "placed.tsv", index_col=0), atol=1e-5)
