"""The HTML report, from the same figures as the pathway page."""

from contextlib import suppress

import pandas as pd

from callbacks.components.camera import is_3d, turned
from callbacks.components.panels import PANELS, panel
from callbacks.pathway.header import headline, numbers
from callbacks.validate.report import for_report
from pages.components.choices import PATHWAY
from pages.components.view import View
from pages.details import MOST_REPORTED, REPORTED
from pages.pathway import curve, loadings
from pages.pathway import page as pathway
from pages.shell import REPORT
from pathtracer_core.downstream.screens import titles
from pathtracer_core.errors import InputError
from pathtracer_core.figures.report import Section, render_report
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.workspace.current import workspace

_LISTED = 25
_WITH_CURVE = {
    curve.Panel.CURVE: "Principal curve. Drag to rotate, scroll to zoom.",
    pathway.Panel.GROUPS: "Scores by group",
    pathway.Panel.DRIVERS: "The genes that follow the score most closely",
}
_LOADINGS = {loadings.Panel.LOADINGS: "Loadings of the selected genes; the largest, where there are many"}
_GENES = {loadings.Panel.GENE_MAP: "Genes in each sample, with the samples in the order of the next figure"}
_WITHOUT_CURVE = {
    loadings.Panel.ACTIVITY: "Activity in each sample",
    pathway.Panel.GROUPS: "Scores by group",
}


@panel(REPORT)
def report(view: View) -> bytes:
    run, entry = view.run, workspace().entry(view.run_id or "")
    assert entry is not None
    drawn, rows = REPORTED.value(view)[:MOST_REPORTED], ranked(run)
    listed = rows[rows.index.isin([*rows.index[:_LISTED], *drawn])]
    table = pd.DataFrame([{"Pathway": name, **headline(run, row, run.settings)} for name, row in listed.iterrows()])
    sections = [_section(view.changed(**{PATHWAY.key: name}), name) for name in drawn]
    return render_report(
        run, entry.name, table, sections, simulated=entry.simulated, validated=for_report(view)
    ).encode()


def _section(view: View, name: str) -> Section:
    """The pathway page's figures, with all of that page's settings."""
    method, figures = view.run.method, {}
    captions = _WITH_CURVE if method.trace else (_LOADINGS if method.has_loadings else _GENES) | _WITHOUT_CURVE
    for drawn, caption in captions.items():
        with suppress(InputError):  # as for a pathway with no selected gene
            figure = PANELS[drawn](view).figure
            figures[caption] = turned(figure, view) if is_3d(figure) else figure
    return Section(titles(view.run)[name], figures, *numbers(view))
