"""Both PathTracer fits beside the published recipe on R's princurve, with each kind of machine code.

Scoring runs from the matrix in memory to the finished table, PCA and null included. The whole command runs from
gzip to written tables, and is set against R's scoring alone.
"""

import argparse
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.common import GENE_SETS, PROCESSORS, afresh, cohort_files, peak_gigabytes, time_command, timed
from benchmarks.curves import forget_loop_nulls, run_r, sample_by_size
from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from tests.cohorts import write_cohort

SETTINGS = Settings(reference="tissue=normal", gene_ids="exact")
#: A simulated cohort with as many samples and pathways as the PathTracer paper's.
PAPER_SIZE = "paper-size"


def input_files(name: str, folder: Path) -> dict[str, Path]:
    """By the command line's names for them."""
    if name != PAPER_SIZE:
        expression, phenotype = cohort_files(name)
        return {"expression": expression, "gene-sets": GENE_SETS / "reactome_2026.gmt", "phenotype": phenotype}
    return write_cohort(simulate_cohort(2115, 1288), folder, "matrix.tsv.gz", "%.4g")


def read(files: dict[str, Path]) -> Cohort:
    return load_cohort(files["expression"], files["gene-sets"], files["phenotype"], SETTINGS)


def time_r(cohort: Cohort, files: dict[str, Path], n_pathways: int, cores: int) -> float:
    """R's seconds for all pathways, scaled up from a sample of them."""
    total, sets = (
        len(sample_by_size(cohort.gene_sets, len(cohort.gene_sets))),
        sample_by_size(cohort.gene_sets, n_pathways),
    )
    count, wall, cpu = map(float, run_r("pathtracer.R", (files["expression"], files["phenotype"]), sets, cores))
    # A short run ends with a core idle, which the whole job would not: credit R with the better of the two.
    seconds = min(wall, cpu / cores) * total / count
    print(f"R, {cores} cores: {seconds:.0f} s for {total:,} pathways, timed on {count:.0f} of them", flush=True)
    return seconds


def time_scoring(cohort: Cohort, fit: str, cores: int, repeats: int) -> float:
    settings = replace(SETTINGS, fit=fit)
    analyse(replace(cohort, gene_sets=sample_by_size(cohort.gene_sets, 8)), settings)  # compiles or loads kernels

    def score() -> None:
        forget_loop_nulls()
        analyse(replace(cohort), settings, workers=cores)  # a copy has none of the cohort's look-ups cached

    return timed(score, repeats)[0]


def compare_gseapy(cohort: Cohort, cores: int, ours: float) -> None:
    import gseapy

    sets = {name: list(found.genes) for name, found in cohort.gene_sets.items()}
    for method in (gseapy.ssgsea, gseapy.gsva):
        seconds, _ = timed(partial(method, cohort.expression, sets, min_size=10, max_size=10_000, threads=cores))
        print(f"GSEApy {method.__name__}: {seconds:.0f} s, {seconds / ours:.0f} times the consensus fit's", flush=True)


def time_ours(files: dict[str, Path], r_seconds: float, processor: str, arguments: argparse.Namespace) -> None:
    cores, repeats, cohort, scoring = arguments.cores, arguments.repeats, read(files), {}
    for fit in "consensus", "published":
        scoring[fit], alone = (time_scoring(cohort, fit, threads, repeats) for threads in (cores, 1))
        whole = time_command({**files, "reference": SETTINGS.reference, "fit": fit, "workers": cores}, repeats)
        print(
            f"{processor}, {fit}: scoring {scoring[fit]:.2f} s, {r_seconds / scoring[fit]:.0f} times faster than R "
            f"(target 200) and {alone / scoring[fit]:.2f} times one thread; "
            f"the command {whole:.2f} s, {r_seconds / whole:.0f} times (80; 40 on tcga_luad)",
            flush=True,
        )
    print(f"Peak memory, reading included: {peak_gigabytes():.2f} GB (limit 1)")
    if arguments.gseapy:
        compare_gseapy(cohort, cores, scoring["consensus"])


def compare(files: dict[str, Path], arguments: argparse.Namespace) -> None:
    r_seconds = time_r(read(files), files, arguments.r_pathways, arguments.cores)
    for processor, environment in PROCESSORS.items():
        afresh(partial(time_ours, files, r_seconds, processor, arguments), environment)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohort", default="tcga_brca", choices=("tcga_brca", "tcga_luad", PAPER_SIZE))
    parser.add_argument("--r-pathways", type=int, default=200, metavar="N", help="how many pathways R is timed on")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--gseapy", action="store_true", help="time its ssGSEA and GSVA too (pip install gseapy)")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        compare(input_files(arguments.cohort, Path(folder)), arguments)


if __name__ == "__main__":
    main()
