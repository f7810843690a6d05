"""Follow-up times, which a table may keep in one column for those with an event and in another for the rest."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.events import OF_DEATH
from pathtracer_core.inputs.clinical.record import Endpoint, Question
from pathtracer_core.inputs.formats.headings import Known, mentions, names
from pathtracer_core.settings import NONE

#: '>60' and '60+': followed that long without an event.
_OPEN_ENDED = re.compile(r"^\s*[>≥]=?|\+\s*$")
_DAYS = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
#: Years, a spreadsheet's day numbers and dates such as 20190304 are all larger.
_EARLIEST_DATE = 1900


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


def unit_of(title: str) -> str | None:
    return next((unit for unit in _DAYS if mentions(title, Known[unit.upper()])), None)


def unless_dates(endpoint: Endpoint, time: np.ndarray) -> Endpoint:
    """Some patients are followed far longer than others, whereas dates all lie far from zero."""
    known = time[time > 0]
    if len(np.unique(known)) < 3 or known.min() < max(_EARLIEST_DATE, known.max() / 2):
        return endpoint
    text = (
        f"The time column '{endpoint.time}' runs from {known.min():.0f} to {known.max():.0f}, so it seems to hold "
        "dates and not lengths of follow-up. Subtract each patient's date of diagnosis in your table. If these are "
        "lengths of time after all, give their unit."
    )
    return replace(endpoint, question=Question(text, "time_unit"))


def with_other_times(
    endpoint: Endpoint, phenotype: pd.DataFrame, kind: Known | None, time: np.ndarray, event: np.ndarray
) -> Endpoint:
    """With the columns that fill the gaps of the time column. A time that it does hold is never replaced."""
    of_censored, of_events = _coverage(time, event == 0), _coverage(time, event == 1)
    endpoint = replace(endpoint, fills="censored" if (event == 0).any() and of_censored < of_events else "event")
    if stated := endpoint.stated.get("other_times"):
        titles = (columns.column(phenotype, name, setting="other_times").name for name in stated if name != NONE)
        return replace(endpoint, other_times=tuple((name, _factor(endpoint, name) or 1.0) for name in titles))
    if endpoint.fills == "censored" and of_censored < of_events / 2:
        # Whoever died without the event was followed until death.
        wanted = Known.TIME_OF_LAST_CONTACT, Known.TIME_FOLLOWED, Known.TIME_OF_DEATH
        return _completed(endpoint, _times_named(endpoint, phenotype, *wanted), time, event)
    to_last_contact = mentions(endpoint.time, Known.TIME_OF_LAST_CONTACT)
    if not (to_last_contact or of_events < of_censored / 2):
        return endpoint
    own = _times_named(endpoint, phenotype, Known.TIME_OF_DEATH if kind is None or kind in OF_DEATH else kind)
    # Deaths from other causes are censored in disease-specific survival, yet have a time of death.
    stray = 0.5 if kind is Known.DISEASE_SPECIFIC_SURVIVAL else 0.1
    own = own[
        [name for name in own if _coverage(own[name], event == 1) > 0.5 and _coverage(own[name], event == 0) < stray]
    ]
    for name, values in own.items() if to_last_contact else ():
        if differing := np.count_nonzero((event == 1) & (time > 0) & (np.abs(values - time) > 0.05 * values)):
            text = (
                f"For {differing:,} of the patients with an event, '{endpoint.time}' differs from '{name}'. If that is "
                f"when the event happened, give '{name}' as the time column; the others are then censored at their "
                f"last contact. To use '{endpoint.time}' alone, set the other time column to none."
            )
            return replace(endpoint, question=Question(text, "other_times"))
    return _completed(replace(endpoint, fills="event"), own, time, event)


def _coverage(time: np.ndarray | pd.Series, among: np.ndarray) -> float:
    """The share of these samples that have a time."""
    return float(np.mean(time[among] > 0)) if among.any() else 0.0


def _factor(endpoint: Endpoint, title: str) -> float | None:
    """From this column's unit to the endpoint's. None if only one of the two is known."""
    unit = unit_of(title)
    return _DAYS[unit] / _DAYS[endpoint.unit] if unit and endpoint.unit else None if unit or endpoint.unit else 1.0


def _times_named(endpoint: Endpoint, phenotype: pd.DataFrame, *wanted: Known) -> pd.DataFrame:
    """The table's other times under these headings, in the endpoint's unit."""
    found = {}
    for name in sorted(set(phenotype) - endpoint.columns):
        if names(name, *wanted) and (factor := _factor(endpoint, name)):
            found[name] = values * factor if columns.is_numeric(values := known_values(phenotype[name])) else np.nan
    return pd.DataFrame(found, phenotype.index, dtype=float)


def _gaps(endpoint: Endpoint, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Where one kind of patient far more often has no time above 0, their 0 or -1 only stands in for a gap."""
    own, others = (event == (endpoint.fills == kind) for kind in ("event", "censored"))
    return own & (~(time > 0) if _coverage(time, own) < _coverage(time, others) / 2 else np.isnan(time))


def _completed(endpoint: Endpoint, others: pd.DataFrame, time: np.ndarray, event: np.ndarray) -> Endpoint:
    used = others[_gaps(endpoint, time, event)].dropna(how="all")
    titles = sorted(used.idxmax(axis=1).unique()) if len(used) else []
    return replace(endpoint, other_times=tuple((name, _factor(endpoint, name) or 1.0) for name in titles))


def filled_times(phenotype: pd.DataFrame, endpoint: Endpoint, time: np.ndarray, event: np.ndarray) -> np.ndarray:
    """Each gap takes the latest of the patient's other times, if there are any."""
    others = [read_times(phenotype[name])[0] * factor for name, factor in endpoint.other_times]
    return np.where(_gaps(endpoint, time, event), np.fmax.reduce(others, initial=np.nan), time)
