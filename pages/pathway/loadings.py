"""What takes the curve's place for a method without curves: loadings or genes, and each sample's activity."""

from enum import StrEnum
from typing import Any

from pages.components.choices import COLOUR, LAYER, SAMPLE, score_label
from pages.components.controls import Choice
from pages.components.panels import figure_card, slot, stack
from pages.components.view import View
from pages.pathway import curve


class Panel(StrEnum):
    LOADINGS = "loadings"
    GENE_MAP = "genes-in-each-sample"
    ACTIVITY = "activity"


def _components(view: View) -> dict[str, str]:
    return {name: score_label(view.run, name) for name in view.run.component_layers}


#: Its values are layers. A curve's score has no components, so there it is always the main one.
COMPONENT = Choice("component", "Component", _components, lambda view: view.get(LAYER.key))


def loading_column(view: View) -> str:
    return COMPONENT.value(view).replace("scores", "loading")


def shown_layer(view: View) -> str:
    """The chosen component's layer, fit to be seen beside a phenotype."""
    return view.run.testable_layer if COMPONENT.value(view) == "scores" else COMPONENT.value(view)


def cards(view: View) -> Any:
    weights = "Each bar is a selected gene's weight in the score. Click one to colour by it."
    controls = [COLOUR.render(view, w=130), slot(curve.Panel.GENE_MENU, view), SAMPLE.render(view, w=180)]
    ranked = "Each dot is a sample. Click one to name it."
    genes = "Samples are in the order of the figure below. Genes that rise most with the score are on top."
    return stack(
        figure_card(Panel.LOADINGS, view, "Loadings", weights, height=170)
        if view.run.method.has_loadings
        else figure_card(Panel.GENE_MAP, view, "Genes in each sample", genes, height=170),
        figure_card(Panel.ACTIVITY, view, "Activity in each sample", ranked, height=160, controls=controls),
    )
