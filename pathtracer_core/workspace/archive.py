"""A run as one zip file, to move it to another server.

An archive holds run.json, store/ and cohorts/ only. The tables are written afresh on import, so that nothing a
spreadsheet would run travels in it.
"""

import io
import json
import re
import shutil
import subprocess
import tempfile
import threading
import time
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO, Any

import orjson

from pathtracer_core.compute.processes import ends_within, start_module
from pathtracer_core.errors import InputError
from pathtracer_core.limits import TABLE_SIZE, UNPACKED_SIZE, memory_at_hand
from pathtracer_core.runs.cohorts.attached import COHORTS, ID, attached_cohorts
from pathtracer_core.runs.storage import STORE
from pathtracer_core.runs.store.folders import MANIFEST
from pathtracer_core.runs.store.integrity import MANIFEST_BYTES
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.workspace import Workspace

#: All that is ever unpacked. No other name reaches a path.
_MEMBER = re.compile(rf"{re.escape(MANIFEST)}|({STORE}|{COHORTS}/{ID.pattern})/\w[\w.-]{{0,99}}\.(npy|json)", re.ASCII)
_MOST_MEMBERS = 1000
#: An import may take this much memory, and some times the archive's own size, for this long.
_BASE_BYTES, _TIMES_ITS_SIZE, _SECONDS = 1e9, 8, 600
_ONE_IMPORT = threading.Lock()


class _ZipSource(io.FileIO):
    """zipfile reads an archive's whole list of members at once, and makes an object of each."""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > _MOST_MEMBERS * 2000:
            raise zipfile.BadZipFile
        return super().read(size)


def export_run(workspace: Workspace, run_id: str) -> IO[bytes]:
    """The archive, in a temporary file that goes when it is closed. Its comment carries the run's name."""
    folder, entry = workspace.finished_folder(run_id), workspace.entry(run_id)
    attached_cohorts(workspace.open(run_id), folder)  # so that a damaged run is not taken for a backup
    names = [path.relative_to(folder).as_posix() for path in sorted(folder.rglob("*"))]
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
        with _ONE_IMPORT, disk.explain_full_disk():
            label = _unpack(path, file_name, scratch / "unpacked")
            _rewrite(scratch / "unpacked", scratch / "run", file_name, path.stat().st_size)
            workspace.label(run_id, created=time.time(), **label)
            (scratch / "run").rename(workspace.folder(run_id))
    finally:
        disk.remove(scratch)
    return run_id


def _unpack(path: Path, file_name: str, folder: Path) -> dict[str, Any]:
    try:
        with _ZipSource(path) as file, zipfile.ZipFile(file) as archive:
            members = _members(archive, file_name)
            disk.require_space(folder.parents[1], 3 * _checked_size(members, file_name))
            for name, member in members.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(member) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
            return _label(archive.comment, file_name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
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


def _checked_size(members: dict[str, zipfile.ZipInfo], file_name: str) -> int:
    # Python unpacks the other methods in pieces of any size.
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members.values()):
        raise InputError(f"'{file_name}' is packed by an unusual method. Zip it again with the default one.")
    if members[MANIFEST].file_size > MANIFEST_BYTES:
        raise InputError(f"'{file_name}' is not a PathTracer run: its {MANIFEST} is far too large.")
    TABLE_SIZE.check(sum(member.file_size for name, member in members.items() if name.endswith(".json")), file_name)
    UNPACKED_SIZE.check(size := sum(member.file_size for member in members.values()), file_name)
    return size


def _label(comment: bytes, file_name: str) -> dict[str, Any]:
    try:
        stated = orjson.loads(comment)
        return {"name": stated["name"].strip(), "simulated": bool(stated["simulated"])}
    except (ValueError, LookupError, TypeError, AttributeError):  # zipped by hand
        return {"name": file_name.removesuffix(".zip").removesuffix(".pathtracer")}


def _rewrite(unpacked: Path, folder: Path, file_name: str, size: int) -> None:
    allowed = min(_BASE_BYTES + _TIMES_ITS_SIZE * size, memory_at_hand())
    # Its errors may quote a sample, so they stay out of the log.
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with start_module("pathtracer_core.workspace.rewriting", unpacked, folder, **streams) as process:
        if not ends_within(process, memory=allowed, seconds=_SECONDS):
            raise InputError(
                f"'{file_name}' takes more than {disk.size_in_words(allowed)} of memory or {_SECONDS // 60} minutes to "
                "open, so it was not imported. If you trust it, unzip it into the server's folder of runs."
            )
        refusal = process.communicate()[0].decode().replace(f"'{unpacked.name}'", f"'{file_name}'")
    if process.returncode:
        raise InputError(refusal or f"The run in '{file_name}' is incomplete or damaged. Export it again.")
