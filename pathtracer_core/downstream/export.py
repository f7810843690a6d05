"""A run in the form that the scverse's packages take."""

from typing import TYPE_CHECKING

from pathtracer_core.runs.run import Run

if TYPE_CHECKING:
    from anndata import AnnData


def to_anndata(run: Run) -> "AnnData":
    """A copy of the run's scores as an AnnData of samples by pathways.

    `X` is `run.scores`, `layers` has the method's other scores, `obs` the phenotype and `var` the pathways' table.
    `uns["pathtracer"]` holds the settings and the findings.
    """
    from anndata import AnnData

    layers = {name: scores.to_numpy().T.copy() for name, scores in run.layers.items()}
    main = layers.pop(run.testable_layer)
    if run.method.supervised:  # as in the run's files, so that no one takes the fitted scores for the main ones
        layers["scores_fitted"] = layers.pop("scores")
    obs, var = (
        table.astype(dict.fromkeys(table.select_dtypes(object), "category")).rename_axis(None)
        for table in (run.phenotype, run.pathways)
    )
    settings = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in vars(run.settings).items()
        if value not in (None, ())
    }
    record = {"settings": settings, "findings": [str(finding) for finding in run.findings]}
    return AnnData(main, obs, var, uns={"pathtracer": record}, layers=layers)
