"""What the benchmarks share: where the cohorts are, and how to take a time."""

import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = CHECKOUT.parent / "shared"
COHORTS = SHARED / "data" / "cohorts"
GENE_SETS = SHARED / "data" / "gene_sets"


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


def pathtracer(*arguments: str) -> None:
    """The installed command, as a new process."""
    subprocess.run([Path(sys.executable).with_name("pathtracer"), *arguments], check=True, capture_output=True)


def time_command(options: Mapping[str, object], repeats: int) -> float:
    """The median seconds of `pathtracer run` with these options."""
    flags = [f"--{name}={value}" for name, value in options.items()]
    with tempfile.TemporaryDirectory() as folder:
        return timed(lambda: pathtracer("run", *flags, f"--out={tempfile.mkdtemp(dir=folder)}"), repeats)[0]


def peak_gigabytes() -> float:
    """The most memory this process has held so far."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
