"""The line above a model's results."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from dash import html

from pages.components.choices import ONLY
from pages.components.panels import bullets
from pages.components.view import View
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.columns import matching


def folded_summary(view: View, line: str, rows: np.ndarray, findings: Iterable[Finding]) -> Any:
    """What was modelled, in the samples `rows`. It folds out to the reasons why others were not."""
    absent, filtered = len(view.run.samples) - len(rows), int((~matching(view.run.phenotype, ONLY.value(view))).sum())
    reasons = [f"{filtered:,} samples outside 'Use only'"] * bool(filtered) + [str(found) for found in findings]
    if not reasons:
        return html.P(line, className="hint model-summary")
    more = f"{absent:,} of {len(view.run.samples):,} samples are left out" if absent else "Notes"
    return folded(line, more, bullets(reasons))


def folded(line: str, link: str, *inside: Any) -> Any:
    return html.Details([html.Summary([f"{line} ", html.U(link)]), *inside], className="hint model-summary")
