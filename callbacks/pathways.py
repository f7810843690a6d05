"""The table of all pathways."""

from typing import Any

import pandas as pd

from callbacks.components.panels import Click, Table, panel, saved_table
from callbacks.components.themes import collapsible
from pages.components.choices import PATHWAY, orders_by_auc, score_label
from pages.components.panels import bullets
from pages.components.view import View
from pages.pathways import (
    CATEGORY,
    COLUMNS,
    DESCRIPTION,
    DIRECTION,
    HAS_GENE,
    LEAST_AUC,
    MOST_FDR,
    SEARCH,
    SHAPE,
    Panel,
)
from pathtracer_core.downstream.filters import passing
from pathtracer_core.downstream.random_sets import random_aucs
from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs.clinical.batches import reference_confounding
from pathtracer_core.inputs.genes import resolve_genes
from pathtracer_core.runs.ranking import by_auc, ranked
from pathtracer_core.runs.run import Run, findings_table
from pathtracer_core.runs.themes import lineages
from pathtracer_core.workspace.deferred import Deferred

_RANDOM_SETS = Deferred("Scoring random gene sets", kept=4)


@panel(Panel.TABLE)
def pathway_table(view: View) -> Table:
    run, table = view.run, _filtered(view)
    note = f"{len(table):,} of {len(run.pathways):,} pathways"
    if orders_by_auc(view):
        table = table.assign(auc_random=_RANDOM_SETS.get(run, lambda: random_aucs(run, workers=1)))
        note += ". Where random sets reach a like AUC, it says that the groups differ, not that this pathway is why."
    elif run.settings.reference and (reason := reference_confounding(run.phenotype, run.study_design)):
        note += f". None can be said to stand out, as {reason}."
    elif run.settings.reference:
        note += f"; {table['stands_out'].sum():,} stand out: the score differs, and the genes move more than others do."
    click = Click(PATHWAY.key, view.onward("pathway", list=Panel.TABLE))
    shown = [*COLUMNS, DESCRIPTION if lineages(run) is None else CATEGORY]
    return collapsible(view, Table(table, shown, note, click, "max(300px, 100vh - 290px)"))


@panel(Panel.SCORES)
def scores(view: View) -> Table:
    rows = saved_table(Panel.TABLE, pathway_table(view), view).index
    return Table(view.run.scores.loc[rows], subject=score_label(view.run))


@panel(Panel.FINDINGS)
def findings(view: View) -> Any:
    return bullets(view.run.findings or ["Nothing."])


@panel(Panel.FINDINGS_LIST)
def findings_list(view: View) -> Table:
    return Table(findings_table(view.run.findings))


def _filtered(view: View) -> pd.DataFrame:
    run, table = view.run, (by_auc if orders_by_auc(view) else ranked)(view.run)
    keep = passing(run, SEARCH.value(view), LEAST_AUC.value(view), MOST_FDR.value(view))[table.index]
    if typed := HAS_GENE.value(view):
        keep &= _holding(run, table.index, typed)
    for control, applies in (SHAPE, run.method.finds_loops), (DIRECTION, run.settings.reference):
        if (wanted := control.value(view)) and applies:
            keep &= table[control.key] == wanted
    return table[keep]


def _holding(run: Run, pathways: pd.Index, typed: str) -> pd.Series:
    """Which pathways have all the typed genes."""
    found, unknown = resolve_genes(typed, run.cohort)
    if unknown:
        raise InputError(f"This run has no measured gene {examples(unknown)}.")
    return pd.Series([set(found).issubset(run.cohort.gene_sets[name].genes) for name in pathways], pathways)
