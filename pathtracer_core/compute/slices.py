"""Work on a large matrix a few rows at a time."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor


def row_slices(rows: int, width: int) -> Iterator[slice]:
    """Pieces of a matrix that are small enough for their temporaries to stay in cache."""
    step = 1 + 250_000 // (width or 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def for_row_slices(work: Callable[[slice], None], rows: int, width: int) -> None:
    """Work on each of those pieces. On two threads, as more would mostly wait for the interpreter."""
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, row_slices(rows, width)))
