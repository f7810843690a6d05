"""The choices that several pages share, under the same keys, so that they follow the user from tab to tab."""

import numpy as np
import pandas as pd

from pages.components.controls import Choice, MultiChoice, Switch
from pages.components.view import View
from pathtracer_core.downstream.defaults import main_grouping, score_label
from pathtracer_core.downstream.drivers import gene_drivers
from pathtracer_core.downstream.screens import titles
from pathtracer_core.inputs.columns import grouping_columns, levels
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.ranking import by_auc, ranked
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import CORRELATIONS

_SCORE, _GENE, _COLUMN = "score", "gene", "column:"


def default_group(view: View) -> str | None:
    return main_grouping(view.run)


def group_options(phenotype: pd.DataFrame) -> dict[str, str]:
    """Every group of samples as COLUMN=VALUE, with its label."""
    return {
        f"{name}={level}": f"{name} = {level}"
        for name in grouping_columns(phenotype)
        for level in levels(phenotype[name])
    }


@per_run
def groups_of(run: Run) -> dict[str, str]:
    return group_options(run.phenotype)


@per_run
def _colours(run: Run) -> dict[str, str]:
    varied = [name for name, values in run.phenotype.items() if values.nunique() > 1]
    return {_SCORE: score_label(run), _GENE: "One gene", **{_COLUMN + name: name for name in varied}}


@per_run
def _pathway_options(run: Run, auc_first: bool) -> dict[str, str]:
    return titles(run)[(by_auc if auc_first else ranked)(run).index].to_dict()


def orders_by_auc(view: View) -> bool:
    return bool(view.run.settings.reference) and BY_AUC.value(view)


def _top_gene(view: View) -> str:
    return str(gene_drivers(view.run, PATHWAY.value(view)).index[0])


BY_AUC = Switch("by_auc", "Order by AUC")
PATHWAY = Choice("name", "Pathway", lambda view: _pathway_options(view.run, orders_by_auc(view)))
SAMPLE = Choice("sample", "Sample", lambda view: view.run.samples, blank="None")
LAYER = Choice(
    "layer",
    "Score",
    lambda view: {
        name: score_label(view.run, name) for name in view.run.layers if name not in view.run.method.range_layers
    },
)
COLOUR = Choice("colour", "Colour by", lambda view: _colours(view.run), lambda view: f"{_COLUMN}{default_group(view)}")
GENE = Choice("gene", "Gene", lambda view: view.run.cohort.expression.index, _top_gene)
CORRELATION = Choice("correlation", "Correlation", {name: name.capitalize() for name in CORRELATIONS})
#: A filter for `inputs.columns.matching`.
ONLY = MultiChoice("only", "Use only", lambda view: groups_of(view.run))

#: What a click on a gene also sets, so that the gene colours the samples.
COLOUR_BY_GENE = {COLOUR.key: _GENE}


def colour_by(column: str) -> dict[str, str]:
    """The part of an address that colours the samples by a phenotype column."""
    return {COLOUR.key: _COLUMN + column}


def colours_by_gene(view: View) -> bool:
    return COLOUR.value(view) == _GENE


def colour_column(view: View) -> str | None:
    """The phenotype column that colours the samples, if one does."""
    chosen = COLOUR.value(view)
    return chosen.removeprefix(_COLUMN) if chosen.startswith(_COLUMN) else None


def colour_values(view: View, pathway: str) -> pd.Series:
    """What colours the samples, named for a legend."""
    run = view.run
    if column := colour_column(view):
        return run.phenotype[column]
    if colours_by_gene(view):
        return run.cohort.expression.loc[GENE.value(view)].astype(np.float64)
    return run.scores.loc[pathway].astype(np.float64).rename(score_label(run))
