"""PathTracer (Nygård et al. 2019): the straight-line distance between two points on a principal curve."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pathtracer_core.curves.components import coordinates, top_components, total_squares
from pathtracer_core.curves.consensus import consensus_curves
from pathtracer_core.curves.fitting import fit_fine, thin
from pathtracer_core.curves.lead import put_lead_first
from pathtracer_core.curves.starts import start_through
from pathtracer_core.errors import InputError
from pathtracer_core.methods.base import Fit, Method, Model, Scaling, Skip, Study, Trace, standardise
from pathtracer_core.methods.groups import Groups
from pathtracer_core.methods.null import auc_within, least_p, other_references, paired_share, pathway_seed, pooled_p
from pathtracer_core.methods.pathtracer import pts
from pathtracer_core.methods.pathtracer.loop_test import Hole, find_hole, p_loop
from pathtracer_core.methods.pathtracer.shapes import LOOP_FDR, lead_columns, loop_curve
from pathtracer_core.methods.placement import STORED_STEPS, Placement, locate, plain, require_length, share_along
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.reference import rank_sum_within

COMPONENTS = 4
_TOLERANCE, _PUBLISHED_ROUNDS = 0.001, 10


@dataclass(frozen=True)
class _Variant:
    """What sets one fit apart from the other."""

    #: (points, groups) -> curves by components by vertices.
    curves: Callable[[np.ndarray, Groups], np.ndarray]
    #: Its curves ignore the labels. They must then be oriented by the references, need no refit for another
    #: reference group, and allow an exact permutation test.
    unlabelled: bool
    wording: str


def _consensus_curves(points: np.ndarray, groups: Groups) -> np.ndarray:
    return consensus_curves(points, groups.settings.degrees_of_freedom)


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


def scale(values: np.ndarray, study: Study) -> Scaling:
    scaling = standardise(values, study)
    if study.settings.gene_scaling == "sd":
        return scaling
    # The curves' tolerances suit values near 1, so all genes share one unit. It is 1 for any ordinary log values.
    unit = 1024.0 ** np.round(np.log2(scaling.spread.max()) / 10 - 0.2)
    return replace(scaling, spread=unit * np.sign(scaling.spread))


def fit(block: np.ndarray, groups: Groups) -> Fit:
    total = total_squares(block)
    if len(block) < 2 or not total > 0:
        raise Skip("with fewer than 2 genes that vary")
    loadings, squares = top_components(block, min(groups.settings.components or COMPONENTS, len(block)))
    points = coordinates(block, loadings)
    vertices = _VARIANTS[groups.settings.fit].curves(points, groups)
    hollowness = _hole(block, points, vertices, groups.settings).hollowness
    loop_test = np.array([hollowness, p_loop(hollowness, points.shape[1], squares, groups.settings)])
    model = {"loadings": loadings, "variance": squares / total, "vertices": vertices, "loop_test": loop_test}
    return _measure(points, model, groups)


def rescore(block: np.ndarray, model: Model, groups: Groups) -> Fit:
    kept = {key: plain(model[key]) for key in ("loadings", "variance", "loop_test")}
    return _measure(
        coordinates(block, kept["loadings"]), {**kept, "vertices": model["vertices"][_averaged(model)]}, groups
    )


def _hole(block: np.ndarray, points: np.ndarray, vertices: np.ndarray, settings: Settings) -> Hole:
    """The loop test needs curves that ignore labels and order, so a fit that has none gets them for the test alone."""
    if _VARIANTS[settings.fit].unlabelled:
        return find_hole(block, points, lambda _: vertices)
    return find_hole(block, points, partial(consensus_curves, df=settings.degrees_of_freedom))


def _measure(points: np.ndarray, curves: Model, groups: Groups) -> Fit:
    """Everything that depends on the references, once the curves are there."""
    placement, orient = locate(points, curves["vertices"]), _VARIANTS[groups.settings.fit].unlabelled
    put_lead_first(placement.vertices, placement.projections, placement.arcs, placement.squares)
    on_curves = placement.projections, placement.arcs
    orders, reference_points, marks, distances, largest = pts.measure(*on_curves, groups.references, orient)
    require_length(marks[0])
    model = {**curves, "vertices": placement.vertices, "reference_points": reference_points, "marks": marks}
    largest_mean = pts.score_layers(distances, largest)[0].max(keepdims=True)
    model |= {"largest": largest, "largest_mean": largest_mean, "n_loop_curves": np.array([0])}
    layers = _layers(placement, distances, model)

    scores = layers["scores"].astype(np.float32)
    auc = auc_within(scores, groups.references, groups.tested, groups.edges)
    paired = paired_share(scores, groups.references, groups.pairs) if len(groups.pairs) else 0.0
    seed = pathway_seed(groups, len(curves["loadings"]), curves["variance"])
    n_draws = min(max(12_000 // len(scores), 10), 100)  # more where they are cheap
    masks = other_references(groups, points[0], n_draws, seed)
    draws = pts.draw_nulls(*on_curves, orders, orient, *masks, groups.tested, groups.edges, groups.pairs)
    columns = {"auc": auc, **lead_columns(placement, layers, marks[0], groups.references)}
    return Fit(layers, columns, model, {"observed": np.array([auc, paired]), "draws": draws})


def _averaged(model: Model) -> slice:
    """The curves that PTS is the mean of. A loop's own curve comes before them, and only leads."""
    return slice(int(model["n_loop_curves"][0]), None)


def _layers(placement: Placement, distances: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    averaged, largest = _averaged(model), plain(model["largest"])
    scores, low, high = pts.score_layers(distances[averaged], largest[averaged]) / model["largest_mean"][0]
    pds = share_along(placement.arcs[0], model["marks"][0])
    return {"scores": scores, "pds": pds, "pts_lead": distances[0] / largest[0], "pts_low": low, "pts_high": high}


def revise(fits: Mapping[str, Fit], block_of: Callable[[str], np.ndarray], groups: Groups) -> dict[str, Fit]:
    """Calls the loops, which takes every pathway's p, and gives them their lead curves."""
    hollowness, p = np.array([fit.model["loop_test"] for fit in fits.values()]).T
    fdr, revised = adjust(p), {}
    for i, (name, fit) in enumerate(fits.items()):
        test: dict[str, float | str] = {"hollowness": hollowness[i], "p_loop": p[i], "fdr_loop": fdr[i]}
        if fdr[i] < LOOP_FDR:
            test["shape"] = "loop"
            if _VARIANTS[groups.settings.fit].unlabelled:  # the published fit keeps R's curve and PDS
                fit = _led_by_loop(block_of(name), fit, groups)
        revised[name] = replace(fit, columns={**fit.columns, **test})
    return revised


def _led_by_loop(block: np.ndarray, fit: Fit, groups: Groups) -> Fit:
    points = coordinates(block, fit.model["loadings"])
    bend = _hole(block, points, fit.model["vertices"], groups.settings).bend
    curve = loop_curve(points, bend, groups)
    model = {**fit.model, **{key: np.concatenate([curve[key], fit.model[key]]) for key in curve}}
    model["n_loop_curves"] = np.array([1])
    _, placement, distances = _placed(block, model)
    layers = _layers(placement, distances, model)
    columns = {**fit.columns, **lead_columns(placement, layers, model["marks"][0], groups.references)}
    return Fit({name: values.astype(np.float32) for name, values in layers.items()}, columns, model, fit.evidence)


def finish(fits: Sequence[Fit], groups: Groups) -> dict[str, np.ndarray]:
    auc, paired = np.array([fit.evidence["observed"] for fit in fits]).T
    shuffled, swapped = np.concatenate([fit.evidence["draws"] for fit in fits], axis=1)
    columns = {"auc_chance": np.full(len(fits), shuffled.mean())}
    if _VARIANTS[groups.settings.fit].unlabelled:
        columns["p_reference"] = pooled_p(_arcsine(auc), _arcsine(shuffled), least_p(groups))
    else:
        scores = np.array([fit.layers["scores"] for fit in fits], np.float32)
        columns["p_reference"] = rank_sum_within(scores, groups.compared)[1]
    if len(groups.pairs):
        columns["p_paired"] = pooled_p(_arcsine(paired), _arcsine(swapped), 0.5 ** len(groups.pairs))
    return columns


def _arcsine(shares: np.ndarray) -> np.ndarray:
    """With few references the null is skewed against 1. On this scale a normal tail fits it."""
    return np.arcsin(np.clip(2 * shares - 1, -1, 1))


def _placed(block: np.ndarray, model: Model) -> tuple[np.ndarray, Placement, np.ndarray]:
    points = coordinates(block, plain(model["loadings"]))
    placement = locate(points, model["vertices"])
    return points, placement, pts.straight_distances(placement.projections, plain(model["reference_points"]))[0]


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
    genes = "standardised genes" if settings.gene_scaling == "sd" else "genes, centred but not scaled,"
    return (
        f"Each pathway's {genes} were reduced to {settings.components or COMPONENTS} principal components, "
        f"and a principal curve with {settings.degrees_of_freedom:g} degrees of freedom was fitted through the "
        "samples. The PathTracer score (PTS) is the straight-line distance from a sample's projection on the curve to "
        f"that of the median reference sample, divided by the largest. {_VARIANTS[settings.fit].wording}"
    )


METHOD = Method(
    title="PathTracer",
    summary="How far each sample's pathway has moved from a reference group, such as normal tissue.",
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
    options=("fit", "gene_scaling", "components", "degrees_of_freedom"),
    min_genes=10,
    components=COMPONENTS,
    needs_reference=True,
    one_sided=True,
    finds_loops=True,
    companion_layers=("pds",),
    range_layers=("pts_low", "pts_high"),
    scale=scale,
    prepare=prepare,
    fit=fit,
    revise=revise,
    finish=finish,
    transform=transform,
    trace=trace,
    can_rescore=lambda settings: _VARIANTS[settings.fit].unlabelled,
    rescore=rescore,
)
