"""The production server, as a process of its own on a loopback port."""

import os
import re
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from pathtracer_core.workspace.workspace import Workspace

CHECKOUT = Path(__file__).resolve().parents[1]
#: What `serving` sets, and what `Dashboard` logs in with.
TOKEN = "a-token-for-tests"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
PATIENCE = 300  # seconds: a first start compiles every kernel, perhaps on a busy machine


def wait_for(condition, what="the condition", timeout=PATIENCE, interval=0.02):
    """The first true value that `condition` returns."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(interval)
    return value


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@dataclass
class Server:
    data_dir: Path
    environment: dict
    log_file: Path
    #: With the path prefix, if any, and no slash at the end.
    url: str = ""
    port: int = 0
    process: subprocess.Popen | None = None

    @property
    def log(self):
        return self.log_file.read_text()

    @property
    def logged_a_fault(self):
        return "Traceback" in self.log or " ERROR " in self.log

    @property
    def workspace(self):
        return Workspace(self.data_dir)

    def start(self):
        """On a free port at first, and on the same one after a stop."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PATHTRACER_")}
        ours = {"PATHTRACER_DATA_DIR": str(self.data_dir), "PATHTRACER_PORT": str(self.port)}
        with self.log_file.open("ab") as log:
            earlier = len(self.log)
            command, environment = [sys.executable, "app.py"], inherited | ours | self.environment
            self.process = subprocess.Popen(command, cwd=CHECKOUT, env=environment, stdout=log, stderr=log)

        def announced():
            assert self.process.poll() is None, self.log
            return re.search(r"PathTracer is at (http://\S+:(\d+)\S*)/\n", self.log[earlier:])

        found = wait_for(announced, "the server to start")
        self.url, self.port = found[1], int(found[2])

    def children(self, module):
        """The living processes that run this module, as psutil.Process."""
        found = []
        for child in psutil.Process(self.process.pid).children():
            with suppress(psutil.NoSuchProcess):
                found += [child] if f"pathtracer_core.{module}" in child.cmdline() and is_alive(child) else []
        return found

    def worker(self):
        return wait_for(lambda: self.children("worker.process"), "a worker")[0]

    def wait_until_idle(self):
        """Until no job waits or runs, as when the examples have been built."""
        queue = self.workspace.queue
        wait_for(lambda: not any(job.state in ("queued", "running") for job in queue.jobs()), "the queue to empty")

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.kill()
            raise


@contextmanager
def serving(data_dir, environment=None, *, examples=False):
    """Yields a running `Server`. With `examples`, they are queued: `wait_until_idle()` waits for them."""
    with tempfile.TemporaryDirectory() as folder:
        settings = {"PATHTRACER_EXAMPLES": "1" if examples else "0", "PATHTRACER_TOKEN": TOKEN, **(environment or {})}
        server = Server(Path(data_dir), settings, Path(folder) / "server.log")
        try:
            server.start()
            yield server
        finally:
            server.stop()
