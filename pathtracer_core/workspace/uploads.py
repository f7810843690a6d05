"""The files a run can be made from: uploads, which arrive in slices, and those in the host's folder."""

import os
import re
import time
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import IO, Any

from pathtracer_core.errors import InputError
from pathtracer_core.limits import FILE_SIZE
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.jobs import fingerprint

UNFINISHED_DAYS = 1
UNUSED_DAYS = 7


@dataclass(frozen=True)
class StoredFile:
    #: What pages and jobs hold in place of a path: "upload:<id>" or "folder:<name>".
    key: str
    #: As the user's computer gave it. Text to show, never part of a path.
    name: str
    #: What it was uploaded as, such as "expression". Empty for a file in the host's folder.
    role: str
    size: int
    created: float
    path: Path


def _file_name(name: str) -> str:
    """Safe in a path, yet close enough to the original for the readers' messages and their choice of format."""
    return re.sub(r"[^\w.() -]", "_", name)[-60:].strip(". ") or "file"


def _record(folder: Path) -> dict[str, Any] | None:
    return disk.read_record(folder / "upload.json", name=str, role=str, size=int, created=int | float)


class Uploads:
    def __init__(self, data_dir: Path) -> None:
        self._root = disk.private_folder(data_dir / "uploads")
        named = os.environ.get("PATHTRACER_FILES_DIR")
        self._host_folder = Path(named).resolve() if named else None

    def begin(self, name: str, role: str, size: int) -> str:
        """Make room for a file, and return the id that its slices are sent to."""
        if size <= 0:
            raise InputError(f"'{name}' is empty. Save it again and upload the new copy.", source=role)
        FILE_SIZE.check(size, name, role)
        disk.require_space(self._root, size)
        upload_id = disk.new_id()
        folder = self._root / upload_id
        with disk.explain_full_disk():
            (folder / "file").mkdir(parents=True)
            (folder / "partial").touch()
        record = {"name": name[:255], "role": role, "size": size, "created": time.time()}
        disk.write_record(folder / "upload.json", record)
        return upload_id

    def write(self, upload_id: str, offset: int, stream: IO[bytes]) -> StoredFile | None:
        """Store one slice; the last returns the file. A slice may be sent twice, as its answer can get lost."""
        if whole := self._uploaded(upload_id):
            return whole
        folder = self._root / upload_id
        record, partial = _record(folder), folder / "partial"
        if record is None or not 0 <= offset <= partial.stat().st_size:
            raise InputError("A part of the upload went missing. Upload the file again.")
        try:
            received = self._write_slice(partial, offset, stream, record["size"])
        except InputError:
            disk.remove(folder)
            raise
        if received == record["size"]:
            partial.rename(folder / "file" / _file_name(record["name"]))
        return self._uploaded(upload_id)

    def _write_slice(self, partial: Path, offset: int, stream: IO[bytes], size: int) -> int:
        disk.require_space(self._root, size - offset)
        with disk.explain_full_disk(), partial.open("r+b") as file:
            file.seek(offset)
            while block := stream.read(2**20):
                if file.tell() + len(block) > size:
                    raise InputError("The file grew while it was being uploaded. Upload it again.")
                file.write(block)
            if file.tell() == size:
                file.flush()
                os.fsync(file.fileno())
            return file.tell()

    def add(self, name: str, role: str, content: bytes) -> StoredFile:
        """Keep something that came by another way, such as a pasted gene list."""
        upload_id = self.begin(name, role, len(content))
        self.write(upload_id, 0, BytesIO(content))
        return self.get(f"upload:{upload_id}")

    def _uploaded(self, upload_id: str) -> StoredFile | None:
        folder = self._root / disk.checked_id(upload_id)
        record = _record(folder)
        if record is None or not (path := folder / "file" / _file_name(record["name"])).is_file():
            return None
        return StoredFile(key=f"upload:{upload_id}", path=path, **record)

    def uploaded(self, role: str | None = None) -> list[StoredFile]:
        """Whole uploads, newest first."""
        found = (self._uploaded(folder.name) for folder in self._folders())
        return sorted((file for file in found if file and role in (None, file.role)), key=lambda file: -file.created)

    def on_host(self) -> list[StoredFile]:
        """The files in and under the folder that PATHTRACER_FILES_DIR names."""
        if self._host_folder is None:
            return []
        files = []
        for path in sorted(self._host_folder.rglob("*")):
            relative = path.relative_to(self._host_folder)
            if path.is_file() and not any(part.startswith(".") for part in relative.parts):
                name, stat = relative.as_posix(), path.stat()
                files.append(StoredFile(f"folder:{name}", name, "", stat.st_size, stat.st_mtime, path))
        return files

    def available(self, role: str) -> list[StoredFile]:
        """All that a form can offer for one input."""
        return self.uploaded(role) + self.on_host()

    def get(self, key: str) -> StoredFile:
        place, _, name = key.partition(":")
        if place == "upload":
            file = self._uploaded(name) if disk.is_id(name) else None
        else:
            file = next((file for file in self.on_host() if file.key == key), None)
        if file is None:
            raise InputError("One of the files is no longer on the server. Upload it again, or choose another.")
        return file

    def keep(self, key: str) -> None:
        """An upload that a run was made from stays until someone removes it."""
        file = self.get(key)
        if key.startswith("upload:"):
            with disk.explain_full_disk():
                (self.side_folder(file) / "used").touch()

    def side_folder(self, file: StoredFile) -> Path:
        """For what is worked out from a file. It goes with an upload, and after a day for a file of the host's."""
        if file.key.startswith("upload:"):
            return file.path.parents[1]
        folder = self._root / f"host-{fingerprint(str(file.path), file.size, file.created)}"
        with disk.explain_full_disk():
            folder.mkdir(exist_ok=True)
        return folder

    def remove(self, key: str) -> None:
        """Files in the host's folder are never touched."""
        if key.startswith("upload:"):
            disk.remove(self._root / disk.checked_id(key.removeprefix("upload:")))

    def remove_abandoned(self, now: float) -> None:
        for folder in self._folders():
            whole = self._uploaded(folder.name)
            touched = whole.created if whole else max(path.stat().st_mtime for path in (folder, *folder.iterdir()))
            days = UNUSED_DAYS if whole else UNFINISHED_DAYS
            if not (folder / "used").exists() and now - touched > days * disk.DAY:
                disk.remove(folder)

    def _folders(self) -> list[Path]:
        return [path for path in self._root.iterdir() if disk.is_id(path.name) and path.is_dir()]
