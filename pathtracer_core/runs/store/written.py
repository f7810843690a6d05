"""Which files in a result's folder are PathTracer's own, and so may be replaced."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

#: Lists the files that were written with it.
_RECORD = ".pathtracer-files"

#: What comes later without being anyone's work: the dashboard's kept tests, an earlier run's study design,
#: half-written files, file browsers' litter.
_ADDED_LATER = re.compile(
    r"tests/(test-[0-9a-f]{16}\.json)?|store/study_design\.json|(.*/)?(\.DS_Store|Thumbs\.db|\.[^/]+\.[0-9a-f]{8}\.draft(/.*)?)"
)
#: Version 0.1.0 kept no record. This is all that it wrote, so the list never grows.
_UNRECORDED = re.compile(
    r"run\.json|(scores(_cv|_pc[0-9]+)?|pds|pathways|loadings|skipped|changed|distance|measured)\.tsv"
    r"|store/((contents|phenotype)\.json|(expression|imputed|scaling|layer\.\w+|model\.\w+(\.shapes)?)\.npy)"
)


def files_in(folder: Path) -> Iterator[str]:
    """Files, links and empty folders (which end in /) at any depth, as paths from the folder. No link is followed."""
    for path in sorted(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            yield from (f"{path.name}/{name}" for name in (files_in(path) if any(path.iterdir()) else [""]))
        else:
            yield path.name


def record_files(folder: Path) -> None:
    (folder / _RECORD).write_text(json.dumps([_RECORD, *files_in(folder)], indent=0) + "\n", encoding="utf-8")


def own_files(folder: Path, held: list[str]) -> set[str]:
    """Those of the names that a command wrote. There are none in a folder that holds no result."""
    if _RECORD in held:
        return set(held) & listed_in(folder / _RECORD)
    return set(filter(_UNRECORDED.fullmatch, held)) if {"skipped.tsv", "changed.tsv"} <= set(held) else set()


def added_columns(folder: Path) -> list[str]:
    """The phenotype columns that someone gave a stored run after it was made. In format 1, all are derived ones."""
    try:
        columns = json.loads((folder / "store" / "phenotype.json").read_bytes())
        return [column["name"] for column in columns if column.get("added", column["derived"])]
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def is_dispensable(name: str) -> bool:
    return _ADDED_LATER.fullmatch(name) is not None


def listed_in(record: Path) -> set[str]:
    """A damaged list names nothing, so that nothing is deleted on its word."""
    try:
        return set(json.loads(record.read_bytes()))
    except (ValueError, TypeError, RecursionError):
        return set()
