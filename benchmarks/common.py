"""What the benchmarks share: where the cohorts are, and how to take a time."""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar
from unittest.mock import patch

Result = TypeVar("Result")

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"
COHORTS = SHARED / "data" / "cohorts"
GENE_SETS = SHARED / "data" / "gene_sets"
#: The environment that gives each kind of machine code. The second is what most laptops run.
PROCESSORS = {
    "native": {},
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma", "OPENBLAS_CORETYPE": "Haswell"},
}
#: As in the Docker image.
SERVER_ENVIRONMENT = {"MALLOC_ARENA_MAX": "1"}

# An installed package has its bytecode, so the commands that are timed may keep theirs.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def cohort_files(name: str) -> tuple[Path, Path]:
    """A cohort's expression and phenotype files."""
    return COHORTS / name / "expression.tsv.gz", COHORTS / name / "phenotype.tsv"


def timed(work: Callable[[], Result], repeats: int = 1) -> tuple[float, Result]:
    """The median wall time in seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return sorted(seconds)[len(seconds) // 2], result


def afresh(work: Callable[[], Result], environment: Mapping[str, str] | None = None) -> Result:
    """In a new process, so that the work has a peak of memory and a kind of machine code of its own."""
    with patch.dict(os.environ, environment or {}), ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        return fresh.submit(work).result()


def pathtracer(*arguments: str) -> None:
    """The installed command, as a new process."""
    subprocess.run([Path(sys.executable).with_name("pathtracer"), *arguments], check=True, capture_output=True)


def time_command(options: Mapping[str, object], repeats: int) -> float:
    """The median seconds of `pathtracer run` with these options."""
    flags = [f"--{name}={value}" for name, value in options.items()]
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: pathtracer("run", *flags, f"--out={tempfile.mkdtemp(dir=folder)}"), repeats)[0]


def peak_gigabytes(of: int = resource.RUSAGE_SELF) -> float:
    """The most memory this process has held so far, or with RUSAGE_CHILDREN any that it started."""
    return resource.getrusage(of).ru_maxrss * 1024 / 1e9
