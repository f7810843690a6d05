"""A table of pathway scores from any tool, joined to a phenotype."""

from dataclasses import replace

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import read_roles
from pathtracer_core.inputs.copies import IDENTICAL_TO, with_copies
from pathtracer_core.inputs.formats.headers import counts_rows
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.formats.tables import numbered
from pathtracer_core.inputs.orientation import orient
from pathtracer_core.inputs.phenotype import parse_phenotype
from pathtracer_core.inputs.preprocessing.scale import Transform
from pathtracer_core.inputs.preprocessing.selection import (
    columns_of,
    empty_samples,
    find_samples,
    samples_first,
    too_few,
)
from pathtracer_core.settings import Settings


def load_scores(
    source: object, phenotype: object, settings: Settings
) -> tuple[pd.DataFrame, pd.DataFrame, StudyDesign, tuple[Finding, ...]]:
    """Pathways by samples as written, gaps included and none constant; those samples' phenotype and study design;
    and the findings."""
    traits = None if phenotype is None else parse_phenotype(phenotype, settings)
    matrix = orient(parse_matrix(source, settings), settings, traits, of_genes=False)
    untouched = Transform("none", np.empty(0))
    unscored = empty_samples(matrix, too_few(np.sum(~np.isnan(matrix.values), axis=0), matrix.columns))
    samples = find_samples(matrix, [unscored], traits, settings)
    table = samples.phenotype
    written = max(matrix.feature_labels.values(), key=lambda cells: any(cells) and not counts_rows(cells))
    names = pd.Index(numbered(name or "Unnamed pathway" for name in written), name="pathway")
    values = untouched.read_all(matrix.values, np.arange(len(names)), columns_of(matrix, table.index))
    gaps = np.isnan(values)
    usable, empty = np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1), gaps.all(axis=1)
    findings = reported(
        Finding("pathway", "with no scores", tuple(names[empty])),
        Finding(
            "pathway", "tested without the samples that lack a score", tuple(names[usable & gaps.any(axis=1)]), False
        ),
        Finding("pathway", "with the same score in every sample", tuple(names[~usable & ~empty])),
        Finding("pathway", "without a name of their own, and so numbered", tuple(names[names != written]), False),
    )
    if not usable.any():
        raise matrix.error("has no pathway whose scores differ between samples. Check that it is the table of scores.")
    table, copies = with_copies(table, values[usable])
    return (
        pd.DataFrame(values[usable], names[usable], table.index),
        table,
        replace(read_roles(samples.phenotype, settings), copies=IDENTICAL_TO if copies else None),
        samples_first([*samples.findings, *copies, *findings, *matrix.findings]),
    )
