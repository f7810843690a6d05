"""Pairing a matrix's sample names with the IDs of a phenotype table."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pathtracer_core.inputs.clinical.barcodes import barcode_starts
from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.headings import Known
from pathtracer_core.inputs.formats.quantities import split_name


@dataclass(frozen=True)
class Pairing:
    """Each kind of match, from a sample's name to its ID in the table."""

    exact: dict[str, str]
    #: Spelled otherwise, one to one.
    respelled: dict[str, str]
    #: One is a longer barcode than the other. Several samples may share a patient's row.
    by_barcode: dict[str, str]

    @property
    def ids(self) -> dict[str, str]:
        return self.exact | self.respelled | self.by_barcode


def id_rank(title: str) -> int:
    """2 for the heading of sample IDs, 1 for that of patient IDs, and 0 for any other."""
    return 2 if headings.names(title, Known.SAMPLE) else int(headings.names(title, Known.PATIENT))


def _spelling(name: str) -> str:
    """What survives R's make.names, a change of case, and a spreadsheet's loss of leading zeros."""
    name = re.sub(
        r"(?i)^(?:.*[/\\])?(.+?)[._]?(?:aligned\.\w+\.out|aligned\.out|sorted)?\.(?:bam|sam|cel)(?:\.gz)?$", r"\1", name
    )
    name = re.sub(r"^x(?![a-z])(?=.)", "", re.sub(r"[^a-z0-9]", ".", name.casefold()))
    return re.sub(r"^0+(?=\d+(\.0)?$)", "", name).removesuffix(".0") if re.fullmatch(r"\d+(\.0)?", name) else name


def _by_spelling(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[_spelling(name)].append(name)
    return groups


def pair_samples(
    samples: Sequence[str],
    ids: Iterable[str],
    *,
    patients: bool = False,
    agree: Callable[[list[str]], bool] | None = None,
) -> Pairing:
    """Match names to IDs: exactly, then by spelling, then by barcode.

    With `patients`, any ID may be the start of a sample's name. `agree` says whether several IDs have equal
    rows, as a sample's vials do.
    """
    known = set(ids) - {""}
    exact = {name: name for name in samples if name in known}
    left = [name for name in samples if name not in exact]
    if not left:
        return Pairing(exact, {}, {})
    theirs = _by_spelling(known)
    respelled = {
        names[0]: free[0]
        for spelling, names in _by_spelling(left).items()
        if len(names) == 1 and len(free := [name for name in theirs.get(spelling, ()) if name not in exact]) == 1
        if not _opposite(names[0], free[0])
    }
    respelled |= _without_quantities(
        [name for name in left if name not in respelled], known - {*exact, *respelled.values()}
    )
    longer, by_barcode = defaultdict[str, list[str]](list), {}
    for spelling, names in theirs.items():
        for start in barcode_starts(spelling):
            longer[start] += names
    for name in (name for name in left if name not in respelled):
        starts = barcode_starts(spelling := _spelling(name))
        found = _shorter(spelling, theirs, patients) or longer.get(starts[-1] if starts else "", [])
        if len(found) == 1 or (found and agree and agree(found)):
            by_barcode[name] = min(found)
    return Pairing(exact, respelled, by_barcode)


def _without_quantities(samples: Sequence[str], ids: Iterable[str]) -> dict[str, str]:
    """'LFQ intensity ctl1' is the table's 'ctl1', unless another column is too."""
    ours = defaultdict(list)
    for name in samples:
        if (parts := split_name(name)).preference >= 0 and parts.sample:
            ours[parts.sample].append(name)
    theirs = defaultdict(list)
    for name in ids if ours else ():
        theirs[split_name(name).sample].append(name)
    return {names[0]: theirs[key][0] for key, names in ours.items() if len(names) == 1 == len(theirs[key])}


def _opposite(first: str, second: str) -> bool:
    """CD4+ is not CD4-, though R spells them alike."""
    return any({one, other} == {"+", "-"} for one, other in zip(first, second, strict=False))


def _shorter(spelling: str, theirs: dict[str, list[str]], patients: bool) -> list[str]:
    """The IDs that match the longest possible start of this name. No start of a barcode is shorter than its patient."""
    starts = barcode_starts(spelling)
    if starts or patients:
        shortest = len(starts[0]) if starts else 1
        starts += [spelling[: dot.start()] for dot in re.finditer(r"\.", spelling) if dot.start() >= shortest]
    return theirs.get(
        max((start for start in starts if start in theirs and start != spelling), key=len, default=""), []
    )
