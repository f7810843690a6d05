"""Per-sample pathway analysis: PathTracer, Pathifier, AES-PCA, SuperPCA, ssGSEA, GSVA and z-scores.

Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "interface.scoring": (
        "pathtracer",
        "pathifier",
        "aespca",
        "superpca",
        "ssgsea",
        "gsva",
        "zscore",
        "score",
    ),
    "interface.outcomes": ("associate", "groups", "project"),
    "interface.survival": ("clusters", "clustering", "survival_curves", "cox"),
    "downstream.export": ("to_anndata",),
    "data.simulated": ("simulate_cohort",),
    "downstream.groups.comparison": ("GroupComparison",),
    "downstream.loops.arms": ("compare_arms", "screen_arms", "ArmComparison"),
    "downstream.loops.trends": ("gene_trends",),
    "errors": ("InputError",),
    "estimators": ("PathTracer", "Pathifier", "AESPCA", "SuperPCA", "SsGSEA", "GSVA", "ZScore"),
    "inputs.cohort": ("GeneSet",),
    "inputs.loading": ("read_expression", "read_phenotype", "read_gene_sets"),
    "runs.analysis": ("change_reference",),
    "runs.cohorts.refit": ("refit",),
    "runs.projection": ("Projection",),
    "runs.ranking": ("ranked",),
    "runs.run": ("Run",),
    "runs.storage": ("save_run", "load_run"),
    "settings": ("Settings",),
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names}
__all__ = sorted([*_HOME_OF, "plot"])


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module(f"{__name__}.plot")
    if name not in _HOME_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
