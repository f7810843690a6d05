"""Outcome tests too long for a request. The worker runs them, and their tables are kept with the run."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pathtracer_core.runs import storage
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.jobs import ACTIVE, Associate, Job, Status, describe, fingerprint
from pathtracer_core.workspace.queue import JobQueue


class LongTests:
    """Every method takes the task itself: the same run, settings and phenotype always mean the same test."""

    def __init__(self, queue: JobQueue, run_folder: Callable[[str], Path]) -> None:
        self._queue = queue
        self._run_folder = run_folder

    def submit(self, task: Associate) -> Status:
        """Queue the test, unless it is already waiting, running or done."""
        with self._queue.lock:
            status = self.status(task)
            if status is None or status.state in ("failed", "cancelled"):
                disk.require_space(self._run_folder(task.run))
                self._queue.push(self._id(task), task)
            return self.status(task) or Status(id=self._id(task), state="queued")

    def status(self, task: Associate) -> Status | None:
        """None for a test that nobody has asked for."""
        job_id = self._id(task)
        status = self._queue.statuses().get(job_id)
        return Status(id=job_id, state="done", fraction=1.0) if self._record(task.run, job_id) else status

    def cancel(self, task: Associate) -> None:
        self._queue.cancel(self._id(task))

    def result(self, task: Associate) -> pd.DataFrame | None:
        record = self._record(task.run, self._id(task))
        if record is None:
            return None
        index = pd.Index(record["pathways"], name="pathway")
        return pd.DataFrame(record["columns"], index=index).astype(record["types"])

    def store(self, job: Job, table: pd.DataFrame) -> None:
        path = self._path(job.description["run"], job.id)
        path.parent.mkdir(exist_ok=True)
        columns, types = table.to_dict("list"), table.dtypes.astype(str).to_dict()
        disk.write_record(path, {"pathways": table.index.tolist(), "columns": columns, "types": types})

    def remove_ended(self, now: float) -> None:
        """A failed or cancelled test is in no list, so nobody else would remove it."""
        for job in self._queue.jobs():
            if not job.makes_a_run and job.state not in ACTIVE and now - job.queued > 7 * disk.DAY:
                self._queue.path(job.id).unlink()

    def _id(self, task: Associate) -> str:
        return f"test-{fingerprint(describe(task), storage.stamp(self._run_folder(task.run)))}"

    def _record(self, run_id: str, job_id: str) -> dict[str, Any] | None:
        """A damaged one counts as absent, so the test can be run again."""
        return disk.read_record(self._path(run_id, job_id), pathways=list, columns=dict, types=dict)

    def _path(self, run_id: str, job_id: str) -> Path:
        return self._run_folder(run_id) / "tests" / f"{job_id}.json"
