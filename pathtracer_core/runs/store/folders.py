"""Files and folders that appear whole or not at all.

A result is written aside. If its folder is new, one step renames it. Otherwise one step puts it inside the folder as
`_INCOMING`. From then on it counts as the folder's content, and whoever comes next finishes moving it in.
"""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

from pathtracer_core.errors import InputError, examples
from pathtracer_core.runs.store.written import (
    added_columns,
    files_in,
    is_dispensable,
    listed_in,
    own_files,
    record_files,
)

#: Ends the name of anything still being written. What a killed process leaves under it can be deleted.
STAGING_SUFFIX = ".draft"
#: Marks a run as whole, so it goes first and comes last.
MANIFEST = "run.json"

_LOCK, _STAGING, _INCOMING = ".pathtracer-lock", f".pathtracer{STAGING_SUFFIX}", ".pathtracer-incoming"
#: Within `_INCOMING`: the files that must go before it can move in.
_FORMER = ".former"
#: More than any result has. A large folder is refused without walking all of it.
_MOST_FILES = 10_000
_FLUSHED_TOGETHER = 8


def check_free(folder: Path, *, overwrite: bool, inputs: Iterable[Path] = ()) -> None:
    """Refuse a folder that holds anything, unless that is only a result, may be overwritten, and is no input."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"'{folder}' is a file. Name a new or empty folder.")
    for path in inputs:
        if path.resolve().is_relative_to(folder.resolve()):
            raise InputError(f"The input '{path}' would be lost with '{folder}'. Name a new or empty folder.")
    if folder.exists():
        with _turn(folder.resolve()):
            _replaceable(folder, overwrite)
            _keep_columns(folder, ())


@contextmanager
def new_folder(folder: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A staging folder to fill, which takes the folder's place once it is safely on disk. Writers take turns."""
    place = folder.resolve()
    place.parent.mkdir(parents=True, exist_ok=True)
    with _turn(place):
        _replaceable(folder, overwrite)
        staging = _aside(place, _STAGING)
        staging.mkdir()
        try:
            if place.exists():
                _copy_access(place, staging)
            yield staging
            record_files(staging)
            flush_folder(staging)
            former = _replaceable(folder, overwrite)
            _keep_columns(folder, added_columns(staging))
            if not place.exists():
                staging.rename(place)
            else:
                _hand_over(staging, place, former)
            _flush(staging.parent)
        finally:
            shutil.rmtree(staging, ignore_errors=True)


def flush_folder(folder: Path) -> None:
    """Wait until all of it is on disk. Files that are flushed together share the wait."""
    with ThreadPoolExecutor(_FLUSHED_TOGETHER) as pool:
        list(pool.map(_flush, folder.rglob("*")))
    _flush(folder)


def finish_replacing(folder: Path) -> None:
    """For a reader: wait for a result that is being moved in, or complete the move if its writer was killed."""
    if (folder / _INCOMING).is_dir():
        with _turn(folder.resolve()):
            pass


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new."""
    staging = path.with_name(f".{path.name}.{secrets.token_hex(4)}{STAGING_SUFFIX}")
    try:
        staging.write_bytes(content)
        _flush(staging)
        staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)


def _aside(folder: Path, name: str) -> Path:
    """Beside the folder, or inside one that cannot be renamed."""
    if folder.exists() and (os.path.ismount(folder) or not os.access(folder.parent, os.W_OK)):
        return folder / name
    return folder.with_name(f".{folder.name}{name}")


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """Sole use of the folder, with whatever a killed writer left completed or cleared away."""
    from filelock import FileLock

    lock = _aside(folder, _LOCK)
    with FileLock(lock):
        try:
            for staging in (_aside(folder, _STAGING), folder / _STAGING):
                shutil.rmtree(staging, ignore_errors=True)
            _move_in(folder)
            yield
        finally:
            with suppress(OSError):  # Windows refuses, and there filelock removes it
                lock.unlink()


def _replaceable(folder: Path, overwrite: bool) -> list[str]:
    """All that the folder holds, if all of it may go."""
    if not folder.exists():
        return []
    found = islice(files_in(folder), _MOST_FILES)
    held = [name for name in found if name.partition("/")[0] not in (_LOCK, _STAGING)]
    own = own_files(folder, held)
    if foreign := [name for name in held if name not in own and not is_dispensable(name)]:
        raise InputError(f"'{folder}' holds {examples(foreign, 3)}, which would be lost. Name a new or empty folder.")
    if own and not overwrite:
        message = f"'{folder}' already holds a result. Name another folder, or ask to overwrite it."
        raise InputError(message, setting="overwrite")
    return held


def _keep_columns(folder: Path, kept: Collection[str]) -> None:
    if lost := [name for name in added_columns(folder) if name not in kept]:
        raise InputError(
            f"The run in '{folder}' has columns that were added later, which would be lost: {examples(lost, 3)}. "
            "Name a new or empty folder, or first remove them on the run's Details page."
        )


def _copy_access(folder: Path, staging: Path) -> None:
    """As far as it is allowed, so that the new files are as private as the folder, and inherit its group."""
    with suppress(OSError):
        shutil.copystat(folder, staging)
        if sys.platform != "win32":
            os.chown(staging, -1, folder.stat().st_gid)


def _hand_over(staging: Path, folder: Path, former: list[str]) -> None:
    replace_file(staging / _FORMER, json.dumps(former).encode())
    if staging.parent != folder:
        shutil.move(staging, folder / _STAGING)  # which copies, should the folder be a bind mount
    (folder / _STAGING).rename(folder / _INCOMING)
    _flush(folder)
    _move_in(folder)


def _move_in(folder: Path) -> None:
    """May be cut short at any point, and begun again."""
    incoming = folder / _INCOMING
    if incoming.is_symlink() or not incoming.is_dir():
        return
    if (incoming / _FORMER).exists():
        former = listed_in(incoming / _FORMER)
        # Only what is found here, since a folder from someone else may list anything.
        for name in sorted(former.intersection(files_in(folder)), key=lambda name: name != MANIFEST):
            _remove(folder, folder / name)
        _flush(folder)
        (incoming / _FORMER).unlink()
    for path in sorted(incoming.iterdir(), key=lambda path: path.name == MANIFEST):
        path.replace(folder / path.name)
    _flush(folder)
    incoming.rmdir()


def _remove(folder: Path, path: Path) -> None:
    """A file or an empty folder, and the folders that this leaves empty."""
    path.rmdir() if path.is_dir() and not path.is_symlink() else path.unlink()
    if path.parent != folder and not any(path.parent.iterdir()):
        _remove(folder, path.parent)


def _flush(path: Path) -> None:
    """Windows flushes only what is open for writing, and cannot open a folder."""
    if path.is_dir() and sys.platform == "win32":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
