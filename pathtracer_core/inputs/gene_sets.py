"""Gene sets from GMT, GMX, a table of set and gene, a list of genes, or a mapping."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from typing import Any

from pathtracer_core import limits
from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError, suggestion
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.headers import GENE_HEADING, find_header, heading, looks_like_matrix, used_width
from pathtracer_core.inputs.formats.numbers import MISSING
from pathtracer_core.inputs.formats.tables import Row, cell_text, numbered, open_table
from pathtracer_core.inputs.identifiers import human_symbols, recognised_share
from pathtracer_core.inputs.samples import id_rank
from pathtracer_core.settings import Settings

#: A set's name, its description, and its genes as listed or their weights.
Listed = tuple[str, str, Sequence[str] | Mapping[str, float]]

_SET_HEADING = re.compile(r"(geneset|set|gs|pathway|term|signature|module|source|ont)s?(name|id)?")
_GENE_COLUMN = re.compile(r"(human|hgnc|hugo|entrez|ensembl|ncbi)?(genes?|symbol|target|member)(symbols?|ids?|name)?")
_NO_GENE = frozenset(spelling for marker in MISSING for spelling in (marker, marker.upper(), marker.title())) | {"NaN"}


@dataclass(frozen=True)
class SetCollection:
    """Gene sets as their file has them, before they meet a matrix."""

    name: str
    sets: Mapping[str, GeneSet]
    source: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    @property
    def genes(self) -> set[str]:
        return set().union(*(gene_set.genes for gene_set in self.sets.values()))


def split_gene_list(text: str) -> tuple[str, ...]:
    """The genes of a pasted list, each once. Spaces, commas, semicolons and lines all separate them."""
    return tuple(dict.fromkeys(re.findall(r"""[^\s,;"'\[\]]+""", text)))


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
    file = input_file(_path(source), "gene_sets", settings)
    with open_table(file) as table:
        head = table.head()
        if looks_like_matrix(head) and "weight" not in map(heading, head[find_header(head)]):
            raise file.error(
                "holds measurements, not gene sets. If it is the expression matrix, the files are swapped."
            )
        rows = table.rows(limits.GENE_SETS if re.search(r"\.gmt\b", file.name, re.IGNORECASE) else limits.ROWS)
    rows = [row[: used_width(row)] for row in rows if any(row) and not _is_comment(row)]
    collection = _collect(file.name, _listed(rows, file) if rows else [])
    return SetCollection(file.name, collection.sets, file.source(), (*file.findings, *collection.findings))


def _path(source: object) -> Path:
    if not isinstance(source, str | Path):
        raise InputError("Give gene sets as a path, a built-in name or a mapping of name to genes.", source="gene_sets")
    if isinstance(source, str) and source.lower() in GENE_SET_FILES:
        return GENE_SET_FILES[source.lower()]
    if re.fullmatch(r"\w{1,30}", str(source)) and not Path(source).exists():
        hint = suggestion(str(source), GENE_SET_FILES)
        raise InputError(f"'{source}' is neither a file nor a built-in collection. {hint}", source="gene_sets")
    return Path(source)


def _given(name: object, genes: object) -> Listed:
    if isinstance(genes, GeneSet):
        weighted = [(gene, genes.weights.get(gene)) for gene in genes.genes] if genes.weights else []
        return str(name), genes.description, _weights(name, weighted) or genes.genes
    if isinstance(genes, Mapping):
        return str(name), "", _weights(name, [(cell_text(gene).strip(), weight) for gene, weight in genes.items()])
    if not isinstance(genes, Iterable):
        raise InputError(f"The gene set '{name}' must be a list of genes, not {genes!r}.", source="gene_sets")
    listed = split_gene_list(genes) if isinstance(genes, str) else genes
    return str(name), "", [cell_text(gene).strip() for gene in listed]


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


def _listed(rows: list[Row], file: InputFile) -> list[Listed]:
    while not any(row[0] for row in rows):
        rows = [row[1:] for row in rows]
    widest = max(map(len, rows))
    if widest == 1 or (len(rows) == 1 and recognised_share(rows[0][:2]) == 1):
        genes = [cell for row in rows for cell in row if not GENE_HEADING.fullmatch(heading(cell))]
        return [(file.name.split(".")[0], "", genes)]
    table = [row for row in rows if len(row) > 1]
    start = find_header(table[:300])
    if (by_heading := _from_pairs(table[start:], file)) is not None:
        return by_heading
    if widest == 2 and not _two_sets(table, file):
        return _from_unnamed_pairs(table)
    if _in_columns(rows, file):
        file.check(limits.CELLS, widest * len(rows))
        rows = [list(column) for column in zip_longest(*rows[_first_wide(rows) :], fillvalue="") if any(column)]
    return _from_rows(rows, file)


def _two_sets(table: Sequence[Row], file: InputFile) -> bool:
    """Whether two columns are a set each. In pairs of set and gene, the sets' names repeat."""
    columns = [[cell for cell in column if cell] for column in zip(*table[1:], strict=True)]
    lists = [len(set(cells)) > 0.9 * len(cells) and recognised_share(cells) > 0.5 for cells in columns]
    return ".gmx" in file.name.lower() or (bool(lists) and all(lists))


def _first_wide(rows: Sequence[Row]) -> int:
    widest = max(map(len, rows))
    return next(at for at, row in enumerate(rows) if len(row) * 2 > widest)


def _in_columns(rows: Sequence[Row], file: InputFile) -> bool:
    """GMX has its sets' names along the first row, where GMT has genes."""
    if suffix := re.search(r"\.gm([tx])\b", file.name.lower()):
        return suffix[1] == "x"
    table = rows[_first_wide(rows) :]
    return recognised_share(row[0] for row in table[2:] if row[0]) > recognised_share(table[0][2:] or table[0])


def _from_rows(rows: Sequence[Row], file: InputFile) -> list[Listed]:
    if titles := [row[0] for row in rows if len(row) == 1]:
        file.note("has lines with no genes, which were skipped", titles)
    rows = [row for row in rows if len(row) > 1]
    if (
        rows
        and heading(rows[0][1]) in ("description", "desc")
        and any(heading(cell).startswith("gene") for cell in rows[0][2:3])
    ):
        rows = rows[1:]
    seconds = [row[1] for row in rows if row[1] != row[0] and re.fullmatch(r"[A-Z][A-Z0-9-]{1,9}|ENSG.*", row[1])]
    if len(seconds) * 2 > len(rows) and _are_genes(seconds, rows):
        file.note("has no descriptions, so each set's second cell was read as a gene")
        return [(row[0], "", row[1:]) for row in rows]
    return [(row[0], row[1], _genes(row[2:])) for row in rows]


def _are_genes(cells: Sequence[str], rows: Sequence[Row]) -> bool:
    """Whether the cells in the place of descriptions are genes. One source named on every row is not."""
    genes = sum(cell in human_symbols() or cell.startswith("ENSG") for cell in cells)
    return genes * 5 >= len(cells) * 4 and (len(set(cells)) > 1 or len(rows) < 3)


def _genes(cells: Sequence[str]) -> Sequence[str]:
    """Without Enrichr's weights, and with several genes in one cell taken apart."""
    joined = "\t".join(cells)
    if "," not in joined and ";" not in joined and (len(cells) != 1 or " " not in joined):
        return cells
    weighted = re.sub(r",-?\d+\.\d+(?=\t|$)", "", joined)
    return split_gene_list(weighted) if len(cells) == 1 else weighted.split("\t")


def _from_pairs(table: Sequence[Row], file: InputFile) -> list[Listed] | None:
    """A table whose header names a column of sets and a column of genes."""
    names = [heading(cell) for cell in table[0]]
    sets = [at for at, name in enumerate(names) if _SET_HEADING.fullmatch(name)]
    genes = [at for at, name in enumerate(names) if _GENE_COLUMN.fullmatch(name)]
    if not (sets and genes):
        if id_rank(names[0]) and names[0] != "id":
            raise file.error("lists samples, not gene sets. If it is the phenotype table, the files are swapped.")
        return None
    if max(map(len, table)) > len(names) + 1:
        return None
    shift = all(len(row) == len(names) + 1 for row in table[1:])  # R's write.table adds row names
    name_at = min(sets, key=lambda at: not names[at].endswith("name")) + shift
    gene_at = min(genes, key=lambda at: "symbol" not in names[at]) + shift
    if not shift and max(map(len, table)) > len(names):
        return None
    rows = [row for row in table[1:] if len(row) > max(name_at, gene_at)]
    if "weight" not in names:
        return _grouped((row[name_at], row[gene_at]) for row in rows)
    weight_at, sets_rows, name = names.index("weight") + shift, defaultdict[str, list[tuple[str, str]]](list), ""
    for row in rows:
        name = row[name_at] or name
        sets_rows[name].append((row[gene_at], "".join(row[weight_at : weight_at + 1])))
    return [(name, "", _weights(name, weighted)) for name, weighted in sets_rows.items()]


def _from_unnamed_pairs(table: Sequence[Row]) -> list[Listed]:
    first, second = ([row[at] for row in table] for at in (0, 1))
    if recognised_share(first) > recognised_share(second) + 0.25:
        first, second = second, first
    return _grouped(zip(first, second, strict=True))


def _grouped(pairs: Iterable[tuple[str, str]]) -> list[Listed]:
    sets = defaultdict[str, list[str]](list)
    name = ""
    for written, cell in pairs:
        name = written or name  # people name a set on its first row only
        sets[name] += _genes([cell])
    return [(name, "", genes) for name, genes in sets.items()]


def _collect(name: str, listed: Sequence[Listed]) -> SetCollection:
    limits.GENE_SETS.check(len(listed), name, "gene_sets")
    titles = [title or "Unnamed set" for title, _, _ in listed]
    sets, repeating = {}, []
    for title, (_, description, cells) in zip(numbered(titles), listed, strict=True):
        genes = cells if _NO_GENE.isdisjoint(cells) else [gene for gene in cells if gene not in _NO_GENE]
        description = "" if description.lower() in MISSING else description
        if isinstance(cells, Mapping):
            weights = {gene: cells[gene] for gene in genes if cells[gene]}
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
    return SetCollection(name, sets, findings=tuple(finding for finding in findings if finding.names))
