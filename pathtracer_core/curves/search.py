"""The nearest point on a polyline, for a tile of points at a time. Vertices are rows.

Within a search, a *gap* is half of a squared distance, less half of the point's squared norm.
"""

import numpy as np

from pathtracer_core.compute.compiled import inlined, kernel
from pathtracer_core.compute.lanes import Lanes, count_less, filled, fused, load, sqrt, store, total, where_less, width
from pathtracer_core.curves.layouts import product_from, squared_distances

# A row of the table describes a vertex and the segment that ends there: half the vertex's squared norm, half the
# segment's squared length, -1/2 over that, and the value at the segment's start and its rise.
_NORM, _LENGTH, _PER_LENGTH, _VALUE, _RISE, _COLUMNS = range(6)
#: Up to this many segments, measuring them all is quicker than ruling some out.
_FEW_SEGMENTS = 64
_FAR = 1e30


@kernel
def nearest_places(tiles: np.ndarray, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest place, and its squared distance from there.

    A long polyline is cut into blocks, and only those near a tile are searched. A point's distance from a block is
    within the block's *slack* of its distance from the block's chord.
    """
    table, lanes = _table(vertices, np.float64), width(tiles)
    edges = _block_edges(table)
    for vertex in range(1, len(table)):
        table[vertex, _VALUE], table[vertex, _RISE] = vertex - 1, 1
    corners, n_blocks = np.empty((len(edges), vertices.shape[1])), len(edges) - 1
    for corner in range(len(edges)):
        for c in range(vertices.shape[1]):
            corners[corner, c] = vertices[edges[corner], c]
    chords, to_chords = _table(corners, np.float64), np.empty((len(edges), lanes))
    for block in range(n_blocks if n_blocks > 1 else 0):
        chords[block + 1, _VALUE], chords[block + 1, _RISE] = _slack(vertices, edges[block], edges[block + 1]), 0
    places, squares, origin = np.empty(len(tiles) * lanes), np.empty(len(tiles) * lanes), np.zeros(tiles.shape[1])
    for tile in range(len(tiles)):
        own, best, place = squared_distances(tiles, tile, origin), filled(tiles, _FAR), filled(tiles, 0)
        at_most, first = best, 0
        if n_blocks > 1:
            gap, slack = _search(tiles, tile, corners, chords, 0, n_blocks, best, place, to_chords)
            at_most = sqrt(max(fused(gap, 2, own), 0)) + slack
        for end in range(1, n_blocks + 2):
            if end <= n_blocks:
                reach = at_most + chords[end, _VALUE]
                if n_blocks == 1 or count_less(fused(load(to_chords, end * lanes), 2, own), reach * reach):
                    continue
            if first < end - 1:
                best, place = _search(tiles, tile, vertices, table, edges[first], edges[end - 1], best, place, None)
            first = end
        store(places, tile * lanes, place)
        store(squares, tile * lanes, fused(best, 2, own))
    return places, squares


@kernel
def nearest_arcs(tiles: np.ndarray, vertices: np.ndarray, arcs: np.ndarray, squares: np.ndarray) -> None:
    """For a short polyline, in the tiles' precision: fills in the distances along it, and the squared ones from it."""
    table, rough, origin = _table(vertices, tiles.dtype), vertices.astype(tiles.dtype), np.zeros(tiles.shape[1])
    for tile in range(len(tiles)):
        gap, arc = _search(tiles, tile, rough, table, 0, len(table) - 1, filled(tiles, _FAR), filled(tiles, 0), None)
        store(arcs, tile * width(tiles), arc)
        store(squares, tile * width(tiles), fused(gap, 2, squared_distances(tiles, tile, origin)))


@kernel
def _table(vertices: np.ndarray, dtype: type) -> np.ndarray:
    """Its values, which a search interpolates, are distances along the polyline."""
    table: np.ndarray = np.empty((len(vertices), _COLUMNS), dtype)
    arc = 0.0
    for vertex in range(len(vertices)):
        norm, squared = filled(vertices, 0), product_from(vertices, max(vertex - 1, 0), vertex, vertex)
        for c in range(0, vertices.shape[1], width(vertices)):
            coordinates = load(vertices, vertex * vertices.shape[1] + c)
            norm = fused(coordinates, coordinates, norm)
        table[vertex, _NORM], table[vertex, _LENGTH] = total(norm) / 2, squared / 2
        table[vertex, _PER_LENGTH] = -1 / max(squared, 1 / _FAR)
        table[vertex, _VALUE], table[vertex, _RISE], arc = arc, np.sqrt(squared), arc + np.sqrt(squared)
    return table


@inlined
def _search(
    tiles: np.ndarray,
    tile: int,
    vertices: np.ndarray,
    table: np.ndarray,
    first: int,
    last: int,
    best: Lanes,
    value: Lanes,
    gaps: np.ndarray | None,
) -> tuple[Lanes, Lanes]:
    """The least gap so far and the value there, after the segments between these vertices. `gaps` gets each one's."""
    dimension, lanes = tiles.shape[1], width(tiles)
    g0 = filled(tiles, table[first, _NORM])
    for c in range(dimension):
        g0 = fused(0 - load(tiles, (tile * dimension + c) * lanes), vertices[first, c], g0)
    for start in range(first, last, 4):  # four at once keep the processor busy; the last may come more than once
        v1, v2 = np.uint64(start + 1), np.uint64(min(start + 2, last))
        v3, v4 = np.uint64(min(start + 3, last)), np.uint64(min(start + 4, last))
        g1, g2 = filled(tiles, table[v1, _NORM]), filled(tiles, table[v2, _NORM])
        g3, g4 = filled(tiles, table[v3, _NORM]), filled(tiles, table[v4, _NORM])
        for c in range(dimension):
            x = 0 - load(tiles, (tile * dimension + c) * lanes)
            g1, g2 = fused(x, vertices[v1, c], g1), fused(x, vertices[v2, c], g2)
            g3, g4 = fused(x, vertices[v3, c], g3), fused(x, vertices[v4, c], g4)
        best, value = _segment(table, v1, g0, g1, best, value, gaps)
        if start + 2 <= last:
            best, value = _segment(table, v2, g1, g2, best, value, gaps)
        if start + 3 <= last:
            best, value = _segment(table, v3, g2, g3, best, value, gaps)
        if start + 4 <= last:
            best, value = _segment(table, v4, g3, g4, best, value, gaps)
        g0 = g4
    return best, value


@inlined
def _segment(
    table: np.ndarray, end: int, at_start: Lanes, at_end: Lanes, best: Lanes, value: Lanes, gaps: np.ndarray | None
) -> tuple[Lanes, Lanes]:
    """Along a segment, the gap is a parabola through those at its ends."""
    slope = at_end - at_start - table[end, _LENGTH]
    share = min(max(slope * table[end, _PER_LENGTH], 0), 1)
    gap = fused(fused(share, table[end, _LENGTH], slope), share, at_start)
    if gaps is not None:
        store(gaps, np.int64(end) * width(gaps), gap)
    return min(gap, best), where_less(gap, best, fused(share, table[end, _RISE], table[end, _VALUE]), value)


@kernel
def _block_edges(table: np.ndarray) -> np.ndarray:
    """Vertices that cut the polyline into blocks, each of few segments and short enough to be nearly straight."""
    n_segments, length = len(table) - 1, table[-1, _VALUE] + table[-1, _RISE] + 1e-300
    n_blocks = 1.5 * np.sqrt(n_segments) if n_segments > _FEW_SEGMENTS else 0.0
    per_segment, per_length = 0.6 * n_blocks / n_segments, 0.4 * n_blocks / length
    edges, count, used = np.zeros(n_segments + 1, np.uint32), 1, 0.0
    for vertex in range(1, n_segments + 1):
        used += per_segment + per_length * table[vertex, _RISE]
        if used >= 1 or vertex == n_segments:
            edges[count], count, used = vertex, count + 1, 0.0
    return edges[:count]


@inlined
def _slack(vertices: np.ndarray, first: int, last: int) -> float:
    """The furthest that the polyline between these vertices strays from their chord."""
    furthest, length = 0.0, product_from(vertices, first, last, last)
    per_length = 1 / (length + 1e-300)
    for vertex in range(first + 1, last):
        along = product_from(vertices, first, last, vertex)
        share = min(max(along * per_length, 0.0), 1.0)
        furthest = max(furthest, product_from(vertices, first, vertex, vertex) + share * (share * length - 2 * along))
    return np.sqrt(furthest) + 1e-6  # covers rounding in the distances
