"""Who had the event: by the event column's values, unless the table's other columns say otherwise."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.columns import words
from pathtracer_core.stats.follow_up.headings import DEATH, OF_DEATH, endpoint_of, names_a_time
from pathtracer_core.stats.models.endpoints import (
    OTHER_CAUSE,
    Coding,
    code,
    known_values,
    marks_event,
    recognised_events,
    typed_levels,
)

#: Values that mean nothing without their column's name.
_BARE_CODE = re.compile(r"[0-9]|yes|no|true|false|[a-z]")
#: Names, and the values that under them may as well mean that there was no event.
_REVERSIBLE = {
    r"\b(cens|cnsr|alive|living|survived)": r"[0-9]|yes|no|y|n|true|false|t|f",
    r"\b(free|surviv)": r"yes|no|y|n|true|false|t|f",
}
_ALIVE = re.compile(r"\b(alive|living)\b")
_WITH_DISEASE = re.compile(r"^awd$|\bwith (disease|tumou?r|cancer|recur|relaps|metasta|progress)")
#: From this correlation, two columns hold the same status but for a few entries.
_SAME_STATUS = 0.9


def read_events(
    phenotype: pd.DataFrame, values: pd.Series, endpoint: str | None, event_value: str | None
) -> tuple[Coding, list[str]]:
    """The events, and a sentence for each thing that another column decided. What could go either way is refused."""
    values = known_values(values)
    levels = columns.levels(values)
    if len(levels) > columns.MOST_NUMERIC_LEVELS:
        raise InputError(
            f"The event column '{values.name}' has {len(levels):,} different values ({examples(levels, 3)}), so it "
            "does not say who had an event. Give the time column first, then the event column.",
            source="phenotype",
            setting="survival",
        )
    if event_value is not None:
        return code(values, typed_levels(values, event_value)), []
    events, remarks = _by_own_values(values, endpoint), list[str]()
    if len(levels) == 2 and all(_BARE_CODE.fullmatch(level.casefold()) for level in levels):
        events, remarks = _by_other_status(phenotype, values, events)
    if events is None:
        raise _unclear(values, "it is not clear which value marks an event")
    coding = code(values, events)
    return _censor_other_causes(phenotype, coding, remarks) if endpoint == "dss" else (coding, remarks)


def _unclear(values: pd.Series, why: str) -> InputError:
    levels = columns.levels(values)
    remedy = "Give it as the event value" + ", or several with commas between" * (len(levels) > 2)
    message = f"The event column '{values.name}' holds {examples(levels, 8)}, and {why}. {remedy}."
    return InputError(message, source="phenotype", setting="event_value")


def _by_own_values(values: pd.Series, endpoint: str | None) -> list[str] | None:
    levels, title = columns.levels(values), words(values.name)
    events = recognised_events(levels)
    if events is None or any(
        re.search(name, title) and re.fullmatch(value, level.casefold())
        for name, value in _REVERSIBLE.items()
        for level in levels
    ):
        return None
    of_disease = [level for level in events if not OTHER_CAUSE.search(level.casefold())]
    if endpoint == "dss":
        return of_disease if len(of_disease) <= 1 else None
    if endpoint in (None, *OF_DEATH):
        return events
    # Studies differ in whether a death from another cause ends a disease-free time. 'Alive with disease' does.
    ill = any(_WITH_DISEASE.search(level.casefold()) for level in levels if level not in events)
    return None if ill or of_disease != events else events


def _by_other_status(
    phenotype: pd.DataFrame, values: pd.Series, events: list[str] | None
) -> tuple[list[str] | None, list[str]]:
    """Two bare codes, such as 0 and 1, against the column that says most about them."""
    first, second = columns.levels(values)
    is_second, endpoint = pd.Series(code(values, [second]).indicator, values.index), endpoint_of(words(values.name))
    statuses = pd.DataFrame(dict(_statuses(phenotype.drop(columns=values.name), endpoint)), values.index)
    correlations = statuses.assign(**{str(values.name): is_second}).corr(min_periods=6).iloc[-1, :-1].dropna()
    if correlations.empty:
        return events, []
    other = correlations.abs().idxmax()
    strength, implied = abs(correlations[other]), [second if correlations[other] > 0 else first]
    by_chance = 3 / np.sqrt((statuses[other].notna() & is_second.notna()).sum())
    if implied == events or strength < np.clip(by_chance, 0.25, _SAME_STATUS):
        return events, []
    # An event such as discharge rightly goes with staying alive, so only a known endpoint is turned round unasked.
    if strength >= _SAME_STATUS and endpoint:
        return implied, [f"The column '{other}' shows that {examples(implied)} is the event"]
    if events is None:
        return None, []
    raise _unclear(
        values, f"the column '{other}' suggests that {examples(implied)}, not {examples(events)}, is the event"
    )


def _statuses(phenotype: pd.DataFrame, endpoint: str | None) -> Iterator[tuple[str, np.ndarray]]:
    """The columns that say plainly who died, or who had this endpoint's event, each as 1, 0 and NaN."""
    for name, values in phenotype.items():
        title = words(name)
        if not columns.is_numeric(values) and 2 <= values.nunique() <= columns.MOST_NUMERIC_LEVELS:
            levels = columns.levels(values := known_values(values))
            vital = any(_ALIVE.search(level.casefold()) for level in levels)
            own = endpoint not in (None, *OF_DEATH) and endpoint_of(title) == endpoint
            in_words = not any(_BARE_CODE.fullmatch(level.casefold()) for level in levels)
            if (vital or own) and in_words and (events := recognised_events(levels)):
                yield str(name), code(values, events).indicator
        elif DEATH.search(title) and (names_a_time(title) or "date" in title.split()):
            yield str(name), known_values(values).notna().to_numpy(float)


def _censor_other_causes(phenotype: pd.DataFrame, coding: Coding, remarks: list[str]) -> tuple[Coding, list[str]]:
    """For disease-specific survival, where the event column counts every death and another gives the cause."""
    for name, values in phenotype.items():
        if columns.is_numeric(values) or values.nunique() > columns.MOST_LEVELS:
            continue
        of_death = DEATH.search(words(name))
        causes = [level for level in columns.levels(values) if OTHER_CAUSE.search(level.casefold())]
        causes = [level for level in causes if of_death or marks_event(level)]
        other = columns.labels(values).isin(causes).to_numpy()
        counted = other & (coding.indicator == 1)
        if counted.sum() * 2 > other.sum():  # A few would be slips in one of the two columns.
            remark = f"Deaths with {examples(causes)} in '{name}' are censored, as the endpoint is disease-specific"
            return replace(coding, indicator=np.where(counted, 0.0, coding.indicator)), [*remarks, remark]
    return coding, remarks
