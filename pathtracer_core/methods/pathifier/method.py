"""Pathifier (Drier, Sheffer and Domany 2013): the distance along a principal curve that starts at the references.

Its blocks are floored and centred on the references, but stay in the matrix's units. Each fit divides by the
references' SDs itself, because a refit under shuffled labels must apply the least SD to other samples.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.curves.components import coordinates
from pathtracer_core.curves.fitting import thin
from pathtracer_core.methods.base import Fit, Method, Model, Scaling, Skip, Study, Trace
from pathtracer_core.methods.groups import Groups
from pathtracer_core.methods.null import auc_within, least_p, other_references, paired_share, pathway_seed, pooled_p
from pathtracer_core.methods.pathifier.space import Centred, Space
from pathtracer_core.methods.pathifier.stability import draw_resamples, fit_between, places_between, prune
from pathtracer_core.methods.placement import STORED_STEPS, Placement, locate, plain, require_length, share_along
from pathtracer_core.settings import Settings
from pathtracer_core.stats.normal_range import without_each

_FEWEST_COMPONENTS = 3
#: Larger pathways reach higher AUCs by chance, so draws are pooled among pathways of like size, this many or more.
_DRAWS_PER_POOL = 300
#: From this many samples, refits under other labels use the coarse curve, whose null is then the same.
_MANY_SAMPLES = 200


@dataclass(frozen=True)
class Shared:
    """What every pathway's fit needs."""

    groups: Groups
    #: Rows of sample positions for the stability step; None without it.
    resamples: np.ndarray | None


def scale(values: np.ndarray, study: Study) -> Scaling:
    """The floor and the references' means. A gene with no variation above the floor is left out."""
    floor = study.settings.min_expression
    lowest = np.float32(-np.inf if floor is None else floor)
    centre = np.maximum(values[:, Groups.of(study).references], lowest).mean(axis=1, dtype=np.float64)
    varies = values.max(axis=1) > np.maximum(values.min(axis=1), lowest)
    return Scaling(centre, varies.astype(np.float64), floor)


def prepare(study: Study) -> Shared:
    groups = Groups.of(study)
    return Shared(groups, draw_resamples(groups) if study.settings.stabilise else None)


def fit(block: np.ndarray, shared: Shared) -> Fit:
    groups, centred = shared.groups, Centred.of(block)
    space = centred.space(groups)
    if len(space.points) < _FEWEST_COMPONENTS:
        raise Skip(f"with fewer than {_FEWEST_COMPONENTS} components that vary enough")
    vertices, positions = _curve(space.points, groups)
    evidence = _evidence(centred, space, positions, groups)
    kept, stability = np.arange(len(space.points)), {}
    if shared.resamples is not None:
        pruning = prune(space.points, groups, shared.resamples)
        kept, stability = pruning.kept, {"instability_before": pruning.before, "instability": pruning.after}
        vertices, _ = _curve(space.points[kept], groups)
    model, scores = _model(block, space, kept, vertices)
    auc = _auc(scores, groups)
    return Fit({"scores": scores}, {"auc": auc, "n_components": len(kept), **stability}, model, evidence)


def _curve(points: np.ndarray, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
    return fit_between(points, groups.references, groups.others, groups.settings.degrees_of_freedom)


def _model(block: np.ndarray, space: Space, kept: np.ndarray, vertices: np.ndarray) -> tuple[Model, np.ndarray]:
    """The model to store, and the samples' scores under it."""
    model = {key: space.model[key][..., kept] for key in ("loadings", "variance", "offset")}
    model |= {"gene_spread": space.model["gene_spread"], "component_numbers": kept + 1}
    # With hundreds of components, these two would outweigh the matrix. Scores are stored in float32 too.
    model["loadings"] = model["loadings"].astype(np.float32)
    model["vertices"] = thin(vertices, STORED_STEPS)[None].astype(np.float32)
    _, placement = _placed(block, model)
    first, last = placement.arcs[0].argmin(), placement.arcs[0].argmax()
    # Scores are measured from the first sample, which thus serves as the reference point.
    model |= {"marks": placement.arcs[0, [first, last, first]], "reference_point": placement.projections[0, :, first]}
    require_length(model["marks"])
    stored = {key: np.array(array, order="C") for key, array in model.items()}
    return stored, share_along(placement.arcs[0], model["marks"])


def _evidence(centred: Centred, space: Space, positions: np.ndarray, groups: Groups) -> dict[str, np.ndarray]:
    """The unpruned curve's statistics, and draws of each with every step redone under other labels."""
    seed = pathway_seed(groups, len(centred.values), space.model["variance"])
    n_draws = min(max(500 // len(positions), 3), 10)
    shuffles, swaps = (
        [_relabelled(groups, references) for references in masks]
        for masks in other_references(groups, space.points[0], n_draws, seed)
    )
    refit = _refitter(centred)
    aucs = [_auc(refit(shuffle), shuffle) for shuffle in shuffles]
    evidence = {"auc": np.array([_auc(positions, groups), *aucs])}
    if swaps:
        shares = [paired_share(refit(swap), swap.references, groups.pairs) for swap in swaps]
        evidence["paired"] = np.array([paired_share(positions, groups.references, groups.pairs), *shares])
    return evidence


def _auc(scores: np.ndarray, groups: Groups) -> float:
    return auc_within(scores, groups.references, groups.tested, groups.edges)


def _relabelled(groups: Groups, references: np.ndarray) -> Groups:
    return replace(groups, references=references, others=(groups.references | groups.others) & ~references)


def _refitter(centred: Centred) -> Callable[[Groups], np.ndarray]:
    """From groups to values that rank the samples along their curve."""
    if centred.values.shape[1] < _MANY_SAMPLES:
        return lambda groups: _curve(centred.points(groups), groups)[1]
    rounded = centred.rounded()
    return lambda groups: places_between(rounded.points(groups), groups)


def finish(fits: Sequence[Fit], shared: Shared) -> dict[str, np.ndarray]:
    groups = shared.groups
    p_reference, chance = _against_like_pathways(fits, "auc", least_p(groups))
    columns = {"auc_chance": chance, "p_reference": p_reference}
    if len(groups.pairs):
        columns["p_paired"], _ = _against_like_pathways(fits, "paired", 0.5 ** len(groups.pairs))
    return columns


def _against_like_pathways(fits: Sequence[Fit], statistic: str, least: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pathway's p and the null's mean. A row of evidence is the observed value, then the draws."""
    rows = np.array([fit.evidence[statistic] for fit in fits])
    by_size = np.lexsort((rows[:, 1], np.array([len(fit.model["loadings"]) for fit in fits])))
    p, chance = np.empty((2, len(fits)))
    for pool in np.array_split(by_size, max(rows[:, 1:].size // _DRAWS_PER_POOL, 1)):
        draws = rows[pool, 1:].ravel()
        p[pool], chance[pool] = pooled_p(rows[pool, 0], draws, least), draws.mean()
    return p, chance


def _placed(block: np.ndarray, model: Model) -> tuple[np.ndarray, Placement]:
    points = coordinates(block, plain(model["loadings"] / model["gene_spread"][:, None]))
    points -= model["offset"][:, None]
    return points, locate(points, model["vertices"])


def transform(block: np.ndarray, model: Model) -> Mapping[str, np.ndarray]:
    _, placement = _placed(block, model)
    return {"scores": share_along(placement.arcs[0], model["marks"]), "distance": placement.distance}


def score_left_out(block: np.ndarray, model: Model, settings: Settings) -> np.ndarray:
    """Each reference, standardised by the other references and placed on the curve as it is.

    A gene's SD counts twice, as it would in a refit: it divides the gene's values, and thereby sets its loading.
    """
    mean, sd = without_each(block)
    stretch = np.square(model["gene_spread"][:, None] / np.maximum(sd, settings.min_sd))
    return transform(np.ascontiguousarray((block - mean) * stretch, np.float32), model)["scores"]


def trace(block: np.ndarray, model: Model) -> Trace:
    points, placement = _placed(block, model)
    scores = share_along(placement.arcs[0], model["marks"])
    curve = placement.trace(0, model["marks"], model["reference_point"], scores)
    return Trace(points.T, np.array(model["variance"]), np.array(model["component_numbers"]), (curve,))


def describe(settings: Settings) -> str:
    floor = "" if settings.min_expression is None else f"Values were raised to at least {settings.min_expression:g}. "
    pruned = " Components that made a curve unstable over 100 resamples were dropped." if settings.stabilise else ""
    return (
        f"{floor}Genes were standardised by the reference samples' mean and SD (at least {settings.min_sd:g}), and a "
        f"principal curve with {settings.degrees_of_freedom:g} degrees of freedom was fitted through each pathway's "
        "leading principal components, starting from the references. The Pathifier deregulation score is a sample's "
        f"distance along that curve, divided by the largest.{pruned} Groups were compared against refits under "
        "shuffled labels."
    )


METHOD = Method(
    title="Pathifier",
    summary="Distance along a curve that starts at the reference group. Choose it to compare with Pathifier studies.",
    citation="Drier Y, Sheffer M, Domany E. Pathway-based personalized analysis of cancer. PNAS 110, 6388-6393 (2013).",
    describe=describe,
    layers={"scores": "Pathifier PDS"},
    options=("degrees_of_freedom", "min_expression", "min_sd", "stabilise"),
    min_genes=10,
    needs_reference=True,
    scale=scale,
    prepare=prepare,
    fit=fit,
    finish=finish,
    transform=transform,
    score_left_out=score_left_out,
    trace=trace,
)
