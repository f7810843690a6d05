"""The endpoints that a table holds, and one of them as times and events."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.columns import words
from pathtracer_core.stats.follow_up.events import read_events
from pathtracer_core.stats.follow_up.headings import ENDPOINTS, GENERAL, LAST_CONTACT, endpoint_of, names_a_time
from pathtracer_core.stats.follow_up.times import complete_times, read_times
from pathtracer_core.stats.models.endpoints import Coding, known_values, recognised_events


@dataclass(frozen=True)
class Endpoint:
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
                    "column was found to give it in a known unit. Without them the model would be biased. Give one "
                    "column with the time of the event, or else of the last follow-up.",
                    source="phenotype",
                    setting="survival",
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


def read_endpoint(phenotype: pd.DataFrame, survival: str, event_value: str | None = None) -> Endpoint:
    times, events = survival_columns(phenotype, survival)
    named = [endpoint_of(words(values.name)) for values in (events, times)]
    endpoint = next((name for name in named if name in ENDPOINTS), named[0])
    time, open_ended = read_times(times)
    coding, on_events = read_events(phenotype, events, endpoint, event_value)
    time, on_times = complete_times(phenotype, str(times.name), time, coding.indicator, endpoint)
    if open_ended.any():
        coding = replace(coding, indicator=np.where(open_ended, 0.0, coding.indicator))
        on_times.append(f"Times such as '{times[open_ended].iloc[0]}' are censored at their number")
    return Endpoint((str(times.name), str(events.name)), time, coding, (*on_events, *on_times))


def propose_endpoints(phenotype: pd.DataFrame) -> list[str]:
    """The TIME,EVENT pairs that the table seems to hold, overall survival first."""
    found: dict[tuple[str, str | None], list[str]] = {}
    for name, values in phenotype.items():
        if endpoint := endpoint_of(title := words(name)):
            found.setdefault((endpoint, _role(values, title)), []).append(str(name))
    # Where only one of its two columns names overall survival, the other is the likes of 'vital status'.
    for role, other in ("time", "event"), ("event", "time"):
        if ("os", role) in found and ("os", other) not in found:
            found["os", other] = found.get((GENERAL, other), [])
    pairs = []
    for endpoint in dict.fromkeys(["os", GENERAL, *ENDPOINTS]):
        for event in found.get((endpoint, "event"), [])[:1]:
            times = [time for time in found.get((endpoint, "time"), []) if _has_both_kinds(phenotype, time, event)]
            # A time to last contact completes a time to the event, and would only repeat it.
            times = [time for time in times if not LAST_CONTACT.search(words(time))] or times[:1]
            pairs += [f"{time},{event}" for time in times]
    return pairs


def _role(values: pd.Series, title: str) -> str | None:
    known = known_values(values)
    levels = columns.levels(known) if known.nunique() <= 4 else []
    if len(levels) > 1 and recognised_events(levels):
        return "event"
    return "time" if names_a_time(title) and columns.is_numeric(known) and known.nunique() > 2 else None


def _has_both_kinds(phenotype: pd.DataFrame, time: str, event: str) -> bool:
    try:
        read_endpoint(phenotype, f"{time},{event}").require_both_kinds(np.ones(len(phenotype), bool))
    except InputError as error:
        return error.setting == "event_value"  # The user can settle that.
    return True
