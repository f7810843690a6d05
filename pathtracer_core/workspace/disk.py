"""Small records on disk that survive a crash, and the names they are kept under."""

import errno
import json
import re
import secrets
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import UnionType
from typing import Any

from pathtracer_core.errors import InputError
from pathtracer_core.runs.store.folders import replace_file

#: New work is refused before the last byte is gone, so that failures can still be recorded.
RESERVE_BYTES = 32 * 2**20
DISK_FULL = (
    "The server's disk is full. No stored run was harmed. Remove deleted runs or uploaded files for good, "
    "or free some space on the server, then try again."
)
DAY = 24 * 60 * 60

# Wide enough for a folder that someone named by hand; never a separator or a leading dot.
_ID = re.compile(r"\w[\w .,()+-]{0,119}")


def new_id() -> str:
    return secrets.token_hex(6)


def is_id(text: object) -> bool:
    return isinstance(text, str) and _ID.fullmatch(text) is not None and len(text.encode()) <= 200


def is_time(value: object) -> bool:
    return isinstance(value, int | float) and 0 <= value < 1e11


def checked_id(text: str) -> str:
    """The text, if it is safe as one part of a path."""
    if not is_id(text):
        raise InputError("There is nothing at this address. Choose from the list of runs.")
    return text


def make_data_folder(path: Path) -> None:
    """One that already holds something may be the user's home or a group's, so only our parts of it are closed."""
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not any(path.iterdir()):
        with suppress(PermissionError):
            path.chmod(0o700)


def private_folder(path: Path) -> Path:
    """A folder that no other account can look into, whoever made it."""
    path.mkdir(mode=0o700, exist_ok=True)
    try:
        path.chmod(0o700)
    except PermissionError as error:
        raise InputError(f"'{path}' cannot be made private. Give it to the account that runs PathTracer.") from error
    return path


def read_record(path: Path, **fields: type | UnionType) -> dict[str, Any] | None:
    """None for a record that is missing, damaged or without these fields, so that one bad file stops nothing else."""
    try:
        record = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError, RecursionError):
        return None
    whole = isinstance(record, dict) and all(isinstance(record.get(name), kind) for name, kind in fields.items())
    return record if whole else None


def write_record(path: Path, record: dict[str, Any]) -> None:
    with explain_full_disk():
        replace_file(path, json.dumps(record).encode())


def remove(path: Path) -> None:
    """A file or a folder, if it is there. A link goes, and what it points to stays."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def has_space(folder: Path, size: int = 0) -> bool:
    return shutil.disk_usage(folder).free >= size + RESERVE_BYTES


def require_space(folder: Path, size: int = 0) -> None:
    if not has_space(folder, size):
        raise InputError(DISK_FULL)


@contextmanager
def explain_full_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise InputError(DISK_FULL) from error
        raise
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
            raise InputError(DISK_FULL) from error
        raise


def size_in_words(size: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= scale:
            return f"{size / scale:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{size:.0f} bytes"
