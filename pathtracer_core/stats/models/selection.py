"""The samples of a model, and the reason for each one that is left out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.patients import counts_every_row, normal_samples, tissue_columns
from pathtracer_core.settings import Settings


@dataclass
class Selection:
    """The samples still in the model, and what happened to the others."""

    samples: pd.Index
    kept: np.ndarray
    findings: list[Finding] = field(default_factory=list)

    def note(self, which: np.ndarray, reason: str) -> None:
        # Every sample keeps its scores, so none is 'left out' of the run.
        if (which := which & self.kept).any():
            self.findings.append(Finding("sample", reason, tuple(map(str, self.samples[which])), left_out=False))

    def drop(self, which: np.ndarray, reason: str) -> None:
        self.note(which, f"not in the model, {reason}")
        self.kept = self.kept & ~which

    def drop_normals(
        self,
        phenotype: pd.DataFrame,
        settings: Settings,
        modelled: Iterable[str],
        suffice: Callable[[np.ndarray], bool],
    ) -> None:
        """Normal tissue says nothing of a patient's tumour. It stays if a `modelled` column is about it, or unless
        the tumours, given as a mask, `suffice` for the model."""
        normal = normal_samples(phenotype) & self.kept
        tumours = self.kept & ~normal
        if counts_every_row(settings) or not (normal.any() and tumours.any()):
            return
        if not tissue_columns(phenotype[list(set(modelled))]) and suffice(tumours):
            self.drop(normal, "as normal tissue does not stand for a patient")

    def remark(self, sentence: str) -> None:
        self.findings.append(remark(sentence))
