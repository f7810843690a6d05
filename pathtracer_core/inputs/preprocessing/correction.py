"""Batch correction: each gene is shifted in each batch, by the model `gene ~ references + batch`.

Both effects are drawn towards zero as far as all genes together show them to be noise. For the batches that spares
small ones. For the references it matters more: taken at face value, their chance difference within batches would be
copied between batches, where a curve or a component would find it (compare Nygaard, Rødland and Hovig 2016).
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.batches import batch_labels, confounding
from pathtracer_core.inputs.clinical.patients import normal_samples
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.cohort import Cohort, Correction
from pathtracer_core.inputs.copies import originals
from pathtracer_core.settings import Settings

#: The variances, in squared standard errors, that a gene's true effect may be drawn from.
_PRIOR_VARIANCES = np.array([0, *4.0 ** np.arange(8)])
_ROUNDS, _MOST_GENES_FOR_PRIOR = 100, 2000
_CORRECTED = "Values were corrected for"


def correction_design(
    phenotype: pd.DataFrame, settings: Settings, study_design: StudyDesign
) -> tuple[pd.Series, np.ndarray]:
    """Each sample's batch, and the mask of those whose difference from the rest is kept: references, or normals."""
    values = columns.column(phenotype, settings.correct_batch or "", setting="correct_batch")
    batches, everyone = batch_labels(values), np.arange(len(values))
    if settings.reference:
        kept, what = columns.reference_groups(phenotype, settings.reference)[0], "the reference group"
    else:
        kept, what = normal_samples(phenotype, study_design), "normal tissue"
    if not 2 <= batches.nunique() <= len(batches) / 2:
        raise _refusal(
            f"The column '{values.name}' puts {len(batches):,} samples in {batches.nunique():,} "
            f"batch{'es' * (batches.nunique() > 1)} ({examples(columns.levels(batches), 3)}). Correction needs at "
            "least two batches, with two samples each on average."
        )
    if reason := confounding(batches, everyone, kept, what):
        raise _refusal(
            f"The batches are confounded: {reason}, as no batch has both kinds of sample. Correcting would remove the "
            "difference between them. Run without the correction."
        )
    return batches, kept


def _refusal(message: str) -> InputError:
    return InputError(message, source="phenotype", setting="correct_batch")


def batch_shifts(values: np.ndarray, batches: pd.Series, kept: np.ndarray) -> np.ndarray:
    """Genes by the batches' levels: what to subtract. Gaps take no part, and each gene keeps its mean."""
    members = (batches.to_numpy()[:, None] == np.array(columns.levels(batches), object)).astype(float)
    fits = [_least_squares(values[rows], members, kept.astype(float)) for rows in row_slices(*values.shape)]
    sizes, means, shares, slope, information, sd = (np.concatenate(part) for part in zip(*fits, strict=True))
    means -= _shrunk(slope, sd / np.sqrt(np.maximum(information, 1e-12)))[:, None] * shares
    weights = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1)
    shifts = np.where(sizes > 0, means - np.sum(means * weights, axis=1, keepdims=True), 0)
    errors = sd[:, None] * np.sqrt((1 - weights) / np.maximum(sizes, 1))
    shifts = np.column_stack([_shrunk(*batch) for batch in zip(shifts.T, errors.T, strict=True)])
    shifts[:, members.sum(axis=0) < 2] = 0  # A lone sample's batch cannot be told from its biology.
    return (shifts - np.sum(shifts * weights, axis=1, keepdims=True)).astype(np.float32)


def _least_squares(values: np.ndarray, members: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, ...]:
    """Per gene and batch: the number of values, their mean, and the kept group's share. Per gene: that group's
    difference within batches, the sum of squares behind it, and the residual SD."""
    known = ~np.isnan(values)
    filled, sizes = np.where(known, values, 0).astype(float), known @ members
    means, shares = (each @ members / np.maximum(sizes, 1) for each in (filled, known * kept))
    x, y = known * (kept - shares @ members.T), known * (filled - means @ members.T)
    information = np.sum(x**2, axis=1)
    slope = np.sum(x * y, axis=1) / np.maximum(information, 1e-12)
    df = sizes.sum(axis=1) - np.count_nonzero(sizes, axis=1) - (information > 0)
    sd = np.sqrt(np.sum((y - slope[:, None] * x) ** 2, axis=1) / np.maximum(df, 1))
    return sizes, means, shares, slope, information, sd


def _shrunk(effects: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Posterior means under a mixture of normals about zero, fitted to all the effects (as in Stephens 2017)."""
    totals = 1 + _PRIOR_VARIANCES
    squares = np.minimum((effects / np.maximum(errors, 1e-9)) ** 2, 100 * totals[-1])
    likelihoods = np.exp(-squares[:, None] / (2 * totals)) / np.sqrt(totals)
    some = likelihoods[np.argsort(squares)[:: 1 + len(squares) // _MOST_GENES_FOR_PRIOR]]
    prior = np.full(len(totals), 1 / len(totals))
    for _ in range(_ROUNDS):
        prior = np.maximum(prior * (1 / (some @ prior) @ some) / len(some), 1e-9)
    return effects * (likelihoods @ (prior * _PRIOR_VARIANCES / totals)) / (likelihoods @ prior)


def corrected_values(values: np.ndarray, phenotype: pd.DataFrame, settings: Settings) -> np.ndarray:
    """A corrected copy of a genes-by-samples matrix, which may have gaps."""
    batches, kept = correction_design(phenotype, settings, resolve(phenotype, settings))
    return values - batch_shifts(values, batches, kept)[:, pd.Index(columns.levels(batches)).get_indexer(batches)]


def corrected(cohort: Cohort, settings: Settings) -> Cohort:
    """The cohort as these settings correct it, whatever was done to it before."""
    done, wanted = cohort.correction, (settings.correct_batch, settings.reference, len(cohort.phenotype))
    if done and (done.column, done.reference, done.n_samples) == wanted:
        return cohort
    cohort = uncorrected(cohort)
    if not settings.correct_batch:
        return cohort
    (batches, kept), genes = correction_design(cohort.phenotype, settings, cohort.study_design), cohort.expression.index
    values = cohort.expression.to_numpy()
    distinct = originals(values) == np.arange(len(batches))
    distinct |= ~batches.isin(batches[distinct]).to_numpy()
    shifts = batch_shifts(values if distinct.all() else values[:, distinct], batches[distinct], kept[distinct])
    table = pd.DataFrame(shifts, genes, columns.levels(batches))
    group = settings.reference or "normal tissue"
    keeping = f", keeping the difference from {group}" * bool(0 < kept.sum() < len(kept))
    finding = Finding(
        "file", f"{_CORRECTED} the {table.shape[1]:,} batches in '{batches.name}'{keeping}", left_out=False
    )
    return replace(
        cohort,
        expression=_shifted(cohort.expression, -table, batches),
        correction=Correction(settings.correct_batch, settings.reference, len(batches), table),
        findings=(*cohort.findings, finding),
    )


def uncorrected(cohort: Cohort) -> Cohort:
    if cohort.correction is None:
        return cohort
    return replace(
        cohort,
        expression=_shifted(cohort.expression, cohort.correction.shifts, _batches(cohort, cohort.correction)),
        correction=None,
        findings=tuple(finding for finding in cohort.findings if not finding.reason.startswith(_CORRECTED)),
    )


def _batches(cohort: Cohort, correction: Correction) -> pd.Series:
    return batch_labels(columns.column(cohort.phenotype, correction.column))


def _shifted(expression: pd.DataFrame, shifts: pd.DataFrame, batches: pd.Series) -> pd.DataFrame:
    """A sample whose batch is not among the shifts' stays as it is."""
    padded = np.pad(shifts.loc[expression.index].to_numpy(), ((0, 0), (0, 1)))
    values = padded.take(shifts.columns.get_indexer(batches), axis=1)
    values += expression.to_numpy()
    return pd.DataFrame(values, expression.index, expression.columns, copy=False)


def corrected_like(cohort: Cohort, new: pd.DataFrame, phenotype: pd.DataFrame) -> tuple[pd.DataFrame, list[Finding]]:
    """New samples on the cohort's genes, less the shift of their batch where that is one of the cohort's.

    It is for the cohort's own samples, and for those whose `phenotype` names it. Any study may have a batch '1', so a
    name counts only if its shift brings the sample nearer to the cohort.
    """
    if (done := cohort.correction) is None:
        return new, []
    own, some = _batches(cohort, done), cohort.expression.iloc[:: 1 + len(new) // _MOST_GENES_FOR_PRIOR]
    named = batch_labels(phenotype.reindex(columns=[own.name])[own.name])
    before, after = (
        each.sub(some.mean(axis=1), axis=0).div(some.std(axis=1) + 1e-6, axis=0).pow(2).sum()
        for each in (new.loc[some.index], _shifted(new.loc[some.index], -done.shifts, named))
    )
    measured = _shifted(some, done.shifts, own).to_numpy()
    copied = originals(np.hstack([measured, new.loc[some.index].to_numpy()]))[len(own) :]
    batches = named.where(after < before).mask(copied < len(own), own.to_numpy()[copied % len(own)])
    reason = (
        f"not corrected for batch, as they are in none of the run's batches in '{own.name}'. Name their batch in a "
        "phenotype table, or align a whole cohort"
    )
    left = tuple(new.columns[batches.isna()])
    return _shifted(new, -done.shifts, batches), [Finding("sample", reason, left, left_out=False)] * bool(left)
