"""The Loops page and its three parts."""

from typing import Any

from dash import html

from pages.components.controls import Choice
from pages.components.panels import aria, card, link_button, notice
from pages.components.view import View, address
from pages.loops import arms, score_comparison, shapes
from pages.registry import Page

PART = Choice(
    "part",
    "Part",
    {"shapes": "Loops and folds", "arms": "What differs between the arms?", "scores": "Which score says more?"},
)
_LAYOUTS = {"shapes": shapes.layout, "arms": arms.layout, "scores": score_comparison.layout}


def _parts(view: View) -> Any:
    def link(key: str, label: str) -> Any:
        current = aria(current="true") if key == PART.value(view) else {}
        return html.A(label, href=view.href("loops", part=key), className="route", **current)

    return html.Nav([link(key, label) for key, label in PART.choices(view).items()], className="loop-parts")


def layout(view: View) -> list[Any]:
    if not view.run.method.finds_loops:
        why = f"They are two distances on one PathTracer curve, and this run used {view.run.method.title}."
        remedy = link_button("Start a PathTracer run", address("/new"))
        return [card("Loops", "", notice("This run has no PTS and PDS to compare", why, remedy))]
    return [_parts(view), *_LAYOUTS[PART.value(view)](view)]


PAGE = Page("loops", "Loops", layout, order=30)
