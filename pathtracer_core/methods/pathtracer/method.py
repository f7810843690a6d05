"""PathTracer (Nygård et al. 2019): the straight-line distance between two points on a principal curve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from pathtracer_core.curves.components import coordinates, top_components, total_squares
from pathtracer_core.curves.fitting import fit_coarse, fit_fine, thin
from pathtracer_core.curves.lead import put_lead_first
from pathtracer_core.curves.starts import start_through, unlabelled_starts
from pathtracer_core.errors import InputError
from pathtracer_core.methods.base import Fit, Method, Model, Skip, Study, Trace
from pathtracer_core.methods.groups import Groups
from pathtracer_core.methods.null import auc_and_ties, least_p, paired_share, pathway_seed, pooled_p
from pathtracer_core.methods.pathtracer import pts
from pathtracer_core.methods.placement import STORED_STEPS, Placement, locate, plain, require_length, share_along
from pathtracer_core.settings import Settings
from pathtracer_core.stats.reference import rank_sum_p_of

COMPONENTS = 4
#: A curve is a loop above this index; failing that, it is two-sided below this correlation of PTS with PDS.
LOOP_INDEX, TWO_SIDED_R = 0.25, 0.75
_TOLERANCE, _PUBLISHED_ROUNDS = 0.001, 10
#: Further rounds only let curves drift: scores became less stable and separated the groups less well.
_CONSENSUS_ROUNDS = 6


@dataclass(frozen=True)
class _Variant:
    """What sets one fit apart from the other."""

    #: (points, groups) -> curves by components by vertices.
    curves: Callable[[np.ndarray, Groups], np.ndarray]
    #: Its curves ignore the labels. So they are turned to start near the references, they serve any reference
    #: group, and shuffled labels give a true null.
    unlabelled: bool
    wording: str


def _consensus_curves(points: np.ndarray, groups: Groups) -> np.ndarray:
    freedom = groups.settings.degrees_of_freedom
    return fit_coarse(points, unlabelled_starts(points), freedom, _TOLERANCE, _CONSENSUS_ROUNDS)


def _published_curve(points: np.ndarray, groups: Groups) -> np.ndarray:
    start = start_through(points, np.argsort(~groups.references, kind="stable").astype(np.uint32))
    vertices, _ = fit_fine(points, start, 0.0, groups.settings.degrees_of_freedom, _TOLERANCE, _PUBLISHED_ROUNDS)
    return thin(vertices, STORED_STEPS)[None]


_VARIANTS = {
    "consensus": _Variant(
        _consensus_curves,
        unlabelled=True,
        wording="Scores were averaged over curves from six starts that depend neither on labels nor on sample "
        "order, and groups were compared against shuffled labels with the reference point chosen afresh.",
    ),
    "published": _Variant(
        _published_curve,
        unlabelled=False,
        wording="One curve was fitted as in the authors' R code, starting through the samples in column order, and "
        "groups were compared by the Wilcoxon rank-sum test.",
    ),
}


def prepare(study: Study) -> Groups:
    if not 2 <= (study.settings.components or COMPONENTS) <= 10:
        raise InputError(
            f"PathTracer needs 2 to 10 components to bend a curve through, not {study.settings.components}.",
            setting="components",
        )
    return Groups.of(study)


def fit(block: np.ndarray, groups: Groups) -> Fit:
    total = total_squares(block)
    if len(block) < 2 or not total > 0:
        raise Skip("with fewer than 2 genes that vary")
    loadings, squares = top_components(block, min(groups.settings.components or COMPONENTS, len(block)))
    points = coordinates(block, loadings)
    vertices = _VARIANTS[groups.settings.fit].curves(points, groups)
    return _measure(points, {"loadings": loadings, "variance": squares / total, "vertices": vertices}, groups)


def rescore(block: np.ndarray, model: Model, groups: Groups) -> Fit:
    kept = {key: plain(model[key]) for key in ("loadings", "variance", "vertices")}
    return _measure(coordinates(block, kept["loadings"]), kept, groups)


def _measure(points: np.ndarray, curves: Model, groups: Groups) -> Fit:
    """Everything that depends on the references, once the curves are there."""
    placement, orient = locate(points, curves["vertices"]), _VARIANTS[groups.settings.fit].unlabelled
    put_lead_first(placement.vertices, placement.projections, placement.arcs, placement.squares)
    on_curves = placement.projections, placement.arcs, pts.orders_along(placement.arcs)
    reference_points, marks = pts.anchor(*on_curves, groups.references, orient)
    require_length(marks[0])
    distances = pts.straight_distances(placement.projections, reference_points)
    mean, largest = pts.consensus(distances)
    model = {**curves, "vertices": placement.vertices, "reference_points": reference_points, "marks": marks}
    model |= {"largest": largest, "largest_mean": mean.max(keepdims=True)}
    layers = _layers(placement, distances, model)

    auc, ties = auc_and_ties(layers["scores"], groups.references, groups.tested)
    paired = paired_share(mean, groups.references, groups.pairs) if len(groups.pairs) else 0.0
    seed = pathway_seed(groups, len(curves["loadings"]), curves["variance"])
    n_draws = min(max(12_000 // len(mean), 10), 100)  # cheap draws are taken freely
    draws = pts.draw_nulls(*on_curves, orient, points[0], groups.references, groups.tested, groups.pairs, n_draws, seed)
    r_pts_pds, loop_index = pts.loop_measures(layers["pts_lead"], placement.arcs[0], marks[0])
    columns = {"auc": auc, "r_pts_pds": r_pts_pds, "loop_index": loop_index, "shape": shape_of(loop_index, r_pts_pds)}
    return Fit(layers, columns, model, {"observed": np.array([auc, ties, paired]), "draws": draws})


def shape_of(loop_index: float, r_pts_pds: float) -> str:
    return "loop" if loop_index > LOOP_INDEX else "two-sided" if r_pts_pds < TWO_SIDED_R else "open"


def _layers(placement: Placement, distances: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    scores, lead, low, high = pts.score_layers(distances, plain(model["largest"]), float(model["largest_mean"][0]))
    pds = share_along(placement.arcs[0], model["marks"][0])
    return {"scores": scores, "pds": pds, "pts_lead": lead, "pts_low": low, "pts_high": high}


def finish(fits: Sequence[Fit], groups: Groups) -> dict[str, np.ndarray]:
    auc, ties, paired = np.array([fit.evidence["observed"] for fit in fits]).T
    shuffled, swapped = np.concatenate([fit.evidence["draws"] for fit in fits], axis=1)
    m, n = groups.n_references, groups.n_others
    columns = {"auc_chance": np.full(len(fits), shuffled.mean())}
    if _VARIANTS[groups.settings.fit].unlabelled:
        columns["p_reference"] = pooled_p(_arcsine(auc), _arcsine(shuffled), least_p(groups))
    else:
        columns["p_reference"] = rank_sum_p_of(auc * m * n, ties, m, n)
    if len(groups.pairs):
        columns["p_paired"] = pooled_p(_arcsine(paired), _arcsine(swapped), 0.5 ** len(groups.pairs))
    return columns


def _arcsine(shares: np.ndarray) -> np.ndarray:
    """With few references the null crowds against 1, and a normal tail would be too long. This spreads it out."""
    return np.arcsin(np.clip(2 * shares - 1, -1, 1))


def _placed(block: np.ndarray, model: Model) -> tuple[np.ndarray, Placement, np.ndarray]:
    points = coordinates(block, plain(model["loadings"]))
    placement = locate(points, model["vertices"])
    return points, placement, pts.straight_distances(placement.projections, plain(model["reference_points"]))


def transform(block: np.ndarray, model: Model) -> Mapping[str, np.ndarray]:
    _, placement, distances = _placed(block, model)
    return {**_layers(placement, distances, model), "distance": placement.distance}


def trace(block: np.ndarray, model: Model) -> Trace:
    points, placement, distances = _placed(block, model)
    curves = tuple(
        placement.trace(curve, marks, model["reference_points"][curve], distances[curve] / model["largest"][curve])
        for curve, marks in enumerate(model["marks"])
    )
    return Trace(points.T, np.array(model["variance"]), np.arange(1, len(points) + 1), curves)


def describe(settings: Settings) -> str:
    return (
        f"Each pathway's standardised genes were reduced to {settings.components or COMPONENTS} principal components, "
        f"and a principal curve with {settings.degrees_of_freedom:g} degrees of freedom was fitted through the "
        "samples. The PathTracer score (PTS) is the straight-line distance from a sample's projection on the curve to "
        f"that of the median reference sample, divided by the largest. {_VARIANTS[settings.fit].wording}"
    )


METHOD = Method(
    title="PathTracer",
    summary="How far each sample's pathway has moved from a reference group, such as normal tissue. Start here.",
    citation="Nygård S, Lingjærde OC, Caldas C, et al. PathTracer: high-sensitivity detection of differential "
    "pathway activity in tumours. Scientific Reports 9, 16332 (2019).",
    describe=describe,
    layers={
        "scores": "PTS",
        "pds": "PDS",
        "pts_lead": "Lead curve's PTS",
        "pts_low": "PTS, low",
        "pts_high": "PTS, high",
    },
    options=("fit", "components", "degrees_of_freedom"),
    min_genes=10,
    components=COMPONENTS,
    needs_reference=True,
    one_sided=True,
    finds_loops=True,
    companion_layers=("pds",),
    range_layers=("pts_low", "pts_high"),
    prepare=prepare,
    fit=fit,
    finish=finish,
    transform=transform,
    trace=trace,
    can_rescore=lambda settings: _VARIANTS[settings.fit].unlabelled,
    rescore=rescore,
)
