"""The rotatable curve and its controls."""

from enum import StrEnum
from itertools import combinations
from typing import Any

from pages.components.choices import COLOUR, PATHWAY, SAMPLE
from pages.components.controls import Choice, Switch
from pages.components.panels import figure_card, slot
from pages.components.view import View
from pathtracer_core.methods.base import Trace

#: Pathifier may keep dozens of components; the later ones are not worth drawing.
_MOST_COMPONENTS = 10


class Panel(StrEnum):
    CURVE = "curve"
    GENE_MENU = "gene-menu"
    GEOMETRY = "curve-controls"


def trace_of(view: View) -> Trace:
    return view.run.trace(PATHWAY.value(view))


def _triples(view: View) -> dict[str, str]:
    trace = trace_of(view)
    count = min(len(trace.variance), _MOST_COMPONENTS)
    return {
        ".".join(map(str, axes)): f"{', '.join(str(trace.component_numbers[axis]) for axis in axes)} "
        f"({trace.variance[list(axes)].sum():.0%})"
        for axes in combinations(range(count), min(count, 3))
    }


def _curves(view: View) -> dict[str, str]:
    return {str(index): f"Curve {index + 1}" if index else "Lead" for index in range(len(trace_of(view).curves))}


AXES = Choice("axes", "Components", _triples)
CURVE = Choice("curve", "Curve", _curves)
LINES = Switch("lines", "Projections")


def card(view: View) -> Any:
    controls = [
        COLOUR.render(view, w=152),
        slot(Panel.GENE_MENU, view),
        slot(Panel.GEOMETRY, view),
        SAMPLE.render(view, w=170),
        LINES.render(view),
    ]
    hint = "Each dot is a sample. Drag to rotate, scroll to zoom, click a dot to see its way to the reference."
    height = "max(380px, 100vh - 296px)"
    return figure_card(Panel.CURVE, view, "Principal curve", hint, height=height, controls=controls, three_d=True)
