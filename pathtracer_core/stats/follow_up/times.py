"""Follow-up times, which a table may keep in one column for those with an event and in another for the rest."""

import re

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.columns import words
from pathtracer_core.stats.follow_up import headings
from pathtracer_core.stats.follow_up.headings import DEATH, LAST_CONTACT, OF_DEATH, endpoint_of, unit_in_days
from pathtracer_core.stats.models.endpoints import known_values

#: '>60' and '60+': followed that long without an event.
_OPEN_ENDED = re.compile(r"^\s*[>≥]=?|\+\s*$")


def read_times(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The times, NaN where there is no number; and which of them are only lower bounds."""
    known = known_values(values)
    if columns.is_numeric(known):
        return known.to_numpy(), np.zeros(len(known), bool)
    text = known.astype(str)
    times = pd.to_numeric(text.str.replace(_OPEN_ENDED, "", regex=True), errors="coerce")
    if times.count() * 2 < known.count():
        raise InputError(
            f"The time column '{values.name}' holds {examples(known[times.isna()].dropna().unique(), 3)}, not "
            "numbers. Give a column of days, months or years first, then the event column.",
            source="phenotype",
            setting="survival",
        )
    return times.where(np.isfinite(times)).to_numpy(float), text.str.contains(_OPEN_ENDED).to_numpy()


def time_columns(phenotype: pd.DataFrame) -> list[str]:
    """The columns that could be times. A few entries such as '>60' make a column text, yet it is still a time."""
    numbers = {str(name): pd.to_numeric(values.astype(object), errors="coerce") for name, values in phenotype.items()}
    return [name for name, values in numbers.items() if values.nunique() > 1]


def complete_times(
    phenotype: pd.DataFrame, name: str, time: np.ndarray, event: np.ndarray, endpoint: str | None
) -> tuple[np.ndarray, list[str]]:
    """Times to the event get the censored patients' last contact, and times to last contact get the events' own."""
    censored, events = event == 0, event == 1
    if censored.any() and _coverage(time, censored) < _coverage(time, events) / 2:
        # Whoever died without the event was followed until death.
        others = _other_times(phenotype, name, endpoint)
        others = others[[other for other in others if LAST_CONTACT.search(words(other)) or DEATH.search(words(other))]]
        # Tables fill the gap with 0 or -1 too.
        time = np.where(censored & ~(time > 0), np.nan, time)
        return _filled(time, censored & np.isnan(time), others, "censored")
    if LAST_CONTACT.search(words(name)) and events.any():
        others = _other_times(phenotype, name, endpoint)
        own = [other for other, values in others.items() if _dates_events(values, event, endpoint)]
        return _filled(time, events, others[own], "event")
    return time, []


def _coverage(time: np.ndarray, among: np.ndarray) -> float:
    """The share of these samples that have a time."""
    return float(np.mean(time[among] > 0)) if among.any() else 0.0


def _other_times(phenotype: pd.DataFrame, name: str, endpoint: str | None) -> pd.DataFrame:
    """The table's other times for this endpoint or for none in particular, in the unit of the column `name`."""
    unit, found = unit_in_days(words(name)), {}
    for other, values in phenotype.items():
        title = words(other)
        if other == name or not headings.names_a_time(title) or endpoint_of(title) not in (None, endpoint, *OF_DEATH):
            continue
        known, other_unit = known_values(values), unit_in_days(title)
        if columns.is_numeric(known) and (unit is None) == (other_unit is None):
            found[other] = known * (other_unit / unit if unit and other_unit else 1)
    return pd.DataFrame(found, phenotype.index, dtype=float)


def _dates_events(values: pd.Series, event: np.ndarray, endpoint: str | None) -> bool:
    """Whether the column holds the time of this endpoint's event, and so is empty for the censored."""
    title, time = words(values.name), values.to_numpy()
    named = bool(DEATH.search(title)) if endpoint in (None, *OF_DEATH) else endpoint_of(title) == endpoint
    # Deaths from other causes are censored in disease-specific survival, yet have a time of death.
    stray = 0.5 if endpoint == "dss" else 0.1
    return named and _coverage(time, event == 1) > 0.5 and _coverage(time, event == 0) < stray


def _filled(time: np.ndarray, which: np.ndarray, others: pd.DataFrame, kind: str) -> tuple[np.ndarray, list[str]]:
    """These patients take the latest of their other times, where they have any."""
    latest = others.max(axis=1).to_numpy(float)
    taken = which & ~np.isnan(latest) & (latest != time)
    if not taken.any():
        return time, []
    used = others[taken].idxmax(axis=1).unique()
    return np.where(taken, latest, time), [f"The {kind} times come from {examples(used)}"]
