"""Text that stays text in a table: no control characters, and an apostrophe before what a spreadsheet would run."""

import re

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]+")
#: What a spreadsheet would evaluate, unless it is a plain number. It may follow apostrophes of the name's own,
#: which then get one more, so that taking one off always gives the name back.
_FORMULA = r"'*[^\S\t]*(?![+-]?[0-9.]+(?:[eE][+-]?[0-9]+)?(?![^\t]))[=+\-@]"
_NEEDS_MARK, _MARK = re.compile(_FORMULA), re.compile(rf"(?<![^\t])'(?={_FORMULA})")


def printable(text: str) -> str:
    """With a space for control characters, which would break a row of TSV or a whole SVG."""
    return _CONTROL.sub(" ", text)


def marked(cell: str) -> str:
    cell = printable(cell)
    return f"'{cell}" if _NEEDS_MARK.match(cell) else cell


def unmarked(line: str) -> str:
    """Undoes `marked` in each of a line's tab-separated cells."""
    return _MARK.sub("", line) if "'" in line else line
