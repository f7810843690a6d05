"""The published PathTracer fit and Pathifier against R's results."""

from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.methods.pathifier import method as pathifier
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from tests.curves.cohorts import NORMAL, correlations, read, real_cohort, with_sets

PUBLISHED = Settings(**NORMAL, fit="published", transform="none")
PATHIFIER = Settings(**NORMAL, method="pathifier", min_expression=4, min_sd=0.2254)
FIXTURES = Path(__file__).parent / "fixtures"


def bundled_cohort(settings, pathways):
    data = Path(str(files("pathtracer_core.data")))
    folder = data / "endometrial"
    cohort = load_cohort(folder / "rna.tsv.gz", data / "gene_sets/hallmark.gmt", folder / "phenotype.tsv", settings)
    return with_sets(cohort, pathways)


def test_published_fit_matches_princurve_on_the_bundled_cohort():
    expected = pd.read_csv(FIXTURES / "princurve.tsv", sep="\t")
    run = analyse(bundled_cohort(PUBLISHED, expected["pathway"].unique()), PUBLISHED)
    for layer, column in ("scores", "pts"), ("pds", "pds"):
        theirs = expected.pivot(index="pathway", columns="sample", values=column)
        assert correlations(run.layers[layer], theirs).min() >= 0.999


@pytest.mark.slow
def test_pathifier_matches_r_on_the_bundled_cohort(monkeypatch):
    scores, table = read(FIXTURES / "pathifier_scores.tsv"), read(FIXTURES / "pathifier_pathways.tsv")
    resamples = np.loadtxt(FIXTURES / "pathifier_resamples.tsv", int) - 1
    monkeypatch.setattr(pathifier, "draw_resamples", lambda groups: resamples)
    settings = replace(PATHIFIER, min_sd=0.4, transform="none")
    cohort = bundled_cohort(settings, table.index)
    plain, pruned = (analyse(cohort, replace(settings, stabilise=stabilise)) for stabilise in (False, True))
    for run, column in (plain, "plain"), (pruned, "pruned"):
        agreement = correlations(run.scores, scores.pivot(columns="sample", values=column))
        print(f"{column}: least r {agreement.min():.5f}")
        assert agreement.min(skipna=False) >= 0.999
    assert plain.pathways["n_components"].to_dict() == table["components_taken"].to_dict()
    kept = {name: ",".join(map(str, pruned.trace(name).component_numbers)) for name in table.index}
    assert kept == table["components_kept"].to_dict()
    # A resample's curve may stop a round earlier or later than R's.
    assert (pruned.pathways["instability_before"] - table["instability_before"]).abs().max(skipna=False) < 0.005


def test_published_fit_matches_the_authors_code_on_brca(shared, brca):
    """R's scores are stored for every eighth pathway."""
    pts, pds, table = (
        read(shared / f"reference/pathtracer_brca_{n}") for n in ("pts.tsv.gz", "pds.tsv.gz", "pathways.tsv")
    )
    run = analyse(with_sets(brca, pts.index), PUBLISHED)
    agreement = np.minimum(correlations(run.scores, pts), correlations(run.layers["pds"], pds))
    print(f"r >= 0.999 for both PTS and PDS: {(agreement >= 0.999).mean():.1%}; least r {agreement.min():.3f}")
    assert (agreement >= 0.999).mean() >= 0.95

    ours, theirs = run.pathways.loc[pts.index], table.loc[pts.index]
    # Scores that agree to r = 0.999 still swap a few ranks. R flips an AUC under 0.5.
    assert (np.maximum(ours["auc"], 1 - ours["auc"]) - theirs["auc"]).abs().quantile(0.9) < 0.002
    assert np.log10(ours["p_reference"] / theirs["p_wilcoxon"]).abs().quantile(0.9) < 0.5
    assert (ours["r_pts_pds"] - theirs["r_pts_pds"]).abs().quantile(0.9) < 0.005


@pytest.fixture(scope="module")
def sheffer(shared):
    return real_cohort(shared, "sheffer_colon", "sheffer_20.gmt")


def test_pathifier_matches_r_without_pruning(shared, sheffer):
    run = analyse(sheffer, PATHIFIER)
    agreement = correlations(run.scores, read(shared / "reference/pathifier_sheffer_pds_plain.tsv"))
    print(f"r >= 0.99 in {(agreement >= 0.99).sum()} of 20; least r {agreement.min():.4f}")
    assert (agreement >= 0.99).sum() >= 18
    taken = read(shared / "reference/pathifier_sheffer_pathways.tsv")["components_taken"]
    assert run.pathways["n_components"].to_dict() == taken.to_dict()


def test_pathifier_matches_r_with_pruning_on_the_same_resamples(shared, sheffer, monkeypatch):
    lines = (shared / "reference/pathifier_sheffer_resamples.tsv").read_text().splitlines()
    resamples = np.array([sheffer.expression.columns.get_indexer(line.split()) for line in lines])
    monkeypatch.setattr(pathifier, "draw_resamples", lambda groups: resamples)
    run = analyse(sheffer, replace(PATHIFIER, stabilise=True))
    table = read(shared / "reference/pathifier_sheffer_pathways.tsv")
    agreement = correlations(run.scores, read(shared / "reference/pathifier_sheffer_pds_stable.tsv"))
    same = [",".join(map(str, run.trace(n).component_numbers)) == kept for n, kept in table["components_kept"].items()]
    print(f"r >= 0.99 in {(agreement >= 0.99).sum()} of 20; least r {agreement.min():.4f}; same components {sum(same)}")
    assert (agreement >= 0.99).sum() >= 18
    assert sum(same) >= 18
    # One resample in a hundred that tips into another optimum moves the mean SD by about this much.
    assert (run.pathways["instability_before"] - table["instability_before"]).abs().max(skipna=False) < 0.005
