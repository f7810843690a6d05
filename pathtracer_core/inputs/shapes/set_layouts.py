"""Where a table has its sets and their genes: in rows, in columns, or in a column of sets beside one of genes."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest

from pathtracer_core import limits
from pathtracer_core.errors import examples, suggestion
from pathtracer_core.inputs.formats import headings
from pathtracer_core.inputs.formats.files import InputFile
from pathtracer_core.inputs.formats.headers import counts_rows, find_header
from pathtracer_core.inputs.formats.headings import Known, heading
from pathtracer_core.inputs.formats.numbers import MISSING, is_number
from pathtracer_core.inputs.formats.tables import Row, numbered
from pathtracer_core.inputs.ids.identifiers import human_symbols, recognised_share, to_symbols
from pathtracer_core.inputs.samples import id_rank

#: A set's name, its description, its genes as listed, and their weights as written if it has any.
Listed = tuple[str, str, Sequence[str], Sequence[object] | None]

_SIGNS = {
    **dict.fromkeys(("+", "up", "upregulated", "positive", "pos", "induced", "activation", "increased"), "1"),
    **dict.fromkeys(
        ("-", "down", "dn", "downregulated", "negative", "neg", "repressed", "repression", "decreased"), "-1"
    ),
}
_ROWS, _COLUMNS = "rows", "columns"
_ROWS_JUDGED = 200


def split_gene_list(text: str) -> tuple[str, ...]:
    """The genes of a pasted list, each once. Spaces, commas, semicolons and lines all separate them."""
    return tuple(dict.fromkeys(re.findall(r"""[^\s,;"'\[\]]+""", text)))


def names_sets(header: Row) -> bool:
    """Whether a table with this header lists genes by set or by weight, however many numbers it holds."""
    return any(headings.names(title, Known.MEMBER) for title in header) and any(
        headings.names(title, Known.SET, Known.WEIGHT, Known.DIRECTION) for title in header
    )


def is_membership(rows: Sequence[Row]) -> bool:
    """Whether this is a table of genes by sets, with 1 where a set has the gene."""
    marks = {"0", "1", "TRUE", "FALSE", ""}
    return len(rows) > 2 and max(map(len, rows)) > 2 and all(marks.issuperset(row[1:]) for row in rows[1:])


@dataclass(frozen=True, eq=False)
class _Column:
    #: Its heading, or else its number.
    title: str
    cells: list[str]

    @cached_property
    def some(self) -> list[str]:
        filled = [cell for cell in self.cells if cell]
        return filled[:: 1 + len(filled) // _ROWS_JUDGED]

    @cached_property
    def numeric(self) -> bool:
        return all(map(is_number, self.some))

    @cached_property
    def known(self) -> float:
        """The share of its words that are genes."""
        return recognised_share(gene for cell in self.some for gene in _genes([cell])[:20])

    @cached_property
    def distinct(self) -> int:
        return len(set(self.cells) - {""})

    @cached_property
    def filled_down(self) -> list[str]:
        """People name a set on its first row only."""
        name = ""
        return [name := cell or name for cell in self.cells]

    @cached_property
    def groups(self) -> int:
        return len(set(self.filled_down))

    @property
    def repeats(self) -> bool:
        return self.distinct * 2 <= sum(map(bool, self.cells))

    def headed(self, known: Known) -> bool:
        return headings.names(self.title, known)

    @cached_property
    def as_weights(self) -> list[str]:
        """With 1 and -1 for words such as up and down."""
        return [_SIGNS.get(heading(cell) or cell, cell) for cell in self.cells]

    @cached_property
    def could_weigh(self) -> bool:
        """A few cells that are no weights do not rule it out, so that they are refused by name."""
        filled = [cell for cell in self.as_weights[:: 1 + len(self.cells) // _ROWS_JUDGED] if cell]
        return 3 * sum(map(is_number, filled)) > len(filled)

    @property
    def weighs(self) -> bool:
        return self.headed(Known.WEIGHT) or (self.headed(Known.DIRECTION) and self.could_weigh)

    def decides(self, other: "_Column") -> bool:
        """Whether each of its groups lies within one of the other's, but for a few."""
        return len(set(zip(self.filled_down, other.filled_down, strict=True))) <= 1.02 * self.groups


def listed_sets(rows: list[Row], file: InputFile) -> list[Listed]:
    while not any(row[0] for row in rows):
        rows = [row[1:] for row in rows]
    layout = file.settings.set_layout
    if not layout and (max(map(len, rows)) == 1 or (len(rows) == 1 and recognised_share(rows[0][:2]) == 1)):
        genes = [cell for row in rows for cell in row if not headings.names(cell, Known.GENE)]
        return [(file.name.split(".")[0], "", genes, None)]
    if not layout and is_membership(rows):
        file.check(limits.CELLS, max(map(len, rows)) * len(rows))
        names = rows[0][1 - max(map(len, rows)) :]
        members = (
            [row[0] for row in rows[1:] if row[at : at + 1] in (["1"], ["TRUE"])] for at in range(1, len(names) + 1)
        )
        return [(name, "", genes, None) for name, genes in zip(names, members, strict=True)]
    if layout not in (_ROWS, _COLUMNS) and (by_pairs := _from_pairs(rows, file)) is not None:
        return by_pairs
    if layout == _COLUMNS or (not layout and _in_columns(rows, file)):
        file.check(limits.CELLS, max(map(len, rows)) * len(rows))
        rows = [list(column) for column in zip_longest(*rows[_first_wide(rows) :], fillvalue="") if any(column)]
        rows = rows[1:] if counts_rows([cell for cell in rows[0][1:] if cell]) else rows
    return _from_rows(rows, file)


def _suffix(file: InputFile) -> str:
    return match[0] if (match := re.search(r"\.gm[tx]\b", file.name.lower())) else ""


def _first_wide(rows: Sequence[Row]) -> int:
    widest = max(map(len, rows))
    return next(at for at, row in enumerate(rows) if len(row) * 2 > widest)


def _in_columns(rows: Sequence[Row], file: InputFile) -> bool:
    """GMX has its sets' names along the first row, where GMT has genes."""
    if _suffix(file):
        return _suffix(file) == ".gmx"
    table = rows[_first_wide(rows) :]
    down = recognised_share((row[0] for row in table[2:] if row[0]), numbers=bool(table[0][0]))
    across = recognised_share(table[0][2:] or table[0])
    if abs(down - across) > 0.3 or len(table) < 3:
        return down > across
    # The genes are unknown, or the sets are named after genes. Sets of several lengths show which way they run.
    widths, seconds = list(map(len, table)), [row[1] for row in table if len(row) > 1]
    if not table[0][0] or _undescribed(table[1]) or any("" in row[2:] or not row[0] for row in table[2:]):
        return True
    if _undescribed(seconds) or widths != sorted(widths, reverse=True):
        return False
    raise file.error(
        "could hold a set in each row or in each column. Choose its layout.", "set_layout", (_ROWS, _COLUMNS)
    )


def _undescribed(cells: Sequence[str]) -> bool:
    """Whether these are descriptions or stand for them, and cannot be IDs."""
    return len(set(cells)) == 1 or all(cell.lower() in MISSING or " " in cell or "/" in cell for cell in cells)


def _from_rows(rows: Sequence[Row], file: InputFile) -> list[Listed]:
    if titles := [row[0] for row in rows if len(row) == 1]:
        file.note("has lines with no genes, which were skipped", titles)
    rows = [row for row in rows if len(row) > 1]
    if rows and any(re.match("desc|gene", heading(cell)) and not cell.isupper() for cell in rows[0][1:2]):
        rows = rows[1:] if heading(rows[0][:3][-1]).startswith("gene") else rows
    # One source named on every row is a description, even if it is a gene's symbol too.
    seconds = [row[1] for row in rows if row[1] != row[0] and re.fullmatch(r"[A-Z][\w-]{1,9}|ENS.*", row[1])]
    varied = len(set(seconds)) > 1 or len(rows) < 3
    if len(seconds) * 2 > len(rows) and varied and recognised_share(seconds) >= 0.8:
        file.note("has no descriptions, so each set's second cell was read as a gene")
        return [(row[0], "", row[1:], None) for row in rows]
    return [(row[0], row[1], _genes(row[2:]), None) for row in rows]


def _genes(cells: Sequence[str]) -> Sequence[str]:
    """Without Enrichr's weights, and with several genes in one cell taken apart."""
    joined = "\t".join(cells)
    if len(cells) == 1 and not re.search(r"[,; /|]", joined):
        return cells
    weighted = re.sub(r",-?\d+\.\d+(?=\t|$)", "", joined) if "," in joined else joined
    if len(cells) != 1:
        return weighted.split("\t")
    # TP53|7157 is one gene, and so is THRA1/BTR.
    listed = weighted.replace("|", " ") if weighted.count("|") > 2 else weighted
    return split_gene_list(listed if "://" in listed else listed.replace("/", " "))


def _from_pairs(rows: Sequence[Row], file: InputFile) -> list[Listed] | None:
    """A table with one column of genes, if this is one. Its rows hold a gene each, or all of a set's."""
    table = [row for row in rows if len(row) > 1] or list(rows)
    table = table[find_header(table[:300]) :] if not _suffix(file) else table
    first, width, layout = table[0], max(map(len, table)), file.settings.set_layout
    declared = names_sets(first)
    if id_rank(first[0]) and heading(first[0]) != "id" and not declared and not layout:
        raise file.error("lists samples, not gene sets. If it is the phenotype table, the files are swapped.")
    if all(len(row) == len(first) + 1 for row in table[1:]) and (
        declared or counts_rows([row[0] for row in table[1:]])
    ):
        first = ["", *first] if len(table) > 1 else first  # R's write.table adds row names
    plain = _suffix(file) == ".gmx" or (_suffix(file) and width > 2)
    if not layout and (width > 60 or (declared and width > len(first)) or (plain and not declared)):
        return None
    file.check(limits.CELLS, width * len(table))
    cells = [list(column) for column in zip_longest(first, *table[1:], fillvalue="")]
    columns = _columns(cells, declared or any(headings.names(cell, Known.MEMBER) for cell in first))
    names: _Column | None
    weights = None
    if layout:
        names, genes, weights = _chosen(columns, layout, file)
    elif (found := _sets_and_genes(columns, declared, file)) is not None:
        names, genes = found
    else:
        return None
    weights = weights or _weights([column for column in columns if column not in (names, genes)], names, genes, file)
    about = next((column for column in columns if "description" in heading(column.title) and column is not names), None)
    about = about if about and names and names.decides(about) else None
    places = defaultdict[str, list[int]](list)
    for at, name in enumerate(names.filled_down if names else [file.name.split(".")[0]] * len(genes.cells)):
        places[name] += [at] if genes.cells[at] else []
    return [
        (
            name,
            about.filled_down[own[0]] if about and own else "",
            [gene for at in own for gene in ([genes.cells[at]] if weights else _genes([genes.cells[at]]))],
            [weights.as_weights[at] for at in own] if weights else None,
        )
        for name, own in places.items()
    ]


def _columns(cells: list[list[str]], headed: bool) -> list[_Column]:
    """Without one that numbers the rows. An unusual header shows as a row with no gene, above genes."""
    if not headed and len(cells[0]) > 1:
        bodies = (_Column(column[0], column[1:]) for column in cells)
        tops = [_Column("", [body.title]).known for body in bodies if body.known > 0.5 and body.some]
        grouped = any(len(column) > 4 and min(Counter(column[1:]).values()) > 1 for column in cells)
        headed = (not any(tops) if tops else grouped) or not cells[0][0]
        # A set's name comes again below, where a heading does not.
        headed = headed and not any(column[0] and column[0] in column[1:] for column in cells)
    titles = numbered((headed and column[0]) or str(at + 1) for at, column in enumerate(cells))
    columns = [_Column(title, column[headed:]) for title, column in zip(titles, cells, strict=True)]
    numbering = len(columns) > 2 and counts_rows(columns[0].cells) and not columns[0].headed(Known.SET)
    return [column for column in columns[numbering:] if any(cell.lower() not in MISSING for cell in column.some)]


def _chosen(columns: Sequence[_Column], layout: str, file: InputFile) -> tuple[_Column, _Column, _Column | None]:
    """The columns of sets, of genes and of any weights."""
    pairs = {
        f"{names.title},{genes.title}": (names, genes) for names in columns for genes in columns if names is not genes
    }
    for weights in (None, *columns):
        ending = f",{weights.title}" if weights else ""
        if layout.endswith(ending) and (pair := pairs.get(layout.removesuffix(ending))):
            return *pair, weights
    raise file.error(
        f"has no layout '{layout}'. Give rows, columns, or its columns of sets, of genes and of any weights. "
        f"{suggestion(layout, pairs)}",
        "set_layout",
    )


def _weights(others: Sequence[_Column], names: _Column | None, genes: _Column, file: InputFile) -> _Column | None:
    """The column that is headed so. Failing that, the user is told of any whose values could be signed weights."""
    if headed := [column for column in others if column.weighs]:
        return max(headed, key=lambda column: column.headed(Known.WEIGHT))
    signed = [one.title for one in others if one.could_weigh and any(cell.startswith("-") for cell in one.as_weights)]
    if signed:
        example = f"set the gene-set layout to '{names.title},{genes.title},{signed[0]}'" if names else ""
        remedy = example or "head it 'weight'"
        file.note(f"was read without weights. To weigh its genes by a column, {remedy}. These have signs", signed)
    return None


def _sets_and_genes(
    columns: Sequence[_Column], declared: bool, file: InputFile
) -> tuple[_Column | None, _Column] | None:
    holding = _gene_columns(columns, declared)
    if not holding:
        return None
    others = [column for column in columns if column not in holding and not column.weighs]
    # Genes in several columns are a set's own, or a set each, unless another column puts the rows in groups.
    if len(holding) > 1 and not declared and (len(holding) > 3 or not any(column.repeats for column in others[:1])):
        return None
    naming = _set_columns(others, holding[0])
    if len(holding) * max(len(naming), 1) > 1:
        readings = [f"{names.title},{genes.title}" for names in naming or others or holding for genes in holding]
        raise file.error(
            f"can be read with its sets and genes in the columns {examples(readings, 4)}. Choose its layout.",
            "set_layout",
            readings,
        )
    return next(iter(naming), None), holding[0]


def _gene_columns(columns: Sequence[_Column], declared: bool) -> list[_Column]:
    """Those with known genes or, failing that, with such a heading. Of two with the same genes, that with symbols."""
    headed = [column for column in columns if column.headed(Known.MEMBER)]
    known = [column for column in columns if column.known > 0.5 and not column.weighs]
    # Regulators name sets, and so come in runs. A count or a cluster's number is often some gene's Entrez ID.
    known = [column for column in known if not column.headed(Known.SET) or not declared]
    most = max((column.distinct for column in known), default=0)
    known = [column for column in known if not (column.repeats and column.distinct * 2 <= most)]
    known = [column for column in known if not column.numeric] or known
    found = headed if declared else known or headed
    found = [column for column in found if not column.numeric or column.known <= 0.5 or column in known]
    # Of unknown IDs, the one column that does not repeat holds the genes.
    if not found and len(varied := [column for column in columns if not column.repeats]) == 1 < len(columns):
        return varied
    if not found and len(columns) == 2 and columns[0].distinct < len(columns[0].some):
        return [columns[1]]
    found.sort(
        key=lambda column: (column.numeric, -len(human_symbols().intersection(column.some)) // 10, -column.known)
    )
    if declared and found and ("symbol" in heading(found[0].title) or found[0].known > 0.5):
        found = [column for column in found if column.known > 0.5] or found[:1]
    return found[:1] + [column for column in found[1:] if not _same_genes(found[0], column)]


def _same_genes(first: _Column, second: _Column) -> bool:
    pairs = [pair for pair in zip(first.cells[:_ROWS_JUDGED], second.cells, strict=False) if all(pair)]
    ours, theirs = (to_symbols({pair[side] for pair in pairs}) for side in (0, 1))
    return sum(ours.get(one, one) == theirs.get(other, other) for one, other in pairs) * 2 > len(pairs)


def _set_columns(others: Sequence[_Column], genes: _Column) -> list[_Column]:
    """One for each way of grouping the rows that could be meant."""
    if headed := [column for column in others if column.headed(Known.SET)]:
        others = [column for column in headed if column.groups > 1] or headed
    elif sum(len(_genes([cell])) for cell in genes.some) < 2 * len(genes.some):
        # With a gene to a row, a column that changes with the gene describes it.
        grouping = [column for column in others if column.groups * 2 <= len(column.cells)]
        sole = len(others) == 1 and not others[0].numeric
        others = grouping or (others if sole and (others[0].groups < len(genes.cells) or len(genes.cells) < 4) else [])
    others = [column for column in others if not column.numeric] or [
        column for column in others if all(cell.isdigit() for cell in column.some)
    ]

    def readable(column: _Column) -> tuple[bool, bool, bool]:
        accessions = sum(bool(re.fullmatch(r"\S*(\d{4}|://|-\d)\S*", cell)) for cell in column.some)
        return heading(column.title).endswith("name"), accessions * 2 < len(column.some), column.groups > 1

    # A collection or a category holds whole sets, and an accession says the same as a name.
    ranked = sorted(others, key=readable, reverse=True)
    finest = [one for one in ranked if not any(other.decides(one) and not one.decides(other) for other in ranked)]
    return [one for at, one in enumerate(finest) if not any(other.decides(one) for other in finest[:at])]
