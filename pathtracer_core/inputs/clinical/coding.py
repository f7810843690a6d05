"""Events and cases, as one column of a clinical table spells them."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.inputs import columns

# A single dash is left to the reader, which keeps it where it is a level.
_MISSING = re.compile(
    r"\[[a-z /]*\]|'?(--+)?|[.?]|#?n/?a|nan|unknown|missing|no (data|information|follow.?up|record)"
    r"|not[ _](available|reported|applicable|evaluated|evaluable|assessed|known|recorded|specified|collected|done)"
)
_NO_EVENT = re.compile(
    r"(alive|living|censor|non?\b|not\b|without\b).*|(?!dead|died|deceased).*(free|\bno)"
    r"|n|f|false|ned|awd|neg(ative)?|[-–—]|absent|normal|nat|control|healthy|wild.?type|wt"
)
_EVENT = re.compile(
    r"(dead|deceased|died|death|recur|relaps|progress|metasta).*|.*\bdeath|event|yes|y|t|true|dod|dwd|doo?c|expired"
    r"|pos(itive)?|\++|present|tumou?r|cancer|case|mutated|mutant"
)
_UNCENSORED = re.compile(r"(not|non|un).?(censored|alive|living)")
#: A response to treatment is the case, whatever the other value is called.
_RESPONSE = re.compile(
    r"pcr|cr|pr|[cp]r ?[/+] ?[cp]r|dcb|(good |complete |partial )?respon(se|ders?)|sensitive|benefit"
)
#: In lower case, a death that the disease did not cause.
OTHER_CAUSE = re.compile(
    r"\bother\b|unrelated|intercurrent|\bnon.?(\w+ )?(cancer|tumou?r|disease)|\bnot .*(cancer|disease|related)"
    r"|(without|no evidence of|free of) (disease|tumou?r|cancer)|(disease|tumou?r|cancer).?free|\bned\b|^doo?c$"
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
        text = values.map(str, na_action="ignore")
        distinct = text.dropna().unique()
        missing = np.array([_MISSING.fullmatch(value.strip().casefold()) for value in distinct], bool)
        text = text.mask(text.isin(distinct[missing]))
        if pd.isna(pd.to_numeric(np.asarray(distinct[~missing], object), errors="coerce")).any():
            return text
        values = pd.to_numeric(text.astype(object), errors="coerce")
    numbers = values.astype(float)
    return numbers.where(np.isfinite(numbers))


def marks_event(level: str) -> bool | None:
    """Whether a value marks an event; None if it does not say."""
    text = level.strip().casefold()
    words = re.sub(r"^[0-9]\s*[:=]\s*", "", text)
    if _UNCENSORED.fullmatch(words):
        return True
    said = False if _NO_EVENT.fullmatch(words) else True if _EVENT.fullmatch(words) else None
    if said is False and words.startswith("non") and words.endswith("death"):  # as in 'non-cancer death'
        said = True
    if coded := re.fullmatch(r"([01])(\s*[:=].*)?", text):
        # 1:Alive is no event, whatever its code; but 0:Died of other causes is none either.
        return coded[1] == "1" and said is not False
    return said


def recognised_events(levels: list[str]) -> list[str] | None:
    """The values that mark an event, in codings such as 0/1, 1/2, Alive/Dead and 1:DECEASED; else None."""
    if levels == ["1", "2"]:
        return ["2"]
    meanings = [marks_event(level) for level in levels]
    # A column of 1s is all events when coded 0/1, and all censored when coded 1/2.
    # Several values that all read as events, such as causes of death, are unlikely all to be the one wanted;
    # and of several that all read as censored, one may have been misread.
    if None in meanings or levels == ["1"] or (len(levels) > 1 and len(set(meanings)) == 1):
        return None
    return [level for level, meaning in zip(levels, meanings, strict=True) if meaning]


def typed_levels(values: pd.Series, typed: str) -> list[str]:
    """The column's own spelling of values that a user typed with commas between. A value may itself hold a comma."""
    known, pieces, found = {level.casefold() for level in columns.levels(values)}, typed.split(","), []
    while pieces:
        starts = [",".join(pieces[:count]).strip() for count in range(len(pieces), 0, -1)]
        longest = next((start for start in starts if start.casefold() in known), starts[-1])
        found.append(columns.level(values, longest, setting="event_value"))
        pieces = pieces[longest.count(",") + 1 :]
    return found


def code(values: pd.Series, ones: list[str]) -> Coding:
    indicator = np.where(values.isna(), np.nan, columns.labels(values).isin(ones))
    return Coding(indicator, tuple(ones), tuple(level for level in columns.levels(values) if level not in ones))


def spaced(label: object) -> str:
    """A value as lower-case words."""
    return re.sub("[_-]|(?<=[a-z])(?=[A-Z])", " ", str(label)).casefold()


def case_rank(level: str) -> int:
    """Below 0 for a value that reads as a control, above 0 for one that reads as a case, and 0 for any other."""
    if _RESPONSE.fullmatch(level.casefold()):
        return 2
    return {False: -1, None: 0, True: 1}[marks_event(level)]


def case_of(values: pd.Series) -> str:
    """The value that reads as a case, else the later one."""
    levels = columns.levels(values)
    return (levels if columns.is_numeric(values) else sorted(levels, key=case_rank))[-1]
