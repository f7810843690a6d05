"""Keeps one worker process alive beside the web server."""

import logging
import subprocess
import threading
import time
from pathlib import Path

from pathtracer_core.compute.processes import start_module

_log = logging.getLogger("pathtracer")


class Supervisor:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._process: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()
        self._starting = threading.Lock()
        #: Set once a worker has left every kernel compiled in the cache.
        self.warm = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._supervise, daemon=True).start()

    def _supervise(self) -> None:
        quick_ends = 0
        # A worker that cannot even start is tried ever more slowly.
        while not self._stopping.wait(min(max(quick_ends - 3, 0) * 2, 30)):
            started = time.monotonic()
            code = self._run_worker()
            quick_ends = quick_ends + 1 if code > 0 and time.monotonic() - started < 10 else 0
            if not self._stopping.is_set():
                _log.warning("The worker ended with code %s. Starting another.", code)

    def _run_worker(self) -> int:
        with self._starting:
            if self._stopping.is_set():
                return 0
            # Its own session, so that Ctrl+C reaches the server alone, which then stops the worker in good order.
            process = self._process = start_module(
                "pathtracer_core.worker.process",
                self._data_dir,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
        with process:
            for line in process.stdout or ():
                if line.strip() == b"warm":
                    self.warm.set()
        return process.returncode

    def stop(self) -> None:
        with self._starting:
            self._stopping.set()
        if self._process and self._process.stdin:
            self._process.stdin.close()
            try:
                self._process.wait(5)
            except subprocess.TimeoutExpired:
                self._process.kill()
