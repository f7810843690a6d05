"""Modules of this package as processes of their own, whose death the web server survives."""

import math
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

_POLL_SECONDS = 0.02


def start_module(module: str, *arguments: Path | str, **options: Any) -> "subprocess.Popen[bytes]":
    # The server's own copy of the core, which in a plain checkout is not installed.
    search = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, search))}
    # -P: a stray queue.py or numpy.py in the current folder must not be imported.
    return subprocess.Popen([sys.executable, "-P", "-m", module, *arguments], env=environment, **options)


def ends_within(process: "subprocess.Popen[bytes]", *, memory: float, seconds: float = math.inf) -> bool:
    """Wait for the process, and kill it if it takes more. Limits on address space would also count what is unused."""
    deadline = time.monotonic() + seconds
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(process.pid).memory_info().rss > memory or time.monotonic() > deadline:
                process.kill()
                process.wait()
                return False
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
    return True
