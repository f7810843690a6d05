"""Points' places on a polyline.

Points and vertices are float64, components by count. A *place* on a polyline is a segment's number plus the
fraction of the way along it.
"""

import numpy as np

from pathtracer_core.compute.compiled import kernel
from pathtracer_core.curves.layouts import as_rows, tiled
from pathtracer_core.curves.search import nearest_places


@kernel
def project(points: np.ndarray, vertices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's nearest place on the polyline, and its squared distance from there."""
    n = points.shape[1]
    places, squares = nearest_places(tiled(points, np.float64), as_rows(vertices))
    return places[:n], squares[:n]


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
