"""The nearest point on a polyline, for many points at once.

Points and vertices are float64, components by count. A *place* on a polyline is a segment's number plus the
fraction of the way along it.
"""

import numpy as np

from pathtracer_core.compiled import kernel

# Points are measured a tile at a time. A tile is one flat array with rows at constant offsets, which lets the
# compiler prove that rows do not overlap and so use vector instructions. Coordinates come last, in fours.
_TILE = 32
_BEST, _PLACE, _ALONG, _TOWARDS, _X0, _X1, _X2, _X3 = range(0, 8 * _TILE, _TILE)
# A row of the segment table holds these, then each coordinate of the unit direction and of -2 x the start.
_LENGTH, _PER_LENGTH, _START_ALONG, _START_SQUARED, _HEAD = range(5)
#: Up to this many segments, measuring them all is quicker than ruling some out.
_FEW_SEGMENTS = 96
_FAR = 1e300


@kernel
def project(points: np.ndarray, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest place on the polyline, and its squared distance from there."""
    n, n_segments = points.shape[1], vertices.shape[1] - 1
    table = _segment_table(vertices)
    tile = np.zeros(_X0 + (table.shape[1] - _HEAD) // 2 * _TILE)
    places, squares = np.zeros(n), np.full(n, _FAR)
    if n_segments <= _FEW_SEGMENTS:
        edges, counts, candidates = np.zeros(2, np.int64), np.full(1, n), np.empty((1, n), np.uint32)
        edges[1] = n_segments
        for i in range(n):
            candidates[0, i] = i
    else:
        edges = _block_edges(table)
        counts, candidates = _candidates(points, vertices, edges, tile)
    for block in range(len(counts)):
        for start in range(0, counts[block], _TILE):
            chosen = candidates[block, start : min(start + _TILE, counts[block])]
            _load(tile, points, chosen)
            _search(tile, table, edges[block], edges[block + 1])
            for i in range(len(chosen)):
                point, nearer = chosen[i], tile[_BEST + i] < squares[chosen[i]]
                places[point] = tile[_PLACE + i] if nearer else places[point]
                squares[point] = min(tile[_BEST + i], squares[point])
    for component in range(len(points)):
        for i in range(n):
            squares[i] += points[component, i] ** 2
    return places, squares


@kernel
def interpolate(values: np.ndarray, places: np.ndarray, out: np.ndarray) -> None:
    """A quantity that is given at each vertex, at these places."""
    last = np.uint32(len(values) - 2)
    for i in range(len(places)):
        segment = min(np.uint32(places[i]), last)
        out[i] = values[segment] + (places[i] - segment) * (values[np.uint32(segment + 1)] - values[segment])


@kernel
def arc_lengths(vertices: np.ndarray) -> np.ndarray:
    """The distance along the polyline to each vertex."""
    arcs = np.zeros(vertices.shape[1])
    steps = arcs[1:]
    for component in range(len(vertices)):
        for i in range(len(steps)):
            steps[i] += (vertices[component, i + 1] - vertices[component, i]) ** 2
    for i in range(len(steps)):
        steps[i] = arcs[i] + np.sqrt(steps[i])
    return arcs


@kernel
def _segment_table(vertices: np.ndarray) -> np.ndarray:
    dimension, n_segments = len(vertices), vertices.shape[1] - 1
    table = np.zeros((n_segments, _HEAD + 8 * ((dimension + 3) // 4)))
    for segment in range(n_segments):
        squared = along = start_squared = 0.0
        for c in range(dimension):
            start = vertices[c, segment]
            step = vertices[c, segment + 1] - start
            squared, along, start_squared = squared + step**2, along + start * step, start_squared + start**2
        length = np.sqrt(squared)
        per_length = 1 / length if length > 0 else 0.0
        table[segment, _LENGTH], table[segment, _PER_LENGTH] = length, per_length
        table[segment, _START_ALONG], table[segment, _START_SQUARED] = along * per_length, start_squared
        for c in range(dimension):
            table[segment, _HEAD + 2 * c] = (vertices[c, segment + 1] - vertices[c, segment]) * per_length
            table[segment, _HEAD + 2 * c + 1] = -2 * vertices[c, segment]
    return table


@kernel
def _load(tile: np.ndarray, points: np.ndarray, chosen: np.ndarray) -> None:
    for component in range(len(points)):
        row = np.uint64(_X0 + component * _TILE)
        for i in range(len(chosen)):
            tile[row + np.uint64(i)] = points[component, chosen[i]]


@kernel
def _search(tile: np.ndarray, table: np.ndarray, first: int, last: int) -> None:
    """The tile's nearest places on these segments. Squared distances leave out |x|², which `project` adds."""
    for i in range(_TILE):
        tile[_BEST + i] = _FAR
    for segment in range(first, last):
        s = np.uint64(segment)
        if table.shape[1] > _HEAD + 8:
            _further_components(tile, table, s)
        length, per_length = table[s, _LENGTH], table[s, _PER_LENGTH]
        start_along, start_squared = table[s, _START_ALONG], table[s, _START_SQUARED]
        u0, u1, u2, u3 = table[s, _HEAD], table[s, _HEAD + 2], table[s, _HEAD + 4], table[s, _HEAD + 6]
        v0, v1, v2, v3 = table[s, _HEAD + 1], table[s, _HEAD + 3], table[s, _HEAD + 5], table[s, _HEAD + 7]
        for i in range(_TILE):
            x0, x1, x2, x3 = tile[_X0 + i], tile[_X1 + i], tile[_X2 + i], tile[_X3 + i]
            along = tile[_ALONG + i] - start_along + x0 * u0 + x1 * u1 + x2 * u2 + x3 * u3
            gap = tile[_TOWARDS + i] + start_squared + x0 * v0 + x1 * v1 + x2 * v2 + x3 * v3
            within = min(max(along, 0.0), length)
            gap += within * (within - 2 * along)
            best, place = tile[_BEST + i], tile[_PLACE + i]
            tile[_PLACE + i] = segment + within * per_length if gap < best else place
            tile[_BEST + i] = min(gap, best)


@kernel
def _further_components(tile: np.ndarray, table: np.ndarray, s: int) -> None:
    """What the components after the first four add to a segment's two dot products."""
    for i in range(_TILE):
        tile[_ALONG + i] = tile[_TOWARDS + i] = 0.0
    for group in range(1, (table.shape[1] - _HEAD) // 8):
        at, row = _HEAD + 8 * group, _X0 + 4 * _TILE * group
        u0, u1, u2, u3 = table[s, at], table[s, at + 2], table[s, at + 4], table[s, at + 6]
        v0, v1, v2, v3 = table[s, at + 1], table[s, at + 3], table[s, at + 5], table[s, at + 7]
        for i in range(_TILE):
            x0, x1 = tile[np.uint64(row + i)], tile[np.uint64(row + _TILE + i)]
            x2, x3 = tile[np.uint64(row + 2 * _TILE + i)], tile[np.uint64(row + 3 * _TILE + i)]
            tile[_ALONG + i] += x0 * u0 + x1 * u1 + x2 * u2 + x3 * u3
            tile[_TOWARDS + i] += x0 * v0 + x1 * v1 + x2 * v2 + x3 * v3


@kernel
def _block_edges(table: np.ndarray) -> np.ndarray:
    """Vertices that cut the polyline into blocks, each of few segments and short enough to be nearly straight."""
    n_segments, total = len(table), 1e-300
    for segment in range(n_segments):
        total += table[segment, _LENGTH]
    share = 1 / np.sqrt(n_segments)
    edges, count, used = np.zeros(n_segments + 1, np.int64), 1, 0.0
    for segment in range(n_segments):
        used += 0.6 / n_segments + 0.4 * table[segment, _LENGTH] / total
        if used >= share or segment == n_segments - 1:
            edges[count], count, used = segment + 1, count + 1, 0.0
    return edges[:count]


@kernel
def _chords(vertices: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table of each block's chord, and the furthest that the block strays from its chord."""
    corners = np.empty((len(vertices), len(edges)))
    for c in range(len(vertices)):
        for block in range(len(edges)):
            corners[c, block] = vertices[c, edges[block]]
    chords, slack = _segment_table(corners), np.empty(len(edges) - 1)
    for block in range(len(slack)):
        furthest = 0.0
        for vertex in range(edges[block] + 1, edges[block + 1]):
            along = squared = 0.0
            for c in range(len(vertices)):
                offset = vertices[c, vertex] - corners[c, block]
                along, squared = along + offset * chords[block, _HEAD + 2 * c], squared + offset**2
            within = min(max(along, 0.0), chords[block, _LENGTH])
            furthest = max(furthest, squared + within * (within - 2 * along))
        slack[block] = np.sqrt(furthest) + 1e-6  # covers rounding in the distances
    return chords, slack


@kernel
def _candidates(
    points: np.ndarray, vertices: np.ndarray, edges: np.ndarray, tile: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Per block, the points that may be nearest to it. A point's distance from a block is within `slack` of its
    distance from the block's chord."""
    n, n_blocks = points.shape[1], len(edges) - 1
    chords, slack = _chords(vertices, edges)
    counts, candidates = np.zeros(n_blocks, np.int64), np.empty((n_blocks, n + 1), np.uint32)
    chosen, own = np.empty(_TILE, np.uint32), np.empty(_TILE)
    at_least, at_most = np.empty((n_blocks, _TILE)), np.empty(_TILE)
    for start in range(0, n, _TILE):
        for i in range(_TILE):
            chosen[i], own[i], at_most[i] = min(start + i, n - 1), 0.0, _FAR
        _load(tile, points, chosen)
        for c in range(len(points)):
            for i in range(_TILE):
                own[i] += tile[np.uint64(_X0 + c * _TILE + i)] ** 2
        for block in range(n_blocks):
            _search(tile, chords, block, block + 1)
            give = slack[block]
            for i in range(len(own)):
                distance = np.sqrt(max(tile[_BEST + i] + own[i], 0.0))
                at_least[block, i], at_most[i] = distance - give, min(at_most[i], distance + give)
        for block in range(n_blocks):
            hits = 0
            for i in range(len(own)):
                hits += at_least[block, i] <= at_most[i]
            if hits:
                count = np.uint64(counts[block])
                for i in range(min(_TILE, n - start)):
                    candidates[block, count] = start + i
                    count += np.uint64(at_least[block, i] <= at_most[i])
                counts[block] = count
    return counts, candidates
