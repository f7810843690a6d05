"""A matrix's numbers made ready for their transform, and the samples that cannot take part."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.genes import GeneNames
from pathtracer_core.inputs.orientation import Oriented
from pathtracer_core.inputs.preprocessing.codes import ValidRange, find_valid_range
from pathtracer_core.inputs.preprocessing.depth import are_scaled_intensities, find_base, unlogged
from pathtracer_core.inputs.preprocessing.quality import off_scale_samples
from pathtracer_core.inputs.preprocessing.scale import (
    CALLS,
    CENTRED,
    COUNTS,
    DOWNSAMPLE,
    FEWEST_FOR_SIZES,
    FOR_COUNTS,
    LOGGED,
    LOGGED_COUNTS,
    SIZE_FACTORS,
    SIZED,
    WITHOUT_SIZES,
    Transform,
    ValueSummary,
    refuse_mixed_scales,
    some_rows,
    summarise,
    transform_notes,
)
from pathtracer_core.inputs.preprocessing.selection import empty_samples, too_few
from pathtracer_core.inputs.preprocessing.transcripts import holds_transcripts, summed
from pathtracer_core.settings import Settings

#: The share of a typical sample's reads under which a library has failed.
_LEAST_READS = 0.01
#: Values that come from reads, such as TPM, have at least this share of zeros. Intensities do not.
_FEWEST_ZEROS = 0.001
_GENES_TO_COMPARE = 300


@dataclass(frozen=True, eq=False)
class Prepared:
    #: With its codes made missing, its counts unlogged and its transcripts summed; and the names of its rows.
    matrix: Oriented
    naming: GeneNames
    #: The rows and the columns that hold measurements.
    rows: np.ndarray
    columns: np.ndarray
    #: Of the measurements as the file has them, and as `matrix` has them.
    summary: ValueSummary
    found: ValueSummary
    #: scale and transform; where they apply, valid_range, unit and rows, which new samples follow too.
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]


def prepare(matrix: Oriented, naming: GeneNames, rows: np.ndarray, columns: np.ndarray, settings: Settings) -> Prepared:
    """Only these rows, the genes, and these columns decide anything. The transform none keeps every number."""
    wanted = settings.transform
    valid = ValidRange() if wanted == "none" else find_valid_range(matrix.values, rows, columns)
    matrix, findings = _blanked(matrix, valid, naming.ids, rows)
    written = found = summarise(matrix.values, rows, columns)
    some = some_rows(matrix.values, rows, columns)
    base = find_base(some) if found.scale == LOGGED else None
    if base and not are_scaled_intensities(some, base):
        written = replace(written, scale=LOGGED_COUNTS)
        if wanted in ("auto", *SIZED, *FOR_COUNTS):
            matrix = replace(matrix, values=unlogged(matrix.values, base))
            found = replace(summarise(matrix.values, rows, columns), scale=COUNTS)
    elif wanted == "auto":
        refuse_mixed_scales(matrix, found, columns)
    name = _automatic(found.scale, len(rows)) if wanted == "auto" else wanted
    findings += transform_notes(matrix, written, name)
    reading = {"scale": written.scale, "transform": name}
    if valid != ValidRange():
        reading["valid_range"] = str(valid)
    if name in SIZED and (found.scale == COUNTS or name == DOWNSAMPLE or _runs_down_to_zero(found, columns)):
        reading["unit"] = "counts" if found.scale == COUNTS or name == DOWNSAMPLE else "value"
    additive = wanted != "none" and found.scale not in (CENTRED, CALLS)
    if "unit" in reading or (additive and holds_transcripts(matrix, naming)):
        matrix, naming, merged = summed(matrix, naming, logged=name == "none")
        rows, findings, reading["rows"] = np.intersect1d(rows, naming.gene_rows), findings + merged, "summed"
    return Prepared(matrix, naming, rows, columns, written, found, reading, tuple(findings))


def _automatic(scale: str, n_genes: int) -> str:
    if scale not in WITHOUT_SIZES:
        return "none"
    return SIZE_FACTORS if n_genes >= FEWEST_FOR_SIZES else WITHOUT_SIZES[scale]


def _runs_down_to_zero(found: ValueSummary, columns: np.ndarray) -> bool:
    zeros = 1 - found.nonzero[columns] / found.observed[columns].clip(1)
    # The shallow samples have the most, but one that failed must not decide.
    return not found.negatives and bool(np.quantile(zeros, 0.9, method="lower") > _FEWEST_ZEROS)


def unusable_samples(prepared: Prepared, columns: np.ndarray, settings: Settings) -> list[Finding]:
    """The samples in these columns that are left out for their values, as judged against each other."""
    matrix, found, name = prepared.matrix, prepared.found, prepared.reading["transform"]
    empty, odd = np.zeros((2, len(found.totals)), bool)
    empty[columns] = _empty(found, columns, "unit" in prepared.reading or name in FOR_COUNTS)[columns]
    sound = columns[~empty[columns]]
    # Log ratios and calls may be flat in one sample and wild in the next.
    if settings.transform != "none" and found.scale not in (CENTRED, CALLS):
        rows = sorted(prepared.rows.tolist(), key=prepared.naming.ids.__getitem__)
        compared = np.array(rows[:: 1 + len(rows) // _GENES_TO_COMPARE], np.intp)
        transform = Transform("log-cpm" if name in SIZED else name, found.totals)
        odd[sound] = off_scale_samples(transform.read_all(matrix.values, compared, sound))
    names = np.array(matrix.samples, object)
    return reported(
        empty_samples(matrix, empty),
        Finding(
            "sample",
            "on another scale than the rest",
            tuple(name for name in names[odd[matrix.columns]] if name not in settings.take_columns),
        ),
    )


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
