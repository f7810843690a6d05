"""What takes the curve's place for a method without curves: loadings or genes, and each sample's activity."""

import numpy as np
import pandas as pd

from callbacks.components.panels import Chart, Click, panel
from callbacks.pathway.page import BY_GENE
from pages.components.choices import PATHWAY, SAMPLE, colour_values, score_label
from pages.components.view import View
from pages.pathway.loadings import Panel, loading_column, shown_layer
from pathtracer_core.downstream.drivers import gene_drivers
from pathtracer_core.errors import InputError
from pathtracer_core.figures.activity import activity_figure, gene_map
from pathtracer_core.figures.summaries import signed_bars

_MOST_BARS = 40
#: About one for each row of pixels, and as many cells as a browser draws at once.
_MOST_GENES, _MOST_CELLS = 200, 150_000


@panel(Panel.LOADINGS)
def loadings(view: View) -> Chart:
    if not view.run.method.has_loadings:
        raise InputError(f"{view.run.method.title} has no loadings.")
    weights = view.run.pathway_loadings(PATHWAY.value(view))[loading_column(view)]
    selected = weights[weights != 0].sort_values(key=np.abs, ascending=False, kind="stable")
    if selected.empty:
        raise InputError("No component: no gene of this pathway was selected, so every sample scores 0.")
    figure = signed_bars(selected.head(_MOST_BARS).sort_values(ascending=False, kind="stable"), "Loading")
    spare = max(12 - len(selected), 0) / 2  # or a few bars would be drawn as slabs
    figure.update_xaxes(range=[-0.5 - spare, min(len(selected), _MOST_BARS) - 0.5 + spare])
    count = f"{len(selected):,} of {len(weights):,} genes are selected."
    count += f" The {_MOST_BARS} largest are drawn; the download has all." * (len(selected) > _MOST_BARS)
    return Chart(figure, selected.to_frame(), count, BY_GENE, subject=PATHWAY.value(view))


@panel(Panel.GENE_MAP)
def genes_by_sample(view: View) -> Chart:
    run, pathway = view.run, PATHWAY.value(view)
    order = gene_drivers(run, pathway)["correlation"].sort_values(ascending=False, kind="stable").index
    scaled = pd.DataFrame(run.block(pathway), run.genes(pathway), run.samples).loc[order]
    every = max(-(-len(scaled) // _MOST_GENES), -(-scaled.size // _MOST_CELLS))
    text = f"One in {every} of the {len(scaled):,} genes is drawn; the download has all."
    return Chart(
        gene_map(scaled.iloc[::every], *_scores_and_colour(view)), scaled, text if every > 1 else None, subject=pathway
    )


def _scores_and_colour(view: View) -> tuple[pd.Series, pd.Series]:
    run, pathway, layer = view.run, PATHWAY.value(view), shown_layer(view)
    scores, colour = run.layers[layer].loc[pathway].rename(score_label(run, layer)), colour_values(view, pathway)
    return scores, scores if colour.name == score_label(run) else colour


@panel(Panel.ACTIVITY)
def activity(view: View) -> Chart:
    pathway, (scores, colour) = PATHWAY.value(view), _scores_and_colour(view)
    data = pd.concat([scores, colour] if colour is not scores else [scores], axis=1).rename_axis("sample")
    return Chart(activity_figure(scores, colour, SAMPLE.value(view)), data, click=Click(SAMPLE.key), subject=pathway)
