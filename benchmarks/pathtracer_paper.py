"""Figures 2 and 3 and table 1 of Nygård et al. (2019), remade on TCGA through the dashboard.

Prints the tables of docs/pathtracer-paper.md and writes its images. Needs Chromium.
"""

import argparse
import io
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from PIL import Image

import pathtracer_core as core
from benchmarks.common import CHECKOUT, COHORTS, GENE_SETS, cohort_files
from pathtracer_core.downstream.clusters import Clustering, chosen_part, cut_samples
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.loops.scores import (
    LOW_CORRELATIONS,
    correlation_summary,
    cox_p_values,
    cox_shares,
    trait_correlations,
)
from pathtracer_core.downstream.screens import ModelSpec, design_of
from pathtracer_core.figures.heatmap.figure import stated_p
from pathtracer_core.figures.theme import format_p
from pathtracer_core.modelling.survival_groups import survival_by_group
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import signature_score
from tests.browser.dashboard import Dashboard, chromium
from tests.serving import serving

FITS = ("consensus", "published")
PATHWAYS = ("Cell Cycle", "DNA Repair")
#: Numbered, so that every figure has them in the paper's order.
SUBTYPES = {"Normal-like": "1 Normal-like", "LumA": "2 LumA", "LumB": "3 LumB", "Her2": "4 Her2", "Basal": "5 Basal"}
TUMOURS = "tissue=tumour"
IMAGES = CHECKOUT / "docs" / "images"


@dataclass(frozen=True)
class Analysis:
    name: str
    cohort: str
    reference: str
    subset: tuple[str, ...]
    #: The paper's filter and number of clusters.
    least_auc: float
    k: int
    tracks: tuple[str, ...]
    #: The endpoints of the Kaplan-Meier curves and of table 1.
    by_cluster: str
    overall: str


_BRCA = Analysis(
    "brca", "tcga_brca", "tissue=normal", (), 0.98, 6, ("tissue", "pam50", "er_ihc", "tp53_status"),
    "dss_months,dss_event", "os_months,os_event",
)  # fmt: skip
ANALYSES = (
    _BRCA,
    Analysis("luad", "tcga_luad", "tissue=normal", (), 0.98, 6, ("tissue", "stage", "sex"), *["os_days,os_event"] * 2),
    replace(
        _BRCA,
        name="tp53",
        reference="tp53_status=wild-type",
        subset=(TUMOURS,),
        least_auc=0.7,
        k=5,
        tracks=("tp53_status", "pam50", "er_ihc"),
    ),
)


def phenotype_with_severity(cohort: str) -> pd.DataFrame:
    """With one more column: normal tissue, then the subtypes or the stages."""
    table = pd.read_csv(COHORTS / cohort / "phenotype.tsv", sep="\t", index_col=0)
    tumours = table["pam50"].map(SUBTYPES) if "pam50" in table else "stage " + table["stage"]
    return table.assign(severity=tumours.mask(table["tissue"] == "normal", "0 normal"))


def stored_run(analysis: Analysis, fit: Any, data_dir: Path) -> Run:
    folder = data_dir / "runs" / f"{analysis.name}-{fit}"
    if not folder.exists():
        inputs = (
            cohort_files(analysis.cohort)[0],
            GENE_SETS / "reactome_2026.gmt",
            phenotype_with_severity(analysis.cohort),
        )
        core.save_run(core.pathtracer(*inputs, reference=analysis.reference, subset=analysis.subset, fit=fit), folder)
    return core.load_run(folder)


def _survival(run: Run, endpoint: str, only: tuple[str, ...] = ()) -> ModelSpec:
    return ModelSpec(replace(run.settings, survival=endpoint, subset=only))


def loops(run: Run, analysis: Analysis) -> dict[str, str]:
    table = run.pathways
    under = {f"r under {limit}": f"{(table['r_pts_pds'] < limit).sum():,}" for limit in LOW_CORRELATIONS}
    shapes = {shape: f"{(table['shape'] == shape).sum():,}" for shape in ("loop", "fold", "two-sided")}
    return {"Samples": f"{len(run.samples):,}", "Pathways": f"{len(table):,}", **under, **shapes}


def figure_2(run: Run, analysis: Analysis) -> dict[str, str]:
    how = Clustering(least_auc=analysis.least_auc)
    clusters, references = cut_samples(run, how, analysis.k), run.references
    theirs = clusters == clusters[references].mode()[0]
    design = design_of(run, _survival(run, analysis.by_cluster))
    return {
        "Pathways over the AUC": f"{len(chosen_part(run, how).rows):,}",
        "References in their main cluster": f"{theirs[references].sum()} of {references.sum()}",  # type: ignore[union-attr]
        "Others in that cluster": str(theirs.sum() - theirs[references].sum()),
        **{name: stated_p(p) for name, p in track_tests(run, how, analysis.k, analysis.tracks)["p"].items()},
        "Log-rank p": format_p(survival_by_group(design, clusters).test.p),
        "Events": str(int(design.response.sum())),
    }


def figure_3a(run: Run, analysis: Analysis) -> dict[str, str]:
    proliferation, cells = signature_score(run.cohort.expression).score, {}
    for label, only in ("all samples", ()), ("tumours", (TUMOURS,)):
        for score, row in correlation_summary(trait_correlations(run, proliferation, only)).iterrows():
            cells[f"{score}, {label}"] = f"{row['median']:.2f} ({row['median_size']:.2f})"
    return cells


def figure_3c(run: Run, analysis: Analysis) -> dict[str, str]:
    medians = {
        f"{name}, {run.method.layers[layer]}": run.layers[layer].loc[name].groupby(run.phenotype["severity"]).median()
        for name in PATHWAYS
        for layer in ("scores", "pds")
    }
    return {name: " ".join(f"{value:.2f}" for value in values) for name, values in medians.items()}


def table_1(run: Run, analysis: Analysis) -> dict[str, str]:
    asked = _survival(run, analysis.overall, (TUMOURS,))
    shares, design = cox_shares(cox_p_values(run, asked)).drop(columns="ratio"), design_of(run, asked)
    rows = {f"{limit:.5f}".rstrip("0"): " / ".join(f"{v:.3f}" for v in row) for limit, row in shares.iterrows()}
    return {"Patients (events)": f"{len(design.rows):,} ({int(design.response.sum())})", **rows}


def print_tables(runs: dict[tuple[Analysis, str], Run]) -> None:
    for measure in loops, figure_2, figure_3a, figure_3c, table_1:
        cells = {f"{analysis.name}, {fit}": measure(run, analysis) for (analysis, fit), run in runs.items()}
        table = pd.DataFrame(cells).fillna("–")
        lines = [["", *table.columns], ["---"] * (1 + table.shape[1]), *table.itertuples()]
        print(f"\n{measure.__name__}\n", *(f"| {' | '.join(line)} |" for line in lines), sep="\n", flush=True)


def _saved(dashboard: Dashboard, page: str, query: dict[str, Any], *panels: str) -> list[Image.Image]:
    """Figures as their Download menus give them, at the size they have on the page."""
    dashboard.open(f"{page}?{urlencode(query, doseq=True)}")
    return [Image.open(io.BytesIO(dashboard.download(name, "png"))).convert("RGB").reduce(3) for name in panels]


def _write(name: str, rows: list[list[Image.Image]]) -> None:
    gap, heights = 16, [max(image.height for image in row) for row in rows]
    width = max(sum(image.width + gap for image in row) for row in rows) - gap
    sheet, top = Image.new("RGB", (width, sum(heights) + gap * (len(rows) - 1)), "white"), 0
    for row, height in zip(rows, heights, strict=True):
        left = 0
        for image in row:
            sheet.paste(image, (left, top + (height - image.height) // 2))
            left += image.width + gap
        top += height + gap
    sheet.quantize(256, Image.Quantize.FASTOCTREE).save(IMAGES / f"paper-{name}.png", optimize=True)


def write_images(dashboard: Dashboard, analysis: Analysis) -> None:
    run = f"/runs/{analysis.name}-{FITS[0]}"
    clusters = {"auc": analysis.least_auc, "top": "", "k": analysis.k}
    heatmap = _saved(dashboard, f"{run}/heatmap", {**clusters, "tracks": analysis.tracks}, "heatmap")
    by_cluster = {**clusters, "by": "clusters", "outcome": f"survival:{analysis.by_cluster}"}
    _write(f"2-{analysis.name}", [heatmap + _saved(dashboard, f"{run}/survival", by_cluster, "kaplan-meier")])
    comparison = {"part": "scores", "only": TUMOURS, "outcome": f"survival:{analysis.overall}"}
    rows = [_saved(dashboard, f"{run}/loops", comparison, "trait-correlations", "cox-shares")]
    for name in PATHWAYS:
        coloured = {"name": name, "colour": "column:severity"}
        rows.append(_saved(dashboard, f"{run}/pathway", coloured, "curve", "scores-by-group"))
    _write(f"3-{analysis.name}", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data-dir", type=Path, help="keep the runs here, and use those that are there already")
    parser.add_argument("--no-images", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        data_dir = arguments.data_dir or Path(scratch)
        print_tables({(analysis, fit): stored_run(analysis, fit, data_dir) for analysis in ANALYSES for fit in FITS})
        if not arguments.no_images:
            IMAGES.mkdir(exist_ok=True)
            with serving(data_dir) as server, chromium() as browser:
                dashboard = Dashboard(browser, server.url)
                for analysis in ANALYSES:
                    write_images(dashboard, analysis)


if __name__ == "__main__":
    main()
