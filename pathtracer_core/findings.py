"""What was dropped, changed or decided on the way from files to scores."""

import logging
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from pathtracer_core.errors import examples

LOG = logging.getLogger("pathtracer_core.findings")


@dataclass(frozen=True, repr=False)
class Finding:
    """One thing that happened to some samples, genes or pathways, or to a file as a whole."""

    kind: Literal["sample", "gene", "pathway", "file"]
    #: Reads on from a count: "not in the phenotype table".
    reason: str
    names: tuple[str, ...] = ()
    #: False where the names stay in the analysis: renamed, imputed, merged.
    left_out: bool = True

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Finding":
        return cls(**{**stored, "names": tuple(stored["names"])})

    def __repr__(self) -> str:
        return f"<Finding: {self}>"

    def __str__(self) -> str:
        if self.kind == "file" or not self.names:
            return self.reason + (f": {examples(self.names)}" if self.names else "")
        counted = f"{len(self.names):,} {self.kind}{'' if len(self.names) == 1 else 's'}"
        return f"{counted}{' left out,' if self.left_out else ''} {self.reason}: {examples(self.names, 3)}"


def remark(sentence: str, names: Iterable[str] = ()) -> Finding:
    """Something that was decided about a file or a model as a whole, and leaves nothing out."""
    return Finding("file", sentence, tuple(names), left_out=False)


def reported(*findings: Finding) -> list[Finding]:
    """The findings that name at least one sample, gene or pathway."""
    return [finding for finding in findings if finding.names]


def log_findings(findings: Iterable[Finding]) -> None:
    """As warnings, which Python shows without being asked: each of them changes a result."""
    for finding in findings:
        LOG.warning("%s", finding)
