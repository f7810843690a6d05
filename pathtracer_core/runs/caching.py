"""Answers to questions about a run, kept within one memory budget for all runs.

A run holds its own answers, so they go when it does. The budget refers to them only weakly.
"""

import sys
import threading
from collections.abc import Callable, Hashable, Mapping
from functools import cache, wraps
from mmap import mmap
from typing import Any, TypeVar, cast
from weakref import ReferenceType, ref

import numpy as np
import pandas as pd
from cachetools import LRUCache

from pathtracer_core.limits import memory_at_hand
from pathtracer_core.runs.run import Run

Function = TypeVar("Function", bound=Callable[..., Any])

#: The share of the memory that answers may fill.
_SHARE_OF_MEMORY = 0.05
#: What keeping any answer costs, for its question, its lock and its place in the budget.
_OVERHEAD_BYTES = 1000
_UNKNOWN = object()


class _Answer:
    def __init__(self, run: Run, question: Hashable) -> None:
        self.run, self.question, self.value = ref(run), question, _UNKNOWN
        # The panels of a page ask the same question at the same moment: one computes, and the others wait.
        self.lock = threading.Lock()

    def forget(self) -> None:
        if run := self.run():
            run._answers.pop(self.question, None)


class Budget(LRUCache[ReferenceType[_Answer], int]):
    """The size of each answer in bytes. When they add up to too much, the least recently used are forgotten."""

    def __init__(self, size: int) -> None:
        super().__init__(size, getsizeof=int)
        self._lock = threading.Lock()

    def admit(self, answer: _Answer, size: int) -> None:
        """An answer larger than the whole budget is kept too, until the next one comes."""
        with self._lock:
            self[ref(answer)] = min(size, int(self.maxsize))

    def touch(self, answer: _Answer) -> None:
        with self._lock:
            self.get(ref(answer))

    def popitem(self) -> tuple[ReferenceType[_Answer], int]:
        oldest, size = super().popitem()
        if answer := oldest():
            answer.forget()
        return oldest, size


@cache
def _budget() -> Budget:
    return Budget(int(_SHARE_OF_MEMORY * memory_at_hand()))


def per_run(function: Function) -> Function:
    """Keep the results of `function(run, *hashable values)`. They are shared, so a caller must not change them.

    A run that gains a phenotype column is a new object, so nothing that is kept goes stale.
    """

    @wraps(function)
    def cached(run: Run, *values: Hashable) -> Any:
        question = (function, *values)
        answer = run._answers.get(question) or run._answers.setdefault(question, _Answer(run, question))
        with answer.lock:
            if answer.value is not _UNKNOWN:
                _budget().touch(answer)
                return answer.value
            try:
                answer.value = function(run, *values)
            finally:
                _budget().admit(answer, _OVERHEAD_BYTES + _size(answer.value, set()))
            return answer.value

    return cast(Function, cached)


def _size(value: Any, seen: set[int]) -> int:
    """Roughly how many bytes an answer holds. It may refer to a run, which is there in any case."""
    if id(value) in seen or isinstance(value, Run):
        return 0
    seen.add(id(value))
    if isinstance(value, pd.DataFrame) and value.dtypes.nunique() == 1:
        return _size(value.to_numpy(), set())
    if isinstance(value, pd.DataFrame | pd.Series | pd.Index):
        return int(np.sum(value.memory_usage()))
    if isinstance(value, np.ndarray):
        return 0 if _is_mapped(value) else value.nbytes
    if isinstance(value, tuple | list | set | frozenset):
        parts = list(value)
    else:
        parts = list((value if isinstance(value, Mapping) else getattr(value, "__dict__", {})).values())
    return sys.getsizeof(value) + sum(_size(part, seen) for part in parts)


def _is_mapped(array: Any) -> bool:
    """Whether its numbers lie in a file, so that the system can take the memory back."""
    return _is_mapped(array.base) if isinstance(array, np.ndarray) else isinstance(array, mmap)
