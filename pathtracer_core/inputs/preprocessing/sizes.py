"""The one rule for unlogged values: genes too low to measure are left out, and samples are brought to one size.

A sample's size factor is DESeq2's: the median ratio of its genes to their geometric means (Anders and Huber 2010).
Unlike its total, that is not moved by a few genes that take many of its reads. No step here sees a label.
"""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.cohort import Sizes
from pathtracer_core.inputs.preprocessing.depth import common_depth, downsampled, is_shallow
from pathtracer_core.inputs.preprocessing.gene_values import GeneValues
from pathtracer_core.inputs.preprocessing.scale import (
    DOWNSAMPLE,
    FEWEST_FOR_SIZES,
    SIZE_FACTORS,
    Transform,
)
from pathtracer_core.inputs.preprocessing.selection import filter_genes
from pathtracer_core.settings import Settings

#: Part of the reason of the finding that says how the samples were brought to one size.
SIZED_REASON = "The size factors range from"
_BY_RATIOS, _BY_TOTALS = "DESeq2's median of ratios", "the samples' totals"

#: A gene is measured in a sample if it would have this many reads there at the depth of the shallow libraries.
_LEAST_READS = 10
#: The same, per million, for values such as TPM that do not tell how many reads lie behind them.
_LEAST_PER_MILLION = 1
#: A gene must be measured in this many samples. No group is smaller, so none loses the genes that only it expresses.
_FEWEST_MEASURED = 2
#: The share of libraries that may be shallower than the one that sets the limit, so that one poor library does not.
_SHALLOWER = 0.1
_GENES_JUDGED = 2000


def at_one_size(given: GeneValues, repeated: Collection[str], settings: Settings) -> tuple[GeneValues, Sizes]:
    """The genes that can be measured, read at one size. Only the given samples decide anything.

    The `repeated` genes share their ID with another row, so a new sample could not be sized by them.
    """
    genes = pd.Index(list(given.rows), name="gene")
    values, findings = given.as_given(genes).to_numpy(), []
    reading = {key: text for key, text in given.reading.items() if key not in ("depth", "least_per_million")}
    totals, are_counts = _totals(values), reading.get("unit") == "counts"
    shallow = settings.transform == "auto" and are_counts and is_shallow(totals, (values > 0).sum(axis=0))
    name = reading["transform"] = DOWNSAMPLE if shallow or settings.transform == DOWNSAMPLE else SIZE_FACTORS
    measured, least = _measured(values, totals, reading.get("unit"))
    # Downsampling gives a low gene the same chance in every sample, so there it may stay.
    if least and name == SIZE_FACTORS and not settings.keep_low_genes:
        reading["least_per_million"] = f"{float(f'{least:.2g}'):,g}"
        findings = _too_low(genes, measured, reading["least_per_million"])
        values, genes, measured = values[measured], genes[measured], measured[measured]
    # Rounded, so that the order of the samples cannot change their last digits.
    typical = float(np.float32(np.exp(np.log(_totals(values)).mean())))
    levels = _levels(values, measured & ~genes.isin(repeated), typical).astype(np.float32)
    factors, scale = size_factors(values, levels), 1e6 / typical if "unit" in reading else 1.0
    reading["sized_by"] = _BY_TOTALS if np.isnan(levels[0]).all() else _BY_RATIOS
    if name == DOWNSAMPLE:
        depth = common_depth(np.rint(factors * typical))
        scale, reading["depth"] = depth / typical, str(depth)
    rows, columns = np.array([given.rows[gene] for gene in genes], np.intp), given.columns.to_numpy()
    source, transform = resized(given.values, rows, columns, factors / scale, name)
    constant = filter_genes(source, columns, transform, settings).constant[rows]
    findings += reported(Finding("gene", "with the same value in every sample once resized", tuple(genes[constant])))
    usable = {gene: given.rows[gene] for gene in genes[~constant]}
    if not usable:
        raise InputError("The samples differ only in size, so no gene varies among them.", source="expression")
    sizes = Sizes(genes, levels, pd.Series(factors, given.columns.index), scale, tuple(repeated))
    findings = [*given.findings, _described(reading, factors), *findings]
    return GeneValues(source, usable, given.columns, transform, reading, tuple(findings)), sizes


def _measured(values: np.ndarray, totals: np.ndarray, unit: str | None) -> tuple[np.ndarray, float]:
    """The mask of genes that can be measured, and the level per million that they reach. Intensities need none."""
    if unit is None:
        return np.ones(len(values), bool), 0
    shallow = np.quantile(totals, _SHALLOWER, method="higher")
    least = _LEAST_READS * 1e6 / shallow if unit == "counts" or _are_reads(values, totals) else _LEAST_PER_MILLION
    return (values >= (least * totals / 1e6).astype(np.float32)).sum(axis=1) >= _FEWEST_MEASURED, least


def _totals(values: np.ndarray) -> np.ndarray:
    totals = np.zeros(values.shape[1])
    for rows in row_slices(*values.shape):
        totals += np.fmax(values[rows], 0).sum(axis=0, dtype=np.float64)
    return np.maximum(totals, np.finfo(np.float32).tiny)


def _are_reads(values: np.ndarray, totals: np.ndarray) -> bool:
    """Whether fractions, such as tximport's scaled counts, are in units of about one read.

    Where one or two reads are expected, 23% of counts are zero. A gene at one or two TPM hardly ever is.
    """
    some = values[:: 1 + len(values) // _GENES_JUDGED]
    expected = np.median(np.nan_to_num(some) / totals, axis=1)[:, None] * totals
    zeros = some[(expected >= 1) & (expected <= 2)] == 0
    return len(zeros) >= 20 and bool(zeros.mean() > 0.1)


def _too_low(genes: pd.Index, measured: np.ndarray, least: str) -> list[Finding]:
    reason = f"too low to measure, as fewer than {_FEWEST_MEASURED} samples reach {least} per million"
    if not measured.any():
        raise InputError(f"Every gene is {reason}. Keep the low genes.", source="expression", setting="keep_low_genes")
    return reported(Finding("gene", reason, tuple(genes[~measured])))


def _levels(values: np.ndarray, eligible: np.ndarray, typical_total: float) -> np.ndarray:
    """`Sizes.levels`. Only `eligible` genes that are above zero wherever they have a value get a geometric mean."""
    levels = np.empty((2, len(values)))
    for rows in row_slices(*values.shape):
        block = np.maximum(values[rows], 0, dtype=np.float64)
        known = ~np.isnan(block)
        with np.errstate(divide="ignore"):
            levels[:, rows] = np.exp(np.log(block).mean(axis=1, where=known)), block.mean(axis=1, where=known)
    usable = eligible & (levels[0] > 0)
    levels[0, ~usable | (usable.sum() < FEWEST_FOR_SIZES)] = np.nan
    levels[1] *= typical_total / levels[1].sum()
    return levels


def size_factors(values: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Each column's factor, which depends on no other column. The rows are the genes of `levels`, with any gaps."""
    geometric, means = levels.astype(np.float64)
    factors = np.ones(values.shape[1])
    for part in row_slices(*values.T.shape):
        for at, sample in enumerate(np.ascontiguousarray(values[:, part].copy().T), part.start):
            ratios = sample / geometric
            if len(ratios := ratios[ratios > 0]):
                factors[at] = np.exp(np.median(np.log(ratios)))
            elif total := sample[sample > 0].sum(dtype=np.float64):
                factors[at] = total / means[~np.isnan(sample)].sum()
    return factors


def resized(
    values: np.ndarray, rows: np.ndarray, columns: np.ndarray, divisors: np.ndarray, name: str
) -> tuple[np.ndarray, Transform]:
    """A matrix, and the transform that reads these columns of it at one size. The rows are in their genes' order."""
    if name == DOWNSAMPLE:
        depths = np.rint(_totals(values[np.ix_(rows, columns)]) / divisors)
        return downsampled(values, np.arange(len(rows)), rows, columns, depths), Transform(name, np.empty(0))
    totals = np.ones(values.shape[1])
    totals[columns] = divisors * 1e6
    return values, Transform(name, totals)


def _described(reading: Mapping[str, str], factors: np.ndarray) -> Finding:
    if reading["transform"] == DOWNSAMPLE:
        done, unit = f"downsampled to a depth of {int(reading['depth']):,} reads", "count"
    else:
        done, unit = "brought to one size", f"{reading['unit']} per million" if "unit" in reading else "value"
    return remark(
        f"The {reading['scale']} were {done} and transformed to log2({unit} + 1). {SIZED_REASON} "
        f"{factors.min():.3g} to {factors.max():.3g}, and come from {reading['sized_by']}"
    )
