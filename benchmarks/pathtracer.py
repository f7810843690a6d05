"""Both PathTracer fits beside the published recipe on R's princurve: TCGA-BRCA with Reactome, from matrix in
memory to the finished table, with the PCA and the null included.

python -m benchmarks.pathtracer [--r-pathways N] [--cores N] [--repeats N]
"""

import argparse
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.common import GENE_SETS, cohort_files, peak_gigabytes, timed
from benchmarks.curves import run_r, sample_by_size
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings

SETTINGS = Settings(reference="tissue=normal", gene_ids="exact")


def time_r(cohort: Cohort, files: tuple[Path, Path], n_pathways: int, cores: int) -> tuple[float, float]:
    """R's wall and CPU seconds for all pathways, scaled up from a sample of them."""
    total = len(sample_by_size(cohort.gene_sets, len(cohort.gene_sets)))
    count, wall, cpu = map(float, run_r("pathtracer.R", files, sample_by_size(cohort.gene_sets, n_pathways), cores))
    # A short run ends with a core idle, which the whole job would not: credit R with the better of the two.
    wall, cpu = min(wall, cpu / cores) * total / count, cpu * total / count
    print(f"R, {cores} cores: {wall:.0f} s ({cpu:.0f} s of CPU) for {total:,} pathways, timed on {count:.0f} of them")
    return wall, cpu


def time_ours(cohort: Cohort, fit: str, cores: int, repeats: int) -> tuple[float, float]:
    """The median wall seconds and the mean CPU seconds."""
    settings = replace(SETTINGS, fit=fit)
    analyse(replace(cohort, gene_sets=sample_by_size(cohort.gene_sets, 8)), settings)  # compiles or loads kernels
    work, before = partial(analyse, cohort, settings, workers=cores), time.process_time()
    wall, _ = timed(lambda: len(work().pathways), repeats)
    return wall, (time.process_time() - before) / repeats


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--r-pathways", type=int, default=200, metavar="N", help="how many pathways R is timed on")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    files = cohort_files("tcga_brca")
    cohort = load_cohort(files[0], GENE_SETS / "reactome_2026.gmt", files[1], SETTINGS)
    r_wall, r_cpu = time_r(cohort, files, arguments.r_pathways, arguments.cores)
    for fit in "consensus", "published":
        wall, cpu = time_ours(cohort, fit, arguments.cores, arguments.repeats)
        alone, _ = time_ours(cohort, fit, 1, arguments.repeats)
        print(
            f"{fit}: {wall:.2f} s ({cpu:.2f} s of CPU); {r_wall / wall:.0f} times faster ({r_cpu / cpu:.0f} by CPU; "
            f"target 100); {alone / wall:.2f} times as fast as on one thread",
            flush=True,
        )
    print(f"Peak memory, reading included: {peak_gigabytes():.2f} GB (limit 1)")


if __name__ == "__main__":
    main()
