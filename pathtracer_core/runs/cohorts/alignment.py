"""A cohort from another platform or laboratory, brought onto a run's scale.

Each gene gets the mean and SD that it has in the run, with the run's samples weighted to the cohort's own mix of normal
tissue, references and others. One line per gene serves all samples, so no label can set them apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.slices import row_slices
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.clinical.patients import normal_samples
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.columns import condition, labels, levels, matching
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.inputs.genes import NOT_IN_MATRIX
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.inputs.new_samples import NewSamples
from pathtracer_core.inputs.preprocessing.imputation import find_donors
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings

#: With this many samples a gene's mean is known to a quarter of its SD.
FEWEST_TO_ALIGN = 15

_NORMAL, _REFERENCE, _OTHER = "normal", "reference", "other"


def read_for(run: Run, expression: Any, phenotype: Any, settings: Settings) -> Cohort:
    """A cohort as a run of its own would read it, transform included, under the names of this run's genes."""
    genes = {"The run's genes": run.cohort.expression.index.tolist()}
    return load_cohort(expression, genes, phenotype, replace(settings, reference=None))


def align(run: Run, cohort: Cohort, like: Sequence[str] = ()) -> NewSamples:
    """`like` narrows the run's samples to those that the cohort resembles, as COLUMN=VALUE."""
    genes, stored = run.cohort.expression.index, run.cohort.expression.to_numpy()
    ours, theirs, matched = _weights(run, cohort, like)
    rows, given = cohort.expression.index.get_indexer(genes), cohort.expression.to_numpy()
    (mean, sd), (target_mean, target_sd) = _moments(given, theirs), _moments(stored, ours)
    present = (rows >= 0) & (sd[rows] > 1e-6 * np.abs(mean[rows]))
    if not present.any():
        raise InputError("The cohort has none of the run's genes. Check its gene IDs.", setting="gene_ids")
    rows = rows[present]
    values = np.full((len(genes), given.shape[1]), np.nan, np.float32)
    slope = (target_sd[present] / sd[rows]).astype(np.float32)[:, None]
    values[present] = (given[rows] - mean[rows, None].astype(np.float32)) * slope + target_mean[present, None]
    missing, imputed = np.isnan(values), np.zeros(given.shape, bool)
    imputed.flat[cohort.imputed] = True
    missing[present] = imputed[rows]
    if not present.all():
        find_donors(stored, among=present).fill(values, exact=~present)
    absent = tuple(genes[~present])
    lacking = Finding("gene", "of the run missing from the file, and filled from its samples", absent, False)
    read = (finding for finding in cohort.findings if finding.reason != NOT_IN_MATRIX)
    findings = (remark(matched), *read, *reported(lacking))
    frame = pd.DataFrame(values, genes, cohort.expression.columns, copy=False)
    return NewSamples(frame, absent, missing, findings, {**cohort.reading, "aligned": matched})


def _weights(run: Run, cohort: Cohort, like: Sequence[str]) -> tuple[np.ndarray, np.ndarray, str]:
    """The weight of each of the run's samples and of the cohort's, and a sentence that says who was matched."""
    ours, theirs = _kinds(run, cohort)
    ours[~matching(run.phenotype, like, setting="like") & (ours != _NORMAL)] = ""
    shared = [kind for kind in (_OTHER, _REFERENCE, _NORMAL) if kind in ours and kind in theirs]
    for kinds, whose, remedy in (
        (theirs, "The cohort", "Place a few samples without aligning, processed as the run's were."),
        (ours, "The run", "Align with a larger run, or with more of its samples."),
    ):
        if (count := np.isin(kinds, shared).sum()) < FEWEST_TO_ALIGN:
            raise InputError(
                f"{whose} has too few samples to align: {count} of a kind that both have, where a gene's mean and SD "
                f"need at least {FEWEST_TO_ALIGN}. {remedy}",
                setting="align",
            )
    weights, pairs = np.zeros(len(ours)), []
    for kind in shared:
        new, own = np.sum(theirs == kind), np.sum(ours == kind)
        weights[ours == kind] = new / own
        name = (
            "non-normal " * (_NORMAL in (*ours, *theirs)) if kind == _OTHER and _REFERENCE not in ours else f"{kind} "
        )
        pairs.append(f"{new:,} {name}samples with the run's {own:,}")
    among = f" ({'; '.join(like)})" if like else ""
    return weights, np.isin(theirs, shared), f"Genes were aligned by matching {', and '.join(pairs)}{among}"


def _kinds(run: Run, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """Each sample's kind, in the run and in the cohort. References are a kind if the cohort's table can tell them."""
    phenotype = cohort.phenotype
    ours, theirs = (np.full(len(table), _OTHER, object) for table in (run.phenotype, phenotype))
    if run.settings.reference:
        name, value = condition(run.phenotype, run.settings.reference)
        known = {level.casefold() for level in levels(run.phenotype[name])}
        for values in (values for title, values in phenotype.items() if heading(title) == heading(name)):
            stated = labels(values).astype(str).str.casefold()
            if stated.isin(known).any():
                ours[run.references], theirs[(stated == value.casefold()).to_numpy()] = _REFERENCE, _REFERENCE
    normal = normal_samples(run.phenotype, run.study_design)
    # A cohort of normals alone has no tumours to be known by, but may name them as the run does.
    if _REFERENCE in ours and normal[ours == _REFERENCE].all():
        theirs[theirs == _REFERENCE] = _NORMAL
    ours[normal], theirs[normal_samples(phenotype, cohort.study_design)] = _NORMAL, _NORMAL
    return ours, theirs


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's weighted mean and SD."""
    weights = weights / weights.sum()
    mean, variance = np.empty(len(values)), np.empty(len(values))
    for part in row_slices(*values.shape):
        mean[part] = values[part] @ weights
        variance[part] = (values[part] - mean[part, None]) ** 2 @ weights
    return mean, np.sqrt(variance / (1 - weights @ weights))
