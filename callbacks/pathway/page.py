"""One pathway's figures, whatever the method."""

import pandas as pd

from callbacks.components.panels import Chart, Click, Table, panel
from pages.components.choices import COLOUR_BY_GENE, GENE, PATHWAY, colour_column, default_group, score_label
from pages.components.grid import Column
from pages.components.view import View
from pages.pathway.loadings import COMPONENT, shown_layer
from pages.pathway.page import Panel
from pages.pathway.trends import trends_of
from pathtracer_core.downstream.drivers import gene_drivers, pathway_data
from pathtracer_core.downstream.groups.directions import baseline, group_directions
from pathtracer_core.figures.summaries import direction_label, scores_by_group, signed_bars
from pathtracer_core.inputs.columns import is_grouping, labels

_MOST_BARS = 14
BY_GENE = Click(GENE.key, also=COLOUR_BY_GENE)


@panel(Panel.GROUPS)
def groups(view: View) -> Chart:
    run, pathway = view.run, PATHWAY.value(view)
    name = colour_column(view)
    name = name if name and is_grouping(run.phenotype[name]) else default_group(view)
    grouping = run.phenotype[name] if name else pd.Series("all samples", run.samples, name="group")
    layers = [shown_layer(view), *run.method.companion_layers]
    scores = {score_label(run, layer): run.layers[layer].loc[pathway] for layer in layers}
    table = pd.concat([pd.DataFrame(scores), grouping], axis=1).rename_axis("sample")
    directions = group_directions(run, grouping, [pathway]).loc[pathway].to_dict()
    figure = scores_by_group(scores, grouping, {level: direction_label(way) for level, way in directions.items()})
    if directions:
        figure.update_layout(yaxis2_title={"text": f"Genes vs {baseline(run)}", "font": {"size": 10}})
    return Chart(
        figure, table.assign(genes_go=labels(grouping).map(directions)) if directions else table, subject=pathway
    )


@panel(Panel.DRIVERS)
def drivers(view: View) -> Chart:
    table = gene_drivers(view.run, PATHWAY.value(view), COMPONENT.value(view))
    strongest = table["correlation"].head(_MOST_BARS).sort_values(ascending=False)
    figure = signed_bars(strongest, f"r with {score_label(view.run, COMPONENT.value(view))}")
    return Chart(figure, table, click=BY_GENE, subject=PATHWAY.value(view))


@panel(Panel.GENES)
def genes(view: View) -> Table:
    shown = [
        Column("gene", "Gene", "name", width=120),
        Column("trend", "Trend", "text", "Along the curve. A transient gene comes back, so r may miss it", 90),
        Column("explained", "Explained", help="The share of its variance that the place on the curve explains"),
        Column("peak", "Peak", help="The place on the curve, from 0 to 1, where it is highest", width=70),
        Column("correlation", f"r with {score_label(view.run, COMPONENT.value(view))}", width=140),
        Column("shift", "Shift from the references, in SDs", width=220),
        Column("weight", "Weight in the gene set", width=170),
        Column("loading", "Loading, first component", width=180),
        Column("loading_pc2", "Second", width=100),
        Column("loading_pc3", "Third", width=100),
    ]
    table = gene_drivers(view.run, PATHWAY.value(view), COMPONENT.value(view))
    if view.run.method.trace is not None:
        table = trends_of(view).table.rename(columns={"fdr": "fdr_trend"}).join(table)
    return Table(table, shown, click=BY_GENE, height=320, subject=PATHWAY.value(view))


@panel(Panel.DATA)
def data(view: View) -> Table:
    return Table(pathway_data(view.run, PATHWAY.value(view)), subject=PATHWAY.value(view))
