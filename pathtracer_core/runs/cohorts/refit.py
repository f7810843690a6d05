"""A run made again on the genes that another cohort measured."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.parallel import Progress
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
    expression, width = cohort.expression[keep], cohort.expression.shape[1]
    rows, columns = np.divmod(cohort.imputed, width)
    kept = set(expression.index)
    lost = Finding("gene", "not measured in the validation cohort", tuple(cohort.expression.index[~keep]))
    return replace(
        cohort,
        expression=expression,
        gene_sets={
            name: replace(found, genes=tuple(gene for gene in found.genes if gene in kept))
            for name, found in cohort.gene_sets.items()
        },
        imputed=((np.cumsum(keep) - 1)[rows] * width + columns)[keep[rows]],
        origins={gene: name for gene, name in cohort.origins.items() if gene in kept},
        findings=(*cohort.findings, lost) if lost.names else cohort.findings,
    )
