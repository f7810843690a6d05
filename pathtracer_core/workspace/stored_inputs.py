"""From the keys that a form or a job holds to what the readers take. A matrix is parsed only once."""

from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from pathtracer_core import __version__
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.formats.annotated import outline
from pathtracer_core.inputs.formats.files import InputFile, input_file
from pathtracer_core.inputs.formats.matrix import PARSING_SETTINGS, Matrix, load_matrix, save_matrix
from pathtracer_core.inputs.formats.parsing import parse_matrix, part_names
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.store.folders import new_folder
from pathtracer_core.runs.store.integrity import checksums
from pathtracer_core.settings import Settings
from pathtracer_core.workspace import disk, memory
from pathtracer_core.workspace.deferred import Deferred
from pathtracer_core.workspace.jobs import Score, fingerprint
from pathtracer_core.workspace.uploads import Uploads

_SHEETS, _OUTLINES = Deferred("Listing the sheets", 16), Deferred("Opening the matrix", 16)


@dataclass(frozen=True)
class Inputs:
    """The arguments of `load_cohort` and of `preview`."""

    expression: Matrix
    gene_sets: str | Path
    phenotype: Path | None
    settings: Settings


def open_inputs(uploads: Uploads, task: Score) -> Inputs:
    """The setting `probe_table` holds a file's key too: nothing that a browser sends is taken for a path."""
    paths = {role: uploads.get(key).path for role, key in task.files.items()}
    settings = (
        replace(task.settings, probe_table=str(paths["probe_table"])) if "probe_table" in paths else task.settings
    )
    matrix = parsed_matrix(uploads, task.expression, settings)
    return Inputs(matrix, paths.get("gene_sets", task.gene_sets), paths.get("phenotype"), settings)


def read_cohort(uploads: Uploads, task: Score) -> tuple[Cohort, Settings]:
    """The cohort, and the settings to store with it. Both call the files by their original names."""
    inputs = open_inputs(uploads, task)
    cohort = load_cohort(inputs.expression, inputs.gene_sets, inputs.phenotype, inputs.settings)
    names = {role: uploads.get(key).name for role, key in task.files.items()}
    sources = {role: {**source, "name": names.get(role, source["name"])} for role, source in cohort.sources.items()}
    return replace(cohort, sources=sources), replace(task.settings, probe_table=names.get("probe_table"))


def parsed_matrix(uploads: Uploads, key: str, settings: Settings) -> Matrix:
    """The first call parses the file and keeps the numbers; later ones, in any process, map them from disk."""
    file = uploads.get(key)
    memory.require_for_file(file.path)
    reading = fingerprint(__version__, [getattr(settings, name) for name in PARSING_SETTINGS])
    folder = uploads.side_folder(file) / f"parsed-{reading}"
    unsaved = (
        None if _is_intact(folder) else input_file(file.path, "expression", settings).read_with(_parse_into, folder)
    )
    return unsaved or load_matrix(folder / "matrix")


def _parse_into(file: InputFile, folder: Path) -> Matrix | None:
    """Returns the matrix only if the disk has no room for it."""
    with disk.explain_full_disk(), FileLock(folder.parent / "parsing.lock"):
        if not _is_intact(folder):
            disk.remove(folder)
            matrix = parse_matrix(file.path, file.settings)
            if not disk.has_space(folder.parent, matrix.values.nbytes):
                return matrix
            with new_folder(folder) as staging:
                save_matrix(matrix, staging / "matrix")
                disk.write_record(staging / "checksums.json", checksums((staging / "matrix").iterdir()))
    return None


def sheets_of(uploads: Uploads, key: str, role: str) -> list[str]:
    """For a menu; NotReady until they are known. Empty for a file that cannot be read: its reader says why."""
    try:
        file = uploads.get(key)
        return _SHEETS.get((file, role), lambda: input_file(file.path, role, Settings()).read_with(part_names))
    except InputError:
        return []


def outline_of(uploads: Uploads, key: str) -> dict[str, list[str]]:
    """As `sheets_of`, for an AnnData's layers and groupings."""
    try:
        file = uploads.get(key)
        return _OUTLINES.get(file, lambda: input_file(file.path, "expression", Settings()).read_with(outline))
    except InputError:
        return {}


def _is_intact(folder: Path) -> bool:
    return disk.read_record(folder / "checksums.json") == checksums(folder.glob("matrix/*"))
