"""A phenotype table joined to samples by ID."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from pathtracer_core.errors import examples, suggestion
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.column_types import typed_columns
from pathtracer_core.inputs.formats.headers import counts_rows, heading
from pathtracer_core.inputs.formats.numbers import is_number, is_word
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.samples import Pairing, id_rank, pair_samples
from pathtracer_core.settings import Settings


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
    rows = _rows_by_id(traits, title, set(ids.values()))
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
    return Joined(table, title, unmatched, (*(found for found in findings if found.names), *traits.findings, *tidied))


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


def _candidates(traits: RawPhenotype, settings: Settings) -> list[str]:
    """The columns that could hold the IDs. An age may equal a sample's number by chance, and so is not one."""
    if typed := settings.sample_column:
        alike = [title for title in traits.columns if title == typed]
        return alike or [title for title in traits.columns if heading(title) == heading(typed)][:1]
    titles = [
        title
        for at, (title, cells) in enumerate(traits.columns.items())
        if at == 0
        or id_rank(title)
        or (len(set(cells)) * 2 > len(cells) and (heading(title).endswith("id") or any(map(is_word, cells[:20]))))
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
    titles = _candidates(traits, settings)
    # No other column could do better than one of sample IDs that has every name.
    complete = [title for title in titles if id_rank(title) == 2 and set(traits.columns[title]).issuperset(samples)]
    pairings = {title: _pair(traits, title, samples) for title in complete[:1] or titles}
    used = {title: len(set(pairing.ids.values())) for title, pairing in pairings.items()}
    most = max(used.values(), default=0)
    if most * 2 < len(traits.columns) and len(pair_samples(samples, list(traits.columns)[1:]).ids) > most:
        turned = traits.transposed()
        title = next(iter(turned.columns))
        return turned, title, _pair(turned, title, samples)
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


def _rows_by_id(traits: RawPhenotype, title: str, wanted: set[str]) -> dict[str, int]:
    """Each ID's row. A row may be repeated, but not contradicted."""
    rows: dict[str, int] = {}
    for at, name in enumerate(traits.columns[title]):
        first = rows.setdefault(name, at)
        differing = (other for other, cells in traits.columns.items() if other and cells[first] != cells[at])
        if first != at and name in wanted and (column := next(differing, None)):
            raise traits.error(
                f"has more than one row for '{name[:60]}', and they differ in the column '{column[:60]}'. "
                "Keep one row for each sample, or choose another column of IDs.",
                "sample_column",
            )
    return rows
