"""Two runs side by side: two omics layers, or two methods."""

from collections import Counter
from datetime import datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any
from urllib.parse import urlencode

import pandas as pd
from dash import html

from pages.components.choices import CORRELATION
from pages.components.controls import Choice, Number, Switch
from pages.components.panels import columns, figure_card, slot, table_card, toolbar
from pages.components.view import View
from pages.registry import Page
from pathtracer_core.downstream.overlap import shared_samples
from pathtracer_core.errors import InputError
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.workspace import RunEntry

_EXAMPLE = ("example-endometrial-protein", "example-endometrial-copy-number")


class Panel(StrEnum):
    CONTROLS = "compare-controls"
    SUMMARY = "compare-summary"
    SIGNIFICANCE = "significance-in-both"
    TABLE = "compared-pathways"
    PATHWAY_MENU = "compare-pathway-menu"
    RINGS = "activity-in-both"
    ADDED = "what-each-run-adds"
    SEPARATION = "separation-in-both"
    DIFFERENCES = "separation-differences"
    GENES = "genes-selected-in-both"
    GENE = "gene-in-both"
    AGREEMENT = "agreement-of-scores"
    SCORES = "scores-in-both"


def _finished() -> list[RunEntry]:
    return [entry for entry in workspace().entries() if entry.state == "done"]


def _run_names(view: View) -> dict[str, str]:
    """Runs by id, under names that tell them apart and say what is simulated."""
    entries = _finished()
    counts = Counter(entry.name for entry in entries)
    return {
        entry.id: "Simulated: " * (entry.simulated and not entry.name.startswith("Simulated"))
        + entry.name
        + f" [{entry.id}]" * (counts[entry.name] > 1)
        for entry in entries
    }


@lru_cache(maxsize=64)
def _names_in(run_id: str, created: datetime) -> tuple[pd.Index, pd.Index]:
    """A run's samples and pathways. `created` keeps it apart from a deleted run that had its id."""
    try:
        run = workspace().open(run_id)
    except InputError:
        return pd.Index([]), pd.Index([])
    return run.samples, run.pathways.index


def _comparable(first: RunEntry, second: RunEntry) -> bool:
    samples, pathways = zip(*(_names_in(entry.id, entry.created) for entry in (first, second)), strict=True)
    return pathways[0].isin(pathways[1]).any() and not shared_samples(*samples).empty


def _partner(run_id: str, entries: list[RunEntry]) -> str | None:
    """The example's companion run, or else the newest run with samples and pathways in common."""
    others = {entry.id: entry for entry in entries}
    if run_id in _EXAMPLE and others.keys() >= set(_EXAMPLE):
        return _EXAMPLE[run_id == _EXAMPLE[0]]
    own = others.pop(run_id, None)
    return next((other.id for other in others.values() if own and _comparable(own, other)), None)


def _first(view: View) -> str | None:
    entries = _finished()
    ids, second = [entry.id for entry in entries], view.get(SECOND.key)
    if second in ids:
        return _partner(second, entries) or next((run_id for run_id in ids if run_id != second), None)
    if set(ids).issuperset(_EXAMPLE):
        return _EXAMPLE[0]
    return next((run_id for run_id in ids if _partner(run_id, entries)), None)


def _second(view: View) -> str | None:
    entries, first = _finished(), FIRST.value(view)
    return _partner(first, entries) or next((entry.id for entry in entries if entry.id != first), None)


FIRST: Choice = Choice("first", "First run", _run_names, _first)
SECOND: Choice = Choice("second", "Second run", _run_names, _second)
MEASURE = Choice("measure", "Judged by", {"p": "p", "fdr": "FDR"})
THRESHOLD = Number("under", "Under", 0, 1, 0.01, 0.05)
IN_BOTH = Switch("both", "Only those significant in both")


def layout(view: View) -> list[Any]:
    # The default runs change as runs are added, so a copied link must name them.
    pinned = {menu.key: run_id for menu in (FIRST, SECOND) if not view.get(menu.key) and (run_id := menu.value(view))}
    view, pin = view.changed(**pinned), {"data-pin": urlencode(pinned)}
    judging = [MEASURE.render(view, w=90), THRESHOLD.render(view, w=90), CORRELATION.render(view, w=120)]
    controls = toolbar(slot(Panel.CONTROLS, view), *judging)
    results = html.Div(
        [_overview(view), slot(Panel.ADDED, view), _genes(view), _agreement(view)],
        className="stack blockable",
        **pin,  # type: ignore[arg-type]
    )
    return [controls, slot(Panel.SUMMARY, view), results]


def _overview(view: View) -> Any:
    significance = "Each dot is a pathway. Those beyond both lines agree, unless their effects are opposite."
    rings = "Each wedge is a sample, in the order of its outer score. Matching colours mean that the runs agree."
    return columns(
        figure_card(Panel.SIGNIFICANCE, view, "Significant in both", significance, height=390),
        table_card(
            Panel.TABLE,
            view,
            "Pathways in both runs",
            "Strongest in both first. Click one to see its samples and genes.",
            controls=[IN_BOTH.render(view)],
        ),
        figure_card(Panel.RINGS, view, "Each patient's activity", rings, controls=[slot(Panel.PATHWAY_MENU, view)]),
        widths="25fr 50fr 25fr",
    )


def what_each_adds(view: View) -> Any:
    scale = "How well a score tells references from other samples: 0 by chance, 1 perfectly. Each dot is a pathway."
    hint = "Largest difference first. Genes that go both ways cancel in a sum, but not in a distance."
    return columns(
        figure_card(Panel.SEPARATION, view, "Separation from the references", scale, height=340),
        table_card(Panel.DIFFERENCES, view, "What one run sees and the other misses", hint),
    )


def _genes(view: View) -> Any:
    hint = "A gene that both runs rely on, and that follows itself across the layers, may be a driver. Click one."
    return columns(
        table_card(Panel.GENES, view, "Genes selected in both", hint),
        figure_card(Panel.GENE, view, "The gene in both runs", "Dots along a rising line mean that the runs agree."),
    )


def _agreement(view: View) -> Any:
    overall = "Near 1, the runs rank the samples alike; near −1, in reverse. The dashed line is the chosen pathway."
    return columns(
        figure_card(Panel.AGREEMENT, view, "Agreement of scores, all pathways", overall, height=300),
        figure_card(Panel.SCORES, view, "Agreement of scores, this pathway", "Each dot is a sample.", height=300),
    )


PAGE = Page("compare", "Compare", layout, order=3, of_run=False)
