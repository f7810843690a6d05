"""What the lead curve says of a pathway's shape, and the curve that leads a loop."""

from collections.abc import Mapping

import numpy as np

from pathtracer_core.curves.projection import arc_lengths
from pathtracer_core.curves.rings import fit_round, is_closed, start_at, turns_on
from pathtracer_core.methods.base import Model
from pathtracer_core.methods.groups import Groups
from pathtracer_core.methods.pathtracer import pts
from pathtracer_core.methods.placement import Placement, locate

SHAPES = ("loop", "fold", "two-sided", "open")
#: A pathway is a loop below this FDR. Failing that, it is a fold above this loop index, and failing that, two-sided
#: below this correlation of PTS with PDS.
LOOP_FDR, LOOP_INDEX, TWO_SIDED_R = 0.05, 0.25, 0.75
#: References are split if each outer third of the curve holds this share of them, and more than the middle third.
_LEAST_AT_AN_END = 0.1


def lead_columns(
    placement: Placement, layers: Mapping[str, np.ndarray], marks: np.ndarray, references: np.ndarray
) -> dict[str, float | str]:
    """The table's columns on the first curve, with the shape that the pathway has unless it is a loop."""
    r_pts_pds, loop_index = pts.loop_measures(layers["pts_lead"], placement.arcs[0], marks)
    return {
        "r_pts_pds": r_pts_pds,
        "loop_index": loop_index,
        "shape": "fold" if loop_index > LOOP_INDEX else "two-sided" if r_pts_pds < TWO_SIDED_R else "open",
        "references_split": references_split(layers["pds"][references]) and not is_closed(placement.vertices[0]),
    }


def references_split(pds: np.ndarray) -> bool:
    """Whether references with these PDS lie at both ends of a curve."""
    start, end = int(np.count_nonzero(pds < 1 / 3)), int(np.count_nonzero(pds > 2 / 3))
    return min(start, end) >= max(_LEAST_AT_AN_END * len(pds), len(pds) - start - end + 1, 2)


def loop_curve(points: np.ndarray, bend: np.ndarray, groups: Groups) -> Model:
    """The curve round the hole inside this bend, as the parts of a model that have a row for each curve."""
    vertices = fit_round(points, bend, groups.settings.degrees_of_freedom)
    if is_closed(vertices):
        placement = locate(points, _from_references(points, vertices, groups)[None])
        reference_points = placement.vertices[:, :, 0].copy()
        marks = np.array([[0, arc_lengths(placement.vertices[0])[-1], 0]])
    else:
        placement = locate(points, vertices[None])
        reference_points, marks = pts.measure(placement.projections, placement.arcs, groups.references, True)[1:3]
    _, largest = pts.straight_distances(placement.projections, reference_points)
    return {"vertices": placement.vertices, "reference_points": reference_points, "marks": marks, "largest": largest}


def _from_references(points: np.ndarray, ring: np.ndarray, groups: Groups) -> np.ndarray:
    """The ring from the references' circular mean, in the direction that reaches the other samples sooner."""
    turns = turns_on(points, ring)
    start = np.angle(np.exp(2j * np.pi * turns[groups.references]).sum()) / (2 * np.pi)
    return start_at(ring, start, 1 if ((turns[groups.others] - start) % 1).mean() <= 0.5 else -1)
