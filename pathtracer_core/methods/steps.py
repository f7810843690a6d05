"""Steps over the whole matrix, such as ranking, that are fitted once and stored with the run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np


@dataclass(frozen=True)
class Step:
    """Subclasses are frozen dataclasses whose fields are arrays: all that they learned, and all that is stored."""

    #: Its name in a stored run.
    kind: ClassVar[str]

    @classmethod
    def fit(cls, values: np.ndarray) -> Self:
        """Learn from a run's own genes-by-samples matrix."""
        return cls()

    def apply(self, values: np.ndarray) -> np.ndarray:
        """A new float32 matrix of the same shape. A sample's result must not depend on the samples beside it."""
        raise NotImplementedError

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


def fit_steps(kinds: Iterable[type[Step]], values: np.ndarray) -> tuple[tuple[Step, ...], np.ndarray]:
    """Each step fitted on the result of the one before, and the result of the last."""
    steps = []
    for kind in kinds:
        steps.append(kind.fit(values))
        values = steps[-1].apply(values)
    return tuple(steps), values


def apply_steps(steps: Iterable[Step], values: np.ndarray) -> np.ndarray:
    for step in steps:
        values = step.apply(values)
    return values


def restore_steps(kinds: Iterable[type[Step]], stored: Mapping[str, Mapping[str, np.ndarray]]) -> tuple[Step, ...]:
    """The steps whose `arrays` were stored, by kind."""
    by_name = {kind.kind: kind for kind in kinds}
    return tuple(by_name[name](**arrays) for name, arrays in stored.items())
