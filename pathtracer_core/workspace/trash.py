"""Deleted runs, kept for a month. Deleting only renames, so it works on a full disk."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import BaseFileLock

from pathtracer_core.errors import InputError
from pathtracer_core.workspace import disk

KEPT_DAYS = 30


@dataclass(frozen=True)
class DeletedRun:
    #: "<time of deletion>_<id>", since two deleted runs can have had the same id.
    key: str
    id: str
    name: str
    deleted: float

    @property
    def days_left(self) -> int:
        return max(0, KEPT_DAYS - int((time.time() - self.deleted) / disk.DAY))


class Trash:
    """`parts(id)` gives the places of a run's "run", "job" and "label", whether or not each exists."""

    def __init__(self, data_dir: Path, parts: Callable[[str], dict[str, Path]], lock: BaseFileLock) -> None:
        self._root = disk.private_folder(data_dir / "trash")
        self._parts = parts
        self._lock = lock

    def put(self, run_id: str) -> None:
        key = f"{time.time_ns() // 1000}_{run_id}"
        with self._lock:
            for part, path in self._parts(run_id).items():
                if path.exists():
                    path.rename(self._root / f"{key}.{part}")

    def entries(self) -> list[DeletedRun]:
        """Newest first."""
        keys = {path.stem for path in self._root.glob("[0-9]*_*.*")}
        return [self._entry(key) for key in sorted(keys, reverse=True)]

    def _entry(self, key: str) -> DeletedRun:
        microseconds, _, run_id = key.partition("_")
        label = disk.read_record(self._root / f"{key}.label", name=str) or {}
        return DeletedRun(key, run_id, label.get("name", run_id), int(microseconds) / 1e6)

    def find(self, key: str) -> DeletedRun | None:
        return next((entry for entry in self.entries() if entry.key == key), None)

    def restore(self, key: str) -> str:
        """Returns the run's id, which is a new one if another run has taken the old."""
        with self._lock:
            if (entry := self.find(key)) is None:
                raise InputError("This run is no longer among the deleted ones.")
            places = self._parts(entry.id)
            run_id = disk.new_id() if places["run"].exists() or places["job"].exists() else entry.id
            for part, path in self._parts(run_id).items():
                if (kept := self._root / f"{key}.{part}").exists():
                    kept.replace(path)
            return run_id

    def remove(self, key: str) -> None:
        """For good."""
        with self._lock:
            if entry := self.find(key):
                for part in self._parts(entry.id):
                    disk.remove(self._root / f"{key}.{part}")

    def remove_expired(self, now: float) -> None:
        for entry in self.entries():
            if now - entry.deleted > KEPT_DAYS * disk.DAY:
                self.remove(entry.key)
