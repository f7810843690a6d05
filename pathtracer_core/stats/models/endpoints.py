"""Events, cases and follow-up times, as clinical tables spell them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs import columns

_MISSING = re.compile(
    r"\[.*\]|'?-*|[.?]|#?n/?a|nan|null|unknown|missing|no (data|information|follow.?up|record)"
    r"|not[ _](available|reported|applicable|evaluated|evaluable|assessed|known|recorded|specified|collected|done)"
)
_NO_EVENT = re.compile(
    r"(alive|living|censor|non?\b|not\b|without\b).*|(?!dead|died|deceased).*(free|\bno)"
    r"|n|f|false|ned|awd|negative|absent|normal|control|healthy|wild.?type|wt"
)
_EVENT = re.compile(
    r"(dead|deceased|died|death|recur|relaps|progress|metasta).*|event|yes|y|t|true|dod|expired|positive|present"
    r"|tumou?r|cancer|case|mutated|mutant"
)
_UNCENSORED = re.compile(r"(not|non|un).?(censored|alive|living)")
#: Names, and the values that under them may as well mean that there was no event.
_REVERSIBLE = {
    r"\b(cens|cnsr|alive|living|survived)": r"[0-9]|yes|no|y|n|true|false|t|f",
    r"\b(free|surviv)": r"yes|no|y|n|true|false|t|f",
}

#: Endpoints in the order they are offered, by the words of their columns' names.
_ENDPOINTS = {
    "os": r"\b(os|overall)\b",
    "dss": r"\b(dss|css|bcss|specific)\b",
    "pfs": r"\b(pfs|pfi|progress\w*)\b",
    "dfs": r"\b(dfs|dfi|disease free)\b",
    "rfs": r"\b(rfs|relapse|recurr\w*)\b",
    "dmfs": r"\b(dmfs|mfs|metastas\w*)\b",
    "efs": r"\b(efs|event free)\b",
}
_TIME_WORDS = r"\b(time|days?|weeks?|months?|years?|futime|duration|follow ?up)\b"
_GENERAL_WORDS = re.compile(
    r"\b(time|days?|weeks?|months?|years?|futime|duration|follow ?up|fu|surv|survival|to|of|in|last|patient|s"
    r"|event|status|fustat|vital|dead|death|died|deceased|ind|indicator|censor|censored|cens|free|interval|disease)\b"
)


@dataclass(frozen=True)
class Coding:
    """A column as 1 (event or case), 0 and NaN, with the values that were read as each."""

    indicator: np.ndarray
    ones: tuple[str, ...]
    zeros: tuple[str, ...]


def known_values(values: pd.Series) -> pd.Series:
    """The column with NaN for '[Not Available]' and the like, and as numbers if nothing else is text."""
    if not columns.is_numeric(values):
        text = values.map(str, na_action="ignore").astype(object)
        text = text.mask(text.isin([v for v in text.dropna().unique() if _MISSING.fullmatch(v.strip().casefold())]))
        values = pd.to_numeric(text, errors="coerce")
        if values.count() < text.count():
            return text
    numbers = values.astype(float)
    return numbers.where(np.isfinite(numbers))


def _meaning(level: str) -> bool | None:
    """Whether a value marks an event; None if it does not say."""
    text = level.strip().casefold()
    words = re.sub(r"^[0-9]\s*[:=]\s*", "", text)
    if _UNCENSORED.fullmatch(words):
        return True
    said = False if _NO_EVENT.fullmatch(words) else True if _EVENT.fullmatch(words) else None
    if coded := re.fullmatch(r"([01])(\s*[:=].*)?", text):
        # 1:Alive is no event, whatever its code; but 0:Died of other causes is none either.
        return coded[1] == "1" and said is not False
    return said


def _recognised_events(levels: list[str]) -> list[str] | None:
    if levels == ["1", "2"]:
        return ["2"]
    meanings = [_meaning(level) for level in levels]
    # A column of 1s is all events when coded 0/1, and all censored when coded 1/2.
    # Several values that all read as events, such as causes of death, are unlikely all to be the one wanted;
    # and of several that all read as censored, one may have been misread.
    if None in meanings or levels == ["1"] or (len(levels) > 1 and len(set(meanings)) == 1):
        return None
    return [level for level, meaning in zip(levels, meanings, strict=True) if meaning]


def _coding(values: pd.Series, ones: list[str]) -> Coding:
    indicator = np.where(values.isna(), np.nan, columns.labels(values).isin(ones))
    return Coding(indicator, tuple(ones), tuple(level for level in columns.levels(values) if level not in ones))


def code_events(values: pd.Series, event_value: str | None = None) -> Coding:
    """Reads 0/1, 1/2, Alive/Dead, TRUE/FALSE and 1:DECEASED. Anything that could go either way is refused."""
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
        return _coding(values, [columns.level(values, event_value, setting="event_value")])
    events = _recognised_events(levels)
    reversible = any(
        re.search(name, _words(values.name)) and re.fullmatch(value, level.casefold())
        for name, value in _REVERSIBLE.items()
        for level in levels
    )
    if events is None or reversible:
        raise InputError(
            f"The event column '{values.name}' holds {examples(levels, 8)}, and it is not clear which value marks "
            "an event. Give it as the event value.",
            source="phenotype",
            setting="event_value",
        )
    return _coding(values, events)


def code_cases(values: pd.Series, event_value: str | None = None) -> Coding:
    """A binary outcome. The case is the value given, else the one that reads as a case, else the later one."""
    if event_value is not None:
        return _coding(values, [columns.level(values, event_value, setting="event_value")])
    levels = columns.levels(values)
    ranked = sorted(levels, key=lambda level: {False: 0, None: 1, True: 2}[_meaning(level)])
    return _coding(values, (levels if columns.is_numeric(values) else ranked)[-1:])


def read_times(values: pd.Series) -> np.ndarray:
    """Follow-up times, NaN where there is no number."""
    known = known_values(values)
    times = pd.to_numeric(known, errors="coerce")
    if times.count() * 2 < known.count():
        raise InputError(
            f"The time column '{values.name}' holds {examples(known[times.isna()].dropna().unique(), 3)}, not "
            "numbers. Give a column of days, months or years first, then the event column.",
            source="phenotype",
            setting="survival",
        )
    return times.where(np.isfinite(times)).to_numpy(float)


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


def _words(name: object) -> str:
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)).casefold()))


def _endpoint(words: str) -> str | None:
    """The endpoint that a name belongs to: 'general' for the likes of 'time' and 'vital status'."""
    for endpoint, pattern in _ENDPOINTS.items():
        if re.search(pattern, words):
            return endpoint
    return "general" if words and not _GENERAL_WORDS.sub("", words).strip() else None


def _role(values: pd.Series, words: str) -> str | None:
    known = known_values(values)
    levels = columns.levels(known) if known.nunique() <= 4 else []
    if len(levels) > 1 and _recognised_events(levels):
        return "event"
    # Days to death, or to last follow-up, are known for only the dead or only the living.
    if re.search(r"\bto (death|last)\b", words) and known.count() < 0.9 * len(known):
        return None
    named = re.search(_TIME_WORDS, words) or re.search("surv", words) or words in _ENDPOINTS
    return "time" if named and columns.is_numeric(known) and known.nunique() > 2 else None


def propose_endpoints(phenotype: pd.DataFrame) -> list[str]:
    """The TIME,EVENT pairs that the table seems to hold, overall survival first."""
    found: dict[tuple[str, str | None], list[str]] = {}
    for name, values in phenotype.items():
        if endpoint := _endpoint(words := _words(name)):
            found.setdefault((endpoint, _role(values, words)), []).append(str(name))
    # Where only one of its two columns names overall survival, the other is the likes of 'vital status'.
    for role, other in ("time", "event"), ("event", "time"):
        if ("os", role) in found and ("os", other) not in found:
            found["os", other] = found.get(("general", other), [])
    return [
        f"{time},{found[endpoint, 'event'][0]}"
        for endpoint in ["os", "general", *list(_ENDPOINTS)[1:]]
        if found.get((endpoint, "event"))
        for time in found.get((endpoint, "time"), [])
    ]
