"""Numbers and missing values as they are written in text."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

#: In lower case. These mean "missing" in any column.
MISSING = frozenset(
    {"", ".", "?", "--", "'--", "na", "n/a", "n.a.", "n.a", "nan", "nat", "null", "<na>", "#n/a", "#na", "#nv"}
    | {"#num!", "#div/0!", "#value!", "#null!", "#ref!"}
    | {"[not available]", "[not applicable]", "[not evaluated]", "[unknown]", "[discrepancy]", "[pending]"}
)
#: These too, among numbers. Among words they may be values: no treatment, a negative stain.
MISSING_NUMBER = MISSING | {"-", "–", "—", "none", "nd", "n.d.", "missing", "unknown", "filtered"}
MISSING_NUMBER |= {"not available", "not reported", "not applicable"}

_SPACE = "[ \u00a0\u202f\u2009'’]"
_NUMBER = re.compile(
    rf"[-+−]?(([0-9]+(([.,]|{_SPACE})[0-9]{{3}})*([.,][0-9]*)?|[.,][0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)", re.IGNORECASE
)
_EITHER_WAY = re.compile(r"[-+−]?[1-9][0-9]{0,2}[.,][0-9]{3}")


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def reads_either_way(cell: str) -> bool:
    return bool(_EITHER_WAY.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Neither a number nor a missing value."""
    return not is_number(cell) and cell.lower() not in MISSING_NUMBER


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    #: Whether the other mark may stand between thousands. If not, a stray 7,123 is refused and not read as 7123.
    grouped: bool = True
    #: A cell that can be read either way, where nothing settles which.
    doubtful: str | None = None
    #: Whether the cells themselves showed the mark.
    shown: bool = False

    @property
    def word(self) -> str:
        return "unclear" if self.doubtful else "point" if self.decimal == "." else "comma"


def find_notation(cells: Iterable[str], separator: str, setting: str) -> Notation:
    """The decimal mark that these cells show. The setting counts only where they show none."""
    numbers = [cell for cell in set(cells) if is_number(cell)]
    either = sorted(cell for cell in numbers if reads_either_way(cell))
    shown = [mark for cell in set(numbers).difference(either) if (mark := _shown_mark(cell))]
    if shown:
        decimal = max(".,", key=shown.count)
        large = any("." in cell and "," in cell for cell in numbers)
        large = large or any(re.match(r"[0-9]{3}\b", cell) for cell in numbers)
        return Notation(decimal, grouped=large, shown=True)
    if setting in ("point", "comma"):
        return Notation("." if setting == "point" else ",")
    commas = [cell for cell in either if "," in cell]
    hundreds = sum(bool(re.fullmatch(r"[1-9][0-9]{2}", cell)) for cell in numbers)
    # Whole numbers such as 512 beside numbers that all end in three more digits are counts with a thousands mark.
    if hundreds >= 3 and len(either) >= 5 and len(commas) in (0, len(either)):
        return Notation("." if commas else ",")
    if separator == ";" and not (either and hundreds):
        return Notation("," if commas else ".")
    doubtful = commas or (either if separator == ";" else [])
    if not doubtful:
        return Notation()
    # Under this notation the doubtful cells are not numbers, so that a column without any can still be read.
    return Notation("." if commas else ",", grouped=False, doubtful=doubtful[0])


def _shown_mark(cell: str) -> str | None:
    marks = re.findall("[.,]", cell)
    if len(marks) > 1 and len(set(marks)) == 1:
        return "." if marks[0] == "," else ","
    return marks[-1] if marks else None


def parse_numbers(cells: Sequence[str], notation: Notation) -> tuple[np.ndarray, np.ndarray]:
    """The cells as float64 with NaN for missing, and the positions of those that are neither."""
    written = pl.Series(cells, dtype=pl.String).str.strip_chars()
    other = "," if notation.decimal == "." else "."
    between = f"(?:{_SPACE}|[{other}])" if notation.grouped else _SPACE
    grouped = written.str.contains(rf"^[-+−]?[1-9][0-9]{{0,2}}({between}[0-9]{{3}})+([{notation.decimal}][0-9]*)?$")
    plain = written.str.replace_all(between, "").zip_with(grouped, written) if grouped.any() else written
    values = plain.str.replace_many(["−", other, notation.decimal], ["-", "!", "."]).cast(pl.Float64, strict=False)
    odd = values.is_null().arg_true()
    return values.to_numpy(), odd.filter(~written.gather(odd).str.to_lowercase().is_in(MISSING_NUMBER)).to_numpy()


def parse_tabbed(parts: list[str], notation: Notation, markers: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The same in float32, for text with tabs between its cells. `markers` are the expected spellings of missing."""
    # As one long column, polars reads 20,000 columns as fast as 20. The zeros protect empty cells at either end.
    text = "\t".join(["0", *parts, "0"]).encode()
    plain = text.translate(bytes.maketrans(b",.", b".!")) if notation.decimal == "," else text
    column: dict[str, Any] = {"has_header": False, "separator": "\n", "eol_char": "\t", "quote_char": None}
    try:
        values = pl.read_csv(plain, schema={"cell": pl.Float32}, null_values=markers, **column).to_series().to_numpy()
        return values[1:-1], np.empty(0, int)
    except pl.exceptions.ComputeError:
        values, bad = parse_numbers(text.decode().split("\t")[1:-1], notation)
        with np.errstate(over="ignore"):
            return values.astype(np.float32), bad
