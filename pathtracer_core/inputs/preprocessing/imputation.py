"""Filling gaps by regression on the other samples, in a way that no order of rows or columns can change.

A prediction varies less than a measurement, and would set the samples with many gaps apart from the others. So each
gap also gets the residual that another sample has in that gene: stochastic regression imputation.
"""

import zlib
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from pathtracer_core.compute.parallel import run_batches
from pathtracer_core.compute.slices import row_slices
from pathtracer_core.inputs.preprocessing.moments import row_moments

#: Samples are regressed on this many of the most complete, over the most variable genes. This keeps the cost linear.
_MOST_DONORS, _MOST_GENES = 128, 2000
_SAMPLES_PER_BATCH = 16


@dataclass(frozen=True, eq=False)
class Donors:
    """The samples that others are regressed on."""

    columns: np.ndarray
    #: For each gene: its mean, SD, lowest and highest value.
    means: np.ndarray
    spreads: np.ndarray
    lowest: np.ndarray
    highest: np.ndarray
    #: Genes by donors, standardised, with 0 for a gap.
    values: np.ndarray
    #: The genes that the regressions are fitted on, those rows of `values`, and the donors' cross-products over them.
    fitted: np.ndarray
    predictors: np.ndarray
    products: np.ndarray
    #: For each gene: what is left of each donor that has it after regression on the others, ascending; their number;
    #: and their mean square.
    residuals: np.ndarray
    counts: np.ndarray
    variances: np.ndarray

    def fill(self, values: np.ndarray, exact: np.ndarray | None = None, *, own: bool = False) -> None:
        """Genes by samples, in place; with `own`, the donors' matrix. The genes in the mask `exact` get no residual."""

        def fill_batch(start: int) -> None:
            batch = values[:, start : start + _SAMPLES_PER_BATCH]
            samples = batch.copy().T.copy()  # In `values`, one sample's lie too far apart to be read quickly.
            for at in np.flatnonzero(np.isnan(samples).any(axis=1)).tolist():
                self._fill_sample(samples[at], start + at if own else -1, exact)
            batch[:] = samples.T

        run_batches(fill_batch, range(0, values.shape[1], _SAMPLES_PER_BATCH), workers=2)

    def _fill_sample(self, sample: np.ndarray, column: int, exact: np.ndarray | None) -> None:
        rows = np.flatnonzero(np.isnan(sample))
        own = ((sample[self.fitted] - self.means[self.fitted]) / self.spreads[self.fitted]).astype(np.float64)
        seen = ~np.isnan(own)
        own[~seen] = 0
        weights = self._weights(own, seen, self.columns != column)
        # Samples of one batch lack the same genes, so the draw must depend on their values too.
        random = np.random.default_rng([len(rows), zlib.crc32(np.packbits(own[:64] > 0).data)])
        noise = self.residuals[rows, (random.random(len(rows)) * self.counts[rows]).astype(np.intp)]
        # As much of it as makes the filled values vary like the sample's own.
        lacking = np.sum((own**2 - (self.predictors @ weights) ** 2)[seen])
        noise *= np.sqrt(max(lacking, 0) / (self.variances[self.fitted[seen]].sum() or np.inf))
        filled = self.values[rows] @ weights + (noise if exact is None else noise * ~exact[rows])
        sample[rows] = np.clip(self.means[rows] + self.spreads[rows] * filled, self.lowest[rows], self.highest[rows])

    def _weights(self, own: np.ndarray, seen: np.ndarray, others: np.ndarray) -> np.ndarray:
        unseen, weights = self.predictors[~seen], np.zeros(len(self.columns))
        products = self.products - unseen.T @ unseen
        products = products if others.all() else products[others][:, others]
        weights[others] = np.linalg.solve(_bordered(products), np.append((own @ self.predictors)[others], 1))[:-1]
        return weights


def _bordered(products: np.ndarray) -> np.ndarray:
    """The equations of a ridge regression whose weights sum to 1, so that a gene's mean drops out."""
    count = len(products)
    system = np.ones((count + 1, count + 1))
    system[:count, :count] = products
    np.fill_diagonal(system, np.append(products.diagonal() + count, 0))
    return system


def find_donors(values: np.ndarray, among: np.ndarray | None = None) -> Donors:
    """The donors of a genes-by-samples matrix, to be fitted on genes from the mask `among`."""
    means, spread = row_moments(values, ddof=0).astype(np.float32)
    eligible = spread * (1 if among is None else among)
    fitted = np.sort(np.argsort(-eligible, kind="stable")[: min(_MOST_GENES, np.count_nonzero(eligible) or 1)])
    # Ties are broken by the values themselves, and never by a sample's name or place.
    compared = values[fitted[:: 1 + len(fitted) // 500]]
    order, gaps = np.lexsort(np.nan_to_num(compared[::-1])), np.isnan(compared).sum(axis=0)
    if len(order) > _MOST_DONORS:
        fuller = order[gaps[order] <= np.sort(gaps)[max(_MOST_DONORS, len(gaps) // 2)]]
        order = fuller[np.linspace(0, len(fuller) - 1, _MOST_DONORS).astype(np.intp)]
    spread[spread == 0] = 1
    standard = (values.take(order, axis=1).astype(np.float64) - means[:, None]) / spread[:, None]
    measured = ~np.isnan(standard)
    standard[~measured] = 0
    predictors = standard[fitted]
    with threadpool_limits(1):  # the sums of several threads would differ in their last bits
        products = predictors.T @ predictors
        inverse = np.linalg.inv(_bordered(products))[:-1, :-1]
        residuals = standard @ (inverse / np.diag(inverse))
    residuals[~measured] = np.nan
    residuals.sort()
    residuals[np.isnan(residuals)] = 0
    counts = measured.sum(axis=1)
    variances = (residuals**2).sum(axis=1) / np.maximum(counts, 1)
    lowest, highest = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
    return Donors(
        order, means, spread, lowest, highest, standard, fitted, predictors, products, residuals, counts, variances
    )


def impute(values: np.ndarray) -> np.ndarray:
    """Fill a C-ordered genes-by-samples matrix in place, and return the flat positions that were filled."""
    width = values.shape[1]
    gaps = np.concatenate(
        [np.flatnonzero(np.isnan(values[rows])) + rows.start * width for rows in row_slices(*values.shape)]
    )
    if len(gaps):
        find_donors(values).fill(values, own=True)
    return gaps.astype(np.int64, copy=False)
