"""A run's validation cohorts, and the form that attaches another."""

from enum import StrEnum
from typing import Any

from dash import dcc, html

from pages.components.choices import groups_of
from pages.components.controls import Choice, MultiChoice, Text
from pages.components.dropzone import drop_zone
from pages.components.panels import card, part, slot, toolbar
from pages.components.study_design import design_slots
from pages.components.view import View
from pathtracer_core.runs.cohorts.attached import ValidationCohort, attached_cohorts
from pathtracer_core.settings import OPTIONS
from pathtracer_core.workspace.current import workspace


class Panel(StrEnum):
    LIST = "validation-cohorts"
    REMOVED = "removed-cohorts"
    FORM = "attach-cohort"
    UNDERSTOOD = "cohort-understood"
    OUTCOME = "cohort-outcome"
    DESIGN = "cohort-study-design"
    MEANING = "cohort-study-design-meaning"


class Id(StrEnum):
    ACTION = "cohort-action"
    REFUSAL = "cohort-refusal"


#: Starts every key of the form in the address.
FORM_KEY = "cohort-"


def cohorts_of(view: View) -> list[ValidationCohort]:
    return attached_cohorts(view.run, workspace().folder(view.run_id or ""))


def _file(role: str, label: str) -> Choice:
    def files(view: View) -> dict[str, str]:
        return {file.key: file.name for file in workspace().uploads.available(role)}

    return Choice(FORM_KEY + role, label, files, blank="None")


def _reading(name: str) -> Choice | Text:
    option = OPTIONS[name]
    if option.choices:
        return Choice(FORM_KEY + name, option.label, {value: value.replace("-", " ") for value in option.choices})
    return Text(FORM_KEY + name, option.label)


FILES = {
    "expression": _file("expression", "Matrix"),
    "phenotype": _file("phenotype", "Phenotype table"),
    "probe_table": _file("probe_table", "Probe table, if needed"),
}
#: By the setting that each decides.
READING = {
    name: _reading(name)
    for name, option in OPTIONS.items()
    if option.group == "reading" and name not in (*FILES, "gene_set_sheet", "set_layout")
}
LIKE = MultiChoice(FORM_KEY + "like", "It resembles the run's", lambda view: groups_of(view.run))


def upload_store(role: str) -> str:
    return f"cohort-upload-{role}"


def attach_card(view: View) -> Any:
    files = [
        html.Div(
            [choice.render(view, w=None), drop_zone(role, upload_store(role), "Drop a file", classes="drop-zone slim")]
        )
        for role, choice in FILES.items()
    ]
    typing = {"debounce": True, "placeholder": "Type, then Enter"}
    reading = [
        control.render(view, w=150, **(typing if isinstance(control, Text) else {})) for control in READING.values()
    ]
    hint = (
        "Other patients, from any platform. Each gene is brought to the mean and SD that it has in the run's "
        "comparable samples, and the run's scores are applied unchanged."
    )
    return card(
        "Attach a cohort",
        hint,
        slot(Panel.REMOVED, view),
        html.Div([*files, LIKE.render(view, w=None, placeholder="Samples of its own kind")], className="cohort-files"),
        html.Details([html.Summary("Other ways to read the files"), toolbar(*reading)]),
        slot(Panel.UNDERSTOOD, view),
        slot(Panel.OUTCOME, view),
        html.Details([html.Summary("Its study design"), design_slots(Panel.DESIGN, Panel.MEANING, view)]),
        slot(Panel.FORM, view),
        html.Div(id=Id.REFUSAL, className="refusal", role="alert"),
        dcc.Store(id=Id.ACTION),
    )


#: Holds the run and the address that the form is drawn for.
REQUEST = part(Panel.FORM, "request")
