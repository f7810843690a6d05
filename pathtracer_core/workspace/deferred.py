"""Slow work on a background thread, which pages poll for so that no request has to wait long."""

import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pathtracer_core.errors import InputError

Result = TypeVar("Result")

#: Each request waits this long for the work, so that the page hears of its end at once.
_PATIENCE_SECONDS = 0.3
#: Waiting work that nobody has polled for this long is dropped: the user has moved on.
_ABANDONED_SECONDS = 1.5
#: An error is cached only this long, as its cause (a full disk, too little memory) may be temporary.
_REFUSAL_SECONDS = 60


class NotReady(Exception):
    """Ask again shortly. The message names the work."""


@dataclass
class _Work:
    asked: float = field(default_factory=time.monotonic)
    done: threading.Event = field(default_factory=threading.Event)
    result: Any = None
    error: Exception | None = None


class Deferred:
    """One kind of work. It is done one piece at a time and the last few results are kept, which bounds memory."""

    def __init__(self, name: str, kept: int) -> None:
        self._name, self._kept = name, kept
        self._works: OrderedDict[Hashable, _Work] = OrderedDict()
        self._lock, self._turn = threading.Lock(), threading.Lock()

    def get(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """What `compute` returned or raised for this key; NotReady until then."""
        work = self._find(key, compute)
        if not work.done.wait(_PATIENCE_SECONDS):
            raise NotReady(self._name)
        if isinstance(work.error, InputError):
            raise work.error.copy()
        if work.error:
            raise RuntimeError(f"{self._name} failed") from work.error
        return work.result

    def _find(self, key: Hashable, compute: Callable[[], Any]) -> _Work:
        with self._lock:
            work, now = self._works.get(key), time.monotonic()
            if work is None or (work.error and now - work.asked > _REFUSAL_SECONDS):
                work = self._works[key] = _Work()
                threading.Thread(target=self._carry_out, args=(key, work, compute), daemon=True).start()
            work.asked = work.asked if work.error else now
            self._works.move_to_end(key)
            for old in [other for other, kept in self._works.items() if kept.done.is_set()][: -self._kept]:
                del self._works[old]
            return work

    def _carry_out(self, key: Hashable, work: _Work, compute: Callable[[], Any]) -> None:
        with self._turn:
            with self._lock:
                if time.monotonic() - work.asked > _ABANDONED_SECONDS:
                    del self._works[key]
                    return
            try:
                work.result = compute()
            except InputError as error:
                work.error = error.copy()
            except Exception as error:
                work.error = error
            work.done.set()


def when_ready(ask: Callable[[], Result]) -> Result:
    """Block until the work is done, for a caller that cannot poll."""
    while True:
        try:
            return ask()
        except NotReady:
            time.sleep(0.05)
