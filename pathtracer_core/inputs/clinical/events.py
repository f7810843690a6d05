"""Who had the event: by the event column's values, checked against the table's other statuses."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import (
    OTHER_CAUSE,
    code,
    known_values,
    marks_event,
    recognised_events,
    typed_levels,
)
from pathtracer_core.inputs.clinical.record import Endpoint, Question
from pathtracer_core.inputs.formats.headings import Known, mentions, names

#: In the order in which they are offered.
ENDPOINTS = (
    Known.OVERALL_SURVIVAL,
    Known.DISEASE_SPECIFIC_SURVIVAL,
    Known.PROGRESSION,
    Known.DISEASE_FREE_SURVIVAL,
    Known.RELAPSE,
    Known.METASTASIS,
    Known.EVENT_FREE_SURVIVAL,
)
#: The endpoints whose event is, or may be, a death.
OF_DEATH = (Known.OVERALL_SURVIVAL, Known.DISEASE_SPECIFIC_SURVIVAL, Known.FOLLOW_UP)

#: Values that mean nothing without their column's name.
_BARE_CODE = re.compile(r"[0-9]|yes|no|true|false|[a-z]")
_ALIVE = re.compile(r"\b(alive|living)\b")
_WITH_DISEASE = re.compile(r"^awd$|\bwith (disease|tumou?r|cancer|recur|relaps|metasta|progress)")
#: From this correlation, two columns hold the same status but for a few entries.
_SAME_STATUS = 0.9


def with_events(endpoint: Endpoint, phenotype: pd.DataFrame, kind: Known | None) -> Endpoint:
    """With the values that mark its event, or with a question if that could go either way."""
    values = known_values(phenotype[endpoint.event])
    levels = columns.levels(values)
    if len(levels) > columns.MOST_NUMERIC_LEVELS:
        raise InputError(
            f"The event column '{values.name}' has {len(levels):,} different values ({examples(levels, 3)}), so it "
            "does not say who had an event. Give the time column first, then the event column.",
            source="phenotype",
            setting="survival",
        )
    if "event_value" in endpoint.stated:
        return replace(endpoint, events=tuple(typed_levels(values, endpoint.stated["event_value"])))
    events, others = _by_own_values(values, kind), phenotype[sorted(set(phenotype) - {endpoint.event})]
    if len(levels) == 2 and _are_bare(levels) and (contrary := _contradiction(others, values, kind, events)):
        other, implied, certain = contrary
        if certain:
            events, endpoint = [implied], replace(endpoint, checked_by=other)
        elif events is not None:
            why = f"the column '{other}' suggests that '{implied}', not {examples(events)}, is the event"
            return _unclear(endpoint, levels, why)
    if events is None:
        return _unclear(endpoint, levels, "it is not clear which value marks an event")
    endpoint = replace(endpoint, events=tuple(events))
    if kind is not Known.DISEASE_SPECIFIC_SURVIVAL:
        return endpoint
    return _with_other_causes(endpoint, others, code(values, events).indicator)


def _are_bare(levels: list[str]) -> bool:
    return all(_BARE_CODE.fullmatch(level.casefold()) for level in levels)


def _unclear(endpoint: Endpoint, levels: list[str], why: str) -> Endpoint:
    remedy = "Give it as the event value" + ", or several with commas between" * (len(levels) > 2)
    text = f"The event column '{endpoint.event}' holds {examples(levels, 8)}, and {why}. {remedy}."
    return replace(endpoint, question=Question(text, "event_value"))


def _by_own_values(values: pd.Series, kind: Known | None) -> list[str] | None:
    levels = columns.levels(values)
    events, bare = recognised_events(levels), [level for level in levels if _are_bare([level])]
    if events is None or (bare and mentions(values.name, Known.CENSORING)):
        return None
    if not all(map(str.isdigit, bare)) and mentions(values.name, Known.FREEDOM):
        return None
    of_disease = [level for level in events if not OTHER_CAUSE.search(level.casefold())]
    if kind is Known.DISEASE_SPECIFIC_SURVIVAL:
        return of_disease if len(of_disease) <= 1 else None
    if kind in (None, *OF_DEATH):
        return events
    # Studies differ in whether a death from another cause ends a disease-free time. 'Alive with disease' does.
    ill = any(_WITH_DISEASE.search(level.casefold()) for level in levels if level not in events)
    return None if ill or of_disease != events else events


def _contradiction(
    others: pd.DataFrame, values: pd.Series, kind: Known | None, events: list[str] | None
) -> tuple[str, str, bool] | None:
    """The column that says most about two bare codes such as 0 and 1, if it reads them otherwise than `events`.

    With it come the code that it takes for the event, and whether that is certain.
    """
    first, second = columns.levels(values)
    is_second = pd.Series(code(values, [second]).indicator, values.index)
    statuses = pd.DataFrame(dict(_statuses(others, kind)), values.index)
    correlations = statuses.assign(**{str(values.name): is_second}).corr(min_periods=6).iloc[-1, :-1].dropna()
    if correlations.empty:
        return None
    other = correlations.abs().idxmax()
    strength, implied = abs(correlations[other]), second if correlations[other] > 0 else first
    by_chance = 3 / np.sqrt((statuses[other].notna() & is_second.notna()).sum())
    if [implied] == events or strength < np.clip(by_chance, 0.25, _SAME_STATUS):
        return None
    # An event such as discharge rightly goes with staying alive, so both headings must be those of an endpoint.
    known = all(names(name, *ENDPOINTS, Known.FOLLOW_UP, Known.DATE_OF_DEATH) for name in (other, values.name))
    return other, implied, known and strength >= _SAME_STATUS


def _statuses(phenotype: pd.DataFrame, kind: Known | None) -> Iterator[tuple[str, np.ndarray]]:
    """The columns that say plainly who died, or who had this endpoint's event, each as 1, 0 and NaN."""
    for name, values in phenotype.items():
        if (
            not columns.is_numeric(values)
            and 2 <= len(distinct := values.dropna().unique()) <= columns.MOST_NUMERIC_LEVELS
        ):
            own = kind is not None and kind not in OF_DEATH and names(name, kind)
            if own or any(_ALIVE.search(str(level).casefold()) for level in distinct):
                levels = columns.levels(values := known_values(values))
                if not any(_are_bare([level]) for level in levels) and (events := recognised_events(levels)):
                    yield str(name), code(values, events).indicator
        elif names(name, Known.TIME_OF_DEATH, Known.DATE_OF_DEATH) and (dated := known_values(values)).nunique() != 2:
            yield str(name), dated.notna().to_numpy(float)


def _with_other_causes(endpoint: Endpoint, others: pd.DataFrame, event: np.ndarray) -> Endpoint:
    """For disease-specific survival, where the event column counts every death and another gives the cause."""
    for name in (name for name in others if names(name, Known.CAUSE_OF_DEATH, *OF_DEATH)):
        if columns.is_numeric(values := others[name]) or values.nunique() > columns.MOST_LEVELS:
            continue
        causes = [level for level in columns.levels(values) if OTHER_CAUSE.search(level.casefold())]
        found = tuple((name, level) for level in causes if names(name, Known.CAUSE_OF_DEATH) or marks_event(level))
        other = columns.having(others, found)
        if (other & (event == 1)).sum() * 2 > other.sum():  # A few would be slips in one of the two columns.
            return replace(endpoint, other_causes=found)
    return endpoint
