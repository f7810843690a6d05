"""New samples on the Samples page: which file, and how it is read."""

from enum import StrEnum
from typing import Any

from dash import dcc, html

from pages.components.controls import Choice, Text
from pages.components.dropzone import drop_zone
from pages.components.view import View
from pathtracer_core.settings import OPTIONS
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import when_ready
from pathtracer_core.workspace.stored_inputs import sheets_of


class Panel(StrEnum):
    READING = "placed-samples"
    SCORES = "placed-scores"
    DISTANCES = "placed-distances"
    FINDINGS = "placed-left-out-and-changed"


class Id(StrEnum):
    MATRIX = "placed-upload"
    PROBES = "placed-probes"
    RUN = "placed-run"
    REFUSAL = "placed-refusal"


def _files(role: str) -> dict[str, str]:
    return {file.key: file.name for file in workspace().uploads.available(role)}


def _sheets(view: View) -> list[str]:
    return when_ready(lambda: sheets_of(workspace().uploads, view.get(SOURCE.key) or "", "expression"))


def _choice(name: str, **details: Any) -> Choice:
    option = OPTIONS[name]
    return Choice(name, option.label, {value: value.replace("-", " ") for value in option.choices}, **details)


SOURCE = Choice("new", "Samples from", lambda view: _files("expression"), blank="This run")
#: By the setting that each decides. The transform is not among them: new samples must get the run's.
READING: dict[str, Choice | Text] = {
    "orientation": _choice("orientation"),
    "decimal": _choice("decimal"),
    "repeated_samples": _choice("repeated_samples"),
    "gene_ids": _choice("gene_ids", default=lambda view: view.run.settings.gene_ids),
    "gene_column": Text("gene_column", OPTIONS["gene_column"].label),
    "sheet": Choice("sheet", OPTIONS["sheet"].label, _sheets, blank="Automatic"),
    **{name: Text(name, OPTIONS[name].label) for name in ("quantity", "ignore_columns", "layer", "aggregate_by")},
    "probe_table": Choice(
        "probe_table", OPTIONS["probe_table"].label, lambda view: _files("probe_table"), blank="None"
    ),
}


def matrix_zone(view: View) -> list[Any]:
    zone = drop_zone("expression", Id.MATRIX, "Place new samples: drop a matrix here", classes="drop-zone slim")
    return [zone, dcc.Store(id=Id.RUN, data=view.run_id)]


def reading_control(name: str, view: View) -> list[Any]:
    # Half-typed names would be refused, and the refusal would redraw the field under the user's hands.
    typing = {"debounce": True, "placeholder": "Type, then Enter"} if isinstance(READING[name], Text) else {}
    control = READING[name].render(view, w=150, **typing)
    if name != "probe_table":
        return [control]
    return [control, drop_zone("probe_table", Id.PROBES, "Drop a probe table", classes="drop-zone slim")]


def refusal() -> Any:
    """Where an upload that failed says why."""
    return html.Div(id=Id.REFUSAL, className="refusal upload-refusal", role="alert")
