"""A run as one zip file, to move it to another server.

An archive holds run.json and store/ only. The tables are written afresh on import, so that nothing a
spreadsheet would run travels in it.
"""

import json
import re
import shutil
import tempfile
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

from pathtracer_core.errors import InputError
from pathtracer_core.limits import UNPACKED_SIZE
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import MANIFEST, STORE, load_run, read_manifest, save_run
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.workspace import Workspace

#: All that is ever unpacked. No other name reaches a path.
_MEMBER = re.compile(rf"{re.escape(MANIFEST)}|{STORE}/\w[\w.-]{{0,99}}\.(npy|json)", re.ASCII)
_MOST_MEMBERS = 1000


def export_run(workspace: Workspace, run_id: str) -> IO[bytes]:
    """The archive, in a temporary file that goes when it is closed. Its comment carries the run's name."""
    folder, entry = workspace.finished_folder(run_id), workspace.entry(run_id)
    read_manifest(folder)
    names = [path.relative_to(folder).as_posix() for path in [folder / MANIFEST, *sorted((folder / STORE).iterdir())]]
    file = tempfile.TemporaryFile(dir=workspace.data_dir / "scratch")  # noqa: SIM115
    # Not compressed: measured values barely shrink, and the download can start at once.
    with disk.explain_full_disk(), zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
        for name in filter(_MEMBER.fullmatch, names):
            archive.write(folder / name, name)
        if entry:
            archive.comment = json.dumps({"name": entry.name, "simulated": entry.simulated}).encode()
    file.seek(0)
    return file


def import_run(workspace: Workspace, path: Path, file_name: str) -> str:
    """Check an archive, or a zipped folder from `pathtracer run`, and add its run. Returns the new id."""
    scratch, run_id = workspace.scratch("import"), disk.new_id()
    try:
        with disk.explain_full_disk():
            label = _unpack(path, file_name, scratch / "unpacked")
            _rewrite(scratch / "unpacked", scratch / "run", file_name)
            workspace.label(run_id, created=time.time(), **label)
            (scratch / "run").rename(workspace.folder(run_id))
    finally:
        disk.remove(scratch)
    return run_id


def _unpack(path: Path, file_name: str, folder: Path) -> dict[str, Any]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(archive, file_name)
            size = sum(member.file_size for member in members.values())
            UNPACKED_SIZE.check(size, file_name)
            disk.require_space(folder.parents[1], 3 * size)
            (folder / STORE).mkdir(parents=True)
            for name, member in members.items():
                with archive.open(member) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
            return _label(archive.comment, file_name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            f"'{file_name}' is not a zip file, or is damaged or locked with a password. Export the run again."
        ) from error


def _members(archive: zipfile.ZipFile, file_name: str) -> dict[str, zipfile.ZipInfo]:
    """The run's files by their place in its folder, however deep that folder lies in the archive."""
    listed = {member.filename.replace("\\", "/"): member for member in archive.infolist()}
    if any(name.startswith("/") or ".." in PurePosixPath(name).parts for name in listed):
        raise InputError(f"'{file_name}' has paths that lead out of the archive, so it was not imported.")
    roots = [name.removesuffix(MANIFEST) for name in listed if PurePosixPath(name).name == MANIFEST]
    if len(roots) != 1 or len(listed) > _MOST_MEMBERS:
        found = "more than one run" if roots else f"no {MANIFEST}"
        raise InputError(f"'{file_name}' holds {found}. Import an exported run, or one zipped output folder.")
    inside = {name.removeprefix(roots[0]): member for name, member in listed.items() if name.startswith(roots[0])}
    return {name: member for name, member in inside.items() if _MEMBER.fullmatch(name)}


def _label(comment: bytes, file_name: str) -> dict[str, Any]:
    try:
        stated = json.loads(comment)
        return {"name": str(stated["name"]), "simulated": bool(stated["simulated"])}
    except (ValueError, LookupError, TypeError):  # zipped by hand
        return {"name": file_name.removesuffix(".zip").removesuffix(".pathtracer")}


def _rewrite(unpacked: Path, folder: Path, file_name: str) -> None:
    """Saving reads every array, so a run that passes is whole. It keeps its own date and package versions."""
    try:
        manifest = read_manifest(unpacked)
        run = load_run(unpacked)
        _try_out(run)
        save_run(run, folder)
        provenance = {name: manifest[name] for name in ("created", "versions")}
    except InputError as error:
        raise InputError(str(error).replace(f"'{unpacked.name}'", f"'{file_name}'")) from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"The run in '{file_name}' is incomplete or damaged. Export it again.") from error
    (folder / MANIFEST).write_text(json.dumps(read_manifest(folder) | provenance, indent=2) + "\n", encoding="utf-8")


def _try_out(run: Run) -> None:
    """Every pathway has its genes, and the scaling fits the matrix."""
    genes = set(run.cohort.expression.index)
    if len(run.scaling.spread) != len(genes) or run.scores.empty:
        raise ValueError("the arrays do not belong together")
    if not all(genes.issuperset(run.cohort.gene_sets[name].genes) for name in run.pathways.index):
        raise ValueError("a pathway has genes that the matrix lacks")
