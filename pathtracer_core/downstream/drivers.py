"""The genes behind one pathway's score."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs.columns import reference_groups
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import correlate_with_trait


def gene_drivers(run: Run, pathway: str, layer: str = "scores") -> pd.DataFrame:
    """Each gene's correlation with the score, shift from the references, loadings and any weight; strongest first."""
    table = run.pathway_loadings(pathway)
    scaled = pd.DataFrame(run.block(pathway), table.index, run.samples)
    if run.cohort.gene_sets[pathway].weights:
        table["weight"] = run.weights(pathway)
    if run.settings.reference:
        references, others = reference_groups(run.phenotype, run.settings.reference)
        # Divided here, since Pathifier's blocks are still in the matrix's own units.
        shift = scaled.loc[:, others].mean(axis=1) - scaled.loc[:, references].mean(axis=1)
        table.insert(0, "shift", shift / scaled.std(axis=1))
    table.insert(0, "correlation", correlate_with_trait(scaled, run.layers[layer].loc[pathway])["r"])
    return table.sort_values("correlation", key=np.abs, ascending=False, kind="stable")


def pathway_data(run: Run, pathway: str) -> pd.DataFrame:
    """One row per sample: its phenotype, the pathway's scores, and the pathway's genes as they were analysed."""
    scores = pd.DataFrame({run.method.layers[name]: layer.loc[pathway] for name, layer in run.layers.items()})
    genes = run.cohort.expression.iloc[run.rows(pathway)].T
    return pd.concat([run.phenotype, scores, genes], axis=1).rename_axis("sample")
