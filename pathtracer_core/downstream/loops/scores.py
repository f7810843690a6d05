"""PTS against PDS over all pathways: which score says more."""

import pandas as pd

from pathtracer_core.downstream.loops.shapes import require_shapes
from pathtracer_core.downstream.screens import ModelSpec, screen
from pathtracer_core.inputs.columns import matching
from pathtracer_core.methods.pathtracer import METHOD
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import correlate_with_trait, significant_shares

#: The paper counts the pathways whose two scores correlate less than this.
LOW_CORRELATIONS = (0.5, 0.75)
PDS, LEAD_PTS, PTS = (METHOD.layers[name] for name in ("pds", "pts_lead", "scores"))


def compared_layers(run: Run) -> dict[str, str]:
    """Layers by label. The first two are on one curve; with several curves, PTS is their mean and comes last."""
    require_shapes(run)
    several = len(run.trace(run.pathways.index[0]).curves) > 1
    return {PDS: "pds", **({LEAD_PTS: "pts_lead"} if several else {}), PTS: "scores"}


def trait_correlations(run: Run, trait: pd.Series, only: tuple[str, ...] = (), kind: str = "pearson") -> pd.DataFrame:
    """Pathways by score: r with the trait in the samples that meet `only`. `attrs["n"]` counts those with a value."""
    trait = trait[matching(run.phenotype, only)].dropna()
    layers = compared_layers(run)
    table = pd.DataFrame({name: correlate_with_trait(run.layers[layers[name]], trait, kind)["r"] for name in layers})
    table.attrs["n"] = len(trait)
    return table


def correlation_summary(correlations: pd.DataFrame) -> pd.DataFrame:
    """Per score: quartiles of r, the median of its size, and the share of pathways where r is above PDS's."""
    known = correlations.dropna()
    columns = {
        "median": correlations.median(),
        "lower_quartile": correlations.quantile(0.25),
        "upper_quartile": correlations.quantile(0.75),
        "median_size": correlations.abs().median(),
        "above_pds": known.drop(columns=PDS).gt(known[PDS], axis=0).mean(),
    }
    return pd.DataFrame(columns, correlations.columns.rename("score"))


def cox_p_values(run: Run, spec: ModelSpec) -> pd.DataFrame:
    """Pathways by score: p in the survival model with that score."""
    return pd.DataFrame({name: screen(run, spec, layer)["p"] for name, layer in compared_layers(run).items()})


def cox_shares(p_values: pd.DataFrame) -> pd.DataFrame:
    """The paper's table 1, for the two scores of one curve, followed by any further score's shares."""
    return significant_shares(dict(p_values.iloc[:, :2])).join(significant_shares(dict(p_values.iloc[:, 2:])))
