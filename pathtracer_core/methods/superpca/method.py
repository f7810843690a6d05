"""SuperPCA (Chen et al. 2008, 2010): the first component of the genes that go most with an outcome."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pathtracer_core.methods.base import Fit, Method, Model, Skip, Study
from pathtracer_core.methods.lanczos import N_THRESHOLDS, refuse_oversized
from pathtracer_core.methods.superpca.calibration import calibrated_p, draw_null, permutation_p
from pathtracer_core.methods.superpca.selection import Outcome, Searches, ShuffledSearch
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.regression import fit_each, restrict

N_FOLDS = 5


@dataclass(frozen=True)
class Plan:
    """What all pathways share. The design's rows are sorted by outcome, so the order of columns plays no part."""

    study: Study
    outcome: Outcome
    #: Per row: a number shared by rows with the same outcome and covariates, and its fold.
    ties: np.ndarray
    folds: np.ndarray
    #: Per fold: the other rows.
    training: tuple[np.ndarray, ...]

    @property
    def design(self) -> Design:
        return self.outcome.null.design

    @property
    def min_genes(self) -> int:
        return self.study.settings.min_genes or METHOD.min_genes

    @cached_property
    def searches(self) -> Searches:
        return Searches.of(self.outcome, self.training, self.min_genes)


def prepare(study: Study) -> Plan:
    assert study.design is not None
    design = replace(study.design, interacting=())
    keys = np.column_stack([design.response, *([design.time] if design.time.size else []), design.covariates])
    ties = np.unique(keys, axis=0, return_inverse=True)[1]
    design = restrict(design, np.argsort(ties))
    # Stratified folds: each block of N_FOLDS samples, in order of outcome, is spread over them at random.
    deals = np.tile(np.arange(N_FOLDS), (-(-len(ties) // N_FOLDS), 1))
    folds = np.random.default_rng(study.settings.seed).permuted(deals, axis=1).ravel()[: len(ties)]
    numbers, folds = np.unique(folds, return_inverse=True)
    training = tuple(np.flatnonzero(folds != fold) for fold in range(len(numbers)))
    return Plan(study, Outcome.of(design), np.sort(ties), folds, training)


def fit(block: np.ndarray, plan: Plan) -> Fit:
    refuse_oversized(block)
    block = block.astype(np.float64)
    rows = _rows(block, plan)
    values = plan.outcome.adjust(block.take(rows, axis=1))
    if not values.any():
        raise Skip("with no gene that varies among the samples in the outcome model, beyond its covariates")
    loadings, z, statistic = plan.searches.best(values)
    scores, *by_fold = loadings @ block
    model = {"loadings": loadings[0, :, None].copy(), "standard": np.array(_standard(scores[rows]))}
    layers = transform(block, model)
    _cross_validate(layers["scores_cv"], by_fold, rows, plan)
    columns: dict[str, float | str] = {"n_selected": int(np.count_nonzero(loadings[0])), "z": z, "note": ""}
    if np.isinf(z):
        failure = fit_each(layers["scores"][None, rows], plan.outcome.null).notes[0]
        return Fit(layers, {**columns, "z": np.nan, "note": failure}, model)
    return Fit(layers, columns, model, _evidence(statistic, values, plan))


def finish(fits: Sequence[Fit], plan: Plan) -> dict[str, np.ndarray]:
    """A pathway whose model failed gets no p."""
    p, tested = np.full(len(fits), np.nan), [fit.evidence for fit in fits if fit.evidence]
    p[[bool(fit.evidence) for fit in fits]] = (
        [own["p"] for own in tested]
        if plan.study.settings.permutations
        else calibrated_p([float(own["statistic"]) for own in tested], [own["draws"] for own in tested])
    )
    return {"p": p}


def transform(block: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    """A new sample needs no cross-validation, so its `scores_cv` is just its score, standardised."""
    scores = model["loadings"][:, 0] @ block
    centre, spread = model["standard"]
    return {"scores": scores, "scores_cv": (scores - centre) / spread}


def _rows(block: np.ndarray, plan: Plan) -> np.ndarray:
    """The design's samples, with those of one outcome ordered by their values rather than by their columns."""
    rows = plan.design.rows
    signature = (np.cos(np.arange(len(block))) @ block).astype(np.float32)
    return rows[(plan.ties + np.arctan(signature[rows], dtype=float) / 4).argsort(kind="stable")]


def _standard(scores: np.ndarray) -> tuple[float, float]:
    """The centre and the spread."""
    centre = scores.sum() / len(scores)
    spread = math.sqrt(np.square(scores - centre).sum() / (len(scores) - 1))
    return centre, spread if spread > 1e-6 else 1.0


def _cross_validate(scores: np.ndarray, by_fold: Sequence[np.ndarray], rows: np.ndarray, plan: Plan) -> None:
    """Gives each fold the scores of a model that has not seen it. All of a patient's samples share a fold."""
    folds = np.full(len(scores), -1)
    folds[rows] = plan.folds
    if (patients := plan.study.patients) is not None:
        fold_of_patient = np.full(len(scores), -1)
        np.maximum.at(fold_of_patient, patients, folds)
        folds = np.where(folds < 0, fold_of_patient[patients], folds)
    for fold, (own, seen) in enumerate(zip(by_fold, plan.training, strict=True)):
        centre, spread = _standard(own[rows[seen]])
        np.copyto(scores, (own - centre) / spread, where=folds == fold)


def _evidence(statistic: float, values: np.ndarray, plan: Plan) -> dict[str, np.ndarray]:
    settings = plan.study.settings
    # Seeded by the pathway's own values: the same on any worker, and independent between pathways.
    seed = [settings.seed, zlib.crc32(np.packbits(values > 1e-4).tobytes())]
    search = ShuffledSearch(values, plan.outcome, plan.min_genes, seed)
    if settings.permutations:
        return {"p": np.array(permutation_p(statistic, search(settings.permutations)))}
    return {"statistic": np.array(statistic), "draws": draw_null(statistic, search)}


def _describe(settings: Settings) -> str:
    null = f"{settings.permutations:,} shuffles" if settings.permutations else "shuffles, with a fitted tail"
    return (
        "Each pathway was scored by supervised PCA (SuperPCA): the first principal component of the genes most "
        f"associated with the outcome, at the best of {N_THRESHOLDS} thresholds. Two-sided p-values came from "
        f"repeating that search on {null}; effect sizes came from {N_FOLDS}-fold cross-validated scores."
    )


METHOD = Method(
    title="SuperPCA",
    summary="Sums up each pathway by the genes that go most with your outcome. Needs survival or another outcome.",
    citation="Chen X, Wang L, Smith JD, Zhang B (2008). Supervised principal component analysis for gene set "
    "enrichment of microarray data with continuous or survival outcomes. Bioinformatics 24(21), 2474–2481.",
    describe=_describe,
    layers={"scores": "Score", "scores_cv": "Cross-validated score"},
    options=(),
    min_genes=5,
    supervised=True,
    selects_genes=True,
    prepare=prepare,
    fit=fit,
    finish=finish,
    transform=transform,
)
