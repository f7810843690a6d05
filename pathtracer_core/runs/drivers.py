"""The genes behind one pathway's score."""

import numpy as np
import pandas as pd

from pathtracer_core.runs.contrast import gene_shifts
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import correlate_with_trait


def gene_drivers(run: Run, pathway: str) -> pd.DataFrame:
    """Each gene's correlation with the score, shift from the references and loadings; strongest first."""
    table = run.pathway_loadings(pathway)
    if run.settings.reference:
        table.insert(0, "shift", gene_shifts(run, run.rows(pathway)))
    scaled = pd.DataFrame(run.block(pathway), table.index, run.samples)
    table.insert(0, "correlation", correlate_with_trait(scaled, run.scores.loc[pathway])["r"])
    return table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")
