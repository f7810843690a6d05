"""What was understood of a new run's files: counts, decisions, the first values and the findings."""

from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs

import pandas as pd
from dash import html

from callbacks.components.panels import Table, panel
from callbacks.new.panels import form_panel, working
from pages.components.panels import facts, notice
from pages.components.view import View, address
from pages.new.form import CONTROLS, chosen_draft, draft, field, file_key, value_label, whole_draft
from pages.new.page import COLUMN_READINGS, READING_WIDTHS, Panel, fields
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.matching import Match
from pathtracer_core.inputs.preview import Preview
from pathtracer_core.runs.run import findings_table
from pathtracer_core.workspace.deferred import NotReady, when_ready
from pathtracer_core.workspace.drafts import Draft
from pathtracer_core.workspace.jobs import fingerprint

#: The key of a download's address that picks one finding.
_FINDING = "finding"


@form_panel(Panel.COUNTS, working)
def counts(view: View) -> Any:
    if not file_key(view, "expression"):
        return notice(
            "Nothing to show yet", "Add a matrix to see its first values, what matched and what was left out."
        )
    inputs = chosen_draft(view, "method", "min_genes", "min_coverage")
    try:
        read, chosen, sets = inputs.overview(), inputs.selection(), inputs.gene_sets()
    except InputError:
        return html.P("The counts follow once the problem in red is settled.", className="hint")
    in_sets = set().union(*(found.genes for found in chosen.gene_sets.values()))
    return facts(
        {
            "Samples": f"{len(chosen.phenotype):,} of {read.n_samples:,}",
            "Usable genes": f"{len(chosen.rows):,} of {read.n_features:,}",
            "Pathway genes found": f"{len(in_sets):,} of {len(sets.genes):,}",
            "Pathways to score": f"{_scorable(inputs):,} of {len(sets.sets):,}",
        }
    )


def _scorable(inputs: Draft) -> int:
    try:
        return len(inputs.pathways()[0])
    except InputError:
        return 0


def _from_head(draw: Any) -> Any:
    """While the whole matrix is read, its first rows serve."""

    def meanwhile(view: View, work: str) -> Any:
        with suppress(InputError, NotReady):
            return draw(draft(view).head())
        return ""

    return meanwhile


def _readings(read: Preview, chosen: Match | None = None) -> Any:
    """Depth is judged on the `chosen` samples, so their reading is shown once it is known."""
    reading, (low, high), gaps = (chosen or read).reading, read.value_range, chosen and chosen.gaps
    done = {
        "none": "left as they are",
        "size-factors": "divided by size factors and taken to log2",
        "downsample": "downsampled" + (f" to {int(reading['depth']):,} reads" if "depth" in reading else ""),
    }
    transform = done.get(reading["transform"]) or f"taken to {value_label(reading['transform'])}"
    platform = f" of {reading['platform']}" if "platform" in reading else ""
    missing = "None missing" if not read.missing_share else f"{100 * read.missing_share:.2g}% missing"
    lines = [
        value_label(reading["orientation"]),
        reading["id_type"][:1].upper() + reading["id_type"][1:] + platform,
        f"{reading['scale'].capitalize()} ({_number(low, 3)} to {_number(high, 3)}), {transform}",
        missing + (f"; {gaps:,} to impute" if gaps else "" if read.whole else " in the first rows"),
    ]
    return fields(*(html.P(line, className="reading") for line in lines), widths=READING_WIDTHS)


@form_panel(Panel.READINGS, _from_head(_readings))
def readings(view: View) -> Any:
    inputs, chosen = chosen_draft(view), None
    with suppress(InputError):
        chosen = inputs.selection()
    with suppress(InputError):
        return _readings(inputs.overview(), chosen)
    return None


def _number(value: float, digits: int = 4) -> str:
    return "NA" if pd.isna(value) else f"{value:,.0f}" if abs(value) >= 10 ** (digits - 1) else f"{value:.{digits}g}"


def _corner(read: Preview) -> Any:
    table = read.corner.iloc[:4, :4]
    head = html.Tr([html.Th(name, title=name, scope="col") for name in [read.reading["gene_column"], *table.columns]])
    rows = [
        html.Tr([html.Th(gene, title=gene, scope="row"), *(html.Td(_number(value)) for value in values)])
        for gene, values in table.iterrows()
    ]
    named: dict[str, Any] = {"aria-label": "The matrix's first values, before any transform"}
    return html.Table([html.Thead(head), html.Tbody(rows)], className="corner", **named)


@form_panel(Panel.CORNER, _from_head(_corner))
def corner(view: View) -> Any:
    with suppress(InputError):
        return _corner(draft(view).overview())
    return None


@form_panel(Panel.COLUMNS)
def column_choices(view: View) -> Any:
    for name in COLUMN_READINGS:
        CONTROLS[name].value(view)  # redrawn when it is reset for another file
    return [field(view, name, explained=True) for name in COLUMN_READINGS]


def _findings(view: View) -> tuple[Finding, ...]:
    try:
        inputs = whole_draft(view)
    except InputError:  # the outcome is half chosen
        inputs = chosen_draft(view, "method", "min_genes", "min_coverage")
    return inputs.findings()


def _mark(finding: Finding) -> str:
    return fingerprint(finding.kind, finding.reason)


@form_panel(Panel.FINDING_LIST)
def finding_list(view: View) -> Any:
    try:
        found = _findings(view)
    except InputError:
        return None
    return html.Ul([_finding_line(view, finding) for finding in found], className="findings") if found else None


def _finding_line(view: View, finding: Finding) -> Any:
    query = parse_qs(view.query, keep_blank_values=True) | {_FINDING: [_mark(finding)]}
    link = html.A("Full list", href=address(f"/download/{Panel.FINDINGS}.tsv", query), download="")
    lost = finding.kind == "sample" and finding.left_out
    return html.Li([f"{finding}. ", link if finding.names else None], className="lost" if lost else None)


@panel(Panel.FINDINGS)
def finding_table(view: View) -> Table:
    """For downloading: every name in the findings, or in one of them."""
    wanted = view.get(_FINDING)
    found = when_ready(lambda: _findings(view))
    return Table(findings_table(finding for finding in found if wanted in (None, _mark(finding))))
