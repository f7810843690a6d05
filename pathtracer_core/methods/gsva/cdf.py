"""Each gene's distribution function over the run's samples, smoothed with a Gaussian kernel where they are few."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.compute.ordering import ascending, extent
from pathtracer_core.compute.parallel import run_batches
from pathtracer_core.inputs.copies import originals
from pathtracer_core.methods.steps import Context, Step

#: The kernel's bandwidth, in SDs of the gene.
BANDWIDTH = 0.25
#: Up to this many samples, every pair is summed. So few share their extreme values among many genes, whose order then
#: rests on digits that binning loses.
MOST_SUMMED = 100
#: From this many samples there is no kernel, as with kcdf="auto" in Bioconductor's GSVA.
FEWEST_UNSMOOTHED = 200

_GENES_PER_BATCH = 256


def _normal_cdf(reach: int, per_bandwidth: int) -> np.ndarray:
    points = np.arange(-reach * per_bandwidth, reach * per_bandwidth + 1) / per_bandwidth
    return np.array([math.erfc(-point / math.sqrt(2)) / 2 for point in points.tolist()])


#: Points to a bandwidth, in the table for pairs and in the grid for bins.
_FINE, _COARSE = 1000, 12


@dataclass(frozen=True)
class KernelCdf(Step):
    """The distributions are those of the run's own matrix, in which a sample that is there twice counts once."""

    kind = "kernel_cdf"
    #: The number of distinct samples. Without it every column counts, and there is a kernel however many they are.
    n_samples: np.ndarray | None = None

    @classmethod
    def fit(cls, values: np.ndarray, context: Context) -> Self:
        return cls(np.array([len(np.unique(originals(values)))]))

    @property
    def smoothed(self) -> bool:
        return self.n_samples is None or bool(self.n_samples[0] < FEWEST_UNSMOOTHED)

    @property
    def sentence(self) -> str:
        how = "with a Gaussian kernel" if self.smoothed else "by its empirical distribution function, with no kernel"
        return f"Each gene's distribution over the samples was estimated {how}."

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        own = context.own
        if self.n_samples is not None and self.n_samples[0] < own.shape[1]:
            own = own[:, np.unique(originals(own))]
        few = own.shape[1] <= MOST_SUMMED
        estimate, table = (_summed, _normal_cdf(10, _FINE)) if few else (_binned, _normal_cdf(5, _COARSE))
        result = np.empty(values.shape, np.float64 if few else np.float32)

        def fill(start: int) -> None:
            genes = slice(start, start + _GENES_PER_BATCH)
            known = own[genes] if self.smoothed else np.sort(own[genes])
            known, asked = (np.array(block, np.float64, order="C") for block in (known, values[genes]))
            if self.smoothed:
                result[genes] = estimate(known, asked, BANDWIDTH * known.std(axis=1, ddof=1), table)
            else:
                result[genes] = _empirical(known, asked)

        batches = range(0, len(values), _GENES_PER_BATCH)
        run_batches(fill, batches, workers=context.workers, progress=context.progress, stage="Ranking samples by gene")
        return result


@kernel
def _empirical(known: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """The share of each gene's known values, which ascend, that are no higher than each one asked for."""
    result, n = np.empty(asked.shape), known.shape[1]
    for gene in range(len(known)):
        below = 0
        for sample in ascending(asked[gene]):
            while below < n and known[gene, below] <= asked[gene, sample]:
                below += 1
            result[gene, sample] = below / n
    return result


@kernel
def _summed(known: np.ndarray, asked: np.ndarray, bandwidths: np.ndarray, table: np.ndarray) -> np.ndarray:
    result, middle = np.empty(asked.shape), len(table) // 2
    for gene in range(len(known)):
        scale = _FINE / bandwidths[gene]
        for sample in range(asked.shape[1]):
            total = 0.0
            for value in known[gene]:
                distance = min(max((asked[gene, sample] - value) * scale, -middle), middle)
                total += table[np.uint32(middle + int(distance))]
            result[gene, sample] = total / known.shape[1]
    return result


@kernel
def _binned(known: np.ndarray, asked: np.ndarray, bandwidths: np.ndarray, table: np.ndarray) -> np.ndarray:
    """Linear in the samples: each is shared between two points of a grid, which is smoothed and then interpolated."""
    result, reach = np.empty(asked.shape), len(table) // 2
    rises = np.empty(len(table))
    for i in range(len(table)):
        rises[i] = (table[i] - (table[i - 1] if i else 0.0)) / (table[-1] * known.shape[1])
    for gene in range(len(known)):
        low, high = extent(known[gene])
        scale = _COARSE / bandwidths[gene]
        counts = np.zeros(int((high - low) * scale) + 2)
        for value in known[gene]:
            place = (value - low) * scale
            below = np.uint32(place)
            counts[below] += 1 - (place - below)
            counts[below + np.uint32(1)] += place - below
        cdf = _accumulated(counts, rises)
        for sample in range(asked.shape[1]):
            place = min(max((asked[gene, sample] - low) * scale + reach, 0.0), len(cdf) - 2.0)
            below = np.uint32(place)
            result[gene, sample] = cdf[below] + (place - below) * (cdf[below + np.uint32(1)] - cdf[below])
    return result


@kernel
def _accumulated(counts: np.ndarray, rises: np.ndarray) -> np.ndarray:
    """The running sum of their convolution."""
    cdf = np.zeros(len(counts) + len(rises))
    for shift in range(len(rises)):
        window, rise = cdf[shift:], rises[shift]
        for i in range(len(counts)):
            window[i] += rise * counts[i]
    for i in range(1, len(cdf)):
        cdf[i] += cdf[i - 1]
    return cdf
