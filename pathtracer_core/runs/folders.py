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
DRAFT_SUFFIX = ".draft"

#: The names in the result of any command, and the litter of file browsers.
_RESULT_NAME = re.compile(
    r"run\.json|store|tests|\.DS_Store|Thumbs\.db"
    r"|(scores(_cv|_pc[0-9]+)?|pds|pathways|loadings|skipped|changed|distance|measured)\.tsv"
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
    """A draft to fill, which takes the folder's place once it is safely on disk."""
    check_free(folder, overwrite=overwrite)
    # A folder that exists may be a mount point or the shell's own, so it is filled, not replaced.
    draft = _draft_name(folder / "result" if folder.exists() else folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        for path in [*draft.rglob("*"), draft]:
            _flush(path)
        check_free(folder, overwrite=overwrite)
        if folder.exists():
            _refill(folder, draft)
        else:
            draft.rename(folder)
        _flush(draft.parent)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def replace_file(path: Path, content: bytes) -> None:
    """Write a file so that a reader, or a crash, finds the old content or the new."""
    draft = _draft_name(path)
    try:
        draft.write_bytes(content)
        _flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _draft_name(path: Path) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}{DRAFT_SUFFIX}")


def _entries(folder: Path) -> list[Path]:
    """What a folder holds besides drafts, with run.json, which vouches for the rest, last."""
    found = (path for path in folder.glob("*") if path.suffix != DRAFT_SUFFIX)
    return sorted(found, key=lambda path: (path.name == "run.json", path.name))


def _refill(folder: Path, draft: Path) -> None:
    former = _draft_name(folder / "former")
    former.mkdir()
    for path in reversed(_entries(folder)):
        path.rename(former / path.name)
    for path in _entries(draft):
        path.rename(folder / path.name)
    shutil.rmtree(former)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
