"""Results that are worth keeping for as long as their run is."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast
from weakref import WeakKeyDictionary

from pathtracer_core.runs.run import Run

Function = TypeVar("Function", bound=Callable[..., Any])


def per_run(size: int) -> Callable[[Function], Function]:
    """Keep a run's last `size` results of `function(run, *hashable values)`. A result must not hold the run.

    A run that gains a phenotype column is a new object, so nothing kept goes stale.
    """

    def decorate(function: Function) -> Function:
        kept: WeakKeyDictionary[Run, dict[tuple[Any, ...], Any]] = WeakKeyDictionary()
        # The panels of a page ask for the same thing at the same moment: one computes, and the others wait.
        lock = threading.RLock()

        @wraps(function)
        def cached(run: Run, *values: Any) -> Any:
            with lock:
                results = kept.setdefault(run, {})
                results[values] = results.pop(values) if values in results else function(run, *values)
                if len(results) > size:
                    del results[next(iter(results))]
                return results[values]

        return cast(Function, cached)

    return decorate
