"""Which of PTS and PDS says more: the last part of the Loops page."""

from enum import StrEnum
from typing import Any

from pages.components.choices import CORRELATION, ONLY
from pages.components.controls import Choice, Text
from pages.components.kaplan_meier import Shared
from pages.components.models import ENDPOINT
from pages.components.panels import columns, figure_card, slot, table_card, toolbar
from pages.components.view import View
from pathtracer_core.inputs.columns import numeric_columns
from pathtracer_core.stats.comparison import PROLIFERATION

BUILT_IN, TYPED, COLUMN = "proliferation", "genes", "column:"


class Panel(StrEnum):
    GENES_BOX = "signature-genes"
    BOXES = "trait-correlations"
    SUMMARY = "trait-correlation-summary"
    SHARE_LINES = "cox-shares"
    SHARES = "cox-share-table"


def _traits(view: View) -> dict[str, str]:
    numeric = {COLUMN + name: name for name in numeric_columns(view.run.phenotype)}
    return {BUILT_IN: "Proliferation signature", TYPED: "A signature of my own", **numeric}


def _default_trait(view: View) -> str:
    measured = view.run.cohort.expression.index.isin(PROLIFERATION).any()
    return BUILT_IN if measured else next((key for key in _traits(view) if key.startswith(COLUMN)), BUILT_IN)


TRAIT = Choice("trait", "Correlate with", _traits, _default_trait)
SIGNATURE = Text("genes", "Genes of the signature")


def layout(view: View) -> list[Any]:
    controls = [
        ONLY.render(view, placeholder="All samples"),
        TRAIT.render(view, w=200),
        slot(Panel.GENES_BOX, view),
        CORRELATION.render(view, w=110),
        ENDPOINT.render(view, w=200),
        slot(Shared.CODING, view),
    ]
    boxes = "Each box holds the middle half of the pathways. Higher means that the score follows the trait better."
    lines = "The higher a line, the more pathways that score finds linked to survival."
    summary = "PDS and the lead curve's PTS differ only in how distance is measured."
    height = "max(260px, 100vh - 400px)"
    return [
        toolbar(*controls),
        columns(
            figure_card(Panel.BOXES, view, "Correlation with a trait", boxes, height=height),
            figure_card(Panel.SHARE_LINES, view, "Pathways significant in a Cox model", lines, height=height),
        ),
        columns(
            table_card(Panel.SUMMARY, view, "Correlations over all pathways", summary),
            table_card(Panel.SHARES, view, "Share of pathways under each threshold", "A ratio above 1 favours PTS."),
        ),
    ]
