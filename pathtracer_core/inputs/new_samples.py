"""New samples brought onto a stored cohort's genes and scale. No sample's values depend on the others in its file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.cohort import Cohort, Sizes
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.genes import GeneNames, name_genes, no_genes_match
from pathtracer_core.inputs.ids.identifiers import ENTREZ, NUMBERED
from pathtracer_core.inputs.orientation import Oriented, orient
from pathtracer_core.inputs.preprocessing.codes import ValidRange, find_valid_range
from pathtracer_core.inputs.preprocessing.depth import downsampled, find_base, unlogged
from pathtracer_core.inputs.preprocessing.imputation import find_donors
from pathtracer_core.inputs.preprocessing.preparation import invalid_values
from pathtracer_core.inputs.preprocessing.scale import (
    CALLS,
    CENTRED,
    COUNTS,
    DOWNSAMPLE,
    FEWEST_TO_COMPARE,
    FOR_COUNTS,
    HIGHEST_LOG,
    INTENSITIES,
    LOGGED,
    SIZED,
    UNLOGGED,
    Transform,
    ValueSummary,
    summarise,
    takes_counts,
    transform_notes,
)
from pathtracer_core.inputs.preprocessing.selection import columns_of, samples_first
from pathtracer_core.inputs.preprocessing.sizes import resized, size_factors
from pathtracer_core.inputs.preprocessing.transcripts import PLUS, holds_transcripts, summed
from pathtracer_core.settings import Settings

#: A sample's level and spread mean little over fewer genes than this.
_FEWEST_TO_JUDGE = 5


@dataclass(frozen=True, eq=False)
class NewSamples:
    #: The cohort's genes by the new samples: float32, C-ordered and complete.
    expression: pd.DataFrame
    #: The cohort's genes that the file lacks.
    absent: tuple[str, ...]
    #: Shaped like `expression`: True where a value was filled in.
    missing: np.ndarray
    findings: tuple[Finding, ...]
    #: What was decided while reading, as in `Cohort.reading`.
    reading: Mapping[str, str]


def load_new_samples(expression: object, cohort: Cohort, settings: Settings) -> NewSamples:
    """`settings` say how to parse the file. The transform and the gene IDs follow the cohort's reading."""
    genes, stored = cohort.expression.index, cohort.expression.to_numpy()
    settings = replace(settings, gene_ids=cohort.reading.get("gene_ids", settings.gene_ids))
    owners = {name: gene for gene, names in cohort.origins.items() for name in names.split(PLUS)}
    known = {*genes, *(cohort.sizes.genes if cohort.sizes else ()), *owners}
    matrix = orient(parse_matrix(expression, settings), settings, known=known)
    naming = name_genes(matrix, known, settings, cohort.reading.get("species", "human"))
    matrix, findings = _cleaned(matrix, naming, cohort)
    matrix, naming, merged = _summed_as_in_run(matrix, naming, owners, cohort)
    candidates = _candidate_rows(naming, cohort, genes)
    if not candidates:
        raise no_genes_match(matrix.name, naming, "the run", genes, settings)
    present = np.isin(np.arange(len(genes)), list(candidates))
    found = summarise(matrix.values, naming.gene_rows, matrix.columns)
    samples, empty = _with_values(matrix, found, cohort)
    columns = columns_of(matrix, samples)
    unfit = _unfit_for_transform(matrix, naming, columns, cohort)
    if cohort.sizes:
        ready, transform, factors = _stored_sizes(matrix, naming, columns, cohort, cohort.sizes)
        unfit |= _counts_among_other_values(matrix, naming, columns, factors > 2 * cohort.sizes.factors.max(), cohort)
    else:
        ready, transform = _stored_transform(matrix, naming, found, cohort, present)
    values = np.full((len(genes), len(samples)), np.nan, np.float32)
    single = {gene: rows[0] for gene, rows in candidates.items() if len(rows) == 1}
    values[list(single)] = transform.read_all(ready, np.fromiter(single.values(), np.intp), columns)
    copies = _find_copies(values, cohort)
    off = (unfit | _off_scale(values, stored)) & (copies < 0)
    names = np.array(samples, object)
    findings += _report_off_scale(names, off, matrix, found, cohort)
    if off.any():
        samples, columns, copies = names[~off].tolist(), columns[~off], copies[~off]
        values, found = values.compress(~off, axis=1), summarise(matrix.values, naming.gene_rows, columns)
    findings += transform_notes(matrix, found, transform.name)
    if transform.name in SIZED:
        findings.append(remark(f"'{matrix.name}' holds {found.scale}, which were brought to the size of the run's"))
    missing = np.isnan(values)
    _fill(values, stored, np.isin(np.arange(len(genes)), list(single)), copies)
    for gene in candidates.keys() - single.keys():
        rows = transform.read(ready, np.array(candidates[gene]), columns)
        values[gene], missing[gene] = _nearest_row(rows, values[gene], copies >= 0)
    absent, gapped = tuple(genes[~present]), tuple(genes[present & missing.any(axis=1)])
    findings += reported(
        empty,
        Finding("gene", "of the run missing from the file, and filled from its samples", absent, False),
        Finding("gene", "with gaps filled from the run's samples", gapped, False),
    )
    frame = pd.DataFrame(values, genes, pd.Index(samples, name="sample"), copy=False)
    reading = {"orientation": matrix.orientation, "id_type": naming.id_type, "scale": found.scale}
    findings = [*findings, *merged, *matrix.findings, *naming.findings]
    return NewSamples(frame, absent, missing, samples_first(findings), {**reading, "transform": transform.name})


def _summed_as_in_run(
    matrix: Oriented, naming: GeneNames, owners: Mapping[str, str], cohort: Cohort
) -> tuple[Oriented, GeneNames, list[Finding]]:
    """`owners` gives the gene of each ID that the run used, which may have come from a table that is not at hand."""
    if cohort.reading.get("rows") != "summed" and not (cohort.sizes and holds_transcripts(matrix, naming)):
        return matrix, naming, []
    genes = [owners.get(name, gene) for name, gene in zip(naming.ids, naming.genes, strict=True)]
    return summed(matrix, replace(naming, genes=genes), logged=cohort.reading["transform"] == "none")


def _candidate_rows(naming: GeneNames, cohort: Cohort, genes: pd.Index) -> Mapping[int, list[int]]:
    """For each of these genes that the file has, its rows: those with the very ID the cohort used, if any."""
    by_id, by_gene = defaultdict(list), defaultdict(list)
    if (naming.id_type, cohort.reading.get("id_type")) == (NUMBERED, ENTREZ):
        naming = replace(naming, ids=naming.genes)
    for row, (name, gene) in enumerate(zip(naming.ids, naming.genes, strict=True)):
        by_id[name].append(row)
        by_gene[gene].append(row)
    rows = (by_id.get(cohort.origins.get(gene, gene)) or by_gene.get(gene) for gene in genes)
    return {at: found for at, found in enumerate(rows) if found}


def _cleaned(matrix: Oriented, naming: GeneNames, cohort: Cohort) -> tuple[Oriented, list[Finding]]:
    """A copy without the run's codes or a sample's own, and with logged counts unlogged where the run takes counts."""
    values, rows = np.array(matrix.values, order="F"), naming.gene_rows
    invalid = np.zeros_like(values, bool)
    known = ValidRange.parse(cohort.reading.get("valid_range", ""))
    if cohort.reading.get("scale") == INTENSITIES:
        known = replace(known, below=max(known.below, 0))
    unseen = _range_as_written(cohort)
    for at in matrix.columns:
        sample = values[:, at : at + 1]
        measured = sample[rows, 0]
        # What stands apart in one sample may be ordinary in the run.
        if (apart := unseen.outside(measured)).any():
            apart &= find_valid_range(sample, rows, np.zeros(1, np.intp)).outside(measured)
        invalid[rows, at] = known.outside(measured) | apart
        sample[invalid[:, at]] = np.nan
        if takes_counts(cohort.reading) and _looks_logged(sample[rows]) and (base := find_base(sample[rows])):
            sample[:] = unlogged(sample, base)
    genes = [naming.ids[row] for row in np.flatnonzero(invalid.any(axis=1))]
    return replace(matrix, values=values), reported(invalid_values(matrix.values[invalid], genes))


def _range_as_written(cohort: Cohort) -> ValidRange:
    """The span of the run's values before their transform, with a doubling to spare."""
    stored = cohort.expression.to_numpy()
    low, high = float(stored.min()) - 1, float(stored.max()) + 1
    if cohort.reading.get("transform", "none") == "none":
        return ValidRange(low, high)
    # Values at one size do not tell those in the file, which may be anything from zero.
    return ValidRange(2**low - 1, 2**high) if cohort.reading["transform"] == "log2" else ValidRange(-0.5, 1)


def _looks_logged(sample: np.ndarray) -> bool:
    return not np.any(sample > HIGHEST_LOG) and bool(np.any(sample % 1 > 0))


def _unfit_for_transform(matrix: Oriented, naming: GeneNames, columns: np.ndarray, cohort: Cohort) -> np.ndarray:
    """The mask of these columns that would be logged twice, or cannot be the counts that the run takes."""
    name, rows = cohort.reading.get("transform", "none"), naming.gene_rows
    was_large = name != "none" and cohort.reading.get("scale") not in (LOGGED, CENTRED, CALLS)
    judged = was_large and len(rows) >= FEWEST_TO_COMPARE
    samples = (matrix.values[rows, at] for at in columns)
    counted = takes_counts(cohort.reading)
    return np.array([(judged and _looks_logged(one)) or (counted and np.any(one < 0)) for one in samples])


def _stored_sizes(
    matrix: Oriented, naming: GeneNames, columns: np.ndarray, cohort: Cohort, sizes: Sizes
) -> tuple[np.ndarray, Transform, np.ndarray]:
    """Values, the transform that reads them at the run's size, and each of these columns' size factor."""
    single = {at: rows[0] for at, rows in _candidate_rows(naming, cohort, sizes.genes).items() if len(rows) == 1}
    rows = np.fromiter(single.values(), np.intp)
    factors = size_factors(matrix.values[np.ix_(rows, columns)], sizes.levels[:, list(single)])
    return *resized(matrix.values, rows, columns, factors / sizes.scale, cohort.reading["transform"]), factors


def _counts_among_other_values(
    matrix: Oriented, naming: GeneNames, columns: np.ndarray, large: np.ndarray, cohort: Cohort
) -> np.ndarray:
    """The mask of `large` columns that hold counts, where the run has TPMs. No size factor joins the two."""
    doubted = large & (cohort.reading["scale"] == UNLOGGED)
    for at in np.flatnonzero(doubted):
        sample = matrix.values[naming.gene_rows, columns[at], None]
        doubted[at] = summarise(sample).scale == COUNTS
    return doubted


def _stored_transform(
    matrix: Oriented, naming: GeneNames, found: ValueSummary, cohort: Cohort, present: np.ndarray
) -> tuple[np.ndarray, Transform]:
    """Values, and the transform that reads them, for a run with no size factors."""
    name, share = cohort.reading.get("transform", "none"), 1.0
    depth = int(cohort.reading.get("depth", 1_000_000))
    if name in FOR_COUNTS:
        # A file with fewer genes has smaller totals, by about the share that those genes have in the cohort.
        lacking = np.exp2(cohort.expression.to_numpy()[~present]).mean(axis=1, dtype=np.float64) - 1
        share = max(1 - lacking.sum() / depth, 1e-6)
    values, rows, columns = matrix.values, naming.gene_rows, matrix.columns
    if name == DOWNSAMPLE:
        values = downsampled(
            values, np.array(naming.ids)[rows], rows, columns, np.full(len(columns), round(depth * share))
        )
    return values, Transform(name, found.totals / share)


def _with_values(matrix: Oriented, found: ValueSummary, cohort: Cohort) -> tuple[list[str], Finding]:
    has_values = (found.observed if cohort.reading.get("scale") in (CENTRED, CALLS) else found.nonzero)[
        matrix.columns
    ] > 0
    if not has_values.any():
        raise matrix.error("has no sample with any values. Check that it is the right file.")
    names = np.array(matrix.samples, object)
    return names[has_values].tolist(), Finding("sample", "with no values", tuple(names[~has_values]))


def _find_copies(values: np.ndarray, cohort: Cohort) -> np.ndarray:
    """For each new sample, the cohort's sample at distance zero from it, or -1.

    Its values are copied, so that a sample of the cohort comes back as it was stored.
    """
    stored = cohort.expression.to_numpy()
    gap_rows, gap_columns = np.divmod(cohort.imputed, stored.shape[1])
    gap_counts = np.bincount(gap_columns, minlength=stored.shape[1])
    copies, ranges = np.full(values.shape[1], -1), np.ptp(stored, axis=1)
    for at, sample in enumerate(values.T):
        observed = np.flatnonzero(~np.isnan(sample))
        probes = observed[:: 1 + len(observed) // 16]
        alike = np.flatnonzero(_agree(stored[probes], sample[probes, None], ranges[probes, None]).all(axis=0))
        # If two stored samples match, prefer the one with more imputed values: it had this sample's gaps.
        for column in alike[np.argsort(-gap_counts[alike], kind="stable")] if len(observed) else ():
            same = _agree(stored[observed, column], sample[observed], ranges[observed]).all()
            if same and (len(alike) == 1 or np.isnan(sample[gap_rows[gap_columns == column]]).all()):
                copies[at] = column
                break
    return copies


def _agree(stored: np.ndarray, new: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """Where only float32 rounding, in a logarithm or in text, could part two values, and their gene varies far more."""
    return np.abs(stored - new) <= np.minimum(1e-6 + 1e-5 * np.abs(new), 1e-3 * ranges)


def _fill(values: np.ndarray, stored: np.ndarray, present: np.ndarray, copies: np.ndarray) -> None:
    known = copies >= 0
    values[:, known] = stored[:, copies[known]]
    if not np.isnan(values).any():
        return
    # Every sample lacks an absent gene, so there the prediction, which errs least, sets none apart.
    find_donors(stored, among=present).fill(values, exact=~present)


def _nearest_row(rows: np.ndarray, expected: np.ndarray, settled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of several rows under one ID, each sample's value nearest to its prediction; and where it has none.

    The highest mean, which chose the cohort's row, would here depend on the other samples in the file.
    """
    rows = np.sort(rows, axis=0)
    nearest = np.nan_to_num(np.abs(rows - expected), nan=np.inf).argmin(axis=0)
    chosen = np.take_along_axis(rows, nearest[None], axis=0)[0]
    return np.where(np.isnan(chosen) | settled, expected, chosen), np.isnan(chosen)


def _report_off_scale(
    samples: np.ndarray, off: np.ndarray, matrix: Oriented, found: ValueSummary, cohort: Cohort
) -> list[Finding]:
    """Where most samples are off the run's scale, the few that pass do so by luck, and the file is refused."""
    if off.mean() > 0.5:
        stored = cohort.expression.to_numpy()
        raise matrix.error(
            f"is not on the run's scale. It holds {found.scale} from {found.lowest:,.3g} to {found.highest:,.6g}, and "
            f"the run was made from {cohort.reading.get('scale', 'other values')}, which lie from {stored.min():,.3g} "
            f"to {stored.max():,.3g} as analysed. Process {examples(samples[off], 3)} as the run's samples were, "
            "or align a whole cohort from another platform (on the Validate page, or with --align)."
        )
    return reported(Finding("sample", "on another scale than the run's samples", tuple(samples[off])))


def _off_scale(values: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """The mask of new samples with a level or a spread unlike any in the cohort."""
    stored = stored[:, :: 1 + stored.shape[1] // 200].copy()
    off, gaps = np.zeros(values.shape[1], bool), np.isnan(values).T.copy()
    for _, alike in groupby(range(len(off)), lambda at: gaps[at].tobytes()):
        columns = list(alike)
        rows = np.flatnonzero(~gaps[columns[0]])
        rows = rows[:: 1 + len(rows) // 2000]
        if len(rows) >= _FEWEST_TO_JUDGE:
            levels, spreads = (cohort := stored[rows]).mean(axis=0), cohort.std(axis=0)
            off[columns] = [_is_off_scale(values[rows, at].astype(np.float64), levels, spreads) for at in columns]
    return off


def _is_off_scale(sample: np.ndarray, levels: np.ndarray, spreads: np.ndarray) -> bool:
    """Against the level and the spread that each of the cohort's samples has on the same genes."""
    margin = max(np.ptp(levels), 0.75 * np.median(spreads))
    # Where spreads differ widely, as in copy number, a nearly flat sample is an ordinary one.
    least = spreads.min() ** 2 / (1.5 * spreads.max() or 1)
    inside = levels.min() - margin <= sample.mean() <= levels.max() + margin
    return not (
        inside and (least <= sample.std() or spreads.max() > 2 * spreads.min()) and sample.std() <= 2.5 * spreads.max()
    )
