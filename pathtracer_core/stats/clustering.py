"""Hierarchical clustering for the heatmap."""

from dataclasses import dataclass

import numpy as np
from scipy.cluster import hierarchy

from pathtracer_core.errors import InputError, suggestion

LINKAGES = {"ward": "Ward", "average": "Average", "complete": "Complete"}
DISTANCES = {"euclidean": "Euclidean", "correlation": "Correlation"}
#: All distances between this many items take 64 MB. Beyond it, the tree is built on this many representatives.
MOST_EXACT = 4_000

_BLOCK = 256


@dataclass(frozen=True)
class Tree:
    """Leaf i from the left is drawn at position i. Of two branches, the one with the lower mean is on the left."""

    #: The items, from left to right.
    order: np.ndarray
    #: Per merge, lowest first: the positions and heights of its left and right branch, and its own height.
    branch_positions: np.ndarray
    branch_heights: np.ndarray
    heights: np.ndarray
    #: Per merge, the position of the first leaf of its right branch.
    boundaries: np.ndarray
    #: For the caption, if the tree is not exact.
    note: str = ""

    def cut(self, k: int) -> np.ndarray:
        """Each item's cluster, from 1 at the left to k, or to the number of items if that is less."""
        if k < 1:
            raise InputError(f"The number of clusters must be at least 1, not {k}.")
        edges = np.sort(self.boundaries[::-1][: k - 1])
        return 1 + np.searchsorted(edges, np.argsort(self.order), side="right")

    def segments(self, most: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Positions and heights of one line, broken by NaN, that draws all merges or the `most` highest."""
        top = slice(0 if most is None else max(len(self.heights) - most, 0), None)
        (left, right), (low_left, low_right) = self.branch_positions[top].T, self.branch_heights[top].T
        heights = self.heights[top]
        gaps = np.full(len(heights), np.nan)
        return (
            np.column_stack([left, left, right, right, gaps]).ravel(),
            np.column_stack([low_left, heights, heights, low_right, gaps]).ravel(),
        )


def cluster(values: np.ndarray, linkage: str = "ward", distance: str = "euclidean") -> Tree:
    """The tree of the rows; pass the transpose for the columns. A missing value is taken as its row's mean.

    Ward is R's ward.D2. Correlation is 1 - r, or for Ward, which needs a Euclidean distance, sqrt(2 (1 - r)).
    """
    for choice, known in (linkage, LINKAGES), (distance, DISTANCES):
        if choice not in known:
            raise InputError(f"'{choice}' is not a way to cluster. {suggestion(choice, known)}")
    values = np.asarray(values)
    means = np.concatenate([[], *(_filled(block).mean(axis=1) for block in _blocks(values))])
    if len(values) < 2:
        return _lay_out(np.empty((0, 4)), means)
    # Evenly spaced in their means, so that the choice does not depend on the order of the rows.
    ranks = np.linspace(0, len(values) - 1, min(len(values), MOST_EXACT)).round().astype(int)
    chosen = np.argsort(means, kind="stable")[ranks]
    points = _points(values[chosen], distance)
    centre = points.mean(axis=0)
    points -= centre  # Distances from products lose digits far from the origin.
    squares = _squared_distances(points)
    halved = distance == "correlation" and linkage != "ward"
    merges = hierarchy.linkage(np.divide(squares, 2, out=squares) if halved else np.sqrt(squares, out=squares), linkage)
    nearest = np.full(len(values), -1)
    if len(values) > len(chosen):
        nearest = _nearest(values, distance, points.astype(np.float32), centre)
    nearest[chosen] = -1
    note = f"The tree is built on {len(chosen):,} of {len(values):,}; each of the rest is placed beside the nearest."
    return _lay_out(_attach(merges, chosen, nearest), means, note if len(values) > len(chosen) else "")


def _blocks(values: np.ndarray) -> list[np.ndarray]:
    return [values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK)]


def _filled(values: np.ndarray) -> np.ndarray:
    values = np.array(values, float, order="C")
    if (missing := ~np.isfinite(values)).any():
        values[missing] = 0
        values += missing * (values.sum(axis=1) / np.maximum((~missing).sum(axis=1), 1))[:, None]
    return values


def _points(values: np.ndarray, distance: str) -> np.ndarray:
    """Rows between which the Euclidean distance is the one wanted."""
    points = _filled(values)
    if distance == "correlation":
        constant = np.ptp(points, axis=1) == 0
        points -= points.mean(axis=1, keepdims=True)
        # Centred rows are all at right angles to a row of ones, which so stands for 'correlated with nothing'.
        points[constant] = 1
        points /= np.sqrt(np.einsum("ij,ij->i", points, points))[:, None]
    return points


def _squared_distances(points: np.ndarray) -> np.ndarray:
    """The upper triangle, row by row."""
    n, lengths = len(points), np.einsum("ij,ij->i", points, points)
    squares, filled = np.empty(n * (n - 1) // 2), 0
    for start in range(0, n, _BLOCK):
        rows = slice(start, start + _BLOCK)
        block = lengths[rows, None] + lengths[start:] - 2 * (points[rows] @ points[start:].T)
        for at, row in enumerate(block):
            later = row[at + 1 :]
            squares[filled : filled + len(later)] = later
            filled += len(later)
    return np.maximum(squares, 0, out=squares)


def _nearest(values: np.ndarray, distance: str, points: np.ndarray, centre: np.ndarray) -> np.ndarray:
    halves = np.einsum("ij,ij->i", points, points) / 2
    centred = ((_points(block, distance) - centre).astype(np.float32) for block in _blocks(values))
    return np.concatenate([np.argmin(halves - block @ points.T, axis=1) for block in centred])


def _attach(merges: np.ndarray, chosen: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Merges of all items, from those of the chosen: each other item first joins its nearest, at height 0."""
    n, nodes, joins = len(nearest), chosen.copy(), []
    for item in np.flatnonzero(nearest >= 0):
        joins.append((nodes[nearest[item]], item, 0))
        nodes[nearest[item]] = n + len(joins) - 1
    nodes = np.append(nodes, n + len(joins) + np.arange(len(merges)))
    return np.vstack(
        [np.array(joins).reshape(-1, 3), np.column_stack([nodes[merges[:, :2].astype(int)], merges[:, 2]])]
    )


def _lay_out(merges: np.ndarray, means: np.ndarray, note: str = "") -> Tree:
    n, pairs = len(means), merges[:, :2].astype(int).tolist()
    sizes, sums = [1] * n, means.tolist()
    for pair in pairs:
        pair.sort(key=lambda node: sums[node] / sizes[node])
        sizes.append(sizes[pair[0]] + sizes[pair[1]])
        sums.append(sums[pair[0]] + sums[pair[1]])
    starts = [0] * len(sizes)
    for node, (left, right) in reversed(list(enumerate(pairs, n))):
        starts[left], starts[right] = starts[node], starts[node] + sizes[left]
    positions = [float(start) for start in starts[:n]]
    for left, right in pairs:
        positions.append((positions[left] + positions[right]) / 2)
    branches, heights = np.array(pairs, int).reshape(-1, 2), merges[:, 2]
    return Tree(
        order=np.argsort(starts[:n]),
        branch_positions=np.array(positions)[branches],
        branch_heights=np.append(np.zeros(n), heights)[branches],
        heights=heights,
        boundaries=np.array(starts, int)[branches[:, 1]],
        note=note,
    )
