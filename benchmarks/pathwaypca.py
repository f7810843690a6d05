"""AES-PCA and SuperPCA beside R's pathwayPCA, core for core; then both on TCGA-BRCA with all of Reactome.

python -m benchmarks.pathwaypca [--every N] [--only ovarian|brca]
"""

import argparse
import gc
import shutil
import subprocess
import time
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.common import GENE_SETS, cohort_files
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings

WIKIPATHWAYS = GENE_SETS / "wikipathways_2018.gmt"
#: Method, cohort, and how many times faster than R it has to be.
JOBS = {
    "ovarian": (
        ("aespca", "ovarian_proteome", 30),
        ("aespca", "ovarian_cnv", 30),
        ("superpca", "ovarian_proteome", 20),
    ),
    "luad": (("aespca", "tcga_luad", 30), ("superpca", "tcga_luad", 20)),
}
SURVIVAL = {
    "ovarian_proteome": "os_days,os_event",
    "ovarian_cnv": "os_days,os_event",
    "tcga_luad": "os_days,os_event",
}
HOW_TO_INSTALL = """R cannot load pathwayPCA, so only our own times follow. To compare, run in R:
    install.packages("BiocManager"); BiocManager::install("pathwayPCA")
or set R_LIBS to a library that holds it."""


def r_is_ready() -> bool:
    command = ["Rscript", "-e", "library(pathwayPCA)"]
    return bool(shutil.which("Rscript")) and subprocess.run(command, capture_output=True).returncode == 0


def time_r(method: str, name: str, every: int) -> tuple[int, float]:
    """The number of pathways, and the CPU seconds that the package took over them."""
    arguments = [Path(__file__).with_suffix(".R"), method, *cohort_files(name), WIKIPATHWAYS, every]
    output = subprocess.run(["Rscript", *map(str, arguments)], stdout=subprocess.PIPE, text=True, check=True).stdout
    count, seconds = output.split()
    return int(count), float(seconds)


def load(method: str, name: str, gene_sets: Path, every: int) -> tuple[Cohort, Settings]:
    settings = Settings(method=method, survival=SURVIVAL[name], gene_ids="exact")
    expression, phenotype = cohort_files(name)
    cohort = load_cohort(expression, gene_sets, phenotype, settings)
    return replace(cohort, gene_sets=dict(list(cohort.gene_sets.items())[::every])), settings


def compare(jobs: str, every: int) -> None:
    """CPU time on both sides, without reading files or starting up."""
    if not (with_r := r_is_ready()):
        print(HOW_TO_INSTALL)
    for method, name, target in JOBS[jobs]:
        work = partial(analyse, *load(method, name, WIKIPATHWAYS, every), workers=1)
        run = work()  # compiles, or loads what was compiled
        ours = median(timeit.repeat(work, "gc.enable()", time.process_time, 5, 1, {"gc": gc}))
        line = f"{method} on {name}, one core: {len(run.pathways)} pathways in {ours:.3f} s"
        if with_r:
            count, theirs = time_r(method, name, every)
            line += f"; R {count} in {theirs:.1f} s; {theirs / ours:.0f} times faster (target {target})"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use only every N-th gene set")
    parser.add_argument("--only", choices=JOBS)
    arguments = parser.parse_args()
    for jobs in JOBS:
        if arguments.only in (None, jobs):
            compare(jobs, arguments.every)


if __name__ == "__main__":
    main()
