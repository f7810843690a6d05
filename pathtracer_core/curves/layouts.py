"""Points laid out for lanes. They come as float64, components by count.

As *rows*, a point's components lie side by side and are filled up to whole lanes. In *tiles*, as many points as there
are lanes lie side by side: tiles by components by points.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import Lanes, filled, fused, load, load_as, store, total, width


@kernel
def take(points: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """points[:, chosen], C-ordered."""
    taken = np.empty((len(points), len(chosen)))
    for c in range(len(points)):
        for i in range(len(chosen)):
            taken[c, i] = points[c, chosen[i]]
    return taken


@kernel
def as_rows(points: np.ndarray) -> np.ndarray:
    return rows_with_room(points, len(points))


@kernel
def rows_with_room(points: np.ndarray, n_components: int) -> np.ndarray:
    """Rows that could hold this many components, filled up with zeros."""
    rows = np.zeros((points.shape[1], -(-n_components // width(points)) * width(points)))
    for c in range(len(points)):
        for i in range(len(rows)):
            rows[i, c] = points[c, i]
    return rows


@kernel
def from_rows(rows: np.ndarray, dimension: int) -> np.ndarray:
    points = np.empty((dimension, len(rows)))
    for c in range(dimension):
        for i in range(len(rows)):
            points[c, i] = rows[i, c]
    return points


@inlined
def product_from(rows: np.ndarray, origin: int, a: int, b: int) -> float:
    """The dot product of the steps from one row to two others."""
    products, length = filled(rows, 0), rows.shape[1]
    for c in range(0, length, width(rows)):
        start = load(rows, origin * length + c)
        products = fused(load(rows, a * length + c) - start, load(rows, b * length + c) - start, products)
    return total(products)


@kernel
def tiled(points: np.ndarray, dtype: type) -> np.ndarray:
    """The last tile is filled up with the last point."""
    n, lanes = points.shape[1], width(np.empty(0, dtype))
    tiles = np.empty((-(-n // lanes), len(points), lanes), dtype)
    for tile in range(n // lanes):
        for c in range(len(points)):
            store(tiles, (tile * len(points) + c) * lanes, load_as(tiles, points, c * n + tile * lanes))
    for c in range(len(points)):
        for i in range(lanes):
            tiles[-1, c, i] = points[c, min((len(tiles) - 1) * lanes + i, n - 1)]
    return tiles


@inlined
def squared_distances(tiles: np.ndarray, tile: int, place: np.ndarray) -> Lanes:
    squares = filled(tiles, 0)
    for c in range(tiles.shape[1]):
        offsets = load(tiles, (tile * tiles.shape[1] + c) * width(tiles)) - place[c]
        squares = fused(offsets, offsets, squares)
    return squares
