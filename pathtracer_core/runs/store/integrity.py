"""Reading a stored run's files without taking them on trust. What is wrong with one raises ValueError."""

import json
from collections.abc import Iterable, Mapping
from math import prod
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from isal import isal_zlib

from pathtracer_core.limits import may_map_files

_BLOCK_BYTES = 2**18
#: Room for the names of all samples among a run's settings.
MANIFEST_BYTES = 4_000_000
_MANIFEST_DEPTH = 10


def checksums(paths: Iterable[Path]) -> dict[str, str]:
    """CRC-32 by file name. It is computed as fast as a file can be read."""
    return {path.name: _crc(path) for path in sorted(paths)}


def verify(folder: Path, expected: Mapping[str, str]) -> None:
    if checksums(path for path in folder.iterdir() if path.name in expected) != expected:
        raise ValueError("a file is not as it was written")


def _crc(path: Path) -> str:
    crc = 0
    with path.open("rb", buffering=0) as file:
        while block := file.read(_BLOCK_BYTES):
            crc = isal_zlib.crc32(block, crc)
    return f"{crc:08x}"


def read_array(path: Path) -> np.ndarray:
    """Numbers that fill their file exactly, so that no header can claim more than is there."""
    with path.open("rb") as file:
        np.lib.format.read_magic(file)
        try:
            shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        except (RecursionError, MemoryError, SyntaxError, TokenError) as error:  # the header is parsed as Python
            raise ValueError(f"'{path.name}' has no header") from error
        size = path.stat().st_size - file.tell()
    if dtype.kind not in "biuf" or prod(shape) * dtype.itemsize != size or not all(0 <= n < 2**40 for n in shape):
        raise ValueError(f"'{path.name}' is not the array that it claims to be")
    # Copy-on-write: kernels compiled for writable arrays accept these, and the files never change.
    return np.asarray(np.load(path, mmap_mode="c" if may_map_files() else None))


def read_small_json(path: Path) -> Any:
    """For run.json, which every list of runs reads."""
    if path.stat().st_size > MANIFEST_BYTES:
        raise ValueError(f"'{path.name}' is too large")
    try:
        parsed = json.loads(path.read_bytes())
    except RecursionError as error:
        raise ValueError(f"'{path.name}' is too deep") from error
    level = [parsed]
    for _ in range(_MANIFEST_DEPTH):
        level = [child for value in level for child in _children(value)]
    if level:
        raise ValueError(f"'{path.name}' is too deep")
    return parsed


def _children(value: object) -> list[Any]:
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []
