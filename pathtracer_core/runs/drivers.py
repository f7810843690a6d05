"""The genes behind one pathway's score."""

import numpy as np
import pandas as pd

from pathtracer_core.runs.contrast import gene_shifts
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import correlate_with_trait


def gene_drivers(run: Run, pathway: str, layer: str = "scores") -> pd.DataFrame:
    """Each gene's correlation with the score, shift from the references and loadings; strongest first."""
    table = run.pathway_loadings(pathway)
    if run.settings.reference:
        table.insert(0, "shift", gene_shifts(run, run.rows(pathway)))
    scaled = pd.DataFrame(run.block(pathway), table.index, run.samples)
    table.insert(0, "correlation", correlate_with_trait(scaled, run.layers[layer].loc[pathway])["r"])
    return table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")


def pathway_data(run: Run, pathway: str) -> pd.DataFrame:
    """One row per sample: its phenotype, the pathway's scores, and the pathway's genes as they were analysed."""
    scores = pd.DataFrame({name: layer.loc[pathway] for name, layer in run.layers.items()})
    genes = run.cohort.expression.iloc[run.rows(pathway)].T
    return pd.concat([run.phenotype, scores, genes], axis=1).rename_axis("sample")
