"""The address of the form that a job came from, filled in."""

from typing import Any

from pages.components.choices import ONLY
from pages.components.study_design import FILLED_IN, SETTINGS
from pages.components.view import View, address
from pages.details import REFERENCE
from pages.new.form import EVENT, RUN_NAME, TIME
from pathtracer_core.settings import NONE, OPTIONS, Settings
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.jobs import Derive, Score
from pathtracer_core.workspace.workspace import RunEntry

#: The form proposes these unless its address names them, so their defaults are stated too.
_PROPOSED = ("method", "reference")


def form_address(entry: RunEntry) -> str | None:
    """None for a run that has not stopped short, or that no form made."""
    job = workspace().queue.get(entry.id) if entry.can_retry else None
    match job and job.task:
        case Score() as task:
            files = {"expression": task.expression, "phenotype": task.phenotype or "", "gene_sets": task.gene_sets}
            return address("/new", files | _stated(task.settings) | {RUN_NAME.key: entry.name})
        case Derive(parent, settings):
            chosen: dict[str, Any] = {REFERENCE.key: settings.reference or "", ONLY.key: list(settings.subset)}
            of_design = (*SETTINGS, TIME.key, EVENT.key)
            chosen |= {name: text for name, text in _stated(settings).items() if name in of_design}
            return View(parent).href("details", **chosen)
    return None


def _stated(settings: Settings) -> dict[str, str | list[str]]:
    values = {name: getattr(settings, name) for name in OPTIONS}
    values[TIME.key], _, values[EVENT.key] = (values.pop("survival") or "").partition(",")
    for name in ("event_value", "batch"):
        values[name] = values[name] and tuple(values[name].split(","))
    values |= {name: () for name in FILLED_IN if values[name] == (NONE,)}
    usual = {name for name in OPTIONS if name not in _PROPOSED and getattr(settings, name) == getattr(Settings, name)}
    return {name: _text(value) for name, value in values.items() if name not in usual}


def _text(value: Any) -> str | list[str]:
    if isinstance(value, bool):
        return str(value).lower()
    return list(value) if isinstance(value, tuple) else "" if value is None else str(value)
