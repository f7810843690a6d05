"""The new-run form's controls, one for each of settings.OPTIONS, and the draft run that their values describe."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, TypeVar

import pandas as pd
from flask import g

from pages.components.choices import group_options
from pages.components.controls import Choice, MultiChoice, Number, Switch, Text
from pages.components.study_design import DesignTable, Menus, menus, stated
from pages.components.view import View
from pathtracer_core.data import GENE_SET_TITLES
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.roles import batch_columns
from pathtracer_core.inputs.columns import grouping_columns, is_grouping, levels
from pathtracer_core.inputs.formats.matrix import ANNDATA_SETTINGS
from pathtracer_core.methods import get_method
from pathtracer_core.modelling.covariates import obstacles
from pathtracer_core.runs.planning import Proposal, propose_method
from pathtracer_core.settings import ADJUSTMENTS, COMMON_OPTIONS, METHOD_NAMES, OPTIONS, Settings
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.drafts import READING, ROLES, SELECTING, Draft, Proposals
from pathtracer_core.workspace.stored_inputs import outline_of, sheets_of

Control = Choice | MultiChoice | Number | Switch | Text
Listed = TypeVar("Listed", Choice, MultiChoice)

_DEFAULT_KEYS = {"gene_sets": next(iter(GENE_SET_TITLES))}
#: By setting: the list in `Preview.file_columns` that it offers.
_COLUMN_CHOICES = {"quantity": "quantities", "take_columns": "set_aside", "ignore_columns": "taken"}
#: By setting: the input whose sheet it names.
_SHEETS = {"sheet": "expression", "phenotype_sheet": "phenotype", "gene_set_sheet": "gene_sets"}
#: The settings that name a part of an AnnData.
_PARTS = ("layer", "aggregate_by")
_VALUE_LABELS = {
    "auto": "Automatic",
    "log2": "log2",
    "sd": "To one SD",
    "log-cpm": "log-CPM",
    "exact": "Match exactly",
    "number": "Number them",
    **ADJUSTMENTS,
}


def value_label(value: str) -> str:
    return _VALUE_LABELS.get(value) or value.replace("-", " ").capitalize()


def file_key(view: View, role: str) -> str:
    return view.get(role) or _DEFAULT_KEYS.get(role, "")


def draft(view: View, names: Iterable[str] = READING, roles: Iterable[str] = ROLES) -> Draft:
    """The files and settings named. Only they are read, so that a panel is not redrawn for any other."""
    keys = {role: file_key(view, role) if role in roles else "" for role in ROLES}
    settings = Settings.from_mapping({name: _value(view, name) for name in names})
    return Draft(workspace().uploads, keys, settings, g.setdefault("stored_files", {}))


def chosen_draft(view: View, *names: str) -> Draft:
    return draft(view, (*READING, *SELECTING, *names))


def whole_draft(view: View) -> Draft:
    """Without the settings of other methods, which the address may still hold."""
    shared = [name for name, option in OPTIONS.items() if option.group != "method"]
    return draft(view, [*shared, "method", *method_settings(view)])


def checked_draft(view: View) -> Draft:
    """The whole draft, if it can start."""
    inputs = whole_draft(view)
    try:
        inputs.check()
    except InputError as error:
        if error.setting in ("reference", "survival") and not file_key(view, "phenotype") and phenotype(view).empty:
            raise InputError(f"{error} Add a phenotype table, or choose another method.") from None
        raise
    return inputs


def method_settings(view: View) -> list[str]:
    return [*get_method(METHOD.value(view)).options, *COMMON_OPTIONS]


def _value(view: View, name: str) -> Any:
    if name == "survival":
        return _survival(view)
    if name in DESIGN.controls:
        return stated(view, name)
    if name in (*_COLUMN_CHOICES, *_SHEETS, *_PARTS):  # The reading that they steer checks them.
        return view.all(name) if OPTIONS[name].kind is tuple else view.get(name)
    control = CONTROLS[name]
    # Listing a control's options may take the reading of a file, which an empty control can do without.
    if isinstance(control, Choice | MultiChoice) and not control.default and not view.all(name):
        return None
    value: Any = control.value(view)
    return ",".join(value) if name == "event_value" else value


def proposals(view: View) -> Proposals:
    return draft(view, (*READING, "subset")).proposals()


def phenotype(view: View) -> pd.DataFrame:
    """Of all matched samples; empty until there are any."""
    return draft(view).proposals().phenotype


def _listing(choose: Callable[[pd.DataFrame], Any]) -> Callable[[View], Any]:
    """Options from the phenotype, worked out once for each table: a clinical file has a hundred columns."""

    @lru_cache(4)
    def options(found: Proposals) -> Any:
        return choose(found.phenotype)

    return lambda view: options(draft(view).proposals())


@lru_cache(4)
def _menus_for(found: Proposals, design: StudyDesign) -> Menus:
    return menus(found.phenotype, design)


def _menus(view: View) -> Menus:
    try:
        design = chosen_draft(view, "reference").found_design()
    except InputError:  # Other panels say why.
        design = StudyDesign()
    return _menus_for(draft(view).proposals(), design)


def _proposed_time(view: View) -> str | None:
    found = proposals(view)
    times = (endpoint.time for endpoint in found.study_design.endpoints if endpoint.name == found.survival)
    return None if _value(view, "outcome") else next(times, None)


def _proposed_event(view: View) -> str | None:
    time = TIME.value(view)
    return next((each.event for each in proposals(view).study_design.endpoints if each.time == time), None)


def _event_values(view: View) -> list[str]:
    column = _value(view, "outcome") or (TIME.value(view) and EVENT.value(view))
    values = known_values(phenotype(view)[column]) if column in phenotype(view) else pd.Series()
    return (
        levels(values)
        if is_grouping(values) or column in proposals(view).study_design.groups or values.nunique() <= 2
        else []
    )


def _survival(view: View) -> str | None:
    time, event = TIME.value(view), EVENT.value(view)
    if time and not event:
        raise InputError(f"Choose the event column that goes with '{time}'.", setting="survival")
    return f"{time},{event}" if time else None


def proposal(view: View) -> Proposal:
    """The default method, with no reason, until the files match."""
    try:
        return propose_method(chosen_draft(view).selection(), bool(_value(view, "reference")))
    except InputError:
        return Proposal(Settings.method, "")


def _gene_columns(view: View) -> Iterable[str]:
    names = ("decimal", "encoding", "sheet", "orientation", "repeated_samples", *_COLUMN_CHOICES, *ANNDATA_SETTINGS)
    with suppress(InputError):
        return draft(view, names, ["expression"]).head().gene_columns
    return ()


def _column_choices(name: str, view: View) -> list[str]:
    """What is chosen already, and what the matrix or its refusal offers."""
    try:
        offered = getattr(draft(view).overview().file_columns, _COLUMN_CHOICES[name])
    except InputError as error:
        offered = error.choices if error.setting == name else ()
    return [column for column in dict.fromkeys([*(view.all(name) or ()), *offered]) if column]


def _sample_columns(view: View) -> Iterable[str]:
    with suppress(InputError):
        traits = draft(view, ("decimal", "encoding", "phenotype_sheet"), ["phenotype"]).traits()
        return [name for name in traits.columns if name.strip()] if traits and not traits.in_order else ()
    return ()


def _choice(name: str, options: Any, blank: str, default: Any = None) -> Choice:
    return Choice(name, OPTIONS[name].label, options, default, blank)


def _several(name: str, options: Any) -> MultiChoice:
    return MultiChoice(name, OPTIONS[name].label, options)


def _sheets(role: str, view: View) -> list[str]:
    return sheets_of(workspace().uploads, file_key(view, role), role)


def _parts(name: str, view: View) -> list[str]:
    return outline_of(workspace().uploads, file_key(view, "expression")).get(name, [])


def _lasting(control: Listed) -> Listed:
    """A choice of groups or columns outlasts its table: another table must have it, or the run is refused."""
    return replace(control, lapsed="not available")


def _plain_control(name: str) -> Control:
    option, default = OPTIONS[name], getattr(Settings, name)
    if option.choices:
        return Choice(name, option.label, {value: value_label(value) for value in option.choices}, default)
    if option.kind in (int, float):
        return Number(name, option.label, *option.bounds, 1 if option.kind is int else 0.5, default)
    return Switch(name, option.label, default) if option.kind is bool else Text(name, option.label)


_GROUPS = _listing(group_options)
_VARIED = _listing(lambda table: [name for name, values in table.items() if values.nunique() > 1])
_TERMS = _listing(lambda table: table.columns.drop(list(obstacles(table))).tolist())
_NO_TERMS = _listing(obstacles)

DESIGN = DesignTable(_menus)
METHOD = Choice("method", "Method", METHOD_NAMES, lambda view: proposal(view).method)
#: The two halves of the setting `survival`.
TIME = _lasting(Choice("time", "Survival time", lambda view: _menus(view).options["time"], _proposed_time, "None"))
EVENT = _lasting(Choice("event", "Survival event", lambda view: _menus(view).options["event"], _proposed_event, "None"))

#: By setting. One that names a part of the data offers a list; any other follows from its declaration.
CONTROLS: Mapping[str, Control] = {name: _plain_control(name) for name in OPTIONS} | {
    "method": METHOD,
    "gene_column": _choice("gene_column", _gene_columns, "Automatic"),
    "quantity": _choice("quantity", partial(_column_choices, "quantity"), "Automatic"),
    "take_columns": _several("take_columns", partial(_column_choices, "take_columns")),
    "ignore_columns": _several("ignore_columns", partial(_column_choices, "ignore_columns")),
    "sample_column": _choice("sample_column", _sample_columns, "Automatic"),
    **{name: _choice(name, partial(_sheets, role), "Automatic") for name, role in _SHEETS.items()},
    "layer": _choice("layer", partial(_parts, "layer"), "X"),
    "aggregate_by": _several("aggregate_by", partial(_parts, "aggregate_by")),
    "reference": _lasting(_choice("reference", _GROUPS, "None", lambda view: proposals(view).reference)),
    "subset": _lasting(_several("subset", _GROUPS)),
    "exclude": _lasting(_several("exclude", lambda view: phenotype(view).index)),
    "correct_batch": _lasting(_choice("correct_batch", _listing(batch_columns), "Nothing")),
    "survival": TIME,
    "event_value": _several("event_value", _event_values),
    "outcome": _lasting(replace(_choice("outcome", _TERMS, "None"), unavailable=_NO_TERMS)),
    "covariates": _lasting(replace(_several("covariates", _TERMS), unavailable=_NO_TERMS)),
    "interaction": _lasting(replace(_choice("interaction", _TERMS, "None"), unavailable=_NO_TERMS)),
    **DESIGN.controls,
}


def _proposed_colour(view: View) -> str | None:
    table, reference = phenotype(view), view.get("reference") or draft(view).proposals().reference or ""
    groupings = grouping_columns(table)
    return next((name for name in groupings if reference.startswith(f"{name}=")), next(iter(groupings), None))


COLOUR = Choice("colour_by", "Colour by", _VARIED, _proposed_colour, "Nothing")
RUN_NAME = Text("run_name", "Run name")


def field(view: View, name: str, *, explained: bool = False, **props: Any) -> Any:
    """A setting's control, as wide as its cell."""
    control = CONTROLS[name]
    if isinstance(control, Number):
        props = {"placeholder": "Default", **props}
    if isinstance(control, Text) or name == "event_value":
        props = {"placeholder": "Automatic", **props}
    if explained:
        props["description"] = OPTIONS[name].help
        props |= {} if isinstance(control, Switch) else {"inputWrapperOrder": ["label", "input", "description"]}
    return control.render(view, **{"w": None, **props})
