"""What the panels of the new-run form share: waiting for the files, and saying what is wrong with them."""

from collections.abc import Callable, Sequence
from typing import Any

from dash import html

from callbacks.components.panels import Pending, panel
from pages.components.controls import Choice, MultiChoice, Number, Text
from pages.components.view import View
from pages.components.waiting import data
from pages.new.form import CONTROLS, field
from pages.new.page import fields, upload_store
from pathtracer_core.errors import InputError
from pathtracer_core.settings import OPTIONS
from pathtracer_core.workspace.deferred import NotReady
from pathtracer_core.workspace.drafts import READING

Draw = Callable[[View], Any]

#: What can be done about the columns that a refusal names, by the setting it points at.
_ANSWERS = {"ignore_columns": ["ignore_columns"], "take_columns": ["ignore_columns", "take_columns"]}


def form_panel(name: str, meanwhile: Callable[[View, str], Any] = lambda view, work: None) -> Callable[[Draw], Draw]:
    """A panel that may have to wait. `meanwhile` gets the name of the work, and gives what to show until it ends."""

    def declare(draw: Draw) -> Draw:
        @panel(name)
        def when_read(view: View) -> Any:
            try:
                return draw(view)
            except NotReady as work:
                return Pending(str(work), meanwhile(view, str(work)))

        return draw

    return declare


def working(view: View, work: str) -> Any:
    return html.P(f"{work}…", className="hint working")


def file_at_fault(error: InputError) -> str | None:
    """The file beside which an error belongs; None for an error in the choice of samples, method or outcome."""
    if error.setting in READING:
        return error.source or "expression"
    return None if error.setting else error.source


def problem(view: View, error: InputError, *actions: Any, settle: bool = True) -> Any:
    """The error's message, with a copy of the control that can resolve it."""
    control = _settling(view, error.setting, error.choices) if error.setting and settle else None
    return html.Div([html.P(str(error), role="alert"), control, *actions], className="reason problem")


def _settling(view: View, setting: str, choices: Sequence[str]) -> Any:
    if setting == "probe_table":
        marks = data(upload=setting, store=upload_store(setting))
        return html.Div("Drop a probe table here, or click to choose one", className="drop-zone", **marks)
    if choices and setting in _ANSWERS:
        menus = (
            MultiChoice(name, OPTIONS[name].label, [*filter(None, view.all(name) or ()), *choices])
            for name in _ANSWERS[setting]
        )
        return fields(*(menu.render(view, id={"settles": menu.key}, w=None, placeholder="Choose") for menu in menus))
    if choices and isinstance(CONTROLS[setting], Text):
        menu = Choice(setting, OPTIONS[setting].label, choices, blank="Choose one")
        return menu.render(view, id={"settles": setting}, w=None, maw=260)
    # Text is submitted only on Enter or blur: once the error is resolved, the field disappears.
    typed: dict[str, Any] = (
        {"debounce": True, "placeholder": "Type it, then press Enter"}
        if isinstance(CONTROLS[setting], Text | Number)
        else {}
    )
    return field(view, setting, id={"settles": setting}, maw=260, **typed)
