"""What the PathTracer paper found on METABRIC, on TCGA-BRCA and every sixth Reactome pathway."""

import pandas as pd
import pytest
from scipy.stats.contingency import association

import pathtracer_core as core
from pathtracer_core.downstream.clusters import Clustering, cut_samples
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.loops.scores import PDS, PTS, trait_correlations
from pathtracer_core.stats.comparison import signature_score

FIGURE_2 = Clustering(least_auc=0.98)


@pytest.fixture(scope="module")
def run(shared, tmp_path_factory):
    lines = (shared / "data/gene_sets/reactome_2026.gmt").read_text().splitlines()
    sets = tmp_path_factory.mktemp("sets") / "some.gmt"
    sets.write_text("\n".join(line for at, line in enumerate(lines) if at % 6 == 0 or line.startswith("Cell Cycle\t")))
    cohort = shared / "data/cohorts/tcga_brca"
    return core.pathtracer(cohort / "expression.tsv.gz", sets, cohort / "phenotype.tsv", reference="tissue=normal")


def test_normals_cluster_together(run):
    clusters, normal = cut_samples(run, FIGURE_2, 6), run.phenotype["tissue"] == "normal"
    theirs = clusters == clusters[normal].mode()[0]
    # In the paper, 140 of 144 normals share a cluster of 158.
    assert theirs[normal].mean() > 0.9
    assert normal[theirs].mean() > 0.75


def test_clusters_follow_pam50(run):
    assert track_tests(run, FIGURE_2, 6, ["pam50"]).at["pam50", "p"] < 0.001  # the least that simulated tables show
    counts = pd.crosstab(cut_samples(run, FIGURE_2, 6), run.phenotype["pam50"])
    assert association(counts) > 0.3  # Cramér's V: a strong association by Cohen's rule for 4 degrees of freedom
    assert counts["Basal"].idxmax() != counts["LumA"].idxmax()


def test_cell_cycle_rises_with_the_severity_of_the_subtype(run):
    groups = run.phenotype["pam50"].mask(run.phenotype["tissue"] == "normal", "normal")
    medians = run.scores.loc["Cell Cycle"].groupby(groups).median().sort_values()
    assert medians.index.tolist() == ["normal", "Normal-like", "LumA", "LumB", "Her2", "Basal"]


def test_pts_follows_proliferation_better_than_pds(run):
    signature = signature_score(run.cohort.expression)
    assert signature.missing == ()
    medians = trait_correlations(run, signature.score).median()
    assert medians[PTS] > medians[PDS]
