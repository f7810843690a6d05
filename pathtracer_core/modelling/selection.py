"""The samples of a model, and the reason for each one that is left out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.patients import no_tumours, normal_samples
from pathtracer_core.inputs.clinical.record import StudyDesign

#: Parts of the findings that say why samples are not in a test.
NORMAL_TISSUE = "as normal tissue does not stand for a patient"
SAME_PATIENT = "as another sample stands for the same patient"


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
        study_design: StudyDesign,
        modelled: Iterable[str],
        suffice: Callable[[np.ndarray], bool],
    ) -> None:
        """Normal tissue says nothing of a patient's tumour. It stays if a `modelled` column is about it, or unless
        the tumours, given as a mask, `suffice` for the model."""
        others = no_tumours(phenotype, study_design) & self.kept
        tumours = self.kept & ~others
        if not (others.any() and tumours.any() and suffice(tumours)):
            return
        if {name for name, _ in study_design.normal}.isdisjoint(modelled):
            self.drop(normal_samples(phenotype, study_design), NORMAL_TISSUE)
            self.drop(others, "as their barcodes mark controls, cell lines or xenografts")

    def remark(self, sentence: str) -> None:
        self.findings.append(remark(sentence))
