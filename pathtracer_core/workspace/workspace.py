"""Everything a server keeps, under one folder.

runs/<id>/   finished runs, as `save_run` writes them
labels/      each run's name and date
jobs/        work that is waiting, running, failed or cancelled; queue/ holds its order
uploads/     files to make runs from
trash/       deleted runs
scratch/     what is being written
"""

import threading
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from filelock import FileLock

from pathtracer_core.errors import InputError, examples
from pathtracer_core.runs import storage
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.store.folders import STAGING_SUFFIX
from pathtracer_core.workspace import disk, memory
from pathtracer_core.workspace.jobs import ACTIVE, Derive, Example, Job, Score, Status, describe, fingerprint
from pathtracer_core.workspace.long_tests import LongTests
from pathtracer_core.workspace.queue import JobQueue
from pathtracer_core.workspace.trash import Trash
from pathtracer_core.workspace.uploads import Uploads

_OPEN_RUNS = 6
#: The same request within this time is a double click, even if its run has already finished.
_DOUBLE_CLICK_SECONDS = 10
_LONGEST_NAME = 200


@dataclass(frozen=True, kw_only=True)
class RunEntry(Status):
    """A run as the list shows it."""

    name: str
    created: datetime
    simulated: bool = False
    #: One of settings.METHOD_NAMES; None if the run cannot be read.
    method: str | None = None
    n_samples: int | None = None
    n_genes: int | None = None
    n_pathways: int | None = None
    #: False for a stored run that cannot be opened: there is no job to repeat.
    can_retry: bool = False


class Workspace:
    """Any number of threads and processes may use one at the same time."""

    def __init__(self, data_dir: str | Path) -> None:
        self.data_dir = Path(data_dir)
        disk.make_data_folder(self.data_dir)
        for name in ("runs", "labels", "scratch"):
            disk.private_folder(self.data_dir / name)
        self.queue = JobQueue(self.data_dir)
        self.uploads = Uploads(self.data_dir)
        self.trash = Trash(self.data_dir, self._parts, self.queue.lock)
        self.tests = LongTests(self.queue, self.finished_folder)
        self._open: OrderedDict[str, tuple[object, Run]] = OrderedDict()
        self._opening = threading.Lock()
        self._changing = FileLock(self.data_dir / "changes.lock")

    def folder(self, run_id: str) -> Path:
        return self.data_dir / "runs" / disk.checked_id(run_id)

    def finished_folder(self, run_id: str) -> Path:
        if not (folder := self.folder(run_id)).is_dir():
            raise InputError("This run has been deleted, or has not finished. Look for it in the list of runs.")
        return folder

    @contextmanager
    def changing(self, run_id: str, size: int = 0) -> Iterator[Path]:
        """The run's folder, to write `size` bytes in. It cannot be deleted meanwhile, and a full disk is explained."""
        with disk.explain_full_disk(), self._changing:
            if size:
                disk.require_space(self.data_dir, size)
            yield self.finished_folder(run_id)

    def scratch(self, purpose: str) -> Path:
        """An unused path on the same disk as the runs, so that a rename can publish it."""
        return self.data_dir / "scratch" / f"{purpose}-{disk.new_id()}"

    def entries(self) -> list[RunEntry]:
        """Newest first."""
        # Jobs before folders: a job's record goes only after its folder is there, so no run is missed.
        statuses = self.queue.statuses()
        ids = statuses.keys() | {path.name for path in (self.data_dir / "runs").iterdir() if disk.is_id(path.name)}
        found = (self._entry(run_id, statuses.get(run_id)) for run_id in ids)
        return sorted(filter(None, found), key=lambda entry: (entry.created, entry.id), reverse=True)

    def entry(self, run_id: str) -> RunEntry | None:
        if not disk.is_id(run_id):
            return None
        status = self.queue.statuses().get(run_id) if self.queue.path(run_id).exists() else None
        return self._entry(run_id, status)

    def _entry(self, run_id: str, status: Status | None) -> RunEntry | None:
        job = self.queue.get(run_id) if status else None
        if self.folder(run_id).is_dir():
            details = _stored_details(self.folder(run_id))
        elif status and job and job.makes_a_run:
            method = job.description["settings"]["method"]
            details = asdict(status) | {"method": method, "created": job.queued, "can_retry": not status.active}
        else:
            return None
        label = self._label(run_id)
        details["created"] = datetime.fromtimestamp(label.get("created", details["created"]), UTC)
        details.update(id=run_id, name=label.get("name", run_id), simulated=label.get("simulated", False))
        return RunEntry(**details)

    def open(self, run_id: str) -> Run:
        """The last few runs stay open. Their arrays are memory-mapped."""
        folder = self.finished_folder(run_id)
        with self._opening:
            try:
                stamp = storage.stamp(folder)
            except OSError:
                return storage.load_run(folder)  # which says what is wrong
            if run_id not in self._open or self._open[run_id][0] != stamp:
                self._open[run_id] = stamp, storage.load_run(folder)
                storage.keep_study_design(folder, self._open[run_id][1])
            self._open.move_to_end(run_id)
            while len(self._open) > _OPEN_RUNS:
                self._open.popitem(last=False)
            return self._open[run_id][1]

    def submit(self, task: Score | Derive, name: str) -> str:
        """Queue a new run and return its id. Once this returns, the run outlives any crash."""
        request = fingerprint(describe(task), name)
        with self.queue.lock:
            if repeated := self._repeated(request):
                return repeated
            disk.require_space(self.data_dir)
            simulated = self._admit(task)
            run_id = disk.new_id()
            self.label(run_id, name=name, created=time.time(), simulated=simulated, request=request)
            try:
                self.queue.push(run_id, task)
            except InputError:
                self._parts(run_id)["label"].unlink()
                raise
        return run_id

    def _admit(self, task: Score | Derive) -> bool:
        """Refuse a task that cannot succeed. Returns whether its data are simulated."""
        if isinstance(task, Derive):
            parent = self.open(task.run)
            task.check(parent.settings)
            memory.require_for_cohort(parent.cohort, task.settings)
            return self._label(task.run).get("simulated", False)
        memory.require_for_file(self.uploads.get(task.expression).path)
        for key in task.files.values():
            self.uploads.keep(key)
        return False

    def _repeated(self, request: str) -> str | None:
        for run_id in filter(disk.is_id, (path.stem for path in (self.data_dir / "labels").glob("*.json"))):
            if self._label(run_id).get("request") == request and (entry := self.entry(run_id)):
                recent = time.time() - entry.created.timestamp() < _DOUBLE_CLICK_SECONDS
                if entry.active or (recent and entry.state == "done"):
                    return entry.id
        return None

    def cancel(self, job_id: str) -> None:
        self.queue.cancel(job_id)

    def retry(self, job_id: str) -> None:
        """Put a failed or cancelled job at the back of the queue."""
        with self.queue.lock:
            if (job := self.queue.get(job_id)) and job.state in ("failed", "cancelled"):
                disk.require_space(self.data_dir)
                self.queue.push(job_id, job.task, bounded=not isinstance(job.task, Example))

    def rename(self, run_id: str, name: str) -> None:
        if not name.strip():
            raise InputError("A run needs a name. Type one.")
        with self.queue.lock:
            if self.entry(run_id):
                self.label(run_id, name=name)

    def delete(self, run_id: str) -> None:
        """Move a run to the trash. One that is under way stops, and comes back as cancelled."""
        with self._changing, self.queue.lock:
            waiting = [job for job in self.queue.jobs() if job.state in ACTIVE and job.needs(run_id)]
            if names := [self._label(job.id).get("name", job.id) for job in waiting if job.makes_a_run]:
                raise InputError(
                    f"This run is needed by {examples(names, 3)}, still in the queue. Wait for that, or cancel it."
                )
            for test in waiting:
                self.queue.cancel(test.id)
            self.trash.put(run_id)
        with self._opening:
            self._open.pop(run_id, None)

    def restore(self, key: str) -> str:
        """Bring back one of `trash.entries()`, and return its id."""
        with self.queue.lock:
            run_id = self.trash.restore(key)
            self.queue.readmit(run_id)
        return run_id

    def remove_upload(self, key: str) -> None:
        """Runs that were made from the file keep their own copy of its data."""
        with self.queue.lock:
            tasks = (job.task for job in self.queue.jobs() if job.state in ACTIVE)
            if any(isinstance(task, Score) and key in task.files.values() for task in tasks):
                raise InputError("A run that has not finished needs this file. Wait for it, or cancel it.")
            self.uploads.remove(key)

    def label(self, run_id: str, *, name: str, **details: Any) -> None:
        tidied = " ".join(name.split())[:_LONGEST_NAME] or "Unnamed run"
        disk.write_record(self._parts(run_id)["label"], self._label(run_id) | details | {"name": tidied})

    def _label(self, run_id: str) -> dict[str, Any]:
        """What can be read of it. A run without one is listed under its id."""
        record = disk.read_record(self._parts(run_id)["label"], name=str) or {}
        return {name: value for name, value in record.items() if name != "created" or disk.is_time(value)}

    def _parts(self, run_id: str) -> dict[str, Path]:
        label = self.data_dir / "labels" / f"{disk.checked_id(run_id)}.json"
        return {"job": self.queue.path(run_id), "run": self.folder(run_id), "label": label}

    def is_done(self, job: Job) -> bool:
        return job.makes_a_run and self.folder(job.id).is_dir()

    def tidy(self, now: float) -> None:
        """Remove what has expired, and what killed processes left behind."""
        self.trash.remove_expired(now)
        with self.queue.lock:
            self.uploads.remove_abandoned(now)
            self.tests.remove_ended(now)
        for path in [*(self.data_dir / "scratch").iterdir(), *self.data_dir.glob(f"*/.*{STAGING_SUFFIX}")]:
            if path.exists() and now - path.stat().st_mtime > disk.DAY:
                disk.remove(path)


def _stored_details(folder: Path) -> dict[str, Any]:
    try:
        manifest = storage.read_manifest(folder)
        return {
            "state": "done",
            "fraction": 1.0,
            "created": datetime.fromisoformat(manifest["created"]).astimezone(UTC).timestamp(),
            "method": str(manifest["settings"]["method"]),
            **{size: int(manifest[size]) for size in ("n_samples", "n_genes", "n_pathways")},
        }
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        reason = str(error) if isinstance(error, InputError) else "This run's run.json is damaged. Restore a copy."
        return {"state": "failed", "error": reason, "created": 0}
