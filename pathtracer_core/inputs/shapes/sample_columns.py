"""Which of a matrix's columns of numbers are samples."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from pathtracer_core.inputs.formats.matrix import Matrix
from pathtracer_core.inputs.formats.numbers import is_word
from pathtracer_core.inputs.formats.quantities import ColumnName, choose_quantity, split_name
from pathtracer_core.settings import Settings

#: Test statistics, in a table that has p-values and no other column named by one letter.
_LETTERS = set("bfpqtz")
#: What a kind of value is called whose columns have the samples' bare names.
_PLAIN = "unnamed"
_FEWEST_ROWS, _MOST_ROWS = 30, 1000


def sample_columns(matrix: Matrix, named: Collection[str], settings: Settings) -> tuple[list[int], list[str]]:
    """The positions of the samples, and the kinds of value that there was to choose from.

    `named` are the columns that the phenotype table has. Those like them stay too, to be reported as unmatched.
    """
    names = [split_name(name) for name in matrix.columns]
    wanted = {*named, *settings.take_columns}
    allowed = [at for at, name in enumerate(matrix.columns) if name not in settings.ignore_columns]
    sure = [at for at in allowed if matrix.columns[at] in wanted]
    measures = sorted(set(allowed) - _without_numbers(matrix))
    measures = _without_statistics(names, measures) if len(names) > 1 else measures
    if named:
        faulty, counts = {fault.column for fault in matrix.faults}, Counter(matrix.columns)
        kinds = {names[at].quantity for at in sure}
        clean = [at for at in measures if at not in faulty and matrix.columns[at] and counts[matrix.columns[at]] == 1]
        return sorted({*sure, *(at for at in clean if names[at].quantity in kinds)}), []
    if per_sample := [at for at in measures if names[at].sample or not names[at].quantity]:
        chosen, quantities = _one_quantity(matrix, names, per_sample, settings)
    else:
        chosen, quantities = _one_sample(matrix, [] if sure else measures, settings)
    return sorted({*sure, *chosen}), quantities


def _without_numbers(matrix: Matrix) -> set[int]:
    """Columns whose words come too late in the file to have marked them as text."""
    worded = {fault.column for fault in matrix.faults if is_word(fault.cell)}
    return {at for at in worded if np.isnan(matrix.values[:, at]).all()}


def _without_statistics(names: Sequence[ColumnName], places: list[int]) -> list[int]:
    tested = any(name.is_test for name in names)
    lettered = any(name.sample.isalpha() and len(name.sample) == 1 and name.sample not in _LETTERS for name in names)
    sizes, uses = Counter(name.quantity for name in names), Counter(name.sample for name in names)

    def is_statistic(name: ColumnName) -> bool:
        if tested and (name.is_test or name.is_change or (name.sample in _LETTERS and not lettered)):
            return True
        if tested and name.quantity and not name.sample:
            return True
        # Three mice named low_weight_1 to 3 are samples, unless other columns have those names too.
        return name.is_summary and (sizes[name.quantity] < 3 or not name.sample or uses[name.sample] > 1)

    return [at for at in places if not is_statistic(names[at])]


def _one_quantity(
    matrix: Matrix, names: Sequence[ColumnName], places: list[int], settings: Settings
) -> tuple[list[int], list[str]]:
    """Where samples have several columns each, such as counts and FPKM, those of one kind."""
    kinds = defaultdict[str, set[str]](set)
    for at in places:
        kinds[names[at].sample].add(names[at].quantity or _PLAIN)
    rivals = sorted(set().union(*(found for found in kinds.values() if len(found) > 1)))
    if not rivals:
        return places, []
    chosen = choose_quantity(rivals, settings.quantity, matrix.name, rank=False)
    return [at for at in places if (names[at].quantity or _PLAIN) == chosen], rivals


def _one_sample(matrix: Matrix, places: list[int], settings: Settings) -> tuple[list[int], list[str]]:
    """Columns that name only quantities describe one sample."""
    if len(places) < 2:
        return places, []
    quantities = [matrix.columns[at] for at in places]
    return [matrix.columns.index(choose_quantity(quantities, settings.quantity, matrix.name))], quantities


def unlike_columns(values: np.ndarray, columns: np.ndarray, names: Sequence[str]) -> list[str]:
    """The columns that resemble the others in neither name nor values, as a gene's size does beside its counts."""
    starts = [re.split(r"[\W\d_]", name.casefold())[0] for name in names]
    families = Counter(starts)
    lone = np.array([families[start] < 3 for start in starts])
    if not lone.any() or len(values) < _FEWEST_ROWS or len(names) < 4:
        return []
    some = pd.DataFrame(values[:: 1 + len(values) // _MOST_ROWS].take(columns, axis=1), dtype=float)
    usual = np.flatnonzero(lone if lone.all() else ~lone)
    usual = usual[:: 1 + len(usual) // 50]
    ranks, counts = some.rank(pct=True), some.count()
    with np.errstate(invalid="ignore", divide="ignore"):
        likeness = ranks.corrwith(ranks[usual].mean(axis=1))
    low, high = some[usual].min().median(), some[usual].max().median()
    apart = ~some.median().between(low, high)
    if (some[usual] < 0).mean().median() > 0.3:
        # Centred samples need not agree on any gene, but they all lie on both sides of zero.
        apart |= (some.min() >= 0) & (some.median() > 0)
    elif (agreement := likeness[usual].quantile(0.25)) > 0.6:
        # Others agree on which genes are high. Four standard errors keep chance from parting one from the rest.
        apart |= likeness < np.minimum(0.25, agreement - 4 / np.sqrt(counts.clip(1)))
    unlike = lone & (counts >= _FEWEST_ROWS) & apart & ~(likeness > 0.5)
    return [names[at] for at in np.flatnonzero(unlike).tolist()]
