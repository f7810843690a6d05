"""The bounded first-in, first-out queue between the web server and the worker.

Each job has a record in `jobs/`, which is what lasts. The diskcache beside it holds the order and the
progress, and is filled again from the records whenever a worker starts.
"""

import sqlite3
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import diskcache
from filelock import FileLock

from pathtracer_core.errors import InputError
from pathtracer_core.limits import Limit
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.jobs import ACTIVE, Job, Status, Task, describe

_WAITING = Limit("PATHTRACER_QUEUE_LIMIT", 20, "waiting jobs")
MOST_ATTEMPTS = 3
KILLS_ITS_WORKER = (
    f"The worker stopped {MOST_ATTEMPTS} times during this job, so it was set aside to let others run. "
    "The usual cause is too little memory: use fewer samples or gene sets, or give the server more."
)


def open_cache(folder: Path) -> diskcache.Cache:
    """A diskcache that never pickles and never drops an entry to save room."""
    return diskcache.Cache(disk.private_folder(folder), disk=diskcache.JSONDisk, eviction_policy="none")


def discard_if_damaged(data_dir: Path) -> None:
    """A copy of a live database can be torn. Nothing is lost with it, as the records hold all."""
    try:
        with open_cache(data_dir / "queue") as cache:
            cache.peek()
    except sqlite3.OperationalError:  # a full disk: there is no room for another either
        pass
    except sqlite3.DatabaseError:
        disk.remove(data_dir / "queue")


class JobQueue:
    """Safe across threads and processes: every change is made under `lock`."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._records = disk.private_folder(data_dir / "jobs")
        self.lock = FileLock(data_dir / "workspace.lock")
        self.limit = _WAITING.most

    @cached_property
    def cache(self) -> diskcache.Cache:
        return open_cache(self._data_dir / "queue")

    def path(self, job_id: str) -> Path:
        return self._records / f"{disk.checked_id(job_id)}.json"

    def get(self, job_id: str) -> Job | None:
        record = disk.read_record(self.path(job_id), id=str, description=dict, queued=int | float)
        return None if record is None else Job(**record)

    def jobs(self) -> list[Job]:
        """Oldest first."""
        found = (self.get(path.stem) for path in self._records.glob("*.json") if disk.is_id(path.stem))
        return sorted(filter(None, found), key=lambda job: job.queued)

    def statuses(self) -> dict[str, Status]:
        jobs = self.jobs()
        waiting = [job.id for job in jobs if job.state == "queued"]
        return {job.id: self._status(job, waiting) for job in jobs}

    def _status(self, job: Job, waiting: list[str]) -> Status:
        # On a full disk the worker cannot even record that it is stuck.
        stuck = job.state in ACTIVE and not disk.has_space(self._data_dir)
        place = waiting.index(job.id) + 1 if job.id in waiting else None
        error = disk.DISK_FULL if stuck else job.error
        return Status(id=job.id, state=job.state, place=place, error=error, **self._progress(job))

    def _progress(self, job: Job) -> dict[str, Any]:
        with suppress(sqlite3.OperationalError):
            if job.state == "running":
                return self.cache.get(["progress", job.id], {"stage": "Starting"})
        return {}

    def push(self, job_id: str, task: Task, *, bounded: bool = True) -> None:
        with self.lock, disk.explain_full_disk():
            if bounded and sum(job.state == "queued" for job in self.jobs()) >= self.limit:
                raise InputError(
                    f"The queue is full: it holds {self.limit} waiting jobs. Try again when one has finished, "
                    "or cancel one in the list of runs."
                )
            job = Job(job_id, describe(task), queued=time.time())
            # Queued before it is recorded: after a crash in between, a queue entry without a record is just skipped.
            self.cache.push([job.id, job.queued])
            self._save(job)

    def cancel(self, job_id: str) -> None:
        with self.lock:
            if (job := self.get(job_id)) and job.state in ACTIVE:
                self._save(replace(job, state="cancelled"))

    def readmit(self, job_id: str) -> None:
        """Take back a record that was in the trash, perhaps under another id. It waits for a retry."""
        with self.lock:
            if job := self.get(job_id):
                self._save(replace(job, id=job_id, state="cancelled" if job.state in ACTIVE else job.state))

    def claim(self) -> Job | None:
        """The next job, now marked as running."""
        if self.cache.peek()[1] is None:
            return None
        with self.lock:
            while (head := self.cache.peek()[1]) is not None:
                job = self.get(head[0])
                if job and job.state == "queued" and job.queued == head[1]:
                    job = replace(job, state="running", attempts=job.attempts + 1)
                    self.cache.delete(["progress", job.id])
                    self._save(job)
                    return job
                # An entry stays at the head until its job has ended.
                self.cache.pull()
        return None

    def is_wanted(self, job: Job) -> bool:
        """False once a claimed job has been cancelled, deleted or queued anew."""
        return self.get(job.id) == job

    def report(self, job: Job, stage: str, fraction: float, seconds_left: float | None) -> None:
        progress = {"stage": stage, "fraction": fraction, "seconds_left": seconds_left}
        with suppress(sqlite3.OperationalError):  # A job does not fail for want of a progress bar.
            self.cache.set(["progress", job.id], progress, expire=disk.DAY)

    def finish(self, job: Job, publish: Callable[[], object]) -> None:
        """Put the result in place, unless the job is no longer wanted."""
        with self.lock:
            if self.is_wanted(job):
                publish()
                self.path(job.id).unlink()

    def fail(self, job: Job, error: str) -> None:
        with self.lock:
            if self.is_wanted(job):
                self._save(replace(job, state="failed", error=error))

    def release(self, job: Job) -> None:
        """Give a job back when the worker is told to stop. That is not the job's fault, so it costs no attempt."""
        with self.lock:
            if self.is_wanted(job):
                self._save(replace(job, state="queued", attempts=job.attempts - 1))

    def recover(self, is_done: Callable[[Job], bool]) -> None:
        """Pick up after a worker that died. Only the one worker may call this, between jobs."""
        with self.lock:
            for job in self.jobs():
                if is_done(job):
                    self.path(job.id).unlink()
                elif job.state == "running" and job.attempts >= MOST_ATTEMPTS:
                    self.fail(job, KILLS_ITS_WORKER)
                elif job.state == "running":
                    self._save(replace(job, state="queued"))
            self._refill()

    def _refill(self) -> None:
        with disk.explain_full_disk(), self.cache.transact():
            while self.cache.pull()[1] is not None:
                pass
            for job in self.jobs():
                if job.state == "queued":
                    self.cache.push([job.id, job.queued])

    def _save(self, job: Job) -> None:
        disk.write_record(self.path(job.id), asdict(job))
