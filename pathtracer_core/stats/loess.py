"""Local linear smoothing (LOESS) of many variables along one axis, which may be a circle."""

from dataclasses import dataclass

import numpy as np

_ANCHORS = 101
#: The least half-width of a window. Samples pile up at a curve's ends, where their neighbours alone span nothing.
_LEAST_REACH = 0.05


@dataclass(frozen=True)
class Loess:
    """Lines are fitted at some of the samples' own places and joined, so that nothing is extrapolated into a gap."""

    anchors: np.ndarray
    #: Anchors by samples: what each sample adds to each fitted value.
    weights: np.ndarray
    period: float | None

    def at(self, places: np.ndarray) -> np.ndarray:
        """Places by samples: the smooth at these places is this matrix times the samples' values."""
        return self.joining(places) @ self.weights

    def joining(self, places: np.ndarray) -> np.ndarray:
        """Places by anchors: linear interpolation."""
        units = np.eye(len(self.anchors))
        return np.column_stack([np.interp(places, self.anchors, unit, period=self.period) for unit in units])


def neighbours(n_samples: int) -> int:
    """The samples in a window: 11 of 24, 32 of 100 and 178 of 1,000, so that a larger cohort shows finer turns."""
    return int(np.ceil(n_samples**0.75))


def loess(places: np.ndarray, *, closed: bool = False) -> Loess:
    """`places` run from 0 to 1. If `closed`, 1 is 0 again."""
    places = places % 1 if closed else places
    anchors = np.unique(places[np.abs(places - np.linspace(0, 1, _ANCHORS)[:, None]).argmin(axis=1)])
    offsets = places - anchors[:, None]
    if closed:
        offsets -= offsets.round()
    last = neighbours(len(places)) - 1
    reach = np.maximum(np.partition(np.abs(offsets), last, axis=1)[:, [last]], _LEAST_REACH)
    near = 1 - np.minimum(np.abs(offsets) / reach, 1) ** 3
    weights = near * near * near
    weights /= weights.sum(axis=1, keepdims=True)
    centre = (weights * offsets).sum(axis=1, keepdims=True)
    spread = (weights * (offsets - centre) ** 2).sum(axis=1, keepdims=True)
    return Loess(anchors, weights * (1 - centre * (offsets - centre) / (spread + 1e-12)), 1.0 if closed else None)
