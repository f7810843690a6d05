"""Reading users' files in processes of their own, so that no file can end or exhaust the web server.

A reader stays warm between calls, and ends when its standard input closes. One that passes its cap on memory or time is
killed, and the next call starts another. Outside the server nothing is isolated, and a call is a plain call.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import LifoQueue
from typing import IO, Any, TypeVar

import psutil

from pathtracer_core import limits
from pathtracer_core.compute.processes import start_module
from pathtracer_core.errors import InputError

Result = TypeVar("Result")

_log = logging.getLogger("pathtracer")

#: So many files are read at once. A long read must not hold up the form's short ones.
_READERS = 3
#: What a reader takes with all its libraries loaded. One that keeps more after a call is replaced.
_BASE_BYTES = 500e6
_POLL_SECONDS = 0.02
_TOO_LARGE = "takes more memory to read than the server can spare. Use a part of it, or give the server more memory."
_FATAL = "stopped the program that read it, so it is probably damaged. Download or save it again."


class _Reader:
    def __init__(self, preloaded: str) -> None:
        self._preloaded = preloaded
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> "subprocess.Popen[bytes]":
        if self._process and self._process.poll() is None:
            return self._process
        self.stop()
        # Its libraries' warnings may quote a sample, so they stay out of the log.
        streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = start_module(__name__, self._preloaded, start_new_session=True, **streams)
        return self._process

    def stop(self) -> None:
        if process := self._process:
            _kill(process)
            with suppress(BrokenPipeError), process:
                self._process = None

    def call(self, request: bytes, name: str, source: str | None) -> tuple[str, Any]:
        """What `_answer` gave, or a refusal in its place."""
        process: Any = self.start()
        done, excess = threading.Event(), list[InputError]()
        watcher = threading.Thread(target=_watch, args=(process, done, excess, name, source), daemon=True)
        watcher.start()
        try:
            process.stdin.write(request)
            process.stdin.flush()
            answer = pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            answer = None
        finally:
            done.set()
            watcher.join()
        if answer is None or excess or _memory_of(process) > _BASE_BYTES:
            self.stop()
            self.start()
        return answer or ("refusal", excess[0] if excess else InputError(f"'{name}' {_FATAL}", source=source))


def _watch(
    process: "subprocess.Popen[bytes]", done: threading.Event, excess: list[InputError], name: str, source: str | None
) -> None:
    """Kill the process if it passes a cap before it is `done`, and say why in `excess`."""
    started = time.monotonic()
    try:
        while not done.wait(_POLL_SECONDS):
            limits.READING_TIME.check(time.monotonic() - started, name, source)
            # The other half is for the copy that is analysed.
            if _memory_of(process) > _BASE_BYTES + limits.memory_at_hand() / 2:
                raise InputError(f"'{name}' {_TOO_LARGE}", source=source)
    except InputError as error:
        excess.append(error)
        _kill(process)


def _memory_of(process: "subprocess.Popen[bytes]") -> int:
    try:
        return psutil.Process(process.pid).memory_info().rss
    except psutil.NoSuchProcess:
        return 0


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """With any process that it has started to open a workbook."""
    with suppress(psutil.NoSuchProcess):
        for child in psutil.Process(process.pid).children() if process.poll() is None else ():
            child.kill()
    process.kill()


_idle: "LifoQueue[_Reader] | None" = None


def start_readers(preloaded: str) -> None:
    """Isolate this process's calls from now on. Each reader first imports the module `preloaded`."""
    global _idle
    _idle = LifoQueue()
    for _ in range(_READERS):
        _idle.put(_Reader(preloaded))


def stop_readers() -> None:
    """Make calls plain again. A reader that is at work ends when this process does."""
    global _idle
    readers, _idle = _idle, None
    while readers and not readers.empty():
        readers.get().stop()


def warm_readers() -> None:
    """Start the two readers that a form uses side by side, so that its first file does not wait for them."""
    if idle := _idle:
        for reader in reversed([idle.get(), idle.get()]):
            try:
                reader.start()
            finally:
                idle.put(reader)


def isolated(function: Callable[..., Result], *arguments: Any, name: str, source: str | None = None) -> Result:
    """What a module's function returns or refuses. `name` and `source` are those of the file that it reads."""
    if (idle := _idle) is None:
        return function(*arguments)
    request, reader = pickle.dumps((function, arguments)), idle.get()
    try:
        kind, content = reader.call(request, name, source)
    finally:
        idle.put(reader)
    if kind == "refusal":
        raise content
    if kind == "memory":
        raise InputError(f"'{name}' {_TOO_LARGE}", source=source)
    if kind == "fault":
        _log.error("A reader met a fault.\n%s", content)
        raise RuntimeError("A reader met a fault.")
    return content


def _answer(function: Callable[..., Any], arguments: tuple, answers: IO[bytes]) -> None:
    answer: tuple[str, Any]
    try:
        answer = "result", function(*arguments)
    except InputError as error:
        answer = "refusal", error.copy()
    except MemoryError:
        answer = "memory", None
    except BaseException as error:  # A panic in a Rust library is no Exception.
        answer = "fault", "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
    try:
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()
    except BaseException:
        os._exit(1)


def _serve(preloaded: str) -> None:
    """Calls are answered on another thread, so that this one notices at once when the server has gone."""
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(OSError):  # Should memory run out all the same, Linux then ends this process and not the server.
        Path("/proc/self/oom_score_adj").write_text("1000")
    __import__(preloaded)
    try:
        while True:
            threading.Thread(target=_answer, args=(*pickle.load(sys.stdin.buffer), answers), daemon=True).start()
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve(sys.argv[1])
