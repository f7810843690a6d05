"""All pathways against any outcome, with covariates and an interaction."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
from dash import dcc, html

from callbacks.components.long_tests import asked_for, finished_screen
from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.components.themes import collapsible
from pages.components.choices import PATHWAY
from pages.components.grid import Column
from pages.components.models import (
    INTERACTION,
    OUTCOME,
    TESTED,
    coding_controls,
    model_summary,
    model_words,
    name_columns,
    own_test_link,
    reason_column,
    slope_control,
)
from pages.components.view import View
from pages.outcomes import ADJUSTMENT, EFFECT, OF_INTERACTION, Panel
from pathtracer_core.downstream.groups.directions import outcome_directions
from pathtracer_core.downstream.screens import OUTCOME_WORDS, design_of, gene_directions, titles, with_ratios
from pathtracer_core.errors import InputError
from pathtracer_core.figures.outcomes import ranked_bars, volcano
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.runs.themes import with_themes
from pathtracer_core.stats.models.design import Design

_MOST_BARS = 20
_GENES_GO = {"survival": "with earlier events", "binary": "in cases", "continuous": "as the outcome rises"}


@dataclass(frozen=True)
class Ranking:
    design: Design
    #: All pathways, by the p that they are ranked by.
    table: pd.DataFrame
    #: Those with a fit and a p: their title, and that p with its coef and fdr.
    tests: pd.DataFrame
    test: str
    #: What `coef` is, and what it means if positive.
    effect: str
    positive: str


def _ranking(view: View) -> Ranking:
    run, design, found = view.run, design_of(view.run, asked_for(view)), finished_screen(view)
    coefficient, ratio, positive = OUTCOME_WORDS[design.kind]
    names, test, effect = ["coef", "p", "fdr"], found.attrs["test"], f"{coefficient} per SD of the score"
    if "p_interaction" in found and EFFECT.value(view) == OF_INTERACTION:
        names[1:], test = ["p_interaction", "fdr_interaction"], "Wald test of the interaction"
        if len(design.interacting) == 1:  # A factor of more levels has no single coefficient.
            term = design.covariate_names[design.interacting[0]]
            names[0], effect = "coef_interaction", f"change in {coefficient} with {term}"
            positive = f"the {coefficient} is larger with {term}"
    table = (with_ratios(found) if ratio else found).assign(
        test=found.attrs["test"], description=run.pathways["description"]
    )
    # Shuffles give many pathways the same least p. The clearer effect then comes first.
    table = table.loc[(-(table["coef"] / table["se"]).abs()).sort_values(kind="stable").index]
    table = table.loc[table[names[1]].where(table["coef"].notna()).sort_values(kind="stable").index]
    fitted = table[table[names[1]].notna() & table["coef"].notna()]
    tests = fitted[names].set_axis(["coef", "p", "fdr"], axis=1).assign(title=titles(run)[fitted.index])
    return Ranking(design, table, tests, test, effect, positive)


def _with_directions(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """Apart from the ranking, as it takes a pass over all genes, for which the figures need not wait."""
    asked = asked_for(view).changed(permutations=0, adjustment="bh")
    return table.assign(direction=gene_directions(view.run, asked))


def drawable_ranking(view: View) -> Ranking:
    ranking = _ranking(view)
    if ranking.tests.empty:
        raise InputError(f"No pathway has a result ({ranking.table['note'].mode()[0]}).")
    return ranking


def _opens(view: View) -> Click:
    return Click(PATHWAY.key, view.onward("pathway", list=Panel.TABLE, outcome=OUTCOME.value(view)))


def _subject(view: View) -> str:
    return f"{TESTED.choices(view)[TESTED.value(view)]} against {model_words(asked_for(view).settings)}"


@panel(Panel.CODING)
def coding(view: View) -> list[Any]:
    return coding_controls(view, OUTCOME)


@panel(Panel.SLOPES)
def slopes(view: View) -> Any:
    return slope_control(view)


@panel(Panel.EFFECT)
def effect_menu(view: View) -> Any:
    return EFFECT.render(view, w=170) if INTERACTION.value(view) else None


@panel(Panel.SUMMARY, quiet=True)
def summary(view: View) -> Any:
    asked = asked_for(view)
    design = design_of(view.run, asked)
    caution, way_out = _caution(view, design), own_test_link(view, design)
    return [model_summary(view, asked), html.P([caution, " ", way_out], className="caution") if caution else None]


def _caution(view: View, design: Design) -> str:
    run, verdict = view.run, judge(view.run, design, TESTED.value(view))
    if verdict.circular == "outcome":
        return (
            f"{run.method.title} chose its genes on this outcome. Effects come from cross-validated scores, and the "
            "only valid p is its own, for the model it was run with; shuffling these scores cannot give another."
        )
    if verdict.own_test:
        return "Scores are measured from this reference group, so p is the run's own test, which allows for that."
    if verdict.circular == "references":
        return (
            "This outcome goes with the group that scores are measured from, so a model's p would be too small. "
            "Add the reference column as a covariate or, for groups, use the Groups page, whose test allows for it."
        )
    return f"There is no valid p, as {verdict.reason}." if verdict.circular else ""


@panel(Panel.BARS)
def bars(view: View) -> Chart:
    ranking = drawable_ranking(view)
    leading = ranking.table.loc[ranking.tests.index[:_MOST_BARS]]
    leading = leading.assign(direction=outcome_directions(view.run, ranking.design, leading.index))
    figure = ranked_bars(ranking.tests, ranking.effect, _MOST_BARS, leading["direction"])
    arrows = f" Arrows: how the genes go {_GENES_GO[ranking.design.kind]}."
    note = f"Red: {ranking.positive}. Blue: the reverse.{arrows} p: {ranking.test}."
    return Chart(figure, leading, note, _opens(view), subject=_subject(view))


@panel(Panel.VOLCANO)
def volcano_plot(view: View) -> Chart:
    ranking = drawable_ranking(view)
    tests, failed = ranking.tests, len(ranking.table) - len(ranking.tests)
    small, hits = (tests[["p", "fdr"]] < LEVEL).sum()
    counts = f"{small:,} of {len(tests):,} have p < {LEVEL}; {hits:,} after adjustment."
    counts += f" {failed:,} without a result: see the table." * bool(failed)
    data = partial(_with_directions, view, ranking.table)
    return Chart(volcano(tests, ranking.effect), data, counts, _opens(view), subject=_subject(view))


@panel(Panel.TABLE)
def all_tests(view: View) -> Table:
    ranking = _ranking(view)
    table, (coefficient, ratio, _) = _with_directions(view, ranking.table), OUTCOME_WORDS[ranking.design.kind]
    estimate, low, high = ("ratio", "ratio_low", "ratio_high") if ratio else ("coef", "ci_low", "ci_high")
    adjustment = ADJUSTMENT.choices(view)[ADJUSTMENT.value(view)]
    shown = [
        *name_columns(view.run),
        Column("n", "n", "count", "Samples in the model", 60),
        Column(estimate, f"{ratio or 'Slope'} per SD", help="Per standard deviation of the score", width=80),
        Column(low, "95% CI from", width=72),
        Column(high, "to", width=72),
        Column("direction", "Direction", "direction", f"How its genes go {_GENES_GO[ranking.design.kind]}"),
        Column("p", "p", "p", table["test"].iloc[0], 72),
        Column("fdr", "Adjusted p", "p", adjustment, 80),
        Column("coef_interaction", "Interaction", help=f"The change in {coefficient}", width=90),
        Column("p_interaction", "Interaction p", "p", "Wald test", 90),
        Column("fdr_interaction", "Adjusted", "p", adjustment, 80),
        *reason_column(table),
    ]
    link = dcc.Link("See them on the map", view.onward("map", result="outcome"), className="hint")
    return collapsible(view, Table(with_themes(view.run, table), shown, link, _opens(view), 480, _subject(view)))
