"""The HTML report, from the same figures as the pathway page."""

from contextlib import suppress
from urllib.parse import urlencode

import pandas as pd

from callbacks.components.panels import PANELS, panel
from callbacks.pathway.page import headline
from pages.components.choices import COLOUR, PATHWAY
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
    table = pd.DataFrame([{"Pathway": name, **headline(row)} for name, row in ranked(run).head(_LISTED).iterrows()])
    sections = [_section(view, name) for name in REPORTED.value(view)[:MOST_REPORTED]]
    return render_report(run, entry.name, table, sections, simulated=entry.simulated).encode()


def _section(view: View, name: str) -> Section:
    one = View(view.run_id, urlencode({PATHWAY.key: name, COLOUR.key: COLOUR.value(view)}))
    method, figures = view.run.method, {}
    captions = _WITH_CURVE if method.trace else (_LOADINGS if method.has_loadings else _GENES) | _WITHOUT_CURVE
    for drawn, caption in captions.items():
        with suppress(InputError):  # as for a pathway with no selected gene
            figures[caption] = PANELS[drawn](one).figure
    return Section(titles(view.run)[name], figures, headline(ranked(view.run).loc[name]))
