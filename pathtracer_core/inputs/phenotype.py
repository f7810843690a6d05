"""The phenotype table as text: from a table, a CLS file, a frame or a matrix's own annotations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest

import pandas as pd

from pathtracer_core import limits
from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.columns import natural_key
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.headers import complete_header, find_header, looks_like_matrix, used_width
from pathtracer_core.inputs.formats.matrix import index_labels, texts
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.formats.tables import Row, cells_of, find_separator, numbered, read_head, read_rows
from pathtracer_core.inputs.identifiers import recognised_share
from pathtracer_core.settings import Settings


@dataclass(frozen=True)
class Traits:
    """A phenotype table before it meets the samples."""

    name: str
    #: Each column's cells, by its distinct heading.
    columns: Mapping[str, Sequence[str]]
    separator: str = "\t"
    #: True where there are no IDs, and the rows follow the matrix's samples.
    in_order: bool = False
    source: Mapping[str, str] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()

    def error(self, predicate: str, setting: str | None = None) -> InputError:
        return InputError(f"'{self.name}' {predicate}", source="phenotype", setting=setting)

    def transposed(self) -> "Traits":
        """The table read with its samples in columns."""
        # Headings were numbered to tell them apart. As IDs, their repeats must show again.
        header = [name[: name.rfind(" (")] if _is_numbered(name, self.columns) else name for name in self.columns]
        rows = list(zip(*self.columns.values(), strict=True))
        titles = numbered([header[0], *(row[0] for row in rows)])
        return replace(self, columns=dict(zip(titles, [header[1:], *(row[1:] for row in rows)], strict=True)))


def _is_numbered(name: str, names: Mapping[str, object]) -> bool:
    return bool((match := re.fullmatch(r"(.*) \(\d+\)", name)) and match[1] in names)


def parse_phenotype(source: object, settings: Settings) -> Traits:
    if isinstance(source, Traits):
        return source
    if isinstance(source, pd.DataFrame | pd.Series):
        return _from_frame(pd.DataFrame(source))
    file = input_file(source, "phenotype", settings)
    head = read_head(file)
    first = [line.strip('\t,;" ') for line in head if line.strip('\t,;" ')]
    if re.fullmatch(r"#1\.3|!Series_.*", first[0]):
        matrix = parse_matrix(file.path, settings, whole=False)
        return Traits(file.name, {"Sample ID": matrix.columns, **matrix.column_labels}, source=file.source())
    if re.fullmatch(r"\d+\s+\d+\s+1|#\s*numeric", first[0], re.IGNORECASE):
        lines = [cells for row in read_rows(file, "\t") if (cells := " ".join(row).split())]
        file.note("has no sample IDs, so it was matched to the matrix by order")
        return Traits(file.name, _class_columns(lines, file), "\t", True, file.source(), tuple(file.findings))
    separator = find_separator(head)
    _refuse_other_inputs([cells_of(line, separator) for line in head], file)
    return Traits(file.name, read_columns(file, separator), separator, False, file.source(), tuple(file.findings))


def _from_frame(frame: pd.DataFrame) -> Traits:
    if not len(frame):
        raise InputError("The phenotype table has no rows. Give it one for each sample.", source="phenotype")
    limits.CELLS.check(frame.size, "phenotype", "phenotype")
    columns = [*index_labels(frame), *((str(name).strip(), texts(values)) for name, values in frame.items())]
    # A column keeps its name, if the index has the same.
    titles = [
        title if at >= frame.index.nlevels or title not in frame.columns else ""
        for at, (title, _) in enumerate(columns)
    ]
    return Traits("phenotype", dict(zip(numbered(titles), (cells for _, cells in columns), strict=True)))


def _refuse_other_inputs(head: Sequence[Row], file: InputFile) -> None:
    rows = [row for row in head if any(row)]
    if len(rows) > 5 and looks_like_matrix(rows) and recognised_share((row[0] for row in rows), numbers=False) > 0.5:
        raise file.error("has genes and measurements. If it is the expression matrix, the files are swapped.")
    if re.search(r"\.gm[tx]\b", file.name, re.IGNORECASE):
        raise file.error("holds gene sets, not a row for each sample. The files are swapped.")


def read_columns(file: InputFile, separator: str) -> dict[str, Sequence[str]]:
    """A small table's columns, without its titles, comments and empty rows."""
    rows = read_rows(file, separator)
    if not any(map(any, rows)):
        raise file.error("is empty. Save or download it again.")
    start = next(at for at, row in enumerate(rows) if any(row))
    start += find_header(rows[start : start + 1000])
    header = complete_header(rows[start], rows[start + 1 : start + 300])
    body = []
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if not any(row) or row == rows[start] or (row[0].startswith(("#", "!")) and not any(row[1:])):
            continue
        if used_width(row) > max(len(header), len(rows[start])):
            raise file.error(
                f"has {used_width(row):,} cells on line {number:,} ('{row[0][:60]}') and {len(header):,} in its "
                "header. Name every column, and put quotation marks round a value that holds the separator."
            )
        body.append(row)
    if not body:
        raise file.error("has a header and no rows. Check that it was saved whole.")
    file.check(limits.CELLS, len(body) * len(header))
    columns = [column for column in zip_longest(header, *body, fillvalue="") if any(column)]
    titles = numbered(column[0] for column in columns)
    if repeated := [title for title, column in zip(titles, columns, strict=True) if column[0] not in ("", title)]:
        file.note("has columns that repeat a name, and so were numbered", repeated)
    return {title: column[1:] for title, column in zip(titles, columns, strict=True)}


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
