"""PTS beside PDS against a trait and against survival: the last part of the Loops page."""

from typing import Any

import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Table, panel
from pages.components.choices import CORRELATION, ONLY
from pages.components.grid import Column
from pages.components.models import missing_survival, model_summary, survival_spec
from pages.components.view import View
from pages.loops.score_comparison import BUILT_IN, COLUMN, SIGNATURE, TRAIT, TYPED, Panel
from pathtracer_core.downstream.loops.scores import (
    LEAD_PTS,
    PDS,
    PTS,
    correlation_summary,
    cox_p_values,
    cox_shares,
    trait_correlations,
)
from pathtracer_core.errors import InputError, examples
from pathtracer_core.figures.curves.score_comparison import correlation_boxes, share_lines
from pathtracer_core.inputs.genes import resolve_genes
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.comparison import CORRELATIONS, PROLIFERATION, signature_score


@panel(Panel.GENES_BOX)
def genes_box(view: View) -> Any:
    return SIGNATURE.render(view, placeholder="ESR1, PGR, FOXA1", w=300) if TRAIT.value(view) == TYPED else None


@panel(Panel.BOXES)
def boxes(view: View) -> Chart:
    table, name, caption = _correlations(view)
    return Chart(correlation_boxes(table, name), table, caption)


@panel(Panel.SUMMARY)
def summary(view: View) -> Table:
    shown = [
        Column("score", "Score", "name", width=130),
        Column("median", "Median r", width=76),
        Column("lower_quartile", "Lower quartile", width=76),
        Column("upper_quartile", "Upper quartile", width=76),
        Column("median_size", "Median |r|", help="Whatever the sign", width=76),
        Column("above_pds", "Share above PDS", help="The share of pathways whose r is higher than PDS's", width=96),
    ]
    return Table(correlation_summary(_correlations(view)[0]), shown)


def _correlations(view: View) -> tuple[pd.DataFrame, str, str]:
    trait = TRAIT.value(view)
    genes = SIGNATURE.value(view) if trait == TYPED else ""
    return _correlated(view.run, trait, genes, tuple(ONLY.value(view)), CORRELATION.value(view))


@per_run
def _correlated(run: Run, trait: str, genes: str, only: tuple[str, ...], kind: str) -> tuple[pd.DataFrame, str, str]:
    """The correlations, the trait's name and a caption."""
    if trait.startswith(COLUMN):
        values, remark = run.phenotype[trait.removeprefix(COLUMN)], ""
    else:
        values, remark = _signature(run, trait, genes)
    table = trait_correlations(run, values, only, kind)
    if table.isna().all(axis=None):
        raise InputError(f"'{values.name}' does not vary over three or more of these samples. Use more of them.")
    return table, str(values.name), f"{CORRELATIONS[kind]} in {table.attrs['n']:,} samples. {remark}"


def _signature(run: Run, trait: str, typed: str) -> tuple[pd.Series, str]:
    """Each sample's score, and a sentence on its genes."""
    found, unknown = resolve_genes(PROLIFERATION if trait == BUILT_IN else typed, run.cohort)
    if not found and not unknown:
        raise InputError("Type or paste the genes of your signature.")
    if not found:
        raise InputError(f"This run measured none of {examples(unknown)}. Choose a column, or type other genes.")
    score = signature_score(run.cohort.expression, found).score
    remark = f"The signature is the mean of {len(found):,} centred gene{'s' * (len(found) > 1)}"
    remark += f"; not measured: {examples(unknown)}." if unknown else "."
    return score.rename(BUILT_IN if trait == BUILT_IN else "the signature"), remark


@panel(Panel.SHARE_LINES)
def lines(view: View) -> Any:
    if missing := missing_survival(view):
        return missing.children
    asked = survival_spec(view)
    p_values = cox_p_values(view.run, asked)
    return Chart(
        share_lines(cox_shares(p_values)), p_values, html.Div(model_summary(view, asked), className="cox-note")
    )


@panel(Panel.SHARES)
def shares(view: View) -> Table:
    if missing_survival(view):
        raise InputError("This table needs a follow-up time and an event.")
    shown = [
        Column("threshold", "Threshold", "p", width=90),
        *(Column(score, score, width=90) for score in (PDS, LEAD_PTS, PTS)),
        Column("ratio", "Ratio on one curve", help="The lead curve's PTS against its PDS, as in the paper", width=100),
    ]
    return Table(cox_shares(cox_p_values(view.run, survival_spec(view))), shown)
