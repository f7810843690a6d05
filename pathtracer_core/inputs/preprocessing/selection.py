"""Which samples and genes go into the analysis. Everything short of copying and imputing the values."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import for_row_slices
from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.clinical.roles import with_sample_types
from pathtracer_core.inputs.columns import matching
from pathtracer_core.inputs.genes import GeneNames
from pathtracer_core.inputs.joining import join
from pathtracer_core.inputs.orientation import Oriented
from pathtracer_core.inputs.phenotype import RawPhenotype
from pathtracer_core.inputs.preprocessing.scale import Transform
from pathtracer_core.settings import Settings

FEWEST_SAMPLES = 3


def samples_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """One lost sample matters more than 600 constant genes, and so comes before them."""
    order = ["sample", "file", "gene", "pathway"]
    return tuple(sorted(dict.fromkeys(findings), key=lambda found: (order.index(found.kind), not found.left_out)))


@dataclass(frozen=True, eq=False)
class Samples:
    #: The phenotype of every sample that has one and has values; and of those that `subset` and `exclude` leave.
    available: pd.DataFrame
    phenotype: pd.DataFrame
    sample_column: str
    findings: tuple[Finding, ...]


def find_samples(
    matrix: Oriented, unusable: Sequence[Finding], traits: RawPhenotype | None, settings: Settings
) -> Samples:
    """The samples to use. Without a phenotype table, what the matrix itself says of them serves as one."""
    if traits is None:
        columns = {name: cells for name, cells in matrix.annotations.items() if name}
        ordered = {
            name: pd.Series(columns[name], dtype=pd.CategoricalDtype(list(dict.fromkeys(order)), ordered=True))
            for name, order in matrix.annotation_orders.items()
        }
        traits = RawPhenotype(matrix.name, columns, in_order=True, typed=ordered)
    joined = join(traits, matrix.samples, settings)
    available = with_sample_types(
        joined.table[~joined.table.index.isin([name for found in unusable for name in found.names])]
    )
    _check_enough(matrix, available.index.tolist())
    keep, chosen = chosen_samples(available, settings, gone=set(matrix.samples))
    lost = reported(Finding("sample", "not in the phenotype table", joined.unmatched), *unusable)
    return Samples(available, available[keep], joined.sample_column, (*lost, *chosen, *joined.findings))


def chosen_samples(
    table: pd.DataFrame, settings: Settings, gone: Collection[str] = ()
) -> tuple[np.ndarray, list[Finding]]:
    """The mask of rows that `subset` and `exclude` leave. Samples that are `gone` already may be excluded again."""
    for name in settings.exclude:
        if name not in table.index and name not in gone:
            raise InputError(
                f"There is no sample '{name}' to leave out. {suggestion(name, table.index)}", setting="exclude"
            )
    inside, excluded = matching(table, settings.subset, setting="subset"), table.index.isin(settings.exclude)
    findings = reported(
        Finding("sample", "on request", tuple(table.index[excluded])),
        Finding("sample", f"outside {' and '.join(settings.subset)}", tuple(table.index[~inside & ~excluded])),
    )
    keep = inside & ~excluded
    if findings and keep.sum() < FEWEST_SAMPLES:
        raise InputError(
            f"The choice of samples leaves {keep.sum()} of {len(keep):,}, and at least {FEWEST_SAMPLES} are needed.",
            setting="subset" if settings.subset else "exclude",
        )
    return keep, findings


def too_few(counts: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The mask of columns with no values, or with under a fifth as many as is typical of these columns."""
    return (counts == 0) | (counts < 0.2 * np.median(counts[columns]))


def empty_samples(matrix: Oriented, empty: np.ndarray) -> Finding:
    names = tuple(name for name, at in zip(matrix.samples, matrix.columns, strict=True) if empty[at])
    return Finding("sample", "with few or no values", names)


def _check_enough(matrix: Oriented, samples: Sequence[str]) -> None:
    if len(samples) < FEWEST_SAMPLES:
        count = f"{len(samples)} sample{'' if len(samples) == 1 else 's'}"
        which = (
            "" if len(samples) == len(matrix.samples) else f" (of {len(matrix.samples):,}) with values and a phenotype"
        )
        raise matrix.error(
            f"has only {count}{which}{': ' * bool(samples)}{examples(samples)}. Pathways are fitted across a cohort; "
            "to score a few samples, place them on an existing run."
        )


def columns_of(matrix: Oriented, samples: Iterable[str]) -> np.ndarray:
    places = dict(zip(matrix.samples, matrix.columns, strict=True))
    return np.array([places[name] for name in samples], np.intp)


@dataclass(frozen=True, eq=False)
class GeneFilter:
    """Which rows are too sparse or constant among the chosen samples."""

    gaps: np.ndarray
    sparse: np.ndarray
    constant: np.ndarray

    @property
    def usable(self) -> np.ndarray:
        return ~(self.sparse | self.constant)

    def findings(self, names: np.ndarray, among: np.ndarray, settings: Settings) -> list[Finding]:
        """What became of the rows in the mask `among`."""
        return reported(
            Finding(
                "gene", f"with over {settings.max_missing:g}% of values missing", _listed(names, among & self.sparse)
            ),
            Finding("gene", "with the same value in every sample", _listed(names, among & self.constant)),
        )


def _listed(names: np.ndarray, mask: np.ndarray) -> tuple[str, ...]:
    return tuple(sorted(set(names[mask])))


def filter_genes(values: np.ndarray, columns: np.ndarray, transform: Transform, settings: Settings) -> GeneFilter:
    gaps, varies = np.empty(len(values), np.int64), np.empty(len(values), bool)

    def judge(rows: slice) -> None:
        block = transform.read(values, rows, columns)
        missing = np.isnan(block)
        gaps[rows] = missing.sum(axis=1) if missing.any() else 0
        varies[rows] = np.fmax.reduce(block, axis=1) > np.fmin.reduce(block, axis=1)

    for_row_slices(judge, *values.shape)
    sparse = gaps * 100 > settings.max_missing * len(columns)
    return GeneFilter(gaps, sparse, ~varies & ~sparse)


def choose_rows(
    matrix: Oriented, naming: GeneNames, samples: Sequence[str], transform: Transform, settings: Settings
) -> tuple[Mapping[str, int], np.ndarray, list[Finding]]:
    """Each usable gene's row, sorted by gene, and the number of gaps in every row."""
    filtered = filter_genes(matrix.values, columns_of(matrix, samples), transform, settings)
    claims = defaultdict[str, list[int]](list)
    for row in np.flatnonzero(filtered.usable).tolist():
        claims[naming.genes[row]].append(row)
    claims.pop("", None)

    by_name = columns_of(matrix, sorted(samples))

    def rank(row: int) -> tuple[float, str, bytes]:
        """The mean decides. The rest only keeps a tie from depending on the order of the rows."""
        values = transform.read(matrix.values, slice(row, row + 1), by_name)[0]
        return float(np.sort(values[~np.isnan(values)]).mean(dtype=np.float64)), naming.ids[row], values.tobytes()

    rows = {gene: found[0] if len(found) == 1 else max(found, key=rank) for gene, found in sorted(claims.items())}
    genes = np.array(naming.genes, object)
    lost = np.array([bool(gene) and gene not in rows for gene in naming.genes])
    several = tuple(sorted(gene for gene, count in Counter(naming.genes).items() if count > 1 and gene in rows))
    findings = filtered.findings(genes, lost, settings)
    findings += reported(
        Finding("gene", "on several rows, of which the one with the highest mean was kept", several, False)
    )
    if not rows:
        causes = "; ".join(map(str, [*findings, *naming.findings][:3]))
        raise matrix.error(f"has no gene that can be used: {causes}.", "max_missing" if filtered.sparse.any() else None)
    return rows, filtered.gaps, findings
