"""Phenotype columns as numbers, ordered categories or tidied text."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.formats.matrix import texts
from pathtracer_core.inputs.formats.numbers import MISSING, find_notation, is_number, is_word, parse_numbers
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.samples import id_rank
from pathtracer_core.settings import Settings

_DASHES = {"-", "–", "—", "−"}
#: Beside one of these, 'null' is a genotype, and not a database's gap.
_GENOTYPE = re.compile(r"wt|wild.?type|het(ero.*)?|homo.*|ko|[+-]/[+-]|flox.*|present|non.?null", re.IGNORECASE)
_PLUS = re.compile(r"[0-9]?\++|\+/-|±")


def typed_columns(
    traits: RawPhenotype, names: Iterable[str], rows: Mapping[str, int], settings: Settings
) -> tuple[pd.DataFrame, list[Finding]]:
    """These columns of the table, with the given row for each sample."""
    columns = {name: [traits.columns[name][at] for at in rows.values()] for name in names}
    numeric = [name for name, cells in columns.items() if _holds_numbers(name, set(cells))]
    whole = find_notation({cell for name in numeric for cell in columns[name]}, traits.separator, settings.decimal)
    typed, notes = {}, defaultdict[str, list[str]](list)
    for name, cells in columns.items():
        dtype = traits.typed[name].dtype if name in traits.typed else np.dtype(object)
        if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
            typed[name] = pd.Categorical(cells, list(dict.fromkeys(texts(dtype.categories))), ordered=True)
            continue
        if name in numeric and dtype.kind in "iuf":
            typed[name] = traits.typed[name].to_numpy(float, na_value=np.nan)[list(rows.values())]
            continue
        if name in numeric:
            notation = find_notation(cells, traits.separator, whole.word if whole.shown else settings.decimal)
            values, bad = parse_numbers(cells, notation)
            if not (len(bad) or notation.doubtful):
                typed[name] = values
                continue
            reason = "has columns kept as text, as their decimal mark is unclear. Set it, or correct the cell"
            notes[reason].append(f"{name}: {notation.doubtful or cells[bad[0]]}")
        elif 0 < len(words := list(filter(is_word, cells))) * 4 <= sum(map(is_number, cells)):
            notes["has columns of numbers kept as text, for a cell that is not one"].append(f"{name}: {words[0]}")
        typed[name], merged = _text_column(name, cells)
        if not {"null", "Null"}.isdisjoint(_missing_labels(set(cells))):
            notes["has 'null' among its labels, which was read as a gap. If it is a group, rename it"].append(name)
        notes["has values that differ only in case or spaces, which were merged"] += merged
    findings = [remark(f"'{traits.name}' {why}", names) for why, names in notes.items() if names]
    table = pd.DataFrame(typed, pd.Index(list(rows), object, name="sample"))
    return table.mask(table.isin([np.inf, -np.inf])), findings


def _holds_numbers(name: str, distinct: set[str]) -> bool:
    """IDs stay text, even where they are all digits. So do codes such as 01."""
    if id_rank(name) and not all(re.fullmatch("[012]|", cell) for cell in distinct):
        return False
    numbers = [cell for cell in distinct if is_number(cell)]
    if any(re.fullmatch(r"0\d+", cell) for cell in numbers) or any(map(is_word, distinct)):
        return False
    return bool(numbers) or all(cell.lower() in MISSING for cell in distinct)


def _missing_labels(distinct: Collection[str]) -> set[str]:
    """The labels that cannot be a level. Only as pandas spells it is NaT missing: NAT is normal adjacent tissue."""
    missing = {cell for cell in distinct if cell == "NaT" or cell.lower() in MISSING - {"nat"}}
    if any(map(_GENOTYPE.fullmatch, distinct)):
        missing -= {"null", "Null"}
    others = {cell.casefold() for cell in distinct if cell not in missing | _DASHES}
    # A dash means 'negative' beside a plus, and beside a lone label that it must be the opposite of.
    return missing if len(others) == 1 or any(map(_PLUS.fullmatch, others)) else missing | _DASHES


def _text_column(name: str, cells: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The column with each value in its commonest spelling, and the spellings that gave way."""
    counts = Counter(cells)
    missing = _missing_labels(counts)
    usual: dict[str, str] = {}
    spelled: dict[str, str | float] = {}
    for cell in sorted(counts, key=lambda cell: (counts[cell], cell), reverse=True):
        spaced = " ".join(cell.split())
        spelled[cell] = np.nan if cell in missing else usual.setdefault(spaced.casefold(), spaced)
    merged = [f"{name}: {cell} → {new}" for cell, new in spelled.items() if isinstance(new, str) and new != cell]
    return np.array([spelled[cell] for cell in cells], object), merged
