"""Time and memory at ten times the samples, and at ten times the gene sets, on simulated cohorts."""

import argparse
from functools import partial
from typing import Any

import pathtracer_core as core
from benchmarks.common import afresh, peak_gigabytes, timed
from pathtracer_core.settings import METHOD_NAMES

#: (samples, gene sets). The others are set against the first.
SIZES = ((1_200, 1_600), (12_000, 1_600), (1_200, 16_000))


def measure(n_samples: int, n_sets: int, options: dict[str, Any]) -> tuple[float, float, float]:
    """Seconds from DataFrames to the run, the process's peak GB, and the GB of the matrix and the results."""
    for size in ((60, 6), (n_samples, n_sets)):  # the first loads the kernels
        cohort = core.simulate_cohort(*size)
        work = partial(core.score, cohort.expression, cohort.gene_sets, cohort.phenotype, **options)
        seconds, run = timed(work)
    held = sum(table.to_numpy().nbytes for table in (cohort.expression, *run.layers.values()))
    return seconds, peak_gigabytes(), held / 1e9


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--method", default="pathtracer", choices=METHOD_NAMES)
    parser.add_argument("--fit", default="consensus")
    options = {**vars(parser.parse_args()), "reference": "tissue=normal", "survival": "os_months,os_event"}
    first = None
    for n_samples, n_sets in SIZES:
        seconds, peak, held = afresh(partial(measure, n_samples, n_sets, options))
        first = first or seconds
        print(
            f"{n_samples:6,} samples, {n_sets:6,} sets: {seconds:5.1f} s, {seconds / first:4.1f} times the first "
            f"(limit 13); {peak:.2f} GB (limit {3 * held + 0.5:.2f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
