"""A run made again on the genes that another cohort measured."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pathtracer_core.compute.parallel import Progress
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, reported
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.loading import with_expression
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.run import Run


def refit(
    run: Run,
    without: Collection[str],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """The run fitted again without these genes, such as a projection's `absent`."""
    return analyse(
        without_genes(run.cohort, without), run.settings, workers=workers, scheduler=scheduler, progress=progress
    )


def without_genes(cohort: Cohort, genes: Collection[str]) -> Cohort:
    keep = ~cohort.expression.index.isin(list(genes))
    if not keep.any():
        raise InputError("The cohorts share no gene, so there is nothing to refit on.")
    width = cohort.expression.shape[1]
    rows, columns = np.divmod(cohort.imputed, width)
    lost = Finding("gene", "not measured in the validation cohort", tuple(cohort.expression.index[~keep]))
    return replace(
        with_expression(cohort, cohort.expression[keep]),
        imputed=((np.cumsum(keep) - 1)[rows] * width + columns)[keep[rows]],
        findings=(*cohort.findings, *reported(lost)),
    )
