"""A phenotype table joined to samples by ID."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import pandas as pd

from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.column_types import typed_columns
from pathtracer_core.inputs.formats.headers import counts_rows
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.inputs.formats.numbers import MISSING, is_number, is_word
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.samples import Pairing, id_rank, pair_samples
from pathtracer_core.settings import Settings, named_columns


@dataclass(frozen=True)
class Joined:
    #: A row for each sample that the table has, in the samples' order.
    table: pd.DataFrame
    #: The heading of the column that held the IDs.
    sample_column: str
    #: The samples that the table lacks.
    unmatched: tuple[str, ...]
    findings: tuple[Finding, ...]


def join(traits: RawPhenotype, samples: Sequence[str] | None, settings: Settings) -> Joined:
    """The table's rows for these samples; for None, all its rows under their own IDs."""
    if traits.in_order:
        return _join_in_order(traits, samples, settings)
    traits, title, pairing = _find_ids(traits, samples, settings)
    ids = pairing.ids
    traits = _one_row_each(traits, title, set(ids.values()), settings)
    rows = {name: at for at, name in enumerate(traits.columns[title])}
    samples = list(ids) if samples is None else samples
    keep_ids = bool(pairing.by_barcode) and id_rank(title) == 1
    names = [name for name in traits.columns if (name != title or keep_ids) and not re.fullmatch(r"( \(\d+\))?", name)]
    table, tidied = typed_columns(traits, names, {name: rows[ids[name]] for name in samples if name in ids}, settings)
    used = {"", *ids.values()}
    unused = tuple(name for name in rows if name not in used)
    findings = [
        Finding("sample", "in the phenotype table but not in the matrix", unused),
        Finding("sample", "matched to an ID spelled otherwise", _arrows(pairing.respelled), left_out=False),
        Finding("sample", "matched by a part of the barcode", _arrows(pairing.by_barcode), left_out=False),
    ]
    unmatched = tuple(name for name in samples if name not in ids)
    return Joined(table, title, unmatched, (*reported(*findings), *traits.findings, *tidied))


def described_samples(traits: RawPhenotype, names: Sequence[str], settings: Settings) -> set[str]:
    """Those of these names that the table has a row for."""
    with suppress(InputError):  # `join` reports it.
        return set(_find_ids(traits, list(dict.fromkeys(names)), settings)[2].ids)
    return set()


def _arrows(pairs: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(f"{name} → {other}" for name, other in pairs.items())


def _join_in_order(traits: RawPhenotype, samples: Sequence[str] | None, settings: Settings) -> Joined:
    count = len(next(iter(traits.columns.values()), samples or ()))
    samples = [str(number + 1) for number in range(count)] if samples is None else samples
    if count != len(samples):
        raise traits.error(
            f"has {count:,} labels and the matrix has {len(samples):,} samples. A CLS file has no IDs, so it "
            "needs one label for each column, in the matrix's order."
        )
    table, tidied = typed_columns(traits, traits.columns, {name: at for at, name in enumerate(samples)}, settings)
    return Joined(table, "", (), (*traits.findings, *tidied))


def _candidates(traits: RawPhenotype, settings: Settings, samples: float = math.inf) -> list[str]:
    """The columns that could hold the IDs. An age may equal a sample's number by chance, and so is not one."""
    if typed := settings.sample_column:
        alike = [title for title in traits.columns if title == typed]
        return alike or [title for title in traits.columns if heading(title) == heading(typed)][:1]
    titles = [
        title
        for at, (title, cells) in enumerate(traits.columns.items())
        if at == 0
        or id_rank(title)
        or (
            len(set(cells)) * 2 > min(len(cells), samples)
            and (heading(title).endswith("id") or any(map(is_word, cells[:20])))
        )
    ]
    counting = [title for title in titles if not id_rank(title) and counts_rows(traits.columns[title])]
    return [title for title in titles if title not in counting] + counting


def _pair(traits: RawPhenotype, title: str, samples: Sequence[str]) -> Pairing:
    ids = traits.columns[title]
    positions = {name: at for at, name in enumerate(ids)}
    others = [cells for name, cells in traits.columns.items() if name != title]

    def agree(names: list[str]) -> bool:
        return all(len({cells[positions[name]] for name in names}) == 1 for cells in others)

    return pair_samples(samples, ids, patients=id_rank(title) == 1, agree=agree)


def _find_ids(
    traits: RawPhenotype, samples: Sequence[str] | None, settings: Settings
) -> tuple[RawPhenotype, str, Pairing]:
    """The table the right way round, its column of IDs, and how those pair with the samples."""
    if samples is None:
        return _own_ids(traits.transposed() if _samples_across(traits, settings) else traits, settings)
    typed, (_, names) = settings.sample_column, next(iter(traits.columns.items()))
    if typed and not _candidates(traits, settings) and heading(typed) in map(heading, names):
        traits = traits.transposed()
    titles = _candidates(traits, settings, len(samples))
    # No other column could do better than one of sample IDs that has every name.
    complete = [title for title in titles if id_rank(title) == 2 and set(traits.columns[title]).issuperset(samples)]
    pairings = {title: _pair(traits, title, samples) for title in complete[:1] or titles}
    used = {title: len(set(pairing.ids.values())) for title, pairing in pairings.items()}
    most = max(used.values(), default=0)
    if most * 2 < len(traits.columns) and len(pair_samples(samples, list(traits.columns)[1:]).ids) > most:
        turned = traits.transposed()
        title = next(iter(turned.columns))
        return turned, title, _pair(turned, title, samples)
    if most < 3 and not typed and (row := _row_of_ids(traits, samples)):
        turned = traits.transposed()
        return turned, (title := list(turned.columns)[row]), _pair(turned, title, samples)
    if not pairings:
        raise _no_such_column(traits, settings)
    good = [title for title in pairings if used[title] * 2 >= most]
    # Under an unknown heading, numbers may match by chance; words do not.
    trusted = {name for name in good if id_rank(name) or any(map(is_word, traits.columns[name][:20]))}
    title = max(good, key=lambda name: (name in trusted, used[name], id_rank(name), len(pairings[name].exact)))
    if not most:
        raise traits.error(
            f"has none of the matrix's samples. The matrix has {examples(samples, 3)}; the table has "
            f"{examples(traits.columns[title], 3)}. Check that the files belong together and name samples alike.",
            "sample_column",
        )
    return traits, title, pairings[title]


def _row_of_ids(traits: RawPhenotype, samples: Sequence[str]) -> int:
    """The first row that mostly holds the samples' names, counted from 1; or 0."""
    wanted = set(map(str.casefold, samples))
    rows = enumerate(zip(*list(traits.columns.values())[1:], strict=True), 1)
    found = ((at, len(wanted.intersection(map(str.casefold, row))), len(row)) for at, row in rows)
    return next((at for at, count, length in found if count >= 3 and count * 2 > min(length, len(wanted))), 0)


def _no_such_column(traits: RawPhenotype, settings: Settings) -> Exception:
    typed = settings.sample_column or ""
    return traits.error(f"has no column '{typed}'. {suggestion(typed, traits.columns)}", "sample_column")


def _samples_across(traits: RawPhenotype, settings: Settings) -> bool:
    """Whether the samples are columns. If so, a column mixes numbers and words, and a row does not."""

    def mixed(lines: Sequence[Sequence[str]]) -> float:
        both = [any(map(is_number, line[:50])) and any(map(is_word, line[:50])) for line in lines[:50]]
        return sum(both) / (len(both) or 1)

    columns = list(traits.columns.values())[1:]
    if settings.sample_column in list(traits.columns)[1:] or not columns:
        return False
    rows = list(zip(*(cells[:50] for cells in columns[:50]), strict=True))
    return heading(next(iter(traits.columns))) == "attribname" or mixed(columns) > mixed(rows) + 0.5


def _own_ids(traits: RawPhenotype, settings: Settings) -> tuple[RawPhenotype, str, Pairing]:
    titles = _candidates(traits, settings)
    if not titles:
        raise _no_such_column(traits, settings)

    def fitness(title: str) -> tuple[bool, int]:
        return len(set(traits.columns[title])) * 2 > len(traits.columns[title]), id_rank(title)

    title = max(titles, key=fitness)
    return traits, title, Pairing({name: name for name in traits.columns[title] if name}, {}, {})


def _one_row_each(traits: RawPhenotype, title: str, wanted: set[str], settings: Settings) -> RawPhenotype:
    """The table with each ID's rows merged, as for one with a row for each treatment.

    A column in which the rows of a `wanted` ID disagree says nothing of the sample, and is left out.
    """
    groups = defaultdict[str, list[int]](list)
    for at, name in enumerate(traits.columns[title]):
        groups[name].append(at)
    if not (repeated := {name: rows for name, rows in groups.items() if len(rows) > 1 and name in wanted}):
        return traits
    chosen, conflicts = {}, defaultdict[str, list[str]](list)
    for column, cells in traits.columns.items():
        filled = {name: [at for at in rows if cells[at].lower() not in MISSING] for name, rows in repeated.items()}
        for name in (name for name, rows in filled.items() if len({cells[at].casefold() for at in rows}) > 1):
            conflicts[column].append(name)
        chosen[column] = [(filled.get(name) or rows)[0] for name, rows in groups.items()]
    _refuse_conflicts(traits, {column: names for column, names in conflicts.items() if column}, settings)
    reason = f"'{traits.name}' has several rows for some IDs. Columns in which they differ were left out"
    return replace(
        traits,
        columns={
            name: [traits.columns[name][at] for at in rows] for name, rows in chosen.items() if name not in conflicts
        },
        typed={name: values.iloc[chosen[name]] for name, values in traits.typed.items()},
        findings=(*traits.findings, *([Finding("file", reason, tuple(conflicts))] if any(conflicts) else [])),
    )


def _refuse_conflicts(traits: RawPhenotype, conflicts: Mapping[str, list[str]], settings: Settings) -> None:
    """Those in a column that is used; and one or two IDs whose rows differ throughout, as after a typing error."""
    used = set(map(heading, named_columns(settings)))
    mistyped = len(set().union(*conflicts.values())) < 3 and len(conflicts) * 2 > max(2, len(traits.columns) - 1)
    for column in (column for column in conflicts if mistyped or heading(column) in used):
        raise traits.error(
            f"has more than one row for '{conflicts[column][0][:60]}', and they differ in the column '{column[:60]}'. "
            "Keep one row for each sample, or choose another column of IDs.",
            "sample_column",
        )
