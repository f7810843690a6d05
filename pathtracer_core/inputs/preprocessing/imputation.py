"""Filling gaps from the most similar samples, in a way that no order of rows or columns can change."""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.inputs.formats.matrix import row_slices

_NEIGHBOURS = 10
#: Samples are compared on the most variable genes, with the most complete samples. This keeps the cost linear.
_MOST_GENES = 500
_MOST_DONORS = 1000
#: Values are compared in whole steps of about this share of an SD. Sums of whole numbers are exact in any order.
_STEP = 1 / 256


@dataclass(frozen=True, eq=False)
class Donors:
    """The samples that lend their values, and the genes on which they are compared."""

    rows: np.ndarray
    columns: np.ndarray
    step: float
    #: Their values on those genes.
    values: np.ndarray

    def nearest(self, values: np.ndarray, own_columns: np.ndarray | None = None) -> np.ndarray:
        """For each column of `values`, which has the donors' genes as rows, its neighbours' columns."""
        theirs, they_have = self._steps(self.values)
        their_squares = theirs**2
        # In a small cohort, ten neighbours would reach across its groups.
        count = int(np.clip(len(self.columns) // 4, 1, _NEIGHBOURS))
        found = np.empty((values.shape[1], count), np.intp)
        for part in row_slices(values.shape[1], max(self.values.shape)):
            ours, we_have = self._steps(values[:, part])
            squares = (ours**2).T @ they_have + we_have.T @ their_squares - 2 * ours.T @ theirs
            shared = we_have.T @ they_have
            distances = np.divide(squares, shared, out=np.full(shared.shape, np.inf), where=shared > 0)
            if own_columns is not None:
                distances[own_columns[part, None] == self.columns] = np.nan
            found[part] = self.columns[np.argsort(distances, axis=1, kind="stable")[:, :count]]
        return found

    def _steps(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        present = ~np.isnan(values)
        return np.rint(np.where(present, values, 0).astype(np.float64) / self.step), present.astype(np.float64)


def spreads(values: np.ndarray) -> np.ndarray:
    """Each row's SD over the values it has. Every row must have one."""
    parts = [np.nanstd(values[rows].astype(np.float64), axis=1) for rows in row_slices(*values.shape)]
    return np.concatenate(parts).astype(np.float32)


def find_donors(values: np.ndarray, among: np.ndarray | None = None) -> Donors:
    """The donors of a genes-by-samples matrix, compared on genes from the mask `among`."""
    spread = spreads(values) * (1 if among is None else among)
    rows = np.sort(np.argsort(-spread, kind="stable")[: min(_MOST_GENES, np.count_nonzero(spread) or 1)])
    step = float(2 ** np.floor(np.log2(float(np.median(spread[rows])) * _STEP or 1)))
    compared = values[rows]
    # Ties are broken by the values themselves, and never by a sample's name or place.
    order = np.lexsort(np.nan_to_num(compared[::-1]))
    gaps = np.isnan(compared).sum(axis=0)
    if len(order) > _MOST_DONORS:
        fuller = order[gaps[order] <= np.sort(gaps)[max(_MOST_DONORS, len(gaps) // 2)]]
        order = fuller[np.linspace(0, len(fuller) - 1, _MOST_DONORS).astype(np.intp)]
    return Donors(rows, order, step, compared[:, order])


def neighbour_means(block: np.ndarray, rows: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """For each gap, given by its row and its sample's neighbours, their mean; if none has a value, the gene's."""
    lent = block.take(rows[:, None] * block.shape[1] + neighbours)
    present = ~np.isnan(lent)
    counts = present.sum(axis=1)
    means = np.where(present, lent, 0).sum(axis=1, dtype=np.float64) / np.maximum(counts, 1)
    if not counts.all():
        means[counts == 0] = np.nanmean(block.astype(np.float64), axis=1).take(rows[counts == 0])
    return means


def impute(values: np.ndarray) -> np.ndarray:
    """Fill a C-ordered genes-by-samples matrix in place, and return the flat positions that were filled."""
    parts = list(row_slices(*values.shape))
    gaps = [np.flatnonzero(np.isnan(values[rows])) for rows in parts]
    if not any(map(len, gaps)):
        return np.empty(0, np.int64)
    donors = find_donors(values)
    neighbours = donors.nearest(values[donors.rows], np.arange(values.shape[1]))
    for part, flat in zip(parts, gaps, strict=True):
        rows, columns = np.divmod(flat, values.shape[1])
        values[part][rows, columns] = neighbour_means(values[part], rows, neighbours[columns])
        flat += part.start * values.shape[1]
    return np.concatenate(gaps).astype(np.int64, copy=False)
