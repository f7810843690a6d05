"""The genes behind one pathway's score."""

import numpy as np
import pandas as pd

from pathtracer_core.runs.contrast import gene_shifts
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import correlate_rows


def gene_drivers(run: Run, pathway: str) -> pd.DataFrame:
    """Each gene's correlation with the score, shift from the references and loadings; strongest first."""
    table = run.pathway_loadings(pathway)
    if run.settings.reference:
        table.insert(0, "shift", gene_shifts(run, run.rows(pathway)))
    table.insert(0, "correlation", correlate_rows(run.block(pathway), run.scores.loc[pathway].to_numpy()))
    return table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")
