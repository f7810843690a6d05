"""The samples of a model, and the reason for each one that is left out."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding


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
        self.note(which, f"not in the outcome model, {reason}")
        self.kept = self.kept & ~which

    def remark(self, sentence: str) -> None:
        self.findings.append(Finding("file", sentence, left_out=False))
