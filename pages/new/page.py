"""The form for a new run: three files, what was understood of them, a method, and Start."""

import json
from enum import StrEnum
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html
from dash.development.base_component import Component

from pages.components.dropzone import drop_zone
from pages.components.panels import card, columns, download_menu, figure_card, slot, stack, table_card
from pages.components.study_design import design_slots
from pages.components.view import View
from pages.components.waiting import data
from pages.new.form import RUN_NAME, field
from pages.registry import Page
from pathtracer_core.inputs.formats.matrix import ANNDATA_SETTINGS
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.drafts import READING, ROLES


class Panel(StrEnum):
    PROPOSAL = "new-proposal"
    METHOD = "new-method"
    NEEDS = "new-needs"
    CHECK = "new-check"
    DESIGN = "new-study-design"
    MEANING = "new-study-design-meaning"
    COUNTS = "new-counts"
    READINGS = "new-readings"
    COLUMNS = "new-columns"
    TAKEN = "new-taken"
    PROBES = "new-probes"
    CORNER = "new-corner"
    FINDINGS = "input-findings"
    FINDING_LIST = "input-findings-list"
    SAMPLES = "new-sample-choice"
    PCA = "sample-pca"
    VALUES = "value-distributions"
    BATCH_COLUMN = "new-batch-column"
    BATCH = "batch-check"
    CORRECTION = "new-correction"
    BEFORE = "before-correction"
    AFTER = "after-correction"
    COMMAND = "new-command"
    READINESS = "new-readiness"


class Id(StrEnum):
    START = "new-start"
    STARTED = "new-started"
    REFUSAL = "new-refusal"
    PASTED = "new-pasted"
    PASTED_NAME = "new-pasted-name"
    PASTE = "new-paste"
    PASTE_BOX = "new-paste-box"
    PASTE_REFUSAL = "new-paste-refusal"
    REMOVE = "new-remove"
    CHOSEN = "new-chosen"


#: The decisions that every matrix calls for. The other reading settings are folded away.
MAIN_READINGS = ("orientation", "gene_ids", "transform", "max_missing")
READING_WIDTHS = "1fr " * len(MAIN_READINGS)
#: Reading settings whose controls are drawn by panels, as they list what the files hold.
COLUMN_READINGS = ("gene_column", "sample_column", "sheet", "phenotype_sheet", "gene_set_sheet")
TAKING = ("quantity", "take_columns", "ignore_columns")
UPLOADS = (*ROLES, "probe_table")
TITLES = {"expression": "Expression matrix", "phenotype": "Phenotype table", "gene_sets": "Gene sets"}

#: The settings that return to their defaults when a file is replaced.
_OF_FILE = {
    "expression": (
        "orientation",
        "transform",
        "decimal",
        "repeated_samples",
        "gene_column",
        "sheet",
        "probe_table",
        *TAKING,
        *ANNDATA_SETTINGS,
    ),
    "phenotype": ("sample_column", "phenotype_sheet", "event_value", "time_unit"),
    "gene_sets": ("gene_set_sheet", "set_layout"),
    "probe_table": (),
}
_HINTS = {
    "expression": "Text, Excel, GCT, GEO, h5ad, or a zip of samples' files.",
    "phenotype": "A row for each sample, with its group, survival and so on.",
    "gene_sets": "A built-in collection, a GMT file, a table or a list of genes.",
}


def source_panel(role: str) -> str:
    return f"new-{role}-source"


def status_panel(role: str) -> str:
    return f"new-{role}-status"


def upload_store(role: str) -> str:
    return f"new-{role}-upload"


def upload_refusal(role: str) -> str:
    return f"new-{role}-refusal"


def layout(view: View) -> Component:
    analysis = html.Div(
        [slot(panel, view) for panel in (Panel.PROPOSAL, Panel.METHOD, Panel.NEEDS, Panel.CHECK)], className="analysis"
    )
    command = "The same run from a terminal, in the folder that holds your files."
    left = [card("Method", "", analysis), card("Command line", command, slot(Panel.COMMAND, view))]
    defaults = {role: {name: getattr(Settings, name) for name in names} for role, names in _OF_FILE.items()}
    content = [
        html.H1("New run", className="unseen"),
        columns(*(_file_card(view, role) for role in ROLES)),
        columns(stack(*left), _understood(view)),
        _study_design(view),
        _quality(view),
        _start_bar(view),
        *(dcc.Store(id=name) for name in (Id.STARTED, Id.REMOVE, Id.CHOSEN)),
    ]
    return html.Div(content, className="stack new-run", **data(of_file=json.dumps(defaults)))


def _file_card(view: View, role: str) -> Component:
    uploads = [name for name in UPLOADS if name in (role, *_OF_FILE[role])]
    prompt = [html.Span(f"{TITLES[role]}:", className="unseen"), "Drop a file here, or click to choose one"]
    return card(
        TITLES[role],
        _HINTS[role],
        drop_zone(role, upload_store(role), *prompt),
        *(html.P(id=upload_refusal(name), className="reason", role="alert") for name in uploads),
        slot(source_panel(role), view),
        slot(status_panel(role), view),
        action=_paste_box() if role == "gene_sets" else None,
    )


def _paste_box() -> Component:
    form = [
        dmc.TextInput(id=Id.PASTED_NAME, label="Name of the list", placeholder="Pasted genes"),
        dmc.Textarea(
            id=Id.PASTED, label="Genes", placeholder="TP53, MDM2, CDKN1A …", autosize=True, minRows=4, maxRows=9
        ),
        html.P(id=Id.PASTE_REFUSAL, className="reason", role="alert"),
        dmc.Button("Use this list", id=Id.PASTE),
    ]
    opener = dmc.PopoverTarget(dmc.Button("Paste a list", variant="subtle", size="compact-xs"))
    box = dmc.PopoverDropdown(html.Div(form, className="stack"))
    return dmc.Popover([opener, box], id=Id.PASTE_BOX, width=340, position="bottom-end", shadow="md", trapFocus=True)


def fold(title: str, *content: Any, key: str | None = None) -> Component:
    """`key` keeps it open when its title changes."""
    return html.Details([html.Summary(title), *content], className="fold", **data(fold=key or title))


def fields(*controls: Any, widths: str = "1fr 1fr") -> Component:
    """Controls in a grid, row by row."""
    return html.Div(list(controls), className="fields", style={"gridTemplateColumns": widths})


def _understood(view: View) -> Component:
    placed = (*MAIN_READINGS, *COLUMN_READINGS, *TAKING, *ANNDATA_SETTINGS, *UPLOADS)
    rarer = [name for name in READING if name not in placed]
    probes = [
        slot(Panel.PROBES, view),
        drop_zone("probe_table", upload_store("probe_table"), "Drop a probe table here, or click to choose one"),
    ]
    more = [slot(Panel.COLUMNS, view), *(field(view, name, explained=True) for name in rarer), html.Div(probes)]
    return card(
        "What was understood",
        "",
        slot(Panel.COUNTS, view),
        html.Div(
            [
                fields(*(field(view, name) for name in MAIN_READINGS), widths=READING_WIDTHS),
                slot(Panel.READINGS, view),
                slot(Panel.CORNER, view),
                slot(Panel.TAKEN, view),
                slot(Panel.FINDING_LIST, view),
            ],
            className="needs-matrix",
        ),
        fold("More reading options", fields(*more)),
        action=html.Div(download_menu(Panel.FINDINGS, label="All findings"), className="needs-matrix"),
    )


def _study_design(view: View) -> Component:
    hint = "What the phenotype's columns mean. Every test follows this table, and no other column changes a result."
    return html.Div(card("Study design", hint, design_slots(Panel.DESIGN, Panel.MEANING, view)), className="stack")


def _quality(view: View) -> Component:
    apart = "Alike samples lie close together. Click one to leave it out."
    spread = "A sample far above or below the rest may be on another scale."
    batch = "Could batches pass for the difference from the references?"
    cards = columns(
        figure_card(Panel.PCA, view, "Sample PCA", apart),
        figure_card(Panel.VALUES, view, "Value distributions", spread),
        table_card(Panel.BATCH, view, "Batch check", batch, controls=[slot(Panel.BATCH_COLUMN, view)]),
        widths="5fr 5fr 3.4fr",
    )
    chosen = card(
        "Samples and their quality",
        "Optional: narrow the cohort, or leave out samples that look wrong.",
        slot(Panel.SAMPLES, view),
    )
    return html.Div([chosen, cards, slot(Panel.CORRECTION, view)], className="stack needs-matrix")


def correction_cards(view: View) -> Component:
    return columns(
        figure_card(Panel.BEFORE, view, "Before correction", "Batches that lie apart differ in many genes."),
        figure_card(Panel.AFTER, view, "After correction", "Batches should now mix, within each kind of sample."),
    )


def _start_bar(view: View) -> Component:
    status = [
        slot(Panel.READINESS, view),
        html.P("Waiting for the upload to end…", className="uploading"),
        html.P(id=Id.REFUSAL, className="refusal", role="alert"),
    ]
    content = [
        html.Div(status, className="start-status", id="new-status", role="status"),
        RUN_NAME.render(view, w=300, placeholder="Named after the files"),
        html.Button("Start", id=Id.START, className="link-button primary", **{"aria-describedby": "new-status"}),  # type: ignore[arg-type]
    ]
    return html.Div(content, className="start-bar")


PAGE = Page("new", "New run", layout, order=2, of_run=False)
