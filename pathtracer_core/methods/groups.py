"""A study's groups in the fixed types that the curve kernels take."""

from dataclasses import dataclass

import numpy as np

from pathtracer_core.errors import InputError
from pathtracer_core.methods.base import Study
from pathtracer_core.settings import Settings
from pathtracer_core.stats.stratified import TwoGroups, two_groups


@dataclass(frozen=True)
class Groups:
    """What PathTracer and Pathifier share between pathways."""

    settings: Settings
    #: Masks over all samples.
    references: np.ndarray
    others: np.ndarray
    #: The others against the references, in the batches that have both.
    compared: TwoGroups
    #: Those samples' positions, batch by batch, and where each batch starts and the last one ends.
    tested: np.ndarray
    edges: np.ndarray
    #: Rows of (reference, other) positions; there may be none.
    pairs: np.ndarray
    n_references: int

    @classmethod
    def of(cls, study: Study) -> "Groups":
        if study.references is None or study.others is None or not (study.references.any() and study.others.any()):
            raise InputError(
                "Curves need a reference group, such as tissue=normal, and other samples.", setting="reference"
            )
        references, others = np.array(study.references, bool), np.array(study.others, bool)
        compared = two_groups(others, references, batches=study.batches)
        tested, edges = compared.rows[compared.by_stratum], compared.edges
        pairs = np.array([] if study.pairs is None else study.pairs, np.int64, order="C").reshape(-1, 2)
        return cls(study.settings, references, others, compared, tested, edges, pairs, int(references.sum()))
