"""The one runner: any method over all pathways."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Fit, Model, Scaling, Skip
from pathtracer_core.methods.steps import Context, Step, fit_steps
from pathtracer_core.stats.members import Members

#: Small enough to cancel promptly and to end evenly, large enough to outweigh the cost of submitting a task.
_PATHWAYS_PER_BATCH = 4

#: A pathway's rows in the matrix, and its stored model if only the references have changed.
Task = tuple[np.ndarray, Model | None]


@dataclass(frozen=True)
class _Scorer:
    """All that a batch needs. Holds the method by name, so that it can travel to a cluster."""

    method_name: str
    values: np.ndarray
    scaling: Scaling
    shared: Any

    def __call__(self, batch: list[Task]) -> list[Fit | str]:
        return [self._score(*task) for task in batch]

    def _score(self, rows: np.ndarray, model: Model | None) -> Fit | str:
        method, block = get_method(self.method_name), self.scaling.apply(self.values, rows)
        try:
            if model is None or method.rescore is None:
                fit = method.fit(block, self.shared)
            else:
                fit = method.rescore(block, model, self.shared)
        except Skip as skip:
            return str(skip)
        except np.linalg.LinAlgError:
            return "with values too degenerate to decompose"
        layers = {name: np.asarray(values, np.float32) for name, values in fit.layers.items()}
        if not np.isfinite(layers["scores"]).all():
            return "with a fit that gave no finite scores"
        return replace(fit, layers=layers)


def score_pathways(
    method_name: str,
    values: np.ndarray,
    scaling: Scaling,
    members: Mapping[str, np.ndarray],
    shared: Any,
    *,
    weights: Sequence[np.ndarray] | None = None,
    file_order: np.ndarray | None = None,
    models: Mapping[str, Model] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> tuple[dict[str, Fit | str], tuple[Step, ...]]:
    """Each pathway's fit, or the reason it has none; and the method's steps, fitted.

    `members` gives a pathway's rows in `values`, and `weights` their weights, in the same order.
    """
    if kinds := get_method(method_name).steps:
        # About a second's work, which is less than it takes to send the matrix to a cluster.
        order = np.arange(len(values)) if file_order is None else file_order
        sets = Members.of(list(members.values()), weights)
        steps, scores = fit_steps(kinds, Context(values, sets, order, workers, progress))
        rows = np.ascontiguousarray(scores, np.float32)
        return {name: Fit({"scores": row}, {}, {}) for name, row in zip(members, rows, strict=True)}, steps
    # Each batch gets a mix of sizes, so that batches cost alike and the estimate of time left holds.
    by_size = sorted(members, key=lambda name: -len(members[name]))
    count = -(-len(by_size) // _PATHWAYS_PER_BATCH)
    batches = [by_size[start::count] for start in range(count)]
    results = run_batches(
        _Scorer(method_name, values, scaling, shared),
        [[(members[n], models[n] if models else None) for n in batch] for batch in batches],
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        stage="Scoring pathways",
    )
    fits = {
        n: fit for batch, result in zip(batches, results, strict=True) for n, fit in zip(batch, result, strict=True)
    }
    return {name: fits[name] for name in members}, ()
