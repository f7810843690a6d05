"""The one error that users are meant to read."""

import difflib
from collections.abc import Collection, Iterable


class InputError(ValueError):
    """Bad input. The message names the file or column, the cause and the remedy.

    `source` is the input at fault (expression, gene_sets or phenotype) and `setting` the field of
    Settings that would settle it, so that each interface can point at its own control. `choices` are values
    to offer for it.
    """

    def __init__(
        self, message: str, *, source: str | None = None, setting: str | None = None, choices: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.source = source
        self.setting = setting
        self.choices = tuple(choices)

    def copy(self) -> "InputError":
        """Without the traceback, whose frames would keep a half-read matrix in memory."""
        return InputError(str(self), source=self.source, setting=self.setting, choices=self.choices)


def check_choice(label: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise InputError(f"{label}: '{value}' is not a choice. {suggestion(str(value), choices)}")
    return value


def examples(names: Iterable[object], most: int = 5) -> str:
    """A few names for a message: 'a', 'b' and 3 more."""
    listed = [str(name) for name in names]
    shown = ", ".join(f"'{name[:60]}'" for name in listed[:most])
    return shown + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def suggestion(typed: str, known: Iterable[str]) -> str:
    """The sentence that follows 'there is no such name'."""
    names = list(known)
    if close := difflib.get_close_matches(typed, names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from {examples(names, 12)}." if names else "There are none to choose from."
