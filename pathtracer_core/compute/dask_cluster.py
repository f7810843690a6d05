"""Batches on a Dask cluster whose workers have PathTracer installed."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import Any

from threadpoolctl import threadpool_limits

from pathtracer_core.errors import InputError

_CONNECT_SECONDS = 10


def _held(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return function


@cache
def _hold_blas_to_one_thread() -> None:
    import_module("scipy.linalg")  # it brings a second BLAS, and only those that are loaded can be held
    threadpool_limits(1)


def _call(function: Callable[[Any], Any], item: Any) -> Any:
    _hold_blas_to_one_thread()
    return function(item)


@contextmanager
def on_cluster(function: Callable[[Any], Any], scheduler: str) -> Iterator[Callable[[Any], "Future[Any]"]]:
    """A way to submit items to `function`, which travels to each worker once with the data it holds."""
    try:
        import dask
        from distributed import Client
    except ImportError:
        raise InputError('A scheduler needs Dask. In the PathTracer folder: pip install ".[cluster]"') from None
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at '{scheduler}'. Start it, or leave it out.") from error
    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
        # A task, unlike scattered data, is kept by the scheduler, so it outlives any worker.
        held = client.submit(_held, function, pure=False)
        executor = client.get_executor(pure=False)
        try:
            yield lambda item: executor.submit(_call, held, item)
        finally:
            executor.shutdown(wait=False)
