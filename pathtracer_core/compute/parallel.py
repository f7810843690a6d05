"""Batches of work on threads or on a Dask cluster, with the same results either way."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from pathtracer_core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Submit = Callable[[Any], "Future[Any]"]

#: (stage, fraction done). Raising from it cancels the work.
Progress = Callable[[str, float], None]

_REPORT_SECONDS = 0.1


def available_workers() -> int:
    """The CPUs this process may use, within its affinity and a container's limit."""
    from joblib import cpu_count

    return int(cpu_count())


def run_batches(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    stage: str = "Working",
) -> list[Result]:
    """`function` of each item, in order. An item is one batch: at least a millisecond of work without the GIL."""
    if workers is not None and workers < 1:
        raise InputError(f"The number of workers must be at least 1, not {workers}.")
    if scheduler:
        from pathtracer_core.compute.dask_cluster import on_cluster
    with on_cluster(function, scheduler) if scheduler else _on_threads(function, workers) as submit:
        futures = [submit(item) for item in items]
        pending = set(futures)
        while pending:
            if progress:
                progress(stage, 1 - len(pending) / len(futures))
            done, pending = wait(pending, _REPORT_SECONDS)
            for future in done:
                future.result()  # a failure ends the run now, not after the other batches
        return [future.result() for future in futures]


@contextmanager
def _on_threads(function: Callable[[Any], Any], workers: int | None) -> Iterator[Submit]:
    pool = ThreadPoolExecutor(workers or available_workers())
    with threadpool_limits(1):
        try:
            yield lambda item: pool.submit(function, item)
        finally:
            pool.shutdown(cancel_futures=True)
