"""The endpoints that a table holds, and one of them as times and events."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import Coding, code, known_values, recognised_events
from pathtracer_core.inputs.clinical.events import ENDPOINTS, with_events
from pathtracer_core.inputs.clinical.record import Endpoint, StudyDesign
from pathtracer_core.inputs.clinical.times import filled_times, read_times, unit_of, unless_dates, with_other_times
from pathtracer_core.inputs.formats.headings import Known, heading, mentions, names
from pathtracer_core.settings import Settings

#: The settings that say how to read the endpoint that `survival` names.
OF_AN_ENDPOINT = ("event_value", "time_unit", "other_times")


@dataclass(frozen=True)
class FollowUp:
    """A time and an event for every sample, NaN where unknown."""

    #: The names of the time column and the event column.
    columns: tuple[str, str]
    time: np.ndarray
    coding: Coding
    #: A sentence for each thing that was not read straight from the two columns.
    remarks: tuple[str, ...]

    def require_both_kinds(self, among: np.ndarray) -> None:
        """Refuses gaps that follow the status, since a model of the rest would be biased."""
        (times, events), event, timed = self.columns, self.coding.indicator[among], self.time[among] >= 0
        for kind, own, other in ("censored", event == 0, event == 1), ("event", event == 1, event == 0):
            lost = np.count_nonzero(own & ~timed)
            # Where both kinds lack most times, follow-up is just known for a part of the cohort.
            if lost and other.any() and timed[own].mean() < timed[other].mean() / 4:
                who = "censored samples" if kind == "censored" else "samples with an event"
                raise InputError(
                    f"The time column '{times}' has no time for {lost:,} of the {own.sum():,} {who}, and no other "
                    "column was found to give it in a known unit. Without them the model would be biased. Name the "
                    "column that has their times as the other time column.",
                    source="phenotype",
                    setting="other_times",
                )
        if (blank := np.count_nonzero(timed & np.isnan(event))) and (event == 1).any() and not (event == 0).any():
            raise InputError(
                f"The event column '{events}' marks nobody as censored, and has no value for {blank:,} of the samples "
                "with a time. If they had no event, enter 0 for them. If their status is unknown, leave them out.",
                source="phenotype",
                setting="survival",
            )


def survival_columns(phenotype: pd.DataFrame, survival: str) -> tuple[pd.Series, pd.Series]:
    """The two columns of TIME,EVENT. Either name may itself hold a comma."""
    splits = [(survival[: mark.start()].strip(), survival[mark.end() :].strip()) for mark in re.finditer(",", survival)]
    if not splits:
        raise InputError(f"'{survival}' is not of the form TIME,EVENT, as in os_days,os_event.", setting="survival")
    names = max(splits, key=lambda split: sum(name in phenotype.columns for name in split))
    time, event = (columns.column(phenotype, name, setting="survival") for name in names)
    if time.name == event.name:
        raise InputError(f"'{time.name}' cannot be both the time and the event column.", setting="survival")
    return time, event


def read_follow_up(phenotype: pd.DataFrame, endpoint: Endpoint) -> FollowUp:
    if endpoint.question:
        raise endpoint.question.refusal()
    times = phenotype[endpoint.time]
    (time, open_ended), coding = read_times(times), _coding(phenotype, endpoint)
    remarks = []
    if endpoint.checked_by:
        remarks.append(f"The column '{endpoint.checked_by}' shows that {examples(endpoint.events)} is the event")
    if endpoint.other_causes:
        causes, name = examples(level for _, level in endpoint.other_causes), endpoint.other_causes[0][0]
        remarks.append(f"Deaths with {causes} in '{name}' are censored, as the endpoint is disease-specific")
    time = filled_times(phenotype, endpoint, time, coding.indicator)
    if endpoint.other_times:
        others = examples(name for name, _ in endpoint.other_times)
        remarks.append(f"The {endpoint.fills} times come from {others} where '{endpoint.time}' has none")
    if open_ended.any():
        coding = replace(coding, indicator=np.where(open_ended, 0.0, coding.indicator))
        remarks.append(f"Times such as '{times[open_ended].iloc[0]}' are censored at their number")
    return FollowUp((endpoint.time, endpoint.event), time, coding, tuple(remarks))


def _coding(phenotype: pd.DataFrame, endpoint: Endpoint) -> Coding:
    coding = code(known_values(phenotype[endpoint.event]), list(endpoint.events))
    censored = columns.having(phenotype, endpoint.other_causes) & (coding.indicator == 1)
    return replace(coding, indicator=np.where(censored, 0.0, coding.indicator))


def stated_endpoint(phenotype: pd.DataFrame, settings: Settings, study_design: StudyDesign) -> Endpoint:
    """The endpoint that the settings name. It is the design's own, unless they say something new of it."""
    time, event = (str(values.name) for values in survival_columns(phenotype, str(settings.survival)))
    known = study_design.endpoint(time, event)
    stated = {name: value for name in OF_AN_ENDPOINT if (value := getattr(settings, name))}
    if known and stated.items() <= known.stated.items():
        return known
    table = phenotype.drop(columns=list(set(study_design.derived) - {time, event}))
    return _resolved(table, time, event, {**(known.stated if known else {}), **stated})


def _resolved(phenotype: pd.DataFrame, time: str, event: str, stated: Mapping[str, Any]) -> Endpoint:
    """The user has named these two columns, or the design will show them, so a part of a heading counts."""
    kinds = (kind for title in (event, time) for kind in ENDPOINTS if mentions(title, kind))
    kind = next(kinds, Known.FOLLOW_UP if names(event, Known.FOLLOW_UP) else None)
    times, unit = read_times(phenotype[time])[0], stated.get("time_unit") or unit_of(time)
    endpoint = with_events(Endpoint(time, event, unit=unit, stated=stated), phenotype, kind)
    if not endpoint.question and "time_unit" not in stated:
        endpoint = unless_dates(endpoint, times)
    if endpoint.question:
        return endpoint
    return with_other_times(endpoint, phenotype, kind, times, _coding(phenotype, endpoint).indicator)


def find_endpoints(phenotype: pd.DataFrame) -> list[Endpoint]:
    """The pairs of a time and an event under the known headings of one endpoint, overall survival first."""
    found: dict[tuple[Known, str | None], list[str]] = {}
    for name in sorted(phenotype, key=lambda name: (heading(name), name)):
        if kind := next((kind for kind in (*ENDPOINTS, Known.FOLLOW_UP) if names(name, kind)), None):
            found.setdefault((kind, _role(phenotype[name])), []).append(name)
    # Where only one of its two columns names overall survival, the other is the likes of 'vital status'.
    overall = Known.OVERALL_SURVIVAL
    for role, other in ("time", "event"), ("event", "time"):
        if (overall, role) in found and (overall, other) not in found:
            found[overall, other] = found.get((Known.FOLLOW_UP, other), [])
    endpoints = []
    for kind in dict.fromkeys([overall, Known.FOLLOW_UP, *ENDPOINTS]):
        for event in found.get((kind, "event"), [])[:1]:
            usable = list(filter(None, (_if_usable(phenotype, time, event) for time in found.get((kind, "time"), []))))
            # A time to last contact completes a time to the event, and would only repeat it.
            own = [each for each in usable if not names(each.time, Known.TIME_OF_LAST_CONTACT, Known.TIME_FOLLOWED)]
            endpoints += own or usable[:1]
    return list({each.name: each for each in endpoints}.values())


def _role(values: pd.Series) -> str | None:
    known = known_values(values)
    levels = columns.levels(known) if known.nunique() <= 4 else []
    if len(levels) > 1 and recognised_events(levels):
        return "event"
    is_status = mentions(values.name, Known.STATUS, last=True) and not mentions(values.name, Known.AMOUNT)
    return "time" if columns.is_numeric(known) and known.nunique() > 2 and not is_status else None


def _if_usable(phenotype: pd.DataFrame, time: str, event: str) -> Endpoint | None:
    """One with a question counts, since the user can settle that."""
    try:
        if not (endpoint := _resolved(phenotype, time, event, {})).question:
            read_follow_up(phenotype, endpoint).require_both_kinds(np.ones(len(phenotype), bool))
    except InputError:
        return None
    return endpoint
