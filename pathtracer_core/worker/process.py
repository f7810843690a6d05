"""The process that drains the queue, one job at a time: `python -m pathtracer_core.worker.process DATA_DIR`.

It stays warm between jobs, and ends when its standard input closes, so it never outlives its server.
"""

import logging
import os
import sqlite3
import sys
import threading
import time
from contextlib import suppress

from filelock import FileLock

from pathtracer_core.compute.compiled import COMPILING
from pathtracer_core.errors import InputError
from pathtracer_core.worker.logs import start_logging
from pathtracer_core.worker.tasks import carry_out
from pathtracer_core.worker.warming import WARM_UPS, warm_up
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.jobs import Job
from pathtracer_core.workspace.queue import JobQueue
from pathtracer_core.workspace.workspace import Workspace

_log = logging.getLogger("pathtracer")

_POLL_SECONDS = 0.05
_REPORT_SECONDS = 0.2
_TIDY_SECONDS = 3600
#: Pages get about three quarters of a CPU that they share with a job.
_NICENESS = 5
_OUT_OF_MEMORY = "The server ran out of memory. Use fewer samples or gene sets, or give the server more memory."


class _UnwantedError(Exception):
    """Raised from the progress callback to stop a job that was cancelled or deleted."""


class _Reporter:
    """A job's progress callback."""

    def __init__(self, queue: JobQueue, job: Job) -> None:
        self._queue, self._job = queue, job
        self._stage, self._reported = "", 0.0
        #: The time and fraction of the stage's first advance.
        self._origin: tuple[float, float] | None = None

    def __call__(self, stage: str, fraction: float) -> None:
        now, stage = time.monotonic(), "Compiling, which is done only once" if COMPILING.is_set() else stage
        if stage == self._stage and now - self._reported < _REPORT_SECONDS:
            return
        if not self._queue.is_wanted(self._job):
            raise _UnwantedError
        if stage != self._stage or self._origin is None:
            self._origin = (now, fraction) if fraction > 0 else None
        self._stage, self._reported = stage, now
        self._queue.report(self._job, stage, float(fraction), self._seconds_left(now, float(fraction)))

    def _seconds_left(self, now: float, fraction: float) -> float | None:
        if self._origin is None or fraction <= self._origin[1]:
            return None
        return (now - self._origin[0]) * (1 - fraction) / float(fraction - self._origin[1])


class Worker:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._queue = workspace.queue
        self._job: Job | None = None

    def work_once(self) -> bool:
        """Carry out the next job, if there is one."""
        job = self._job = self._queue.claim()
        if job is None:
            return False
        _log.info("Job %s started.", job.id)
        if error := self._attempt(job):
            self._queue.fail(job, error)
        _log.info("Job %s %s.", job.id, "failed" if error else "ended")
        return True

    def _attempt(self, job: Job) -> str | None:
        """The reason, if the job fails."""
        try:
            with disk.explain_full_disk(), suppress(_UnwantedError):
                carry_out(self._workspace, job, _Reporter(self._queue, job))
        except InputError as error:
            return str(error)
        except MemoryError:
            return _OUT_OF_MEMORY
        except Exception as error:
            _log.exception("Job %s met a fault.", job.id)
            return f"PathTracer met a fault of its own ({type(error).__name__}: {error}). The server's log says where."
        return None

    def recover(self) -> None:
        for path in (self._workspace.data_dir / "scratch").glob("*job-*"):
            disk.remove(path)
        self._queue.recover(self._workspace.is_done)

    def work_forever(self) -> None:
        warm_ups, tidied = list(WARM_UPS), 0.0
        self.recover()
        while True:
            if self.work_once():
                continue
            if warm_ups:
                self._warm_up(warm_ups)
            elif time.time() - tidied > _TIDY_SECONDS:
                self._workspace.tidy(tidied := time.time())
            else:
                time.sleep(_POLL_SECONDS)

    def _warm_up(self, warm_ups: list[dict[str, str]]) -> None:
        try:
            warm_up(warm_ups.pop(0))
        except Exception:
            _log.exception("A method could not be warmed.")
        if not warm_ups:
            print("warm", flush=True)

    def exit_with_server(self) -> None:
        """Kernels cannot be interrupted, so the job is handed back and the process ends at once."""
        os.read(sys.stdin.fileno(), 1)
        try:
            self._queue.lock.acquire()
            if self._job:
                self._queue.release(self._job)
        finally:
            os._exit(0)


def main(data_dir: str) -> None:
    start_logging()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    workspace = Workspace(data_dir)
    worker = Worker(workspace)
    threading.Thread(target=worker.exit_with_server, daemon=True).start()
    with FileLock(workspace.data_dir / "worker.lock"):
        while True:
            try:
                worker.work_forever()
            except (InputError, sqlite3.OperationalError):
                _log.warning("The worker cannot write to the data folder, which may be full. It will try again.")
                time.sleep(5)


if __name__ == "__main__":
    main(sys.argv[1])
