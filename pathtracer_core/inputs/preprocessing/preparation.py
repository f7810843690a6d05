"""A matrix's numbers made ready for their transform, and the samples that cannot take part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.orientation import Oriented
from pathtracer_core.inputs.preprocessing.codes import ValidRange, find_valid_range
from pathtracer_core.inputs.preprocessing.depth import (
    are_scaled_intensities,
    common_depth,
    downsampled,
    find_base,
    is_shallow,
    unlogged,
)
from pathtracer_core.inputs.preprocessing.quality import off_scale_samples
from pathtracer_core.inputs.preprocessing.scale import (
    AUTOMATIC,
    CALLS,
    CENTRED,
    COUNTS,
    FOR_COUNTS,
    LOGGED,
    LOGGED_COUNTS,
    Transform,
    ValueSummary,
    refuse_mixed_scales,
    some_rows,
    summarise,
    transform_notes,
)
from pathtracer_core.inputs.preprocessing.selection import empty_samples, too_few
from pathtracer_core.settings import Settings

#: The share of a typical sample's reads under which a library has failed.
_LEAST_READS = 0.01
_GENES_TO_COMPARE = 300


@dataclass(frozen=True, eq=False)
class Prepared:
    #: With its codes made missing, and its counts unlogged or downsampled: what `transform` reads.
    matrix: Oriented
    #: Of the measurements as the file has them.
    summary: ValueSummary
    transform: Transform
    #: The samples that are left out for their values.
    unusable: tuple[Finding, ...]
    #: scale and transform; where they apply, valid_range and depth, which new samples get too.
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]


def prepare(
    matrix: Oriented, ids: Sequence[str], rows: np.ndarray, columns: np.ndarray, settings: Settings
) -> Prepared:
    """Only these rows, the genes, and these columns decide anything. The transform none keeps every number."""
    wanted = settings.transform
    valid = ValidRange() if wanted == "none" else find_valid_range(matrix.values, rows, columns)
    matrix, findings = _blanked(matrix, valid, ids, rows)
    written = found = summarise(matrix.values, rows, columns)
    some = some_rows(matrix.values, rows, columns)
    base = find_base(some) if found.scale == LOGGED else None
    if base and not are_scaled_intensities(some, base):
        written = replace(written, scale=LOGGED_COUNTS)
        if wanted in ("auto", *FOR_COUNTS):
            matrix = replace(matrix, values=unlogged(matrix.values, base))
            found = replace(summarise(matrix.values, rows, columns), scale=COUNTS)
    elif wanted == "auto":
        refuse_mixed_scales(matrix, found, columns)
    name = AUTOMATIC.get(found.scale, "none") if wanted == "auto" else wanted
    empty = _empty(found, columns, name in FOR_COUNTS)
    sound = columns[~empty[columns]]
    if wanted == "auto" and name == "log-cpm" and is_shallow(found.totals[sound], found.nonzero[sound]):
        name = "downsample"
    findings += transform_notes(matrix, written, name)
    reading = {"scale": written.scale, "transform": name} | (
        {"valid_range": str(valid)} if valid != ValidRange() else {}
    )
    if name == "downsample":
        depth = common_depth(found.totals[sound])
        matrix = replace(matrix, values=downsampled(matrix.values, ids, rows, depth))
        reading["depth"] = str(depth)
    transform, odd = Transform(name, found.totals), np.zeros(len(empty), bool)
    # Log ratios and calls may be flat in one sample and wild in the next.
    if wanted != "none" and found.scale not in (CENTRED, CALLS):
        compared = np.array(sorted(rows.tolist(), key=ids.__getitem__)[:: 1 + len(rows) // _GENES_TO_COMPARE], np.intp)
        odd[sound] = off_scale_samples(transform.read_all(matrix.values, compared, sound))
    names = np.array(matrix.samples, object)
    unusable = reported(
        empty_samples(matrix, empty),
        Finding(
            "sample",
            "on another scale than the rest",
            tuple(name for name in names[odd[matrix.columns]] if name not in settings.take_columns),
        ),
    )
    return Prepared(matrix, written, transform, tuple(unusable), reading, tuple(findings))


def _blanked(
    matrix: Oriented, valid: ValidRange, ids: Sequence[str], rows: np.ndarray
) -> tuple[Oriented, list[Finding]]:
    if valid == ValidRange():
        return matrix, []
    outside = valid.outside(matrix.values)
    blanked = replace(matrix, values=np.where(outside, np.float32(np.nan), matrix.values))
    outside[:, np.setdiff1d(np.arange(outside.shape[1]), matrix.columns)] = False
    rows = np.intersect1d(rows, np.flatnonzero(outside.any(axis=1)))
    return blanked, [invalid_values(matrix.values[rows][outside[rows]], [ids[row] for row in rows])]


def invalid_values(numbers: np.ndarray, genes: Sequence[str]) -> Finding:
    shown = examples((f"{number:g}" for number in np.unique(numbers)), 3)
    reason = f"with values that lie apart from all measurements and count as missing ({len(numbers):,} in all: {shown})"
    return Finding("gene", reason, tuple(sorted(set(genes))), left_out=False)


def _empty(found: ValueSummary, columns: np.ndarray, counts: bool) -> np.ndarray:
    """By column. Where zero is the floor and not the middle, a column of zeros is as empty as one of blanks."""
    empty = too_few(found.observed, columns)
    if counts:
        empty |= (found.totals <= 0) | (found.totals < _LEAST_READS * np.median(found.totals[columns]))
    if found.scale not in (CENTRED, CALLS):
        empty |= too_few(found.nonzero, columns)
    return empty
