"""Tiny runs that compile each method's kernels, or load them from the cache, before anyone waits for them.

`python -m pathtracer_core.worker.warming` fills the cache, as the Docker image does when it is built.
"""

import numpy as np

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import METHOD_NAMES, Settings
from pathtracer_core.stats.stratified import exact_p, rank_p, two_groups

#: Enough to reach the kernels that only large cohorts use.
_SAMPLES = 320
_COMMON = {"reference": "tissue=normal", "survival": "os_months,os_event"}
WARM_UPS = (*(_COMMON | {"method": method} for method in METHOD_NAMES), _COMMON | {"fit": "published"})


def warm_up(values: dict[str, str]) -> None:
    settings, simulated = Settings.from_mapping(values), simulate_cohort(_SAMPLES, 3)
    cohort = load_cohort(simulated.expression, simulated.gene_sets, simulated.phenotype, settings)
    run = analyse(cohort, settings, workers=1)
    if run.method.trace:
        run.trace(run.pathways.index[0])
        first = np.array([True, False])
        for test in exact_p, rank_p:  # for the arms of curves
            test(two_groups(first, ~first), first)


if __name__ == "__main__":
    for options in WARM_UPS:
        warm_up(options)
