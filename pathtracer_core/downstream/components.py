"""The pathway table for a further component."""

from dataclasses import replace

import pandas as pd

from pathtracer_core.runs.analysis import make_study
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.contrast import against_references
from pathtracer_core.runs.ranking import ranked, stands_out
from pathtracer_core.runs.run import Run


@per_run
def component_table(run: Run, layer: str) -> pd.DataFrame:
    """The run's table with this layer's tests against the references. Its outcome columns are not this layer's."""
    if layer == "scores" or not run.settings.reference:
        return ranked(run)
    promoted = replace(run, layers={**run.layers, "scores": run.layers[layer]})
    tests = against_references(promoted, make_study(run.phenotype, run.settings, run.study_design))
    return ranked(run).assign(**tests, stands_out=stands_out(tests["fdr_reference"], tests["fdr_specific"]))
