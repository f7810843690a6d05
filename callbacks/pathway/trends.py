"""The groups and the genes along one curve."""

from typing import Any

import pandas as pd

from callbacks.components.panels import Chart, Click, panel
from callbacks.components.selection import selection_note
from pages.components.choices import PATHWAY, colour_column
from pages.components.selection import SELECTED
from pages.components.view import View
from pages.pathway.curve import CURVE
from pages.pathway.trends import DRAWN_GENES, Panel, trends_of
from pathtracer_core.downstream.defaults import groups_by
from pathtracer_core.downstream.loops.trends import FALLING, NO_TREND, RISING, TRANSIENT
from pathtracer_core.figures.curves.trends import MOST_LINES, SIGNS, gene_lines, trend_heatmap
from pathtracer_core.figures.views import place_title

_KINDS = {
    RISING: f"rising {SIGNS[RISING]}",
    FALLING: f"falling {SIGNS[FALLING]}",
    TRANSIENT: f"transient, with a peak {SIGNS['peak']} or a dip {SIGNS['dip']}",
    NO_TREND: "with no trend",
}


def _axis_title(view: View) -> str:
    return place_title(view.run, trends_of(view), int(CURVE.value(view)))


@panel(Panel.HEATMAP)
def heatmap(view: View) -> Chart:
    trends, groups = trends_of(view), groups_by(view.run, colour_column(view))
    counts = trends.table["trend"].value_counts()
    kinds = [f"{counts[kind]:,} {words}" for kind, words in _KINDS.items() if kind in counts]
    note = f"Of {len(trends.table):,} genes: {'; '.join(kinds)}."
    figure, click = trend_heatmap(trends, groups, _axis_title(view)), Click(DRAWN_GENES.key, adds=True)
    return Chart(
        figure, lambda: trends.table.join(trends.smooth.add_prefix("at_")), note, click, subject=PATHWAY.value(view)
    )


@panel(Panel.GENE_MENU)
def gene_menu(view: View) -> Any:
    hint = {"placeholder": "The best of each trend"}
    return DRAWN_GENES.render(view, w=None, label=None, maxValues=MOST_LINES, **hint, **{"aria-label": "Genes"})


@panel(Panel.LINES)
def lines(view: View) -> Chart:
    trends = trends_of(view)
    genes = DRAWN_GENES.value(view)[-MOST_LINES:] or trends.examples
    figure = gene_lines(trends, genes, _axis_title(view), SELECTED.value(view))
    data = pd.concat([trends.places, trends.values.loc[genes].T], axis=1).rename_axis("sample")
    return Chart(figure, data, selection_note(view), select=SELECTED.key, subject=PATHWAY.value(view))
