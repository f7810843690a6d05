"""New samples on a stored run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import run_batches
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.inputs.new_samples import NewSamples, load_new_samples
from pathtracer_core.inputs.preprocessing.correction import corrected_like, uncorrected
from pathtracer_core.methods.steps import Context, apply_steps
from pathtracer_core.runs.cohorts import alignment
from pathtracer_core.runs.cohorts.identity import outcome_pairs, same_samples
from pathtracer_core.runs.cohorts.outcomes import frozen_tests, independent_design
from pathtracer_core.runs.direction import all_members
from pathtracer_core.runs.run import Run, member_rows
from pathtracer_core.runs.storage import load_run
from pathtracer_core.settings import Settings

#: A score is given only where the sample's own values carry at least this share of the pathway's loadings,
#: or as much as in some sample that the run itself scored.
LEAST_MEASURED = 0.5

#: Just over 1, so that rounding does not put a run's own farthest sample outside it.
_FAR = 1.001

_PATHWAYS_PER_BATCH = 32


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """New samples scored with a run's stored scaling, loadings and curves. Frames are pathways by samples."""

    #: The method's layers, missing where too little of the pathway was measured.
    layers: Mapping[str, pd.DataFrame]
    #: The share of each pathway's genes, by any squared loadings or weights, that were measured and not filled in.
    measured: pd.DataFrame
    #: Distance from the curve (for a linear method, from the components), as a multiple of the largest in the run.
    distance: pd.DataFrame
    #: The samples on the run's scale and genes, for `Run.trace`.
    expression: pd.DataFrame
    #: Shaped like `expression`: True where a value was filled in.
    filled: np.ndarray
    #: The run's genes that the file lacks.
    absent: tuple[str, ...]
    #: What was decided while reading, by name.
    reading: Mapping[str, str]
    findings: tuple[Finding, ...]
    main_layer: str
    #: A row for each new sample. It has no columns if nothing is known of them.
    phenotype: pd.DataFrame
    #: The samples that the run has too; and of those, the ones whose labels shaped its scores.
    own: tuple[str, ...]
    trained_on: tuple[str, ...]
    #: Each pathway's test against the new samples' outcome, if one was named.
    pathways: pd.DataFrame | None = None

    def __repr__(self) -> str:
        return "<Projection: {:,} pathways, {:,} samples>".format(*self.scores.shape)

    @property
    def scores(self) -> pd.DataFrame:
        """On the scale of the run's `scores`."""
        return self.layers[self.main_layer]

    @cached_property
    def far(self) -> pd.DataFrame:
        """Where a sample lies farther out than every sample of the run."""
        return self.distance > _FAR


def project(
    run: Run | str | Path,
    expression: Any,
    phenotype: Any = None,
    *,
    align: bool = False,
    like: Sequence[str] | str = (),
    workers: int | None = None,
    **settings: Any,
) -> Projection:
    """Score new samples (a file, or genes by samples) on a run or its folder. `settings` say how to read them.

    `align` first brings a whole cohort from another platform onto the scale of the run's comparable samples, which
    `like="COLUMN=VALUE"` narrows. With `survival=` or `outcome=`, the scores are tested against `phenotype`.
    """
    run = run if isinstance(run, Run) else load_run(run)
    chosen = Settings.from_mapping({"gene_ids": run.settings.gene_ids, **settings})
    if align:
        cohort = alignment.read_for(run, expression, phenotype, chosen)
        new, traits = alignment.align(run, cohort, [like] if isinstance(like, str) else like), cohort.phenotype
    elif like or chosen.transform != Settings.transform:
        raise InputError("Only an aligned cohort has a transform and like samples of its own.", setting="align")
    else:
        new, traits = _as_measured(run, expression, phenotype, chosen)
    placed = place(run, new, traits, workers=workers)
    if not (chosen.survival or chosen.outcome or chosen.covariates):
        return placed
    design = independent_design(traits, chosen, placed.trained_on)
    tests = frozen_tests(placed.scores, design, chosen, workers=workers)
    return replace(placed, pathways=tests, findings=(*placed.findings, *design.findings))


def _as_measured(run: Run, expression: Any, phenotype: Any, settings: Settings) -> tuple[NewSamples, pd.DataFrame]:
    # A run that matched IDs literally can still take a file with other IDs, if that is asked for.
    cohort = replace(uncorrected(run.cohort), reading={**run.cohort.reading, "gene_ids": settings.gene_ids})
    new = load_new_samples(expression, cohort, settings)
    samples = new.expression.columns
    traits, findings = (
        (pd.DataFrame(index=samples), ()) if phenotype is None else match_phenotype(phenotype, samples, settings)
    )
    values, unknown = corrected_like(run.cohort, new.expression, traits)
    return replace(new, expression=values, findings=(*new.findings, *findings, *unknown)), traits


def place(run: Run, new: NewSamples, phenotype: pd.DataFrame, *, workers: int | None = None) -> Projection:
    """Score samples that are on the run's genes and scale."""
    values, filled = new.expression.to_numpy(), np.asarray(new.missing)
    members = list(member_rows(run.cohort, run.scaling, run.pathways.index).items())
    batches = [members[start : start + _PATHWAYS_PER_BATCH] for start in range(0, len(members), _PATHWAYS_PER_BATCH)]
    own = run.cohort.expression.to_numpy()
    results = run_batches(
        lambda batch: [_transform(run, name, rows, own, values, filled) for name, rows in batch],
        batches,
        workers=workers,
    )
    placed = [result for batch in results for result in batch]
    if run.steps:
        scores = apply_steps(run.steps, values, Context(own, all_members(run), run.cohort.file_order, workers))
        placed = [{**result, "scores": row} for result, row in zip(placed, scores, strict=True)]

    def frame(key: str) -> pd.DataFrame:
        stacked = np.array([result[key] for result in placed], np.float32)
        return pd.DataFrame(stacked, run.pathways.index, new.expression.columns)

    measured = frame("measured")
    enough = measured.ge(_least_measured(run, members) - 1e-6, axis=0)
    layers = {name: frame(name).where(enough) for name in run.layers}
    distance = frame("distance").where(enough)
    findings = (*new.findings, *_findings(enough, distance))
    present = ~new.expression.index.isin(new.absent)
    known = same_samples(new.expression, run.cohort.expression, present, outcome_pairs(run, phenotype))
    return Projection(
        layers,
        measured,
        distance,
        new.expression,
        filled,
        new.absent,
        new.reading,
        findings,
        run.testable_layer,
        phenotype,
        tuple(known.index),
        tuple(known.index[known.isin(_labelled(run))]),
    )


def _labelled(run: Run) -> pd.Index:
    """The samples whose outcome or group the scores were fitted to."""
    if run.method.supervised:
        return run.samples
    return run.samples[run.references] if run.method.needs_reference else run.samples[:0]


def _transform(
    run: Run, name: str, rows: np.ndarray, own: np.ndarray, new: np.ndarray, filled: np.ndarray
) -> dict[str, np.ndarray]:
    model, blocks = run.models[name], [run.scaling.apply(values, rows) for values in (own, new)]
    layers = {} if run.steps else run.method.transform(blocks[1], model)
    if run.method.trace:
        trained, distance = run.method.transform(blocks[0], model)["distance"], layers["distance"]
    else:
        centre = blocks[0].mean(axis=1, keepdims=True)
        trained, distance = (_off_components(run, name, block - centre) for block in blocks)
    measured = _measured_share(run, name, filled[rows])
    return {**layers, "distance": distance / max(trained.max(), 1e-3 * blocks[0].std()), "measured": measured}


def _off_components(run: Run, name: str, centred: np.ndarray) -> np.ndarray:
    """Each sample's distance from the pathway's components or, where it has none, from the run's centre."""
    if run.method.has_loadings:
        loadings = run.models[name]["loadings"].astype(np.float32)
        centred = centred - loadings @ (loadings.T @ centred)
    return np.linalg.norm(centred, axis=0)


def _measured_share(run: Run, name: str, filled: np.ndarray) -> np.ndarray:
    weights = np.ones(len(filled))
    if run.method.has_loadings:
        weights = np.square(run.models[name]["loadings"]).sum(axis=1)
    elif run.method.uses_weights:
        weights = np.square(run.weights(name))
    return 1 - weights @ filled / (weights.sum() or 1)


def _least_measured(run: Run, members: list[tuple[str, np.ndarray]]) -> np.ndarray:
    if not len(run.cohort.imputed):
        return np.full(len(members), LEAST_MEASURED)
    filled = np.zeros(run.cohort.expression.shape, bool)
    filled.flat[run.cohort.imputed] = True
    shares = [_measured_share(run, name, filled[rows]).min() for name, rows in members]
    return np.minimum(shares, LEAST_MEASURED)


def _findings(enough: pd.DataFrame, distance: pd.DataFrame) -> list[Finding]:
    # By chance, a sample from the run's own population is the farthest of n on about 1 / n of the pathways.
    unlike = (distance > _FAR).sum() > 0.25 * enough.sum()
    candidates = [
        Finding("pathway", "for samples that lack most of its genes", tuple(enough.index[~enough.all(axis=1)])),
        Finding(
            "sample",
            "farther out than every sample of the run on over a quarter of pathways, so read with care",
            tuple(unlike.index[unlike]),
            left_out=False,
        ),
    ]
    advice = "Most pathways lack most of their genes here. To score them, refit the run on the shared genes (--refit)"
    panel = [remark(advice)] if enough.any(axis=1).mean() < 0.5 else []
    return reported(*candidates) + panel
