"""Files and folders that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pathtracer_core.errors import InputError

#: Ends the name of anything still being written. What a killed process leaves under it can be deleted.
DRAFT_SUFFIX = ".draft"

_RESULT_MARKS = ("run.json", "pathways.tsv", "scores.tsv")


def check_free(folder: Path, *, overwrite: bool) -> None:
    """Refuse a folder that holds anything, unless it is a result and may be overwritten."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not any((folder / name).is_file() for name in _RESULT_MARKS):
        raise InputError(f"'{folder}' exists and is not a PathTracer result. Name a new or empty folder.")
    if not overwrite:
        raise InputError(f"'{folder}' already holds a result. Name another folder, or ask to overwrite it.")


@contextmanager
def new_folder(folder: Path, *, overwrite: bool = False) -> Iterator[Path]:
    """A draft to fill, which takes the folder's place once it is safely on disk."""
    check_free(folder, overwrite=overwrite)
    folder = folder.resolve()
    draft = _draft_name(folder)
    draft.mkdir(parents=True)
    try:
        yield draft
        for path in [*draft.rglob("*"), draft]:
            _flush(path)
        check_free(folder, overwrite=overwrite)
        _swap(draft, folder)
        _flush(folder.parent)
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


def _swap(draft: Path, folder: Path) -> None:
    if not folder.exists() or not any(folder.iterdir()):
        draft.replace(folder)
        return
    former = folder.rename(_draft_name(folder))
    draft.rename(folder)
    shutil.rmtree(former)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
