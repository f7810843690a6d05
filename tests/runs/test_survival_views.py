from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.downstream.screens import ModelSpec, design_of, screen, takes_long, titles
from pathtracer_core.downstream.survival import by_clusters, by_groups, by_pathway, pathways_cox
from pathtracer_core.errors import InputError
from pathtracer_core.figures.outcomes import volcano
from pathtracer_core.figures.survival import risk_times, survival_figure
from pathtracer_core.stats.survival.kaplan_meier import log_rank
from pathtracer_core.stats.survival.splits import SPLITS

NAME = "Simulated prognostic pathway 1"


def own_design(run, cap=None, **changes):
    return design_of(run, ModelSpec(replace(run.settings, **changes), cap))


@pytest.mark.parametrize("split", SPLITS)
@pytest.mark.parametrize("change", [{}, {"cap": 60}, {"subset": ("sex=male",)}])
def test_supervised_curves_show_no_p_beside_their_hazard_ratio(runs, split, change):
    run = runs["superpca"]
    (part,) = by_pathway(run, own_design(run, **change), NAME, split=split).parts.values()
    assert np.isnan(part.test.p)
    assert part.table["p"].isna().all()
    scores = run.layers["scores_cv"].loc[NAME].to_numpy()[part.patients["row"]]
    np.testing.assert_array_equal(part.patients["group"].cat.codes, np.searchsorted(part.cuts, scores))


def test_supervised_clusters_and_models_have_no_p_for_the_scores(runs):
    run = runs["superpca"]
    view = by_clusters(run, own_design(run), run.phenotype["subtype"], run.phenotype["sex"])
    assert view.stratified is None
    assert np.isnan([part.test.p for part in view.parts.values()]).all()
    model = pathways_cox(run, own_design(run, covariates=("age",), interaction="sex"), [NAME])
    assert list(model.terms.index[model.terms["p"].notna()]) == ["age", "sex"]
    assert set(model.table["term"][model.table["p"].notna()]) == {"age", "sex"}
    crossed = core.associate(run.layers["scores_cv"], run.phenotype, survival=run.settings.survival, interaction="sex")
    shown = screen(run, ModelSpec(replace(run.settings, interaction="sex")), "scores")
    np.testing.assert_array_equal(shown["p_interaction"], crossed["p_interaction"])


def test_the_test_over_levels_is_the_stratified_log_rank(runs):
    run = runs["aespca"]
    design, subtype, sex = own_design(run), run.phenotype["subtype"], run.phenotype["sex"]
    expected = log_rank(design.time, design.response, subtype.to_numpy()[design.rows], sex.to_numpy()[design.rows]).p
    assert by_groups(design, subtype, sex).stratified.p == pytest.approx(expected, rel=1e-12)


def test_a_level_without_events_says_so_and_spares_the_rest(runs):
    run = runs["aespca"]
    design, events = own_design(run), run.phenotype["os_event"]
    view = by_pathway(run, design, NAME, within=events)
    assert list(view.comparisons) == ["1"]
    assert any("No events among" in note.text for note in survival_figure(view, "score").layout.annotations)
    with pytest.raises(InputError, match="No level of 'os_event' allows a comparison"):
        by_pathway(run, design, NAME, within=events.where(events == 0))


def test_names_stay_text_and_the_band_encloses_the_curve(runs):
    run = runs["aespca"]
    groups = run.phenotype["sex"].map({"male": "<b>%{x}", "female": "other"})
    figure = survival_figure(by_groups(own_design(run), groups), "<i>title")
    assert not any(markup in figure.to_json(engine="json") for markup in ("\\u003ci\\u003e", "<i>"))
    band, curve = figure.data[:2]
    assert curve.name == "&lt;b&gt;%&#123;x}"
    upper, lower = np.split(np.asarray(band.y), 2)
    assert np.all((lower[::-2] <= curve.y[:-1]) & (curve.y[:-1] <= upper[::2]))


@pytest.mark.parametrize(
    ("end", "column", "expected"),
    [
        (100, "os_months", [0, 24, 48, 72, 96]),
        (4600, "os_days", [0, 1000, 2000, 3000, 4000]),
        (0.7, "t", [0, 0.2, 0.4, 0.6]),
    ],
)
def test_numbers_at_risk_stand_at_round_times(end, column, expected):
    assert risk_times(end, column, most=5).tolist() == expected


def test_a_runs_own_shuffles_are_not_repeated(runs):
    run = runs["aespca"]
    shuffled = replace(run, settings=replace(run.settings, permutations=10**6), pathways=run.pathways.assign(p=0.25))
    own = ModelSpec(shuffled.settings)
    assert not takes_long(shuffled, own, "scores")
    assert (screen(shuffled, own, "scores")["p"] == 0.25).all()
    assert takes_long(shuffled, own.changed(covariates=("age",)), "scores")


def test_distances_from_the_references_get_the_runs_own_test_against_them(runs):
    run = runs["pathtracer"]
    table = screen(run, ModelSpec(replace(run.settings, survival=None, outcome="tissue")), "scores").dropna(
        subset="coef"
    )
    assert len(table) > 1
    np.testing.assert_array_equal(table["p"], run.pathways["p_reference"][table.index])


def test_a_pathway_without_a_component_has_no_curves_and_no_model(runs):
    run = replace(runs["aespca"], layers={"scores": runs["aespca"].scores * 0})
    for draw, pathways in ((by_pathway, NAME), (pathways_cox, [NAME])):
        with pytest.raises(InputError, match="no gene was selected"):
            draw(run, own_design(run), pathways)


def test_only_accessions_gain_their_description(runs):
    described = {"WP195": "IL-1", "WP1": "https://example.org", "hsa04110": "", "Cell cycle 2": "About it"}
    run = replace(runs["aespca"], pathways=pd.DataFrame({"description": described}))
    assert titles(run).tolist() == ["WP195 IL-1", "WP1", "hsa04110", "Cell cycle 2"]


def test_a_crowded_volcano_keeps_its_outliers():
    z = np.random.default_rng(0).standard_normal(16_000)
    tests = pd.DataFrame({"coef": z, "p": np.exp(-(z**2) / 2), "fdr": 1.0, "title": "name"})
    shown = volcano(tests, "slope").data[0].x
    assert len(shown) < 3000
    assert (shown.min(), shown.max()) == (z.min(), z.max())
