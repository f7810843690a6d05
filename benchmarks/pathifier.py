"""Pathifier with pruning beside R, core for core.

R runs Bioconductor's pathifier if it is installed, and otherwise our own script of the same recipe on princurve.
"""

import argparse
import time
from dataclasses import replace

from benchmarks.common import GENE_SETS, cohort_files
from benchmarks.curves import run_r, sample_by_size
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings

#: By cohort: the expression floor and the least SD. TCGA's values start at 0, so that floor changes nothing.
SCALES = {"sheffer_colon": (4, 0.2254), "tcga_luad": (0, 0.4)}
SETTINGS = Settings(method="pathifier", reference="tissue=normal", gene_ids="exact", stabilise=True)
BASELINES = {"package": "R's pathifier package", "recipe": "Our R script on princurve (pathifier is not installed)"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pathways", type=int, default=20, metavar="N", help="how many of the 20 both sides score")
    parser.add_argument("--cohort", default="sheffer_colon", choices=SCALES)
    arguments = parser.parse_args()
    files, (floor, least_sd) = cohort_files(arguments.cohort), SCALES[arguments.cohort]
    settings = replace(SETTINGS, min_expression=floor, min_sd=least_sd)
    cohort = load_cohort(files[0], GENE_SETS / "sheffer_20.gmt", files[1], settings)
    cohort = replace(cohort, gene_sets=sample_by_size(cohort.gene_sets, arguments.pathways))
    analyse(cohort, settings, workers=1)  # compiles or loads kernels
    before = time.process_time()
    run = analyse(cohort, settings, workers=1)
    ours = time.process_time() - before
    baseline, count, theirs = run_r("pathifier.R", files, cohort.gene_sets, floor, least_sd)
    print(f"{BASELINES[baseline]}: {count} pathways in {float(theirs):.1f} s of CPU")
    print(f"Ours: {len(run.pathways)} in {ours:.2f} s; {float(theirs) / ours:.0f} times faster (target 50)")


if __name__ == "__main__":
    main()
