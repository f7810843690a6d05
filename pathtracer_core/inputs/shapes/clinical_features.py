"""Clinical variables among a matrix's genes: a table that is its own phenotype."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence

import numpy as np

from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.matrix import Fault, number_texts
from pathtracer_core.inputs.ids import identifiers
from pathtracer_core.inputs.ids.identifiers import human_symbols, id_share, id_type, sets_aside, to_symbols

#: Without digits, or with a word after a space or an underscore.
_WORDS = re.compile(r"[^\W\d_]\D*|[^\W\d].*[_ ][A-Za-z]{3}.*")
_CODES = set(range(-1, 10))
#: Variables stand together, in a few blocks. Genes that no table knows are scattered among the others.
_MOST_BLOCKS, _WIDEST_GAP = 3, 3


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
    if not _gene_share(names, known) and sum(bool(_WORDS.fullmatch(name)) for name in names) * 2 >= len(names):
        return {}  # Pathways or other features are named in words, as clinical variables are.
    unknown = {at: name for at, name in enumerate(names) if name not in known and name.upper() not in human_symbols()}
    coded_genes = _are_codes(values[:: 1 + len(values) // 5][1:])

    def is_coded(at: int) -> bool:
        return not coded_genes and _are_codes(values[at])

    worded, words = _named_in_words(unknown, id_type(names), is_coded), Counter(fault.row for fault in faults)
    found = {at for at in unknown if words[at] * 2 > values.shape[1] or (words[at] and at in worded)}
    # TP53_mut describes a gene of the matrix, and may stand beside it.
    genes = {name.upper() for name in names} & human_symbols()
    found |= {at for at in worded if in_columns and re.split(r"[_ .]", names[at].upper())[0] in genes}
    blocks = _blocks(sorted(found.union(worded)), lambda at: at in unknown and not to_symbols([names[at]]))
    together, usual_case = len(blocks) <= _MOST_BLOCKS, Counter(map(_case, names)).most_common(1)[0][0]
    for block in blocks:
        first, last = block[0] == 0, block[-1] == len(names) - 1
        by_values = any(at in found or is_coded(at) for at in block)
        placed = first or (last and (in_columns or together or by_values)) or (in_columns and together)
        # QARS is in no table, but nothing else tells it from the genes around it.
        if placed and (by_values or any(_is_unlike(names[at], usual_case) for at in block)):
            found.update(block)
    return {at: names[at] for at in sorted(found)} if len(found) < len(names) else {}


def _case(name: str) -> tuple[bool, bool]:
    return name.isupper(), name.islower()


def _is_unlike(name: str, usual_case: tuple[bool, bool]) -> bool:
    return _case(name) != usual_case or bool(re.search("[_ ]", name)) or headings.names(name, *headings.Known)


def _gene_share(names: Sequence[str], known: Collection[str]) -> float:
    return id_share(names[:: 1 + len(names) // 400], known)


def _named_in_words(unknown: Mapping[int, str], kind: str, is_coded: Callable[[int], bool]) -> set[int]:
    """The features that are named in words, and are no gene, probe or control under the matrix's own kind of ID."""
    worded = {at: name for at, name in unknown.items() if _WORDS.fullmatch(name) and not sets_aside(name)}
    mouse = identifiers.is_mouse(kind)
    genes = to_symbols(set(worded.values()), kind=kind if mouse else identifiers.SYMBOL, species="mouse")
    short = to_symbols({name for name in worded.values() if name.isupper()}, identifiers.TYPED, kind=identifiers.SYMBOL)

    def is_gene(at: int) -> bool:
        name = worded[at]
        # SEX and OS were once the names of genes. ER is still one's alias, and only the values tell which is meant.
        if headings.names(name, *headings.Known):
            return False
        alias = name in short and not is_coded(at)
        return alias or name in genes or id_type([name]) == identifiers.PROBE

    return {at for at in worded if not is_gene(at)}


def _are_codes(values: np.ndarray) -> bool:
    levels = set(np.unique(values[~np.isnan(values)]).tolist())
    return len(levels) >= 2 and levels <= _CODES


def _blocks(places: Sequence[int], is_unknown: Callable[[int], bool]) -> list[list[int]]:
    """Runs of neighbouring places. A few other unknown names between two of them, such as Ki67, join the run."""
    blocks: list[list[int]] = []
    for at in places:
        gap = range(blocks[-1][-1] + 1, at) if blocks else ()
        if blocks and len(gap) <= _WIDEST_GAP and all(map(is_unknown, gap)):
            blocks[-1] += [*gap, at]
        else:
            blocks.append([at])
    return blocks


def clinical_cells(values: np.ndarray, faults: Sequence[Fault], rows: Collection[int]) -> dict[int, list[str]]:
    """These rows as text, with the words that could not be read as numbers back in their places."""
    cells = {row: number_texts(values[row]) for row in rows}
    for fault in faults:
        if fault.row in cells:
            cells[fault.row][fault.column] = fault.cell
    return cells
