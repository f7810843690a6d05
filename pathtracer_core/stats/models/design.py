"""An outcome and its covariates, as numbers ready for a model."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding


@dataclass(frozen=True)
class Design:
    """Everything in `outcome ~ score + covariates [+ score x factor]` but the score."""

    kind: Literal["survival", "continuous", "binary"]
    #: The phenotype columns of the outcome: (time, event), or the one column.
    columns: tuple[str, ...]
    #: Positions, among all samples, of those in the model. The arrays below follow this order.
    rows: np.ndarray
    #: The event indicator, the continuous value, or 0 and 1.
    response: np.ndarray
    #: Follow-up times; empty unless `kind` is survival.
    time: np.ndarray
    #: Rows by terms, with no intercept. Holds the main effect of the interaction's factor.
    covariates: np.ndarray
    covariate_names: tuple[str, ...] = ()
    #: The columns of `covariates` that the score interacts with.
    interacting: tuple[int, ...] = ()
    #: The denominator degrees of freedom of the interaction's test, where a group has few events.
    interaction_df: float = np.inf
    findings: tuple[Finding, ...] = ()
    #: The phenotype columns behind `covariates`, each with its levels (the reference first; none for a number).
    terms: tuple[tuple[str, tuple[str, ...]], ...] = ()
    #: The batch of each of all samples, where the model allows for batches. Their term is then the last.
    batches: pd.Series | None = None
    #: Why no test is valid, if the outcome differs only between batches.
    confounded: str = ""
    #: A number for each of all samples' patient, if most patients are both case and control and p compares within them.
    pairs: np.ndarray | None = None
