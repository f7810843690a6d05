"""New samples brought onto a stored cohort's genes and scale. No sample's values depend on the others in its file."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.formats.matrix import row_slices
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.genes import GeneNames, name_genes, no_genes_match
from pathtracer_core.inputs.orientation import Oriented, orient
from pathtracer_core.inputs.preprocessing.imputation import find_donors, neighbour_means
from pathtracer_core.inputs.preprocessing.scale import (
    COUNTS,
    HIGHEST_LOG,
    UNLOGGED,
    Transform,
    ValueSummary,
    choose_transform,
    summarise,
)
from pathtracer_core.inputs.preprocessing.selection import columns_of, reported, samples_first
from pathtracer_core.settings import Settings

#: Two values agree if only float32 rounding, in a logarithm or in text, could part them.
_agree = partial(np.isclose, rtol=1e-5, atol=1e-6)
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
    known = {*genes, *cohort.origins.values()}
    matrix = orient(parse_matrix(expression, settings), settings, known=known)
    naming = name_genes(matrix, known, settings, cohort.reading.get("species", "human"))
    candidates = _candidate_rows(naming, cohort)
    if not candidates:
        raise no_genes_match(matrix.name, naming.ids, "the run", genes, settings)
    present = np.isin(np.arange(len(genes)), list(candidates))
    found = summarise(matrix.values, naming.total_rows)
    transform, findings = _stored_transform(matrix, found, cohort, present)
    samples, empty = _with_values(matrix, found, transform)
    columns = columns_of(matrix, samples)
    values = np.full((len(genes), len(samples)), np.nan, np.float32)
    single = {gene: rows[0] for gene, rows in candidates.items() if len(rows) == 1}
    values[list(single)] = transform.read_all(matrix.values, np.fromiter(single.values(), np.intp), columns)
    copies = _find_copies(values, cohort)
    findings += _check_scale(values, stored, copies >= 0, samples, matrix, found, cohort)
    missing = np.isnan(values)
    _fill(values, stored, present, copies)
    for gene in candidates.keys() - single.keys():
        rows = transform.read(matrix.values, np.array(candidates[gene]), columns)
        values[gene], missing[gene] = _nearest_row(rows, values[gene], copies >= 0)
    absent, gapped = tuple(genes[~present]), tuple(genes[present & missing.any(axis=1)])
    findings += reported(
        empty,
        Finding("gene", "of the run missing from the file, and filled from its nearest samples", absent, False),
        Finding("gene", "with gaps filled from the run's nearest samples", gapped, False),
    )
    frame = pd.DataFrame(values, genes, pd.Index(samples, name="sample"), copy=False)
    reading = {"orientation": matrix.orientation, "id_type": naming.id_type, "scale": found.scale}
    findings = [*findings, *matrix.findings, *naming.findings]
    return NewSamples(frame, absent, missing, samples_first(findings), {**reading, "transform": transform.name})


def _candidate_rows(naming: GeneNames, cohort: Cohort) -> Mapping[int, list[int]]:
    """For each of the cohort's genes that the file has, its rows: those with the very ID the cohort used, if any."""
    by_id, by_gene = defaultdict(list), defaultdict(list)
    for row, (name, gene) in enumerate(zip(naming.ids, naming.genes, strict=True)):
        by_id[name].append(row)
        by_gene[gene].append(row)
    rows = (by_id.get(cohort.origins.get(gene, gene)) or by_gene.get(gene) for gene in cohort.expression.index)
    return {at: found for at, found in enumerate(rows) if found}


def _stored_transform(
    matrix: Oriented, found: ValueSummary, cohort: Cohort, present: np.ndarray
) -> tuple[Transform, list[Finding]]:
    transform, findings = choose_transform(matrix, found, cohort.reading.get("transform", "none"))
    if transform.name != "log-cpm" or present.all():
        return transform, findings
    # A file with fewer genes has smaller totals, by about the share that those genes have in the cohort.
    per_million = np.exp2(cohort.expression.to_numpy()[~present]).mean(axis=1, dtype=np.float64) - 1
    return replace(transform, totals=transform.totals / max(1 - per_million.sum() / 1e6, 1e-6)), findings


def _with_values(matrix: Oriented, found: ValueSummary, transform: Transform) -> tuple[list[str], Finding]:
    has_values = (found.totals if transform.name == "log-cpm" else found.observed)[matrix.columns] > 0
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
    copies = np.full(values.shape[1], -1)
    for at, sample in enumerate(values.T):
        observed = np.flatnonzero(~np.isnan(sample))
        probes = observed[:: 1 + len(observed) // 16]
        alike = np.flatnonzero(_agree(stored[probes], sample[probes, None]).all(axis=0))
        # If two stored samples match, prefer the one with more imputed values: it had this sample's gaps.
        for column in alike[np.argsort(-gap_counts[alike], kind="stable")] if len(observed) else ():
            same = _agree(stored[observed, column], sample[observed]).all()
            if same and (len(alike) == 1 or np.isnan(sample[gap_rows[gap_columns == column]]).all()):
                copies[at] = column
                break
    return copies


def _fill(values: np.ndarray, stored: np.ndarray, present: np.ndarray, copies: np.ndarray) -> None:
    known = copies >= 0
    values[:, known] = stored[:, copies[known]]
    if not np.isnan(values).any():
        return
    donors = find_donors(stored, among=present)
    neighbours = donors.nearest(values[donors.rows])
    for part in row_slices(len(values), max(values.shape[1], stored.shape[1])):
        rows, columns = np.nonzero(np.isnan(values[part]))
        values[part][rows, columns] = neighbour_means(stored[part], rows, neighbours[columns])


def _nearest_row(rows: np.ndarray, expected: np.ndarray, settled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of several rows under one ID, each sample's value nearest to its neighbours'; and where it has none.

    The highest mean, which chose the cohort's row, would here depend on the other samples in the file.
    """
    rows = np.sort(rows, axis=0)
    nearest = np.nan_to_num(np.abs(rows - expected), nan=np.inf).argmin(axis=0)
    chosen = np.take_along_axis(rows, nearest[None], axis=0)[0]
    return np.where(np.isnan(chosen) | settled, expected, chosen), np.isnan(chosen)


def _check_scale(
    values: np.ndarray,
    stored: np.ndarray,
    known: np.ndarray,
    samples: list[str],
    matrix: Oriented,
    found: ValueSummary,
    cohort: Cohort,
) -> list[Finding]:
    """Refuse a file whose samples mostly have a level or a spread unlike any in the cohort."""
    rows = np.flatnonzero(~np.isnan(values).all(axis=1))
    rows = rows[:: 1 + len(rows) // 2000]
    ours, theirs = values[rows].astype(np.float64), stored[rows].astype(np.float64)
    off_scale = np.array(
        [not twin and _is_off_scale(sample, theirs) for sample, twin in zip(ours.T, known, strict=True)]
    )
    logged_twice = cohort.reading.get("scale") in (COUNTS, UNLOGGED) and found.highest <= HIGHEST_LOG
    if logged_twice and cohort.reading.get("transform") != "none" and len(rows) >= 100:
        off_scale |= ~known
    names = tuple(name for name, odd in zip(samples, off_scale, strict=True) if odd)
    if len(names) * 2 > len(samples):
        raise matrix.error(
            f"is not on the run's scale. It holds {found.scale} from {found.lowest:,.3g} to {found.highest:,.6g}, and "
            f"the run was made from {cohort.reading.get('scale', 'other values')}, which lie from {theirs.min():,.3g} "
            f"to {theirs.max():,.3g} as analysed. Process {examples(names, 3)} as the run's samples were."
        )
    return reported(Finding("sample", "on another scale than the run's samples, so read with care", names, False))


def _is_off_scale(sample: np.ndarray, cohort: np.ndarray) -> bool:
    observed = ~np.isnan(sample)
    if observed.sum() < _FEWEST_TO_JUDGE:
        return False
    if not observed.all():
        sample, cohort = sample[observed], cohort[observed]
    cohort = cohort[:, :: 1 + cohort.shape[1] // 200]
    levels, spreads = cohort.mean(axis=0), cohort.std(axis=0)
    margin = max(np.ptp(levels), 0.75 * np.median(spreads))
    # Where spreads differ widely, as in copy number, a nearly flat sample is an ordinary one.
    least = spreads.min() ** 2 / (1.5 * spreads.max() or 1)
    inside = levels.min() - margin <= sample.mean() <= levels.max() + margin
    return not (
        inside and (least <= sample.std() or spreads.max() > 2 * spreads.min()) and sample.std() <= 2.5 * spreads.max()
    )
