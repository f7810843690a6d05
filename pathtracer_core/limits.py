"""How much input is accepted. A host changes each limit with its PATHTRACER_MAX_* variable."""

import math
import os
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from pathtracer_core.errors import InputError

_CONTAINER_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))


@dataclass(frozen=True)
class Limit:
    variable: str
    default: float
    #: Reads on from the number: "GB once unpacked".
    unit: str
    #: How many of what is counted make one unit.
    scale: float = 1

    @property
    def most(self) -> int:
        typed = os.environ.get(self.variable) or self.default
        try:
            number = float(typed)
        except ValueError:
            number = math.nan
        if not 0 < number < math.inf:
            raise InputError(f"{self.variable} must be a positive number, not '{typed}'.")
        return round(number * self.scale)

    def __str__(self) -> str:
        return f"{self.most / self.scale:,.12g} {self.unit}"

    def check(self, amount: float, name: str, source: str | None = None) -> None:
        if amount > self.most:
            raise InputError(
                f"'{name}' is over the limit of {self}. Use a part of it, or ask whoever runs PathTracer "
                f"to raise {self.variable}.",
                source=source,
            )


FILE_SIZE = Limit("PATHTRACER_MAX_FILE_GB", 2, "GB a file", 1e9)
UNPACKED_SIZE = Limit("PATHTRACER_MAX_UNPACKED_GB", 8, "GB once unpacked", 1e9)
SAMPLES = Limit("PATHTRACER_MAX_SAMPLES", 20_000, "samples")
FEATURES = Limit("PATHTRACER_MAX_FEATURES", 500_000, "features")
VALUES = Limit("PATHTRACER_MAX_VALUES", 500_000_000, "values")
READING_TIME = Limit("PATHTRACER_MAX_READING_MINUTES", 10, "minutes to read a file", 60)
GENE_SETS = Limit("PATHTRACER_MAX_GENE_SETS", 50_000, "gene sets")

# What follows is held whole in memory, at many times the cost of a matrix's four bytes a value.
WORKBOOK_SIZE = Limit("PATHTRACER_MAX_WORKBOOK_GB", 1, "GB for a workbook once unpacked", 1e9)
CELLS = Limit("PATHTRACER_MAX_CELLS", 25_000_000, "cells in a sheet, phenotype table or gene-set file")
TABLE_SIZE = Limit("PATHTRACER_MAX_TABLE_GB", 0.25, "GB of text in a phenotype table or gene-set file", 1e9)
ROWS = Limit("PATHTRACER_MAX_ROWS", 1_500_000, "rows in a phenotype table or gene-set file")
LINE_SIZE = Limit("PATHTRACER_MAX_LINE_MB", 32, "MB in one line", 1e6)
LINES = Limit("PATHTRACER_MAX_LINES", 5_000_000, "lines")


@cache
def _installed_memory() -> int:
    import psutil

    container = (text for path in _CONTAINER_LIMITS if path.exists() if (text := path.read_text().strip()).isdigit())
    return min([psutil.virtual_memory().total, *map(int, container)])


def memory_at_hand() -> int:
    """The bytes one job may use: the least of the machine's, the container's and PATHTRACER_MEMORY_GB."""
    installed = _installed_memory()
    return min(installed, Limit("PATHTRACER_MEMORY_GB", installed / 1e9, "GB of memory", 1e9).most)


def may_map_files() -> bool:
    """Windows would neither rename nor delete a folder with a mapped file, so there arrays are read into memory."""
    return sys.platform != "win32"


def check_memory(size: float, name: str, source: str | None = None) -> None:
    """Refuse a table of `size` bytes once read, unless there is room for it and for the copy that is analysed."""
    if 2 * size > memory_at_hand():
        raise InputError(
            f"'{name}' is too large for the {memory_at_hand() / 1e9:.2g} GB of memory here. Use a part of it.",
            source=source,
        )


def check_shape(rows: int, columns: int, name: str, source: str | None = None) -> None:
    """Refuse a matrix that is too large whichever way round it is."""
    if max(rows, columns) > SAMPLES.most:
        FEATURES.check(max(rows, columns), name, source)
    SAMPLES.check(min(rows, columns), name, source)
    VALUES.check(rows * columns, name, source)
