"""Files and folders that appear whole or not at all."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pathtracer_core.errors import InputError, examples

#: Ends the name of anything still being written. What a killed process leaves under it can be deleted.
STAGING_SUFFIX = ".draft"

#: The names in the result of any command, and the litter of file browsers.
_RESULT_NAME = re.compile(
    r"run\.json|store|tests|\.DS_Store|Thumbs\.db"
    r"|(scores(_cv|_pc[0-9]+)?|pds|pathways|contrasts|loadings|skipped|changed|distance|measured)\.tsv"
)


def check_free(folder: Path, *, overwrite: bool) -> None:
    """Refuse a folder that holds anything, unless that is only a result and may be overwritten."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"'{folder}' is a file. Name a new or empty folder.")
    held = [path.name for path in _entries(folder)]
    is_result = "skipped.tsv" in held
    if foreign := [name for name in held if not (is_result and _RESULT_NAME.fullmatch(name))]:
        raise InputError(f"'{folder}' holds {examples(foreign, 3)}, which would be lost. Name a new or empty folder.")
    if held and not overwrite:
        message = f"'{folder}' already holds a result. Name another folder, or ask to overwrite it."
        raise InputError(message, setting="overwrite")


@contextmanager
def new_folder(folder: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A staging folder to fill, which takes the folder's place once it is safely on disk."""
    check_free(folder, overwrite=overwrite)
    # A folder that exists may be a mount point or the shell's own, so it is filled, not replaced.
    staging = _staging_name(folder / "result" if folder.exists() else folder)
    staging.mkdir(parents=True)
    try:
        yield staging
        for path in [*staging.rglob("*"), staging]:
            _flush(path)
        check_free(folder, overwrite=overwrite)
        if folder.exists():
            _refill(folder, staging)
        else:
            staging.rename(folder)
        _flush(staging.parent)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new."""
    staging = _staging_name(path)
    try:
        staging.write_bytes(content)
        _flush(staging)
        staging.replace(path)
    finally:
        staging.unlink(missing_ok=True)


def _staging_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{STAGING_SUFFIX}")


def _entries(folder: Path) -> list[Path]:
    """What a folder holds besides what is being written, with run.json last, as it marks a run as whole."""
    found = (path for path in folder.glob("*") if path.suffix != STAGING_SUFFIX)
    return sorted(found, key=lambda path: (path.name == "run.json", path.name))


def _refill(folder: Path, staging: Path) -> None:
    former = _staging_name(folder / "former")
    former.mkdir()
    for path in reversed(_entries(folder)):
        path.rename(former / path.name)
    for path in _entries(staging):
        path.rename(folder / path.name)
    shutil.rmtree(former)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
