"""Gene sets from a table, a list of genes, JSON, a DataFrame or a mapping."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

import orjson
import pandas as pd

from pathtracer_core import limits
from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError, suggestion
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.headers import counts_rows, find_header, looks_like_matrix, used_width
from pathtracer_core.inputs.formats.lines import read_lines
from pathtracer_core.inputs.formats.matrix import index_labels, texts
from pathtracer_core.inputs.formats.numbers import MISSING
from pathtracer_core.inputs.formats.tables import Row, cell_text, numbered, open_table
from pathtracer_core.inputs.ids.identifiers import recognised_share
from pathtracer_core.inputs.shapes.set_layouts import Listed, is_membership, listed_sets, names_sets, split_gene_list
from pathtracer_core.settings import Settings

_SET_NAME = re.compile(r"(\w*name|set|term|pathway|title|id)", re.IGNORECASE)
_NO_GENE = frozenset(spelling for marker in MISSING for spelling in (marker, marker.upper(), marker.title())) | {"NaN"}


@dataclass(frozen=True)
class SetCollection:
    """Gene sets as their file has them, before they meet a matrix."""

    name: str
    sets: Mapping[str, GeneSet]
    source: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @cached_property
    def genes(self) -> frozenset[str]:
        return frozenset[str]().union(*(gene_set.genes for gene_set in self.sets.values()))


def pasted_gene_set(text: str, name: str = "Pasted genes") -> dict[str, GeneSet]:
    """A pasted list as a collection of one set, which serves wherever a gene-set file does."""
    if not (genes := split_gene_list(text)):
        raise InputError("The gene list is empty. Paste gene symbols or IDs.", source="gene_sets")
    return {name: GeneSet(genes)}


def parse_gene_sets(source: object, settings: Settings) -> SetCollection:
    """The sets of a file, a built-in collection or a mapping."""
    if isinstance(source, SetCollection):
        return source
    if isinstance(source, Mapping):
        return _collect("gene sets", [_given(name, genes) for name, genes in source.items()])
    if isinstance(source, pd.DataFrame):
        file = InputFile(Path("gene sets"), "gene_sets", settings)
        if rows := [row for row in _frame_rows(source) if any(row)]:
            _refuse_measurements(rows[:300], file)
        return _collect(file.name, _from_table(rows, file))
    file = input_file(_path(source), "gene_sets", settings)
    return _from_file(file) if file.path in GENE_SET_FILES.values() else file.read_with(_from_file)


def _from_file(file: InputFile) -> SetCollection:
    collection = _collect(file.name, _from_json(file) if _is_json(file) else _from_table(_file_rows(file), file))
    return SetCollection(file.name, collection.sets, file.source(), (*file.findings, *collection.findings))


def _file_rows(file: InputFile) -> list[Row]:
    with open_table(file) as table:
        _refuse_measurements(table.head(), file)
        return table.rows(limits.GENE_SETS if re.search(r"\.gmt\b", file.name, re.IGNORECASE) else limits.ROWS)


def _refuse_measurements(head: list[Row], file: InputFile) -> None:
    if file.settings.set_layout or not looks_like_matrix(head):
        return
    if not (names_sets(head[find_header(head)]) or is_membership(head)):
        raise file.error("holds measurements, not gene sets. If it is the expression matrix, the files are swapped.")


def _frame_rows(frame: pd.DataFrame) -> list[Row]:
    """As a file would hold it, with an index and a header only where they say more than the numbers 0, 1, 2."""
    numbered_rows = frame.index.names == [None] and frame.index.dtype.kind in "iu"
    columns = [*([] if numbered_rows else index_labels(frame))]
    for title, values in frame.items():
        cells = (" ".join(texts(cell)) if pd.api.types.is_list_like(cell) else cell for cell in values)
        columns.append((str(title), texts(cells)))
    header = [] if counts_rows(texts(frame.columns)) else [[title for title, _ in columns]]
    return [*header, *map(list, zip(*(cells for _, cells in columns), strict=True))]


def _from_table(rows: list[Row], file: InputFile) -> list[Listed]:
    rows = [row[: used_width(row)] for row in rows if any(row) and not _is_comment(row)]
    return listed_sets(rows, file) if rows else []


def _is_json(file: InputFile) -> bool:
    if file.kind != "text":
        return False
    with closing(read_lines(file)) as lines:
        start = "".join(line.strip()[:9] for line in islice(lines, 5))
    return bool(re.match(r'[\[{][\s{]*"', start))


def _from_json(file: InputFile) -> list[Listed]:
    """Sets by name or in a list. Each is its genes, their weights, or a record with its genes in one of its fields."""
    lines, size = [], 0
    for line in read_lines(file):
        file.check(limits.TABLE_SIZE, size := size + len(line) + 1)
        lines.append(line)
    with file.reading(orjson.JSONDecodeError):
        content = orjson.loads("".join(lines))
    if isinstance(content, list) and all(isinstance(entry, str) for entry in content):
        content = {file.name.split(".")[0]: content}
    entries = content.items() if isinstance(content, dict) else (("", entry) for entry in content)
    return [listed for name, entry in entries for listed in _from_record(name, entry)]


def _from_record(name: str, entry: object) -> list[Listed]:
    fields = entry if isinstance(entry, dict) else {}
    lists = {title: texts(field) for title, field in fields.items() if isinstance(field, list)}
    if not lists:
        return [_given(name, entry)]
    name = name or next((str(field) for title, field in fields.items() if _SET_NAME.fullmatch(title)), "")
    genes = [title for title, cells in lists.items() if recognised_share(cells, numbers=False) > 0.5]
    if len(genes) > 1:
        return [_given(f"{name}: {title}", lists[title]) for title in genes]
    return [_given(name, lists[genes[0]] if genes else max(lists.values(), key=len))]


def _path(source: object) -> Path:
    if not isinstance(source, str | Path):
        raise InputError("Give gene sets as a path, a built-in name, a DataFrame or a mapping.", source="gene_sets")
    if isinstance(source, str) and source.lower() in GENE_SET_FILES:
        return GENE_SET_FILES[source.lower()]
    if re.fullmatch(r"\w{1,30}", str(source)) and not Path(source).exists():
        hint = suggestion(str(source), GENE_SET_FILES)
        raise InputError(f"'{source}' is neither a file nor a built-in collection. {hint}", source="gene_sets")
    return Path(source)


def _given(name: object, genes: object) -> Listed:
    if isinstance(genes, GeneSet):
        weights = [genes.weights.get(gene) for gene in genes.genes] if genes.weights else None
        return str(name), genes.description, genes.genes, weights
    if isinstance(genes, Mapping):
        return str(name), "", [cell_text(gene).strip() for gene in genes], list(genes.values())
    if not isinstance(genes, Iterable):
        raise InputError(f"The gene set '{name}' must be a list of genes, not {genes!r}.", source="gene_sets")
    listed = split_gene_list(genes) if isinstance(genes, str) else genes
    return str(name), "", [cell_text(gene).strip() for gene in listed], None


def _weights(name: object, weighted: Iterable[tuple[str, Any]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for gene, written in weighted:
        try:
            weight = float(written)
        except (TypeError, ValueError):
            weight = math.nan
        if not math.isfinite(weight):
            raise InputError(f"In '{name}', the weight of {gene} is {written!r}, not a number.", source="gene_sets")
        if weights.setdefault(gene, weight) != weight:
            raise InputError(f"In '{name}', {gene} has two different weights. Keep one.", source="gene_sets")
    return weights


def _is_comment(row: Row) -> bool:
    return row[0].startswith(("#", ">")) and used_width(row) < 3


def _collect(name: str, listed: Sequence[Listed]) -> SetCollection:
    limits.GENE_SETS.check(len(listed), name, "gene_sets")
    titles = [title or "Unnamed set" for title, *_ in listed]
    sets, repeating = {}, []
    for title, (_, description, cells, written) in zip(numbered(titles), listed, strict=True):
        genes = cells if _NO_GENE.isdisjoint(cells) else [gene for gene in cells if gene not in _NO_GENE]
        description = "" if description.lower() in MISSING else description
        if written is not None:
            given = _weights(title, (pair for pair in zip(cells, written, strict=True) if pair[0] not in _NO_GENE))
            weights = {gene: weight for gene, weight in given.items() if weight}
            sets[title] = GeneSet(tuple(weights), description, weights)
            continue
        sets[title] = GeneSet(tuple(dict.fromkeys(genes)), description)
        if len(sets[title].genes) < len(genes):
            repeating.append(title)
    if not any(gene_set.genes for gene_set in sets.values()):
        raise InputError(
            f"'{name}' holds no gene sets. A GMT file has a line for each: name, description, then its genes.",
            source="gene_sets",
        )
    renamed = [new for new, old in zip(sets, titles, strict=True) if new != old]
    findings = [
        Finding("pathway", "with the name of an earlier set, and so numbered", tuple(renamed), left_out=False),
        Finding("pathway", "listing a gene more than once, which counts once", tuple(repeating), left_out=False),
    ]
    return SetCollection(name, sets, findings=tuple(reported(*findings)))
