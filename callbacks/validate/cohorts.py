"""Attaching a cohort to a run, removing it, and refitting the run on its genes."""

from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path, PurePath
from time import time as now
from typing import Any
from urllib.parse import parse_qs

import pandas as pd
from dash import Input, Output, State, callback, html, no_update

from callbacks.components.background import job_callback
from callbacks.components.panels import panel
from pages.components.choices import group_options
from pages.components.controls import Choice, MultiChoice, Text
from pages.components.dropzone import open_with
from pages.components.panels import bullets, facts, toolbar
from pages.components.study_design import SETTINGS, DesignTable, Menus, menus, stated
from pages.components.summary import folded
from pages.components.view import View, go_to
from pages.components.waiting import action_button, data
from pages.validate.cohorts import FILES, FORM_KEY, LIKE, READING, REQUEST, Id, Panel, upload_store
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.columns import MOST_LEVELS, levels
from pathtracer_core.modelling.covariates import obstacles
from pathtracer_core.runs.cohorts.attached import (
    REMOVED,
    ValidationCohort,
    attach,
    cohort_ids,
    detach,
    erase,
    load_cohort_of,
    restore,
)
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.cohorts import CohortFiles, read_uploaded
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import when_ready
from pathtracer_core.workspace.jobs import Derive

_NAME = Text(FORM_KEY + "name", "Name")


def _files(view: View, *, with_normal: bool = True) -> CohortFiles | None:
    """Aligning matches normal tissue with normal tissue, so that part of the study design belongs to the reading."""
    keys = {role: choice.value(view) or None for role, choice in FILES.items()}
    if not (matrix := keys["expression"]):
        return None
    reading = {name: control.value(view) for name, control in READING.items()}
    if not view.get(READING["gene_ids"].key):
        reading["gene_ids"] = view.run.settings.gene_ids
    normal = stated(view, "normal", FORM_KEY) if with_normal else None
    settings = Settings.from_mapping(reading | {"probe_table": keys["probe_table"], "normal": normal})
    return CohortFiles(view.run_id or "", matrix, keys["phenotype"], settings, tuple(LIKE.value(view)))


class _Form:
    """The uploaded cohort, and the controls whose options come from its phenotype."""

    def __init__(self, view: View, files: CohortFiles) -> None:
        self.view, self.read = view, read_uploaded(workspace(), files)
        table, own = self.read.phenotype, view.run.settings
        if table.columns.empty:
            raise InputError("Now drop its phenotype table, with the outcome to test.")
        usable = [name for name in table if name not in obstacles(table)]
        found = sorted(self.read.study_design.endpoints, key=lambda endpoint: endpoint.name != own.survival)
        time, event = (found[0].time, found[0].event) if found and not own.outcome else (None, own.outcome)
        self.time = Choice(FORM_KEY + "time", "Time, for survival", list(table), time, "None")
        self.event = Choice(FORM_KEY + "event", "Event or outcome", list(table), event, "Choose")
        chosen = self.event.value(view)
        values = levels(table[chosen]) if chosen and table[chosen].nunique() <= MOST_LEVELS else []
        self.marks = MultiChoice(FORM_KEY + "marks", "Event or case value", values)
        self.covariates = MultiChoice(FORM_KEY + "covariates", "Covariates", usable, own.covariates)
        self.only = MultiChoice(FORM_KEY + "only", "Test only", group_options(table))
        self.design = DesignTable(lambda _: self._menus, FORM_KEY)

    @cached_property
    def _menus(self) -> Menus:
        return menus(self.read.phenotype, self.read.study_design)

    def controls(self) -> Any:
        view = self.view
        return toolbar(
            self.time.render(view),
            self.event.render(view),
            self.marks.render(view, w=150, placeholder="Auto"),
            self.covariates.render(view, w=200, placeholder="Add"),
            self.only.render(view, w=200, placeholder="All samples"),
        )

    def cohort(self) -> ValidationCohort:
        time, event = self.time.value(self.view), self.event.value(self.view)
        if not event:
            raise InputError("Choose the cohort's outcome: a time and an event, or one column.")
        roles: dict[str, Any] = {name: stated(self.view, name, FORM_KEY) for name in SETTINGS}
        settings = replace(
            self.read.settings,
            **roles,
            survival=f"{time},{event}" if time else None,
            outcome=None if time else event,
            event_value=",".join(self.marks.value(self.view)) or None,
            covariates=tuple(self.covariates.value(self.view)),
            subset=tuple(self.only.value(self.view)),
        )
        return replace(self.read, settings=settings)


def _scored(cohort: ValidationCohort) -> dict[str, str]:
    return {
        "Samples": f"{len(cohort.phenotype):,}",
        "The run's genes found": f"{cohort.measured.sum():,} of {len(cohort.measured):,}",
        "Pathways scored": f"{cohort.scores.notna().any(axis=1).sum():,} of {len(cohort.scores):,}",
    }


def _notes(first: object, findings: tuple[Finding, ...], *more: Any) -> Any:
    return folded(f"{first}.", "More", bullets(findings), *more)


@panel(Panel.UNDERSTOOD)
def understood(view: View) -> Any:
    if not (files := _files(view)):
        return None
    cohort = read_uploaded(workspace(), files)
    read = {"Values": cohort.reading["scale"], "Transform": cohort.reading["transform"]}
    return [facts(_scored(cohort) | read), _notes(cohort.findings[0], cohort.findings[1:])]


@panel(Panel.OUTCOME, quiet=True)
def outcome_controls(view: View) -> Any:
    return (files := _files(view)) and _Form(view, files).controls()


@panel(Panel.DESIGN, quiet=True)
def design_controls(view: View) -> Any:
    if not (files := _files(view, with_normal=False)):
        return html.P(
            "Add the cohort's files to see its patients, batches and normal tissue.", className="hint design-empty"
        )
    return _Form(view, files).design.control_cells(view, [])


@panel(Panel.MEANING, quiet=True)
def design_meaning(view: View) -> Any:
    if not (files := _files(view)):
        return None
    cohort = (form := _Form(view, files)).cohort()
    design = resolve(cohort.phenotype, cohort.settings, cohort.study_design)
    return list(form.design.meaning_cells(cohort.phenotype, design, cohort.settings.survival))


@panel(Panel.FORM)
def attach_button(view: View) -> Any:
    try:
        if not (files := _files(view)) or not read_uploaded(workspace(), files):
            return None
    except InputError:  # The first panel says why.
        return None
    cohort = _Form(view, files).cohort()
    coding, *others = cohort.design.findings
    name = _NAME.render(view.unwatched(), w=260, placeholder=_default_name(cohort))
    button = action_button("Attach", Id.ACTION, "attach")
    return [_notes(coding, tuple(others)), html.Div([name, button], className="toolbar", **data(form=""))]


def _default_name(cohort: ValidationCohort) -> str:
    return PurePath(cohort.sources["expression"]["name"].removesuffix(".gz")).stem


@panel(Panel.LIST)
def listed(view: View) -> Any:
    run, folder, rows = view.run, workspace().folder(view.run_id or ""), []
    for cohort_id in cohort_ids(folder):
        remove = action_button("Remove this cohort", Id.ACTION, "detach", cohort_id, variant="default")
        try:
            cohort = load_cohort_of(run, folder, cohort_id)
            coding, *others = cohort.design.findings
        except InputError as error:
            rows.append((0.0, html.Div([html.P(str(error), className="refusal"), remove], className="cohort")))
            continue
        refit = action_button("Refit the run on the shared genes", Id.ACTION, "refit", cohort_id, variant="light")
        panel_only = pd.isna(cohort.scores).all(axis=1).mean() > 0.2
        content = [
            toolbar(html.Strong(cohort.name), facts(_scored(cohort)), refit if panel_only else None),
            _notes(
                coding,
                (*others, *cohort.findings),
                toolbar(remove, refit if cohort.absent and not panel_only else None),
            ),
        ]
        rows.append((cohort.created, html.Div(content, className="cohort")))
    return [row for _, row in sorted(rows, key=lambda row: row[0])]


@panel(Panel.REMOVED)
def removed(view: View) -> Any:
    folder = workspace().folder(view.run_id or "")
    return [_removed(view.run, folder, cohort_id) for cohort_id in cohort_ids(folder, REMOVED)] or None


def _removed(run: Run, folder: Path, cohort_id: str) -> Any:
    buttons = [action_button("Remove for good", Id.ACTION, "erase", cohort_id, variant="default", c="red.9")]
    try:
        cohort = load_cohort_of(run, folder, cohort_id, REMOVED)
    except InputError:
        said = "A damaged cohort was removed."
    else:
        stated = cohort.settings
        outcome = (stated.survival or "").replace(",", " and ") or stated.outcome
        only = f", only where {' and '.join(stated.subset)}" if stated.subset else ""
        said = f"The cohort “{cohort.name}” was removed or replaced. It tested {outcome}{only}."
        buttons.insert(0, action_button("Restore", Id.ACTION, "restore", cohort_id, variant="default"))
    return html.Div(toolbar(html.Span(said, className="hint"), *buttons), className="cohort")


@job_callback(Output(Id.REFUSAL, "children"), Input(Id.ACTION, "data"))
def act(click: dict[str, str] | None) -> Any:
    if not click:
        return no_update
    view = View(click["run"], click["query"])
    kept = {key: values for key, values in parse_qs(view.query).items() if not key.startswith((FORM_KEY, "cohorts"))}
    try:
        if click["action"] == "attach":
            _attach(view, click.get("text") or "")
        elif click["action"] == "refit":
            view = View(_refit(view, click["target"]))
        else:
            changes: dict[str, Any] = {"detach": detach, "restore": partial(restore, view.run), "erase": erase}
            with workspace().changing(click["run"]) as folder:
                changes[click["action"]](folder, click["target"])
    except InputError as error:
        return str(error)
    go_to(view.href("validate", **kept))
    return None


def _attach(view: View, name: str) -> None:
    if not (files := _files(view)):
        raise InputError("Choose the cohort's matrix.")
    cohort = when_ready(lambda: _Form(view, files).cohort())
    with workspace().changing(files.run, 4 * (cohort.expression.size + cohort.scores.size)) as folder:
        attach(view.run, folder, replace(cohort, name=name.strip() or _default_name(cohort), created=now()))


def _refit(view: View, cohort_id: str) -> str:
    run_id, run = view.run_id or "", view.run
    if cohort_id not in cohort_ids(folder := workspace().folder(run_id)):
        raise InputError("This cohort has been removed.")
    entry, cohort = workspace().entry(run_id), load_cohort_of(run, folder, cohort_id)
    name = f"{entry.name if entry else run_id}, on the genes of {cohort.name}"
    return workspace().submit(Derive(run_id, run.settings, genes_of=cohort_id), name)


def _receive(role: str) -> None:
    @callback(
        Output(Id.REFUSAL, "children", allow_duplicate=True),
        Input(upload_store(role), "data"),
        State(REQUEST, "data"),
        prevent_initial_call=True,
    )
    def receive(upload: dict[str, Any] | None, request: dict[str, str]) -> str | None:
        return open_with(upload, View(request["run"], request["query"]), "validate", FILES[role].key)


for _role in FILES:
    _receive(_role)
