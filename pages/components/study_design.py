"""The study design as one short table: a control for each role, and beside it what that comes to."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from dash import html

from pages.components.choices import group_options
from pages.components.controls import Choice, MultiChoice, set_button
from pages.components.panels import slot
from pages.components.view import View
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.barcodes import barcode_starts
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.description import meanings
from pathtracer_core.inputs.clinical.numbers import possible_codes, whole_numbers
from pathtracer_core.inputs.clinical.record import FROM_BARCODES, Level, StudyDesign
from pathtracer_core.inputs.clinical.roles import batch_columns, offers
from pathtracer_core.inputs.clinical.times import time_columns
from pathtracer_core.inputs.columns import MOST_LEVELS, is_grouping, levels
from pathtracer_core.settings import NONE, OPTIONS

#: The table's rows by the setting that each is known by: its title, and the settings that it has controls for.
ROWS = {
    "patient": ("Patients", ("patient", "secondary")),
    "batch": ("Batches", ("batch",)),
    "normal": ("Normal tissue", ("normal",)),
    "survival": ("Survival", ("time_unit", "other_times")),
    "cases": ("Cases", ("cases",)),
    "slopes": ("Numbers", ("slopes", "categorical", "missing_codes")),
}
SETTINGS = tuple(name for _, names in ROWS.values() for name in names)
#: These show what was found, so an empty control means none. The others show only what the user has chosen.
FILLED_IN = ("batch", "normal", "secondary", "missing_codes")
#: A control fills its cell, and its list is wide enough for a clinical table's headings.
CELL: dict[str, Any] = {"w": None, "comboboxProps": {"width": 280, "position": "bottom-start"}}


@dataclass(frozen=True)
class Menus:
    """By setting: what a phenotype table offers, and what its design holds before the user changes anything."""

    options: Mapping[str, Mapping[str, str] | Sequence[str]]
    found: Mapping[str, Any]


def _conditions(found: Iterable[Level]) -> dict[str, str]:
    return {f"{name}={level}": f"{name} = {level}" for name, level in found}


def menus(phenotype: pd.DataFrame, design: StudyDesign) -> Menus:
    table = phenotype.drop(columns=list(design.derived))
    known = {name: known_values(values) for name, values in table.items()}
    groups, barcoded = group_options(table), any(barcode_starts(str(name)) for name in table.index)
    barcodes = {FROM_BARCODES: "The samples' barcodes"} if barcoded else {}
    two = [(name, level) for name, values in known.items() if values.nunique() == 2 for level in levels(values)]
    whole = [name for name, values in known.items() if 0 < len(whole_numbers(values)) <= MOST_LEVELS]
    codes = [code for _, values in table.items() for code in possible_codes(values)]
    options: dict[str, Any] = {
        "patient": {NONE: "None: count every sample", **barcodes, **{name: name for name in table}},
        "secondary": groups | _conditions(design.secondary),
        "batch": list(dict.fromkeys([*design.batches, *batch_columns(table)])),
        "normal": barcodes | groups | _conditions(design.normal),
        "time_unit": OPTIONS["time_unit"].choices,
        "other_times": {NONE: "None", **{name: name for name in time_columns(table)}},
        "cases": _conditions(level for level in two if level not in design.cases),
        "slopes": design.groups,
        "categorical": [name for name in whole if name not in design.groups],
        "missing_codes": _conditions([*design.missing_codes, *codes]),
        "time": time_columns(table),
        "event": [name for name, values in known.items() if is_grouping(values) or values.nunique() == 1],
    }
    own = design.endpoints[0].stated if design.endpoints else {}
    found = {
        "time_unit": own.get("time_unit"),
        "other_times": next(iter(own.get("other_times", ())), None),
        "patient": None if design.question else design.patient or NONE,
        "secondary": list(_conditions(design.secondary)),
        "batch": design.batches,
        "normal": [*[FROM_BARCODES] * design.normal_by_barcode, *_conditions(design.normal)],
        "missing_codes": list(_conditions(design.missing_codes)),
    }
    return Menus(options, found)


def stated(view: View, name: str, prefix: str = "") -> list[str] | str | None:
    """The value of one of `SETTINGS`; None if the user has left it as it was found."""
    if (given := view.all(prefix + name)) is None:
        return None
    values = given or [NONE] * (name in FILLED_IN)
    return (values if OPTIONS[name].kind is tuple else ",".join(values)) or None


class DesignTable:
    """The table's controls. Their keys in the address are the settings' names, after a `prefix`."""

    def __init__(self, menus_of: Callable[[View], Menus], prefix: str = "") -> None:
        self._menus_of, self._prefix = menus_of, prefix
        self.controls = {name: self._control(name) for name in SETTINGS}

    def _control(self, name: str) -> Choice | MultiChoice:
        key, label = self._prefix + name, OPTIONS[name].label

        def options(view: View) -> Any:
            return self._menus_of(view).options[name]

        def found(view: View) -> Any:
            return self._menus_of(view).found.get(name) or ()

        # A choice outlasts its table: another table must have it, or the run is refused.
        if name in ("patient", "time_unit", "other_times"):
            return Choice(key, label, options, found, "Automatic", lapsed="not available")
        return MultiChoice(key, label, options, found, lapsed="not available")

    def control_cells(self, view: View, survival: Sequence[Any]) -> list[Any]:
        """For the table's first slot. `survival` has the controls that choose the endpoint."""
        cells = []
        for row, (key, (title, names)) in enumerate(ROWS.items(), 1):
            controls = [*survival] * (key == "survival") + [self._drawn(view, name) for name in names]
            place = {"gridRow": row}
            cells += [html.H3(title, style=place), html.Div(controls, className="design-controls", style=place)]
        return cells

    def _drawn(self, view: View, name: str) -> Any:
        control = self.controls[name]
        empty = {"placeholder": "None" if name in FILLED_IN else "Add"} if isinstance(control, MultiChoice) else {}
        return control.render(view, **CELL, **empty)

    def meaning_cells(self, phenotype: pd.DataFrame, design: StudyDesign, own: str | None) -> Iterator[Any]:
        """For its second slot, so that a menu stays open while this is redrawn. `own` is the endpoint to be tested."""
        said, offered = meanings(phenotype, design, own), list(offers(phenotype, design))
        questions = [design.question, *(endpoint.question for endpoint in design.endpoints[: bool(own)])]
        for row, key in enumerate(ROWS, 1):
            asked = [
                each.text
                for each in questions
                if each and key == (each.setting if each.setting in ROWS else "survival")
            ]
            lines = [html.P(text, className="refusal") for text in asked] or [html.P(line) for line in said[key]]
            for offer in (offer for offer in offered if offer.setting == key):
                use = set_button("Use it", {self._prefix + key: offer.value}, size="compact-xs")
                lines.append(html.P([f"{offer.sentence}. ", use], className="design-offer"))
            yield html.Div(lines, className="design-meaning", style={"gridRow": row})


def design_fault(error: InputError) -> Any:
    """In place of the meanings, while the controls state a design that cannot be."""
    return html.P(str(error), className="refusal design-meaning design-fault")


def design_slots(controls: str, meaning: str, view: View) -> Any:
    return html.Div([slot(controls, view), slot(meaning, view)], className="study-design")
