"""A result as a network: each theme is a disc of its pathways, placed near the themes that it shares genes with."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.downstream.map.results import MapResult
from pathtracer_core.runs.themes import gene_rows

#: A pathway is linked to so many of those that it is most like, if this share of their genes together is common.
_MOST_LINKS, LEAST_JACCARD = 3, 0.2
#: Lengths are in pixels of a plot of this size. Themes are placed on a grid, and fill this share of the plot.
_WIDTH, _HEIGHT, _CELL, _FILLED = 1200, 420, 8, 0.8
_MOST_LABELS, _LABEL_WIDTH, _LABEL_HEIGHT, _WIDEST_SPACING = 24, 140, 30, 22
_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))


@dataclass(frozen=True, eq=False)
class Network:
    #: The result's rows with `x` and `y`.
    nodes: pd.DataFrame
    #: Pairs of positions among the nodes.
    links: np.ndarray
    #: The themes that have room for their name: `title`, and `x` and `y` of the top of that room.
    labels: pd.DataFrame
    #: The distance between neighbours in a disc.
    spacing: float
    width: float
    height: float


def network(result: MapResult) -> Network:
    table, links = result.table, _links(result)
    theme = table["theme"].factorize()[0]
    sizes = np.bincount(theme)
    labelled = np.zeros(len(sizes), bool)
    labelled[np.argsort(np.arange(1, len(sizes) + 1) / sizes, kind="stable")[:_MOST_LABELS]] = True  # good and large
    spacing = _spacing(sizes, labelled)
    boxes, radii = _boxes(sizes, labelled, spacing), _radii(sizes, spacing)
    centres = _packed(boxes, theme[links]) + np.outer(labelled, [0, _LABEL_HEIGHT / 2])
    turn = table.groupby(theme).cumcount().to_numpy()  # a sunflower, with the best pathway at its heart
    offsets = 0.6 * spacing * np.sqrt(turn + 0.7 * (turn > 0)) * np.exp(1j * _GOLDEN_ANGLE * turn)
    nodes = table.assign(x=centres[theme, 0] + offsets.real, y=centres[theme, 1] + offsets.imag)
    labels = nodes.loc[turn == 0, ["title", "x"]].assign(y=centres[:, 1] - radii)
    width, height = np.maximum((centres + boxes * _CELL / 2).max(axis=0), (_WIDTH, _HEIGHT))
    return Network(nodes, links, labels[labelled], spacing, width, height)


def _links(result: MapResult) -> np.ndarray:
    from scipy import sparse

    sets = [gene_rows(result.run)[name] for name in result.table.index]
    sizes, genes = np.array([len(rows) for rows in sets]), np.concatenate(sets)
    members = sparse.csr_array((np.ones(len(genes), np.float32), genes, np.append(0, np.cumsum(sizes))))
    shared = (members @ members.T).toarray()
    jaccard = shared / (np.add.outer(sizes, sizes) - shared)
    np.fill_diagonal(jaccard, 0)
    nearest = np.argsort(-jaccard, axis=1, kind="stable")[:, :_MOST_LINKS]
    own, place = np.nonzero(np.take_along_axis(jaccard, nearest, axis=1) >= LEAST_JACCARD)
    return np.unique(np.sort(np.column_stack([own, nearest[own, place]])), axis=0)


def _radii(sizes: np.ndarray, spacing: float) -> np.ndarray:
    return spacing * (0.6 * np.sqrt(sizes - 1 + 0.7 * (sizes > 1)) + 0.5)


def _boxes(sizes: np.ndarray, labelled: np.ndarray, spacing: float) -> np.ndarray:
    """Each theme's width and height in cells, with a margin that sets it apart."""
    across = 2 * _radii(sizes, spacing) + 0.7 * spacing
    pixels = np.column_stack([np.maximum(across, labelled * _LABEL_WIDTH), across + labelled * _LABEL_HEIGHT])
    return np.ceil(pixels / _CELL).astype(int)


def _spacing(sizes: np.ndarray, labelled: np.ndarray) -> float:
    room = _FILLED * _WIDTH * _HEIGHT / _CELL**2
    return next(
        (wide for wide in range(_WIDEST_SPACING, 4, -1) if _boxes(sizes, labelled, wide).prod(1).sum() < room), 4
    )


def _packed(boxes: np.ndarray, links: np.ndarray) -> np.ndarray:
    """The boxes' centres in pixels. Largest first, each takes the free place nearest to those it is linked with."""
    plot = np.array([_WIDTH, _HEIGHT]) // _CELL
    ties = np.zeros((len(boxes), len(boxes)))
    np.add.at(ties, tuple(np.concatenate([links, links[:, ::-1]]).T), 1)
    taken, centres, placed = np.zeros(plot, int), np.zeros(boxes.shape), np.zeros(len(boxes))
    for box in np.argsort(-boxes.prod(axis=1), kind="stable"):
        while not len(free := _free_corners(taken, *boxes[box])):
            taken = np.pad(taken, ((0, 12), (0, 5)))
        pulls = ties[box] * placed
        wanted = (pulls @ centres + 0.2 * plot / 2) / (pulls.sum() + 0.2)
        corner = free[np.argmin((((free + boxes[box] / 2 - wanted) / plot) ** 2).sum(axis=1))]
        taken[tuple(map(slice, corner, corner + boxes[box]))] = 1
        centres[box], placed[box] = corner + boxes[box] / 2, 1
    return centres * _CELL


def _free_corners(taken: np.ndarray, width: int, height: int) -> np.ndarray:
    """Where a box of this size would cover no cell that is taken."""
    sums = np.zeros(np.add(taken.shape, 1), int)
    sums[1:, 1:] = taken.cumsum(axis=0).cumsum(axis=1)
    strips = sums[width:] - sums[:-width]
    return np.argwhere(strips[:, height:] == strips[:, :-height])
