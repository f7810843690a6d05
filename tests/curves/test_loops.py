"""The loop test, and the curve that leads a loop. benchmarks/loops.py has the full table of rates."""

import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import pathtracer_core as core
from pathtracer_core.curves.consensus import consensus_curves
from pathtracer_core.curves.hollowness import hollowest_bend
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.methods.pathtracer import method as pathtracer
from pathtracer_core.methods.pathtracer.shapes import references_split
from pathtracer_core.runs.analysis import analyse, change_reference
from pathtracer_core.settings import Settings
from tests.curves import clouds
from tests.curves.cohorts import NORMAL, read, simulated, standardised, study_of, with_samples, with_sets

RING, HORSESHOE = "Simulated closed ring 1", "Simulated loop 1"
TEST = ["hollowness", "p_loop", "fdr_loop"]


def plain_hollowness(points, curves):
    """The definition, without bounds or bisection."""
    k = max(4, points.shape[1] // 15)

    def gap(place):
        return np.sqrt(np.sort(((points.T - place) ** 2).sum(axis=1))[:k].mean())

    ratios = [0]
    for vertices in curves.transpose(0, 2, 1):
        gaps, steps = [gap(vertex) for vertex in vertices], np.linalg.norm(np.diff(vertices, axis=0), axis=1)
        for first, last in zip(*np.triu_indices(len(vertices), 16), strict=True):
            if np.linalg.norm(vertices[last] - vertices[first]) < 0.64 * steps[first:last].sum():
                centre = 0.9 * vertices[first : last + 1].mean(axis=0) + 0.1 * vertices[[first, last]].mean(axis=0)
                ratios.append(gap(centre) / max(gaps[first : last + 1]))
    return max(ratios)


@pytest.mark.slow
@given(st.integers(0, 2**32), st.sampled_from([8, 24, 150]), st.sampled_from([2, 4, 7]), st.sampled_from([0, 3]))
def test_hollowness_is_as_defined(seed, n, dimension, radius):
    rng = np.random.default_rng(seed)
    points, angle = rng.normal(size=(dimension, n)), rng.uniform(0, 5.5, n)
    points[:2] += radius * np.array([np.cos(angle), np.sin(angle)])
    curves = consensus_curves(points, 5.0)
    # The kernel measures in float32, and stops bisecting within 0.1% of the last neighbour.
    assert hollowest_bend(points, curves)[0] == pytest.approx(plain_hollowness(points, curves), rel=1e-3)


def assert_holds_its_level(table):
    assert (table["p_loop"] < 0.05).mean() <= 0.07
    assert (table["shape"] == "loop").mean() <= 0.01


@pytest.mark.parametrize("kind", ["Gaussian", "uniform"])
@pytest.mark.parametrize(
    ("n", "count", "fit"), [(24, 400, "consensus"), (100, 400, "published"), (1000, 100, "consensus")]
)
def test_clouds_like_real_pathways_are_not_loops(brca, kind, n, count, fit):
    assert_holds_its_level(clouds.loop_table(clouds.like(brca, kind), n, count, fit=fit))


@pytest.mark.slow
@pytest.mark.parametrize("kind", clouds.FILLED)
@pytest.mark.parametrize("n", [24, 100])
def test_skewed_and_clustered_clouds_are_not_loops(kind, n):
    assert_holds_its_level(clouds.loop_table(clouds.FILLED[kind], n, 300))


@pytest.mark.slow
@pytest.mark.parametrize("kind", clouds.HOLLOW)
@pytest.mark.parametrize(("n", "power"), [(100, 0.9), (400, 0.98)])
def test_rings_and_horseshoes_are_found_and_told_apart(kind, n, power):
    table = clouds.loop_table(clouds.HOLLOW[kind], n, 150)
    loops = table[table["shape"] == "loop"]
    assert len(loops) >= power * len(table)
    assert (loops["closed"] == (kind == "ring")).mean() >= 0.9


def test_a_horseshoe_is_led_from_the_references_end_to_its_other_end():
    block = standardised(clouds.arc(270, 200, np.random.default_rng(0)))  # samples are in order along it
    for references, sign in (np.arange(200) < 20, 1), (np.arange(200) >= 180, -1):
        groups = pathtracer.prepare(study_of(references))
        fit = pathtracer.revise({"arc": pathtracer.fit(block, groups)}, lambda _: block, groups)["arc"]
        assert fit.columns["shape"] == "loop"
        assert sign * np.corrcoef(fit.layers["pds"], np.arange(200))[0, 1] > 0.98


@pytest.fixture(scope="module")
def run():
    return analyse(simulated(400, 20), Settings(**NORMAL))


def test_a_ring_runs_from_its_references_once_round(run):
    lead = run.trace(RING).curves[0]
    assert lead.closed
    assert not run.trace(HORSESHOE).curves[0].closed
    np.testing.assert_array_equal(lead.vertices[[0, -1]], [lead.reference_point] * 2)
    assert lead.reference_position == lead.vertex_positions[0] == 0
    pds = run.layers["pds"].loc[RING]
    assert np.minimum(pds, 1 - pds)[run.references].max() < 0.1
    assert np.histogram(pds[~run.references], 8, (0, 1))[0].min() > 10
    assert not run.pathways.at[RING, "references_split"]


def test_a_loops_own_curve_leaves_pts_alone(run):
    groups = pathtracer.prepare(study_of(run.references))
    for name in RING, HORSESHOE:
        before = pathtracer.fit(run.block(name), groups)
        assert len(run.trace(name).curves) == len(before.model["vertices"]) + 1
        for layer in "scores", "pts_low", "pts_high":
            np.testing.assert_array_equal(run.layers[layer].loc[name], before.layers[layer].astype(np.float32))


def test_loops_survive_storage_projection_and_another_reference(run, tmp_path):
    core.save_run(run, tmp_path)
    stored = core.load_run(tmp_path)
    assert stored.loops_tested
    assert stored.trace(RING).curves[0].closed
    pd.testing.assert_frame_equal(stored.pathways, run.pathways)
    placed = core.project(stored, run.cohort.expression.iloc[:, :30])
    for name, layer in placed.layers.items():
        np.testing.assert_allclose(layer, run.layers[name].iloc[:, :30], atol=1e-5)  # stored as float32
    there = change_reference(stored, "subtype=B")
    assert there.pathways[TEST].equals(run.pathways[TEST])
    assert not np.allclose(there.layers["pds"].loc[RING], run.layers["pds"].loc[RING], atol=0.01)
    back = change_reference(there, "tissue=normal")
    assert all(back.layers[name].equals(layer) for name, layer in run.layers.items())


@pytest.mark.slow
@pytest.mark.parametrize("fit", ["consensus", "published"])
def test_the_test_ignores_the_order_of_samples(run, fit):
    settings, order = Settings(**NORMAL, fit=fit), np.random.default_rng(0).permutation(400)
    first, second = analyse(run.cohort, settings), analyse(with_samples(run.cohort, order), settings)
    # float32 sums round differently; p far in the tail magnifies that.
    np.testing.assert_allclose(first.pathways["hollowness"], second.pathways["hollowness"], rtol=1e-4)
    np.testing.assert_allclose(first.pathways["p_loop"], second.pathways["p_loop"], rtol=0.01)
    assert (first.pathways["shape"] == "loop").equals(run.pathways["shape"] == "loop")
    if fit == "consensus":
        np.testing.assert_allclose(first.layers["pds"], second.layers["pds"][first.samples], atol=1e-3)


def test_p_does_not_depend_on_the_other_pathways(run):
    alone = analyse(with_sets(run.cohort, [HORSESHOE]), run.settings)
    assert alone.pathways.at[HORSESHOE, "p_loop"] == run.pathways.at[HORSESHOE, "p_loop"]


@pytest.mark.slow
def test_a_run_of_format_1_is_never_read_as_tested(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[1] / "runs/formats/version-1.zip") as archive:
        archive.extractall(tmp_path)
    old = {folder: core.load_run(folder) for folder in tmp_path.iterdir()}
    assert not any(run.loops_tested for run in old.values())
    called = 0
    for folder, run in old.items():
        if run.method.finds_loops:
            loops = read(folder / "pathways.tsv")["shape"] == "loop"
            called += loops.sum()
            assert (run.pathways["shape"][loops] == "fold").all()
            assert run.pathways[TEST].isna().all(axis=None)
            assert "hollow" not in methods_paragraph(run)
            changed = change_reference(run, run.settings.reference)
            assert changed.loops_tested or "loop" not in set(changed.pathways["shape"])
    assert called


@pytest.mark.parametrize(
    ("counts", "split"),
    [((60, 3, 37), True), ((95, 0, 5), False), ((25, 50, 25), False), ((4, 0, 1), False), ((3, 0, 2), True)],
)
def test_references_are_split_when_both_ends_hold_them_and_the_middle_does_not(counts, split):
    assert references_split(np.repeat([0.1, 0.5, 0.9], counts)) == split


def test_brca_has_folds_with_split_references_and_no_loop(brca):
    table = analyse(
        with_sets(brca, [*list(brca.gene_sets)[::8], "RA biosynthesis pathway"]), Settings(**NORMAL)
    ).pathways
    assert "loop" not in set(table["shape"])
    assert table.loc["RA biosynthesis pathway", ["shape", "references_split"]].tolist() == ["fold", True]


def test_unscaled_genes_are_only_centred(run):
    unscaled = analyse(with_sets(run.cohort, [RING]), replace(run.settings, gene_scaling="none"))
    values = run.cohort.expression.loc[run.genes(RING)].to_numpy()
    np.testing.assert_allclose(unscaled.block(RING), values - values.mean(axis=1, keepdims=True), atol=1e-5)  # float32
    assert "centred but not scaled" in methods_paragraph(unscaled)
    assert "hollow" in methods_paragraph(unscaled)
    model = core.PathTracer({RING: run.genes(RING)}, reference="normal", gene_scaling="none", gene_ids="exact")
    scores = model.fit(run.cohort.expression.T, run.phenotype["tissue"]).transform(run.cohort.expression.T)
    np.testing.assert_allclose(scores[:, 0], unscaled.scores.loc[RING], atol=1e-5)


def liver(shared, n, gene_sets, **options):
    folder, sets = shared / f"data/cohorts/liver_clock_{n}", shared / "data/gene_sets" / gene_sets
    return core.pathtracer(
        folder / "expression.tsv.gz", sets, folder / "phenotype.tsv", reference="phase=rest", **options
    )


@pytest.mark.parametrize("n", [24, 48])
def test_the_circadian_clock_is_a_ring_that_tells_the_hour(shared, n):
    run = liver(shared, n, "core_clock.gmt")
    assert run.pathways.at["Core clock", "shape"] == "loop"
    assert run.trace("Core clock").curves[0].closed
    place, hour = run.layers["pds"].loc["Core clock"], run.phenotype["hour_of_day"] / 24
    # Expression alone cannot say which way round time goes.
    agreement = max(abs(np.exp(2j * np.pi * (way * place - hour)).mean()) for way in (1, -1))
    print(f"p = {run.pathways.at['Core clock', 'p_loop']:.2g}, agreement with the hour {agreement:.3f}")
    assert agreement >= 0.85


def test_without_gene_scaling_the_clock_stands_out_of_reactome(shared):
    table = liver(shared, 48, "reactome_2026.gmt", gene_scaling="none").pathways.nlargest(5, "hollowness")
    print(table[TEST])
    assert table.at["Circadian clock", "fdr_loop"] < 0.05
