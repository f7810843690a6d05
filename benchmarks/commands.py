"""Every method as a whole command beside PathTracer's, with each kind of machine code."""

import argparse
import resource
import tempfile
from functools import partial

from benchmarks.common import GENE_SETS, PROCESSORS, afresh, cohort_files, peak_gigabytes, time_command

#: The most that each may take, as a multiple of PathTracer's time.
TARGETS = {"pathtracer": 1, "pathifier": 5, "superpca": 3, "aespca": 1.5, "gsva": 1.5, "ssgsea": 1, "zscore": 1}


def options_for(cohort: str, method: str) -> dict[str, object]:
    expression, phenotype = cohort_files(cohort)
    files = {"expression": expression, "phenotype": phenotype, "gene-sets": GENE_SETS / "reactome_2026.gmt"}
    question = (
        {"survival": "os_months,os_event"} if method in ("superpca", "aespca") else {"reference": "tissue=normal"}
    )
    return {**files, **question, "method": method}


def measure(options: dict[str, object], repeats: int) -> tuple[float, float]:
    """The median seconds, and the peak GB."""
    return time_command(options, repeats), peak_gigabytes(resource.RUSAGE_CHILDREN)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohort", default="tcga_brca", choices=("tcga_brca", "tcga_luad"))
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    for processor, environment in PROCESSORS.items():
        seconds = {}
        for method, target in TARGETS.items():
            work = partial(measure, options_for(arguments.cohort, method))
            with tempfile.TemporaryDirectory() as empty:
                first, _ = afresh(partial(work, 1), environment | {"NUMBA_CACHE_DIR": empty})
                seconds[method], peak = afresh(
                    partial(work, arguments.repeats), environment | {"NUMBA_CACHE_DIR": empty}
                )
            print(
                f"{processor}, {method}: {seconds[method]:.2f} s, {seconds[method] / seconds['pathtracer']:.2f} times "
                f"PathTracer's (target {target}); {peak:.2f} GB; the first, which compiles, {first:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
