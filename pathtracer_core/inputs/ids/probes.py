"""The genes of an array's probes, from the user's table or a bundled one."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache

import polars as pl

from pathtracer_core.data import PLATFORMS
from pathtracer_core.errors import examples
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.numbers import MISSING
from pathtracer_core.inputs.formats.tables import open_table
from pathtracer_core.inputs.ids.identifiers import recognised_share, to_symbols
from pathtracer_core.inputs.phenotype import read_columns
from pathtracer_core.settings import Settings

_ROWS_JUDGED = 300


def as_id(cell: str) -> str:
    return "" if cell.lower() in MISSING or cell == "---" else cell


@cache
def _bundled(platform: str) -> dict[str, str]:
    table = pl.read_csv(PLATFORMS[platform], separator="\t", infer_schema=False, quote_char=None).fill_null("")
    return dict(zip(table["probe"].to_list(), table["symbol"].to_list(), strict=True))


def find_platform(probes: set[str]) -> tuple[str, dict[str, str]] | None:
    """The bundled array that has most of these probes, and their genes."""
    # R puts an X before a name that starts with a digit.
    bare = {probe: probe.removeprefix("X") for probe in probes}
    numbers = [name.removesuffix("_at") for name in bare.values() if re.fullmatch(r"\d+_at", name)]
    if len(numbers) > max(20, 0.9 * len(probes)) and recognised_share(numbers) > 0.85:
        return "Brainarray", {probe: name.removesuffix("_at") for probe, name in bare.items()}
    held = {platform: sum(name in _bundled(platform) for name in bare.values()) for platform in PLATFORMS}
    best = max(held, key=held.__getitem__)
    if held[best] <= 0.4 * len(probes):
        return None
    return best, _sole_genes((probe, _bundled(best).get(name, "")) for probe, name in bare.items())


def probe_genes(probes: set[str], known: Collection[str], settings: Settings) -> dict[str, str]:
    """By the user's table: its column with these probes, and the one that gives most of them a gene."""
    return input_file(settings.probe_table, "probe_table", settings).read_with(_from_table, probes, known)


def _from_table(file: InputFile, probes: set[str], known: Collection[str]) -> dict[str, str]:
    with open_table(file) as table:
        columns = read_columns(table).columns
    title = max(columns, key=lambda name: len(probes.intersection(columns[name])))
    rows = [at for at, probe in enumerate(columns[title]) if probe in probes]
    if len(columns) < 2 or not rows:
        raise file.error(
            f"needs a column of genes and one with the matrix's IDs, such as {examples(sorted(probes), 3)}."
        )
    counts = _gene_counts({name: cells for name, cells in columns.items() if name != title}, rows, known)
    name, place = max(counts, key=counts.__getitem__)
    return _sole_genes((columns[title][at], _field(columns[name][at], place)) for at in rows)


def _gene_counts(
    columns: Mapping[str, Sequence[str]], rows: list[int], known: Collection[str]
) -> dict[tuple[str, int], tuple[int, bool]]:
    """For each field of each column, how many genes it names in some of these rows; and, for a tie, if in words."""
    counts = {}
    for name, cells in columns.items():
        some = [cells[at] for at in rows[:: 1 + len(rows) // _ROWS_JUDGED]]
        for place in range(max(cell.split("///")[0].count(" // ") for cell in some) + 1):
            ids = {gene for cell in some for gene in _genes(_field(cell, place))[:1]}
            # A position or a length is often some gene's Entrez ID, but not nearly always.
            numbers = all(map(str.isdigit, ids))
            by_chance = numbers and recognised_share(ids, known) < 0.85
            mapped = to_symbols(ids).keys() | {gene for gene in ids if gene in known}
            counts[name, place] = 0 if by_chance else len(mapped), not numbers
    return counts


def _field(cell: str, place: int) -> str:
    """One field of each record, where /// parts the records and // their fields: NM_005228 // EGFR // 7p11 /// ..."""
    return "///".join("".join(record.split(" // ")[place : place + 1]) for record in cell.split("///"))


def _genes(cell: str) -> list[str]:
    return [gene for part in re.split(r"///|[;,]", cell) if (gene := as_id(part.strip()))]


def _sole_genes(pairs: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The gene of each probe that has exactly one."""
    genes = defaultdict[str, set[str]](set)
    for probe, cell in pairs:
        genes[probe].update(_genes(cell))
    return {probe: found.pop() for probe, found in genes.items() if len(found) == 1}
