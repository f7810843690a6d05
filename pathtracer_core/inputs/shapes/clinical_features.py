"""Clinical variables among a matrix's genes: a table that is its own phenotype."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from pathtracer_core.inputs.formats.matrix import Fault, number_texts
from pathtracer_core.inputs.ids.identifiers import IN_FILES, SYMBOL, TYPED, human_symbols, recognised_share, to_symbols

_CLINICAL = re.compile(
    r"(?<![a-z0-9])(age|sex|gender|stage|grade|status|survival|(os|dfs|dss|pfs|pfi|rfs)(?!-)|time|days|months|years"
    r"|event|death|dead|batch|group|cluster|(sub)?type|class|label|normals?|response|(?<=[_. ])mut|mutations?"
    r"|size|purity|bmi|rin|score|treatment|cohort)(?![a-z0-9]|-\d)",
    re.IGNORECASE,
)
#: Without digits, or with a word after a space or an underscore.
_WORDS = re.compile(r"[^\W\d_]\D*|[^\W\d].*[_ ][a-z]{3}.*")
_CODES = set(range(-1, 10))


def clinical_features(
    labels: Mapping[str, list[str]],
    values: np.ndarray,
    faults: Sequence[Fault],
    known: Collection[str],
    *,
    in_columns: bool,
) -> dict[int, str]:
    """The name of each row of `values` that describes the samples, by position. `faults` are in its own rows."""
    names = max(labels.values(), key=lambda cells: sum(map(bool, cells[:20])) + 20 * _gene_share(cells, known))
    if not _gene_share(names, known) and sum(bool(re.search(r"\d", name)) for name in names) * 2 <= len(names):
        return {}  # Pathways or other features are named in words, as clinical variables are.
    words = Counter(fault.row for fault in faults)
    unknown = {at: name for at, name in enumerate(names) if name not in known and name.upper() not in human_symbols()}
    capitals = sum(map(str.isupper, names)) * 2 > len(names)

    def could_be(at: int) -> bool:
        """Whether a feature is named in words and is no gene. A row must hold codes too, or it could be a total."""
        if not _WORDS.fullmatch(name := names[at]) or re.match("N?_", name):
            return False
        levels = set(values[at][~np.isnan(values[at])].tolist())
        codes = len(levels) >= 2 and levels <= _CODES
        # ER is a gene's alias and a receptor's status, and only the values tell which.
        policy = TYPED if name.isupper() and not codes else IN_FILES
        return (in_columns or codes) and not to_symbols([name], policy, kind=SYMBOL)

    found = {
        at
        for at, name in unknown.items()
        if (_CLINICAL.search(name) and len(name.split()) <= 5 and not recognised_share([name]))
        or words[at] * 2 > values.shape[1]
        or (in_columns and capitals and not name.isupper() and could_be(at))
    }
    # Among genes that are spelled as freely as they are, clinical variables show by coming first or last.
    for order in (range(len(names)), reversed(range(len(names)))):
        for at in order:
            if at not in unknown or not (at in found or could_be(at)):
                break
            found.add(at)
    return {at: names[at] for at in sorted(found)} if len(found) < len(names) else {}


def _gene_share(names: Sequence[str], known: Collection[str]) -> float:
    return recognised_share(names[:: 1 + len(names) // 400], known)


def clinical_cells(values: np.ndarray, faults: Sequence[Fault], rows: Collection[int]) -> dict[int, list[str]]:
    """These rows as text, with the words that could not be read as numbers back in their places."""
    cells = {row: number_texts(values[row]) for row in rows}
    for fault in faults:
        if fault.row in cells:
            cells[fault.row][fault.column] = fault.cell
    return cells
