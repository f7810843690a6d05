"""Controls that live in the address. One declaration both draws the control and reads its checked value."""

import math
import re
import string
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
import numpy as np
from dash.development.base_component import Component

from pages.components.view import View

#: Values, or values with their labels.
Options = Mapping[str, str] | Iterable[str]

_SEARCHABLE_FROM = 9
#: A longer list is searched, not scrolled: drawing all of it would stall the page.
_MOST_SHOWN = 150
_LETTERS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "-_"


def _resolved(value: Any, view: View) -> Any:
    return value(view) if callable(value) else value


@dataclass(frozen=True)
class _Control:
    key: str
    label: str

    @property
    def id(self) -> dict[str, str]:
        return {"control": self.key}

    def value(self, view: View) -> Any:
        raise NotImplementedError

    def _initial(self, view: View) -> Any:
        """The value to draw with. What its default depends on redraws the control; its own change does not,
        since that would take the keyboard's focus away."""
        watched = self.key in view.used
        value = self.value(view)
        if not watched:
            view.used.discard(self.key)
        return value

    def _typing(self) -> dict[str, Any]:
        return {"id": self.id, "label": self.label, "debounce": 250}


@dataclass(frozen=True)
class _Listed(_Control):
    options: Options | Callable[[View], Options]
    #: What a user may look for in the list and cannot choose, each with the reason.
    unavailable: Callable[[View], Mapping[str, str]] | None = field(default=None, kw_only=True)
    #: With this, a choice that is no longer on offer stays chosen, under this remark, so that it can be refused.
    lapsed: str | None = field(default=None, kw_only=True)

    def choices(self, view: View) -> Mapping[str, str]:
        options = _resolved(self.options, view)
        offered = options if isinstance(options, Mapping) else {option: option for option in options}
        given = (view.unwatched().all(self.key) or ()) if self.lapsed else ()
        kept = {value: f"{value} ({self.lapsed})" for value in given if value not in offered}
        return {**kept, **offered} if kept else offered

    def _props(self, view: View) -> dict[str, Any]:
        choices = self.choices(view)
        data: list[Any] = [
            value if value == label else {"value": value, "label": label} for value, label in choices.items()
        ]
        listed = self.unavailable(view) if self.unavailable else {}
        reasons = {value: why for value, why in listed.items() if value not in choices}
        data += [{"value": value, "label": f"{value} ({why})", "disabled": True} for value, why in reasons.items()]
        wide = {"comboboxProps": {"width": 300, "position": "bottom-start"}} if reasons else {}
        return {
            **wide,
            "id": self.id,
            "label": self.label,
            "data": data,
            "searchable": len(data) >= _SEARCHABLE_FROM,
            "limit": _MOST_SHOWN,
            "nothingFoundMessage": "Nothing matches",
        }


@dataclass(frozen=True)
class Choice(_Listed):
    """One of several. An unknown value gives the default, which is the first option unless stated."""

    default: str | Callable[[View], str | None] | None = None
    #: What an empty choice is called. With it, the control may be cleared and its default is empty.
    blank: str | None = None

    def value(self, view: View) -> str:
        """The chosen value; empty if cleared, or if there is nothing to choose."""
        choices, given = self.choices(view), view.get(self.key)
        if given in choices or (given == "" and self.blank):
            return given or ""
        default = _resolved(self.default, view)
        return default if default in choices else "" if self.blank else next(iter(choices), "")

    def render(self, view: View, **props: Any) -> Component:
        clearing = {"clearable": True, "placeholder": self.blank} if self.blank else {}
        fixed = {"allowDeselect": False, "clearSearchOnFocus": True, "w": 160}
        return dmc.Select(value=self._initial(view) or None, **{**self._props(view), **fixed, **clearing, **props})

    def stepper(self, step: int, label: str) -> Component:
        """A button that moves to the previous or next option."""
        return dmc.Button(label, variant="default", **{"data-step": step, "data-key": self.key})


@dataclass(frozen=True)
class MultiChoice(_Listed):
    """Any number of several."""

    default: Iterable[str] | Callable[[View], Iterable[str]] = ()

    def value(self, view: View) -> list[str]:
        choices, given = self.choices(view), view.all(self.key)
        wanted = _resolved(self.default, view) if given is None else given
        return [value for value in dict.fromkeys(wanted) if value in choices]

    def render(self, view: View, **props: Any) -> Component:
        return dmc.MultiSelect(value=self._initial(view), **{**self._props(view), "w": 240, **props})


@dataclass(frozen=True)
class Number(_Control):
    """A number held within bounds; None when left empty."""

    low: float
    high: float
    step: float = 1
    default: float | Callable[[View], float | None] | None = None

    def value(self, view: View) -> float | None:
        given = view.get(self.key)
        if given == "":
            return None
        try:
            number = float(given or "")
        except ValueError:
            number = math.nan
        return min(max(number, self.low), self.high) if math.isfinite(number) else _resolved(self.default, view)

    def render(self, view: View, **props: Any) -> Component:
        """The browser's own field, which reads 1e-5. Mantine's would drop the letter and the sign."""
        bounds = {name: bound for name, bound in (("min", self.low), ("max", self.high)) if math.isfinite(bound)}
        number = {"type": "number", "step": "any" if self.step % 1 else self.step, **bounds}
        text = "" if (value := self._initial(view)) is None else f"{value:.15g}"
        return dmc.TextInput(value=text, inputProps=number, **{**self._typing(), "w": 110, **props})


@dataclass(frozen=True)
class Text(_Control):
    """Typed text, or with no visible control, a value that clicks on a figure set."""

    def value(self, view: View) -> str:
        return (view.get(self.key) or "").strip()

    def render(self, view: View, **props: Any) -> Component:
        value = self._initial(view)
        return dmc.TextInput(value=value, **{**self._typing(), "w": 200, **props})


@dataclass(frozen=True)
class Switch(_Control):
    default: bool | Callable[[View], bool] = False

    def value(self, view: View) -> bool:
        given = view.get(self.key)
        return _resolved(self.default, view) if given is None else given == "true"

    def render(self, view: View, **props: Any) -> Component:
        return dmc.Switch(id={"switch": self.key}, label=self.label, checked=self._initial(view), **props)


@dataclass(frozen=True)
class Selection(_Control):
    """Samples selected in a figure, as assets/panels.js packs them. It has no visible control."""

    def value(self, view: View) -> np.ndarray | None:
        """A mask of the run's samples; None if there are none in it."""
        count, sixes = len(view.run.samples), np.zeros(len(view.run.samples) // 6 + 1, int)
        at = 0
        for empty, letter in re.findall(r"\.([0-9]{1,7})\.|([A-Za-z0-9_-])", view.get(self.key) or ""):
            if letter and at < len(sixes):
                sixes[at] = _LETTERS.index(letter)
            at += int(empty or 1)
        mask = (sixes[:, None] >> np.arange(6) & 1).ravel()[:count] == 1
        return mask if mask.any() else None


def set_button(label: str, values: Mapping[str, str], **props: Any) -> Component:
    """A button that writes values into the address."""
    return dmc.Button(label, **{"variant": "default", **props, "data-set": urlencode(values)})
