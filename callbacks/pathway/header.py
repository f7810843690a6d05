"""The row above one pathway: the way to the next, and its numbers, each under the name of what it tests."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import pandas as pd
from dash import html

from callbacks.components.long_tests import asked_for, finished_screen
from callbacks.components.panels import PANELS, panel, saved_table
from pages import groups, outcomes, pathways
from pages import map as themes
from pages.components.choices import PATHWAY
from pages.components.controls import set_button
from pages.components.models import OUTCOME, TESTED, model_words, subset_words
from pages.components.panels import facts
from pages.components.view import View
from pages.pathway.loadings import COMPONENT, loading_column
from pages.pathway.page import LIST, Panel, chooser
from pathtracer_core.downstream.components import component_table
from pathtracer_core.errors import InputError
from pathtracer_core.figures.theme import format_p
from pathtracer_core.runs.direction import in_words
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings

_LISTS = (pathways.Panel.TABLE, groups.Panel.TABLE, themes.Panel.THEMES, outcomes.Panel.TABLE)
_FACTS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "n_selected": ("Selected", "{:,}".format),
    "auc": ("AUC vs {reference:.16}", "{:.3f}".format),
    "auc_chance": ("By chance", "{:.2f}".format),
    "fdr_reference": ("FDR", format_p),
    "fdr_specific": ("Specific FDR", format_p),
    "stands_out": ("Stands out", lambda passed: "yes" if passed else "no"),
    "direction": ("Direction", in_words),
    "shape": ("Shape", str),
    "p": ("p, {outcome}", format_p),
    "p_interaction": ("Interaction p", format_p),
}


@panel(Panel.CHOOSER)
def listed_chooser(view: View) -> list[Any]:
    with suppress(InputError):
        if (name := LIST.value(view)) in _LISTS:
            listed = saved_table(name, PANELS[name](view), view).index
            widen = (
                set_button("All", {LIST.key: ""}, variant="subtle") if len(listed) < len(view.run.pathways) else None
            )
            return [*chooser(view, PATHWAY, listed), widen]
    return chooser(view)


@panel(Panel.FACTS)
def pathway_facts(view: View) -> list[Any]:
    shown, remark = numbers(view)
    return [facts(shown), html.P(remark, className="hint model-remark") if remark else None]


def numbers(view: View) -> tuple[dict[str, str], str]:
    """For the chosen component, and for the outcome that the address names; with that model in words."""
    run, pathway, component = view.run, PATHWAY.value(view), COMPONENT.value(view)
    row, named = component_table(run, component).loc[pathway].copy(), view.get(OUTCOME.key) in OUTCOME.choices(view)
    if "n_selected" in row and component != "scores":
        row["n_selected"] = int((run.pathway_loadings(pathway)[loading_column(view)] != 0).sum())
    if not (named or ("p" in row and component != "scores")):
        return headline(run, row.drop("p_interaction", errors="ignore"), run.settings), ""
    row = row.drop(["p", "p_interaction"], errors="ignore")
    layer = component if TESTED.value(view) in COMPONENT.choices(view) else TESTED.value(view)
    try:
        settings, tests = asked_for(view).settings, finished_screen(view, layer)
    except InputError:  # Columns are still to be chosen below.
        return headline(run, row, run.settings), ""
    row = pd.concat([row, tests.loc[pathway].filter(["p", "p_interaction"])])
    model = f"p: {TESTED.choices(view)[layer]} against {model_words(settings)}, by {tests.attrs['test']}"
    return headline(run, row, settings), ". ".join(filter(None, [model, subset_words(view)])) + "."


def headline(run: Run, row: pd.Series, tested: Settings) -> dict[str, str]:
    """The main cells of a row of the pathway table, as text by label. Its p is against the outcome of `tested`."""
    genes = f"{row['n_genes']:,}" + ("" if pd.isna(row["set_size"]) else f" of {row['set_size']:,.0f}")
    names = {
        "reference": (run.settings.reference or "").partition("=")[2],
        "outcome": tested.outcome or (tested.survival or "").rpartition(",")[2],
    }
    cells = {label.format(**names): text(row[name]) for name, (label, text) in _FACTS.items() if name in row}
    return {"Genes": genes} | cells
