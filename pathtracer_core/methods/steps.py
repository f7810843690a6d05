"""Steps that lead from the whole matrix to every pathway's scores. They are fitted once and stored with the run."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.stats.members import Members

_SAMPLES_PER_BATCH = 32


@dataclass(frozen=True, eq=False)
class Context:
    """What steps may use besides their input: it is the same for a run's own samples and for new ones."""

    #: The run's own expression, genes by samples.
    own: np.ndarray
    sets: Members
    #: Its rows in the order of its file, in which R walks tied genes.
    file_order: np.ndarray
    workers: int | None = None
    progress: Progress | None = None

    def by_samples(self, function: Callable[[np.ndarray], np.ndarray], values: np.ndarray) -> np.ndarray:
        """Sets by samples: `function` of a few samples at a time, which it takes and gives as rows, in float64."""
        result = np.empty((len(self.sets.sizes), values.shape[1]))

        def fill(start: int) -> None:
            samples = slice(start, start + _SAMPLES_PER_BATCH)
            result[:, samples] = function(np.array(values[:, samples].copy().T, np.float64, order="C")).T

        batches = range(0, values.shape[1], _SAMPLES_PER_BATCH)
        run_batches(fill, batches, workers=self.workers, progress=self.progress, stage="Scoring pathways")
        return result


@dataclass(frozen=True)
class Step:
    """Subclasses are frozen dataclasses whose fields are arrays: all that they learned, and all that is stored.

    A field that earlier releases did not store is None in their runs, and the step then works as it did in them.
    """

    #: Its name in a stored run.
    kind: ClassVar[str]

    @classmethod
    def fit(cls, values: np.ndarray, context: Context) -> Self:
        """Learn from what the steps before made of a run's own samples."""
        return cls()

    def apply(self, values: np.ndarray, context: Context) -> np.ndarray:
        """A new matrix with a column per sample. A sample's result must not depend on the samples beside it."""
        raise NotImplementedError

    @property
    def sentence(self) -> str:
        """For the methods paragraph: what it did, where that depends on the run."""
        return ""

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return {field.name: values for field in fields(self) if (values := getattr(self, field.name)) is not None}


def fit_steps(kinds: Iterable[type[Step]], context: Context) -> tuple[tuple[Step, ...], np.ndarray]:
    """Each step fitted on the result of the one before, and the result of the last."""
    steps, values = [], context.own
    for kind in kinds:
        steps.append(kind.fit(values, context))
        values = steps[-1].apply(values, context)
    return tuple(steps), values


def apply_steps(steps: Iterable[Step], values: np.ndarray, context: Context) -> np.ndarray:
    for step in steps:
        values = step.apply(values, context)
    return values


def restore_steps(kinds: Iterable[type[Step]], stored: Mapping[str, Mapping[str, np.ndarray]]) -> tuple[Step, ...]:
    """The steps whose `arrays` were stored, by kind."""
    by_name = {kind.kind: kind for kind in kinds}
    return tuple(by_name[name](**arrays) for name, arrays in stored.items())
