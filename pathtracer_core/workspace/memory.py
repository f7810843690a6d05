"""Refusing a job that the memory cannot hold, before the system kills the worker for it."""

from pathlib import Path

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.limits import memory_at_hand
from pathtracer_core.methods import get_method
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.disk import size_in_words

#: The worker with its libraries and kernels loaded.
_BASE_BYTES = 400e6
#: The matrix and the results exist about three times over: as read, scaled or stacked, and on their way to disk.
_COPIES = 3


def require_for_file(expression: Path) -> None:
    """A lower bound from the file's size, known before a job is queued: a value seldom takes over 20 bytes."""
    _require(expression.stat().st_size / 20)


def require_for_cohort(cohort: Cohort, settings: Settings) -> None:
    layers = len(get_method(settings.method).layers)
    matrices = 1 if cohort.unlogged is None else 1 + 1 / _COPIES
    _require(matrices * cohort.expression.size + layers * len(cohort.gene_sets) * cohort.expression.shape[1])


def _require(values: float) -> None:
    needed, limit = _BASE_BYTES + _COPIES * 4 * values, memory_at_hand()
    if needed > limit:
        raise InputError(
            f"This job needs at least {size_in_words(needed)} of memory, and the server has {size_in_words(limit)}. "
            "Use fewer samples or gene sets, or give the server more memory."
        )
