"""A pathway's principal components, with genes in units of the SD of whichever samples are the references."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy.linalg  # noqa: F401  (numba calls its LAPACK, whose threads can be limited only once it is loaded)

from pathtracer_core.compute.compiled import compiler
from pathtracer_core.curves.components import largest_first
from pathtracer_core.methods.groups import Groups

#: Components with an SD above the first are kept. If those are too few, they are made up from those above the second.
_AMPLE_SD, _LEAST_SD, _ENOUGH = 1.1, 0.25, 4


@dataclass(frozen=True)
class Space:
    #: Components by samples, float64.
    points: np.ndarray
    #: "loadings", "variance", and the "gene_spread" and "offset" that lead from a block to the points.
    model: dict[str, np.ndarray]


@dataclass(frozen=True)
class Centred:
    """What a pathway's spaces share."""

    #: Genes by samples, each gene less its mean.
    values: np.ndarray
    mean: np.ndarray
    #: The genes' Gram matrix, unless the samples' is smaller.
    gram: np.ndarray | None

    @classmethod
    def of(cls, block: np.ndarray) -> Self:
        mean = block.mean(axis=1, dtype=np.float64)
        values = block - mean[:, None]
        return cls(values, mean, values @ values.T if len(values) <= values.shape[1] else None)

    def rounded(self) -> "Centred":
        """In float32, which decomposes twice as fast."""
        gram = None if self.gram is None else self.gram.astype(np.float32)
        return Centred(self.values.astype(np.float32), self.mean, gram)

    def space(self, groups: Groups) -> Space:
        spread, total, squares, vectors = self._decomposed(groups)
        if self.gram is None:
            vectors = vectors @ self.values.T / spread / np.sqrt(squares)[:, None]
        loadings, squares = largest_first(squares, vectors.T.copy(), len(squares))
        weights = loadings / spread[:, None]
        model = {"loadings": loadings, "variance": squares / max(total, 1e-300), "gene_spread": spread}
        return Space(weights.T @ self.values, model | {"offset": self.mean @ weights})

    def points(self, groups: Groups) -> np.ndarray:
        """Those of `space`, but for the components' order and signs, which do not shape a curve."""
        spread, _, squares, vectors = self._decomposed(groups)
        points = vectors * np.sqrt(squares)[:, None] if self.gram is None else vectors / spread @ self.values
        return np.asarray(points, np.float64)

    def _decomposed(self, groups: Groups) -> tuple[np.ndarray, float, np.ndarray, np.ndarray]:
        """The genes' SDs, the total sum of squares, and the eigenpairs of the components that are kept."""
        among = self.values.compress(groups.references, axis=1)
        spread = np.maximum(among.std(axis=1, ddof=min(groups.n_references - 1, 1)), groups.settings.min_sd)
        if self.gram is None:
            scaled = self.values / spread[:, None]
            gram = scaled.T @ scaled
        else:
            gram = self.gram / spread / spread[:, None]
        squares, vectors = _eigenpairs(gram)
        first = len(squares) - _n_components(self.values.shape[1], squares)
        return spread, float(gram.trace()), squares[first:], vectors.T[first:]


@compiler()
def _eigenpairs(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """NumPy's own would work in float64 whatever it is given, and SciPy's would stop other threads with the GIL."""
    return np.linalg.eigh(gram)


def _n_components(n_samples: int, squares: np.ndarray) -> int:
    ample, fair = (int(np.count_nonzero(squares > sd**2 * (n_samples - 1))) for sd in (_AMPLE_SD, _LEAST_SD))
    return min(max(ample, _ENOUGH), fair, int(0.75 * n_samples))
