"""AES-PCA (Chen 2011): principal components that keep only a pathway's most coherent genes."""

import math

import numpy as np

from pathtracer_core.methods.aespca.lasso import COLLINEAR, best_on_path, mark_first_of_duplicates
from pathtracer_core.methods.base import Fit, Method, Model, Study
from pathtracer_core.methods.lanczos import first_axis, refuse_oversized
from pathtracer_core.settings import Settings

ROUNDS = 10
#: Smaller entries of a unit-length loading vector count as zero.
LEAST_LOADING = 1e-6
LAYERS = {"scores": "PC1"} | {f"scores_pc{number}": f"PC{number}" for number in range(2, 11)}


def fit(block: np.ndarray, study: Study) -> Fit:
    refuse_oversized(block)
    values = block.astype(np.float64)
    gram = values @ values.T
    wanted = study.settings.components or 1
    axes = _principal_axes(gram, wanted)
    if not study.settings.plain_pca:
        axes = _sparse_axes(gram, axes, np.log(values.shape[1]))
    loadings = np.zeros((len(gram), wanted))
    for number, axis in enumerate(axes):
        loadings[:, number] = _normalised(axis)
    columns: dict[str, float | str] = {"n_selected": int(np.count_nonzero(loadings[:, 0]))}
    if not columns["n_selected"]:
        columns |= {"p": 1.0, "note": "no component"}
    model = {"loadings": loadings}
    return Fit(transform(values, model), columns, model)


def transform(block: np.ndarray, model: Model) -> dict[str, np.ndarray]:
    return dict(zip(LAYERS, model["loadings"].T @ block, strict=False))


def _principal_axes(gram: np.ndarray, wanted: int) -> np.ndarray:
    """Components by genes; fewer than wanted where the genes span fewer dimensions."""
    if wanted == 1:
        return first_axis(gram)[None]
    variances, axes = np.linalg.eigh(gram)
    return axes.T[variances > COLLINEAR * variances[-1]][::-1][:wanted].copy()


def _sparse_axes(gram: np.ndarray, axes: np.ndarray, bic_penalty: float) -> np.ndarray:
    """Alternates a lasso fit to each axis with the orthonormal axes nearest to those fits."""
    mark_first_of_duplicates(gram, eligible := np.empty(len(gram), bool))
    for _ in range(ROUNDS):
        sparse = np.array([best_on_path(gram, axis, eligible, bic_penalty) for axis in axes])
        axes = _orthonormal(sparse @ gram)
    return sparse


def _orthonormal(rows: np.ndarray) -> np.ndarray:
    """A row of zeros stays one: an axis that has lost every gene has no direction to come back from."""
    if len(rows) == 1:
        return rows / (math.sqrt(rows[0] @ rows[0]) or 1.0)
    axes, alive = np.zeros_like(rows), rows.any(axis=1)
    left, _, right = np.linalg.svd(rows[alive], full_matrices=False)
    axes[alive] = left @ right
    return axes


def _normalised(axis: np.ndarray) -> np.ndarray:
    """Unit length, and signed so that a high score means that the genes are mostly up."""
    if not axis.any():
        return axis
    axis = axis / np.linalg.norm(axis)
    kept = np.abs(axis) >= LEAST_LOADING
    balance = axis.sum() if abs(axis.sum()) >= LEAST_LOADING else axis[kept][0]
    return np.where(kept, axis * np.sign(balance), 0.0)


def _describe(settings: Settings) -> str:
    count = settings.components or 1
    components = "first principal component" if count == 1 else f"first {count} principal components"
    if settings.plain_pca:
        return f"Each pathway was scored by the {components} of its standardised genes."
    return (
        f"Each pathway was scored by the {components} of its standardised genes, made sparse by adaptive "
        "elastic-net sparse PCA (AES-PCA) with the number of genes chosen by BIC."
    )


METHOD = Method(
    title="AES-PCA",
    summary="Sums up each pathway by its most closely co-varying genes. Needs no reference group or outcome.",
    citation="Chen X (2011). Adaptive elastic-net sparse principal component analysis for pathway association "
    "testing. Statistical Applications in Genetics and Molecular Biology 10(1), 48.",
    describe=_describe,
    layers=LAYERS,
    options=("components", "plain_pca"),
    min_genes=5,
    components=1,
    selects_genes=True,
    component_layers=tuple(LAYERS)[1:],
    fit=fit,
    transform=transform,
)
