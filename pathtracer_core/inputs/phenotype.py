"""The phenotype table as it was given: from a table, a CLS file, a frame or a matrix's own annotations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import pandas as pd

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.columns import natural_key
from pathtracer_core.inputs.formats.annotated import on_disk
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.headers import complete_header, find_header, looks_like_matrix, used_width
from pathtracer_core.inputs.formats.layout import geo_samples
from pathtracer_core.inputs.formats.matrix import index_labels, texts
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.formats.tables import Row, Table, numbered, open_table
from pathtracer_core.inputs.formats.typed_tables import read_parquet
from pathtracer_core.inputs.ids.identifiers import recognised_share
from pathtracer_core.inputs.samples import id_rank
from pathtracer_core.settings import Settings


@dataclass(frozen=True)
class RawPhenotype:
    """A phenotype table before it meets the samples."""

    name: str
    #: Each column's cells as text, by its distinct heading.
    columns: Mapping[str, Sequence[str]]
    separator: str = "\t"
    #: True where there are no IDs, and the rows follow the matrix's samples.
    in_order: bool = False
    source: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    #: The same columns with their own types, where they came from a frame, a Parquet file or a sheet.
    typed: Mapping[str, pd.Series] = field(default_factory=dict)

    def error(self, predicate: str, setting: str | None = None) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="phenotype", setting=setting)

    def transposed(self) -> "RawPhenotype":
        """The table read with its samples in columns."""
        # Headings were numbered to tell them apart. As IDs, their repeats must show again.
        header = [name[: name.rfind(" (")] if _is_numbered(name, self.columns) else name for name in self.columns]
        rows = list(zip(*self.columns.values(), strict=True))
        titles = numbered([header[0], *(row[0] for row in rows)])
        columns = dict(zip(titles, [header[1:], *(row[1:] for row in rows)], strict=True))
        return replace(self, columns=columns, typed={})


def _is_numbered(name: str, names: Mapping[str, object]) -> bool:
    return bool((match := re.fullmatch(r"(.*) \(\d+\)", name)) and match[1] in names)


def parse_phenotype(source: object, settings: Settings) -> RawPhenotype:
    if isinstance(source, RawPhenotype):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source))
    return input_file(source, "phenotype", settings).read_with(_from_file)


def _from_file(file: InputFile) -> RawPhenotype:
    if file.kind == "h5ad":
        with on_disk(file) as data:
            traits = _from_frame(data.obs)
    else:
        traits = _from_frame(read_parquet(file)) if file.kind == "parquet" else _from_table(file)
    traits = traits.transposed() if _has_row_of_ids(traits) else traits
    return replace(traits, name=file.name, source=file.source(), findings=tuple(file.findings))


def _has_row_of_ids(traits: RawPhenotype) -> bool:
    """Whether the first column holds the variables' names, with that of the sample or patient IDs among them."""
    title, names = next(iter(traits.columns.items()))
    rows = [at for at, name in enumerate(names[:5000]) if not id_rank(title) and id_rank(name)]
    ids = [[cells[at] for cells in traits.columns.values()][1:] for at in rows[:5]]
    return any(
        len(set(cells)) > max(2, len(cells) / 2) and all(re.search(r"\d", one) for one in cells) for cells in ids
    )


def _from_table(file: InputFile) -> RawPhenotype:
    with open_table(file) as table:
        head = [row for row in table.head() if any(row)]
        first = " ".join(head[0]).strip()
        if first.startswith("!Series_"):
            return RawPhenotype(file.name, geo_samples(head, file))
        if first == "#1.3":
            matrix = parse_matrix(file.path, file.settings, whole=False)
            return RawPhenotype(file.name, {"Sample ID": matrix.columns, **matrix.column_labels})
        if re.fullmatch(r"\d+\s+\d+\s+1|#\s*numeric", first, re.IGNORECASE):
            lines = [cells for row in table.rows() if (cells := " ".join(row).split())]
            file.note("has no sample IDs, so it was matched to the matrix by order")
            return RawPhenotype(file.name, _class_columns(lines, file), in_order=True)
        _refuse_other_inputs(head, file)
        return read_columns(table)


def _from_frame(frame: pd.DataFrame) -> RawPhenotype:
    if not len(frame):
        raise InputError("The phenotype table has no rows. Give it one for each sample.", source="phenotype")
    limits.CELLS.check(frame.size, "phenotype", "phenotype")
    index, names = index_labels(frame), [str(name).strip() for name in frame.columns]
    # A column keeps its name, if the index has the same.
    titles = numbered([*("" if title in names else title for title, _ in index), *names])
    typed = {title: values for title, (_, values) in zip(titles[len(index) :], frame.items(), strict=True)}
    cells = [*(cells for _, cells in index), *map(texts, typed.values())]
    return RawPhenotype("phenotype", dict(zip(titles, cells, strict=True)), typed=typed)


def _refuse_other_inputs(rows: Sequence[Row], file: InputFile) -> None:
    if len(rows) > 5 and looks_like_matrix(rows) and recognised_share((row[0] for row in rows), numbers=False) > 0.5:
        raise file.error("has genes and measurements. If it is the expression matrix, the files are swapped.")
    if re.search(r"\.gm[tx]\b", file.name, re.IGNORECASE):
        raise file.error("holds gene sets, not a row for each sample. The files are swapped.")


def read_columns(table: Table) -> RawPhenotype:
    """A small table's columns, without its titles, comments and empty rows."""
    start = next(at for at, row in enumerate(table.head()) if any(row))
    file, rows = table.file, table.rows()
    start += find_header(rows[start : start + 1000])
    header = complete_header(rows[start], rows[start + 1 : start + 300])
    body = {}
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if not any(row) or row == rows[start] or (row[0].startswith(("#", "!")) and not any(row[1:])):
            continue
        if used_width(row) > max(len(header), len(rows[start])):
            raise file.error(
                f"has {used_width(row):,} cells on line {number:,} ('{row[0][:60]}') and {len(header):,} in its "
                "header. Name every column, and put quotation marks round a value that holds the separator."
            )
        body[number - 1] = row
    if not body:
        raise file.error("has a header and no rows. Check that it was saved whole.")
    file.check(limits.CELLS, len(body) * len(header))
    columns = {at: cells for at, cells in enumerate(zip_longest(header, *body.values(), fillvalue="")) if any(cells)}
    titles = dict(zip(columns, numbered(cells[0] for cells in columns.values()), strict=True))
    if repeated := [title for at, title in titles.items() if columns[at][0] not in ("", title)]:
        file.note("has columns that repeat a name, and so were numbered", repeated)
    sheet = pd.DataFrame([table.typed_rows[at] for at in body if table.typed_rows])
    typed = {title: sheet[at] for at, title in titles.items() if at in sheet}
    return RawPhenotype(
        file.name, {title: columns[at][1:] for at, title in titles.items()}, table.separator, typed=typed
    )


def _class_columns(lines: list[list[str]], file: InputFile) -> dict[str, Sequence[str]]:
    """GSEA's CLS: a count, the classes' names, then each sample's class."""
    if not lines[0][0].isdigit():
        named = {" ".join(name).lstrip("# "): values for name, values in zip(lines[1::2], lines[2::2], strict=False)}
        if len(set(map(len, named.values()))) != 1:
            raise file.error("is a numeric CLS file whose profiles are missing or differ in length.")
        return dict(named)
    named_classes = len(lines) > 1 and lines[1][0].startswith("#")
    names = " ".join(lines[1]).lstrip("#").split() if named_classes else []
    labels = [label for line in lines[1 + named_classes :] for label in line]
    if str(len(labels)) != lines[0][0]:
        raise file.error(f"declares {lines[0][0][:20]} samples and has {len(labels):,} labels. Give one for each.")
    seen = list(dict.fromkeys(labels))
    if not names or {label.casefold() for label in seen} <= {name.casefold() for name in names}:
        return {"class": labels}
    # GSEA pairs names with labels in order of appearance, and GenePattern by number.
    if len(seen) != len(names) or (all(map(str.isdigit, seen)) and seen != sorted(seen, key=natural_key)):
        raise file.error(
            f"does not show which of the labels {examples(seen)} is which of the classes {examples(names)}. "
            "Write the classes' names in place of the labels."
        )
    return {"class": [names[seen.index(label)] for label in labels]}
