"""The controls that state a comparison of groups. The Groups and Map pages share them."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from pages.components.choices import ONLY, default_group
from pages.components.controls import Choice, MultiChoice, Switch
from pages.components.models import COVARIATES, SLOPES, coded_among, groupings, unusable
from pages.components.view import View
from pathtracer_core.downstream.defaults import reference_column
from pathtracer_core.downstream.groups.comparison import group_design
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.coding import case_rank, known_values
from pathtracer_core.inputs.clinical.patients import patient_ids
from pathtracer_core.inputs.columns import condition, levels, matching
from pathtracer_core.modelling.groups import GroupSpec
from pathtracer_core.modelling.outcomes import MOSTLY_PAIRED
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run


@per_run
def _levels_among(run: Run, name: str, only: tuple[str, ...]) -> list[str]:
    return levels(known_values(run.phenotype[name])[matching(run.phenotype, only)])


def _levels(view: View) -> list[str]:
    return _levels_among(view.run, GROUP.value(view), tuple(ONLY.value(view)))


def _default_baseline(view: View) -> str | None:
    """The references; else the group that is not the case, or that reads as a control; else, of two, the first."""
    run, name, present = view.run, GROUP.value(view), _levels(view)
    own = condition(run.phenotype, run.settings.reference or "")[1] if name == reference_column(run) else None
    case = dict(run.study_design.cases).get(name)
    controls = [level for level in present if (level != case if case else case_rank(level) < 0)]
    return own if own in present else controls[0] if len(controls) == 1 else present[0] if len(present) == 2 else None


@per_run
def _share_paired(run: Run, name: str) -> float:
    """Of the samples in a group, those whose patient is in another too."""
    values = known_values(run.phenotype[name]).dropna()
    return float((values.groupby(patient_ids(run.phenotype, run.study_design)).transform("nunique") > 1).mean())


def _can_pair(view: View) -> bool:
    return _share_paired(view.run, GROUP.value(view)) > 0


def _other_columns(view: View) -> list[str]:
    return [name for name in COVARIATES.choices(view) if name != GROUP.value(view)]


def _compared(view: View) -> list[str]:
    with suppress(InputError):  # The figures give the reason.
        return group_design(view.run, group_spec(view)).compared
    return []


def _largest(view: View) -> str | None:
    with suppress(InputError):
        design = group_design(view.run, group_spec(view))
        return max(design.compared, key=lambda level: design.sizes[design.levels.index(level)])
    return None


GROUP = Choice("group", "Groups", groupings, default_group)
AGAINST = Choice("against", "Against", _levels, _default_baseline, blank="The rest")
ADJUSTED = MultiChoice(COVARIATES.key, COVARIATES.label, _other_columns, unavailable=unusable)
SLOPED = MultiChoice(SLOPES.key, SLOPES.label, lambda view: coded_among(view.run, *ADJUSTED.value(view)))
PAIRED = Switch("paired", "Paired by patient", lambda view: _share_paired(view.run, GROUP.value(view)) >= MOSTLY_PAIRED)
SHOWN = Choice("show", "Show", _compared, _largest)


def group_spec(view: View) -> GroupSpec:
    covariates, slopes, subset = (tuple(control.value(view)) for control in (ADJUSTED, SLOPED, ONLY))
    settings = replace(view.run.settings, exclude=(), covariates=covariates, slopes=slopes, subset=subset)
    return GroupSpec(settings, GROUP.value(view), AGAINST.value(view) or None, _can_pair(view) and PAIRED.value(view))


def contrast_controls(view: View, width: int = 125) -> list[Any]:
    """For a slot after the menu of groups."""
    several, size = len(SHOWN.choices(view)) > 1, {"w": width, "comboboxProps": {"width": 240}}
    return [SHOWN.render(view, **size) if several else None, AGAINST.render(view, **size)]


def model_controls(view: View) -> list[Any]:
    """For a slot of its own, so that a menu stays open while several are chosen from it."""
    return [ADJUSTED.render(view, w=150, placeholder="Add"), PAIRED.render(view) if _can_pair(view) else None]


def contrast_title(view: View) -> str:
    return f"{GROUP.value(view)}: {SHOWN.value(view)} against {AGAINST.value(view) or 'the rest'}"
