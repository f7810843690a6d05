"""What a clinical column's name, as `columns.words` gives it, says about the column."""

import re

#: Endpoints in the order they are offered, by the words of their columns' names.
ENDPOINTS = {
    "os": r"\b(os|overall)\b",
    "dss": r"\b(dss|css|bcss|specific|(death|died|dead) (from|of) (\w+ )?(cancer|disease)|cancer (related )?death)\b",
    "pfs": r"\b(pfs|pfi|progress\w*)\b",
    "dfs": r"\b(dfs|dfi|disease free)\b",
    "rfs": r"\b(rfs|relapse|recurr\w*)\b",
    "dmfs": r"\b(dmfs|mfs|metastas\w*)\b",
    "efs": r"\b(efs|event free)\b",
}
#: The endpoint of names such as 'time', 'status' and 'days to death'.
GENERAL = "general"
#: The endpoints whose event is, or may be, a death.
OF_DEATH = ("os", "dss", GENERAL)

DEATH = re.compile(r"\b(death|died|dead|deceased)\b")
LAST_CONTACT = re.compile(r"\b(last|follow ?up|fu|contact)\b")

_DAYS = {"day": 1, "week": 7, "month": 365.25 / 12, "year": 365.25}
_TIME = re.compile(r"\b(time|days?|weeks?|months?|years?|futime|duration|follow ?up)\b|surv")
_CALENDAR = re.compile(r"\b(date|age|birth|(year|month|day) of)\b")
_GENERAL_WORDS = re.compile(
    r"\b(time|days?|weeks?|months?|years?|futime|duration|follow ?up|fu|surv|survival|to|of|in|last|patient|s"
    r"|event|status|fustat|vital|dead|death|died|deceased|ind|indicator|censor|censored|cens|free|interval|disease"
    r"|contact|known|alive|living|is)\b"
)


def endpoint_of(title: str) -> str | None:
    for endpoint, pattern in ENDPOINTS.items():
        if re.search(pattern, title):
            return endpoint
    # These phrases hold whatever stands before them, such as the name of a database's table.
    if re.search(r"\b(vital status|to death|to last (follow ?up|contact))$", title):
        return GENERAL
    return GENERAL if title and not _GENERAL_WORDS.sub("", title).strip() else None


def names_a_time(title: str) -> bool:
    """A length of time, and not a point in the calendar or an age."""
    return bool(_TIME.search(title) and not _CALENDAR.search(title)) or title in ENDPOINTS


def unit_in_days(title: str) -> float | None:
    return next((days for unit, days in _DAYS.items() if re.search(rf"\b{unit}s?\b", title)), None)
