"""What kind of values a matrix holds, and the transform that follows from it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from pathtracer_core.compute.slices import for_row_slices, row_slices
from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.orientation import Oriented

LOGGED, CENTRED, CALLS = "log values", "log ratios or z-scores", "small whole numbers"
COUNTS, LOGGED_COUNTS, UNLOGGED, INTENSITIES = "counts", "logged counts", "unlogged values", "intensities"

#: No log2 of a measurement comes near this: mass-spectrometry intensities, the largest, end at about 40.
HIGHEST_LOG = 50
#: Counts and TPMs run down to zero. Nearly all of a spectrometer's readings are above this.
LEAST_INTENSITY = 64
#: On a smaller panel, an unlogged sample may well have no high value.
FEWEST_TO_COMPARE = 100

#: The median of fewer genes' ratios says as much about their biology as about the sample's size.
FEWEST_FOR_SIZES = 50

SIZE_FACTORS, DOWNSAMPLE = "size-factors", "downsample"
#: The transforms that bring the chosen samples to one size.
SIZED = (SIZE_FACTORS, DOWNSAMPLE)
FOR_COUNTS = ("log-cpm", DOWNSAMPLE)
#: The unlogged scales, each with its transform where there are too few genes for size factors.
WITHOUT_SIZES = {COUNTS: "log-cpm", UNLOGGED: "log2", INTENSITIES: "log2"}
_FORMULAS = {"log2": "log2(value + 1)", "log-cpm": "log2(counts per million + 1)"}


@dataclass(frozen=True, eq=False)
class ValueSummary:
    """The range and the scale of a matrix's values."""

    scale: str
    lowest: float
    highest: float
    negatives: int
    #: For every column: how many values it has, how many of them are not zero, and their sum.
    observed: np.ndarray
    nonzero: np.ndarray
    totals: np.ndarray


def _count(mask: np.ndarray | np.bool_) -> int:
    return int(np.count_nonzero(mask))


def some_rows(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """An even spread of these rows, with enough values to show their kind."""
    return values[np.ix_(rows[:: 1 + len(rows) * len(columns) // 200_000], columns)]


def summarise(values: np.ndarray, rows: np.ndarray | None = None, columns: np.ndarray | None = None) -> ValueSummary:
    """A summary of these rows and columns, which ascend, or of all."""
    rows = np.arange(len(values)) if rows is None else rows
    columns = np.arange(values.shape[1]) if columns is None else columns
    observed, nonzero, totals = (np.zeros(values.shape[1], kind) for kind in (np.int64, np.int64, np.float64))
    lowest, highest, whole = np.inf, -np.inf, True
    negatives = high = high_rows = small = 0
    below_zero = 0.0
    genes = np.isin(np.arange(len(values)), rows)
    for part in row_slices(*values.shape):
        block = values[part] if genes[part].all() else values[part][genes[part]]
        missing = np.isnan(block)
        observed += len(block)
        if missing.any():
            observed -= missing.sum(axis=0)
            block = np.where(missing, np.float32(0), block)
        totals += block.sum(axis=0, dtype=np.float64)
        nonzero += (block != 0).sum(axis=0, dtype=np.int32)
        block = block if len(columns) == values.shape[1] else block.take(columns, axis=1)
        low, top = block.min(initial=np.inf), block.max(initial=-np.inf)
        lowest, highest = min(lowest, float(low)), max(highest, float(top))
        whole = whole and bool((block == np.rint(block)).all())
        small += _count((block >= 1) & (block <= 8)) if whole else 0
        negatives += _count(block < 0) if low < 0 else 0
        below_zero -= np.minimum(block, 0).sum(dtype=np.float64) if low < 0 else 0
        if top > HIGHEST_LOG:
            above = block > HIGHEST_LOG
            high, high_rows = high + _count(above), high_rows + _count(above.any(axis=1))
    count = max(int(observed[columns].sum()), 1)
    # One row of survival times, or one wild value, does not make a matrix unlogged.
    large = high_rows >= min(4, len(values) / 3) and high > 0.001 * count
    if negatives:
        # Background-subtracted intensities may be negative, but sum to far above zero. Centred values sum to zero.
        intensities = large and high > 0.02 * count and totals[columns].sum() > 2 * below_zero
        scale = UNLOGGED if intensities else CALLS if whole else CENTRED
    elif whole:
        scale = _whole_scale(some_rows(values, rows, columns), highest, small / count)
    elif large:
        scale = COUNTS if _mostly_whole(some_rows(values, rows, columns), lowest) else UNLOGGED
    else:
        scale = LOGGED
    scale = LOGGED if scale == CENTRED and negatives < 0.3 * count else scale
    return ValueSummary(scale, lowest, highest, negatives, observed, nonzero, totals)


def _whole_scale(some: np.ndarray, highest: float, small_share: float) -> str:
    """The scale of whole numbers from zero up."""
    positive = some > 0
    genes = some[np.ix_(positive.any(axis=1), positive.any(axis=0))].astype(np.float64)
    if not genes.size:
        return CALLS
    low, middle = np.quantile(some[positive], [0.01, 0.5])
    # Counts have no gaps, and a typical gene has far fewer reads than a protein has ions.
    if low > LEAST_INTENSITY and (middle > 1e5 or np.isnan(genes).mean() > 0.02):
        return INTENSITIES
    if highest > HIGHEST_LOG and small_share < 0.8:
        return COUNTS
    # However few they are, counts vary at least as much as a Poisson's. Copy numbers and grades vary less.
    means = np.nanmean(genes, axis=1)
    dispersions = np.nansum((genes - means[:, None]) ** 2, axis=1) / max(genes.shape[1] - 1, 1) / means
    noisy = np.minimum(dispersions, 2).mean() > 0.75 and np.mean(genes == 0) >= np.exp(-means).mean() / 2 - 0.001
    return COUNTS if noisy and highest > 3 else CALLS


def _mostly_whole(some: np.ndarray, floor: float) -> bool:
    """RSEM and Salmon split some reads between genes, but most small counts stay whole. Rounded TPMs do not."""
    small = some[(some > floor) & (some < 10)]
    return len(small) >= 20 and _count(small == np.rint(small)) > 0.4 * len(small)


def refuse_mixed_scales(matrix: Oriented, found: ValueSummary, columns: np.ndarray) -> None:
    """Where logged and unlogged samples were pasted together, any one transform would ruin some of them."""
    if found.scale not in WITHOUT_SIZES or len(matrix.values) < FEWEST_TO_COMPARE:
        return
    tops = np.fmax.reduce(matrix.values, axis=0)
    # A library that failed is low too, but it is mostly zeros, or whole numbers.
    low = [at for at in columns[tops[columns] <= HIGHEST_LOG] if np.mean(matrix.values[:, at] % 1 > 0) > 0.5]
    # A few high columns among log values, such as an annotation under an unknown name, need not be very high.
    if low and (found.highest > 20 * HIGHEST_LOG or len(low) >= 0.75 * len(columns)):
        names = dict(zip(matrix.columns, matrix.samples, strict=True))
        logged, unlogged = (map(names.__getitem__, part) for part in (low, columns[tops[columns] > HIGHEST_LOG]))
        raise matrix.error(
            f"seems to mix log values ({examples(logged, 3)}) with values up to {found.highest:,.0f} "
            f"({examples(unlogged, 3)}). Put all samples on one scale or, if they are, choose the transform.",
            "transform",
        )


@dataclass(frozen=True, eq=False)
class Transform:
    name: str
    #: Per column, for log-CPM and size factors: the sum that counts as a million.
    totals: np.ndarray

    def read(self, values: np.ndarray, rows: np.ndarray | slice, columns: np.ndarray) -> np.ndarray:
        """A transformed copy of some rows and columns."""
        block = values[rows].take(columns, axis=1)
        if self.name == "none":
            return block
        np.maximum(block, np.float32(0), out=block)
        if self.name in ("log-cpm", SIZE_FACTORS):
            block[:] = block * (1e6 / np.maximum(self.totals[columns], 1e-30))
        block += np.float32(1)
        return np.log2(block, out=block)

    def read_all(self, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The same for any number of rows, in no more memory than the result."""
        result = np.empty((len(rows), len(columns)), np.float32)

        def fill(part: slice) -> None:
            result[part] = self.read(values, rows[part], columns)

        for_row_slices(fill, len(rows), values.shape[1])
        return result


def takes_counts(reading: Mapping[str, str]) -> bool:
    """Whether a cohort that was read in this way was made from counts, or from logged counts that were unlogged."""
    return reading.get("transform") in FOR_COUNTS or reading.get("unit") == "counts"


def transform_notes(matrix: Oriented, found: ValueSummary, name: str) -> list[Finding]:
    """What the transform does to such values, unless size factors will tell. One that they cannot have is refused."""
    if name in FOR_COUNTS and found.negatives:
        raise matrix.error(
            f"has negative values, down to {found.lowest:g}, so it does not hold the counts that {name} needs.",
            "transform",
        )
    notes = []
    if name in _FORMULAS:
        notes.append(f"holds {found.scale}, which were transformed to {_FORMULAS[name]}")
    elif name == "none" and found.scale in WITHOUT_SIZES:
        notes.append(f"seems to hold {found.scale}, up to {found.highest:,.0f}, which were used as they are")
    if name in ("log2", SIZE_FACTORS) and found.negatives:
        notes.append(f"has {found.negatives:,} negative values, which were raised to 0 for the logarithm")
    return [remark(f"'{matrix.name}' {note}") for note in notes]
