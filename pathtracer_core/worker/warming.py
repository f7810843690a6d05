"""Tiny runs that compile each method's kernels, or load them from the cache, before anyone waits for them.

`python -m pathtracer_core.worker.warming` fills the cache, as the Docker image does when it is built.
"""

import numpy as np

from pathtracer_core.data.simulated import simulate_cohort
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.methods.pathtracer.method import prepare, rescore, trace
from pathtracer_core.runs.analysis import analyse, make_study
from pathtracer_core.settings import METHOD_NAMES, Settings
from pathtracer_core.stats.stratified import exact_p, two_groups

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
        exact_p(two_groups(first, ~first), first)  # for the arms of curves


def warm_placing() -> None:
    """PathTracer's steps after the fit, on a straight line in place of a curve.

    They are half of its kernels, which one process can thus compile while another is still at those of the fit.
    """
    phenotype = simulate_cohort(_SAMPLES, 3).phenotype
    groups = prepare(make_study(phenotype, Settings.from_mapping(_COMMON)))
    block = np.tile(np.linspace(-1, 1, len(phenotype), dtype=np.float32), (2, 1))
    line: dict[str, np.ndarray] = {
        "loadings": np.eye(2),
        "variance": np.ones(2),
        "vertices": block[None, :, [0, -1]],
        "n_loop_curves": np.array([0]),
        "loop_test": np.ones(2),
    }
    trace(block, rescore(block, line, groups).model)


if __name__ == "__main__":
    for options in WARM_UPS:
        warm_up(options)
