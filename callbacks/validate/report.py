"""The report's part on validation, from the same figures as the page."""

from contextlib import suppress

import pandas as pd

from callbacks.validate.results import counts, curves, forest, scatter, validation_of
from pages.components.choices import PATHWAY
from pages.components.view import View
from pages.validate.page import has_cohorts
from pathtracer_core.downstream.screens import titles
from pathtracer_core.downstream.validation import EFFECTS, LEFT
from pathtracer_core.errors import InputError
from pathtracer_core.figures.report import Validated
from pathtracer_core.figures.theme import format_p
from pathtracer_core.figures.validation import effect_text

_LISTED, _DRAWN = 25, 3


def for_report(view: View) -> Validated | None:
    """The leading pathways are drawn, and the one that the address names."""
    if not has_cohorts(view):
        return None
    try:
        validation = validation_of(view)
    except InputError as error:
        return Validated(f"The run's validation cohorts are not reported. {error}", {}, pd.DataFrame(), {})
    table, kind, names = validation.pathways, validation.design.kind, titles(view.run)
    carried = table[table["verdict"] != LEFT].head(_LISTED)
    rows = [
        {
            "Pathway": names[row.Index],
            "Verdict": row.verdict,
            f"Pooled {EFFECTS[kind][0].lower()} per SD (95% CI)": effect_text(row, kind),
            "p": format_p(row.p),
            "FDR": format_p(row.fdr),
        }
        for row in carried.itertuples()
    ]
    figures = {"Each pathway's effect in discovery and in validation": scatter(view).figure}
    for name in table.index[table.index.isin([*carried.index[:_DRAWN], view.get(PATHWAY.key)])]:
        one = view.changed(**{PATHWAY.key: name})
        figures[f"{names[name]}: effect in each cohort"] = forest(one).figure
        with suppress(InputError):  # as for an outcome that is not survival
            figures[f"{names[name]}: survival, split at each cohort's median"] = curves(one).figure
    return Validated(validation.paragraph, counts(validation), pd.DataFrame(rows), figures)
