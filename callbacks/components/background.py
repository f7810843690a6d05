"""Dash's background callbacks, on the workspace's queue.

Dash's own DiskcacheManager has no queue: it forks the web server for each call, and a reload or a second
click loses the job. Here a background callback describes its job and puts it on the queue, which takes
milliseconds, and answers with where to follow it. The job then belongs to the workspace, not to the tab.
"""

import json
import sqlite3
from collections.abc import Callable
from typing import Any

import diskcache
from dash import DiskcacheManager, callback, no_update
from dash.background_callback.managers import BaseBackgroundCallbackManager
from dash.exceptions import PreventUpdate
from plotly.io.json import to_json_plotly

from pathtracer_core.workspace.queue import JobQueue

_ANSWER_SECONDS = 3600


def job_callback(*dependencies: Any, **options: Any) -> Callable[[Callable[..., Any]], Any]:
    """`dash.callback` for a function that submits a job. Keep the function quick: the worker does the work.

    @job_callback(Output("url", "href"), Output("error", "children"), Input("start", "n_clicks"), ...)
    def start(clicks, ...):
        try:
            run_id = workspace().submit(Score(expression, "reactome", phenotype, settings), name)
        except InputError as error:  # a full queue or disk, too little memory, a file that has gone
            return no_update, str(error)
        return address_of(run_id), None

    `submit` also takes a `Derive`; an `Associate` goes to `workspace().tests.submit`.
    """
    return callback(*dependencies, background=True, interval=50, **{"prevent_initial_call": True, **options})


class QueueManager(DiskcacheManager):
    """Keeps each callback's answer, as JSON, in the queue's diskcache until the browser collects it."""

    def __init__(self, queue: JobQueue) -> None:
        # DiskcacheManager.__init__ is skipped, as it requires the multiprocess package.
        BaseBackgroundCallbackManager.__init__(self, cache_by=None)
        self._queue = queue
        self.expire = None
        #: Answers kept in memory when the disk is full, so that the user can still be told so.
        self._unsaved: dict[str, Any] = {}

    @property
    def handle(self) -> diskcache.Cache:
        return self._queue.cache

    def make_job_fn(self, fn: Callable[..., Any], progress: object, key: str | None = None) -> Callable[..., Any]:
        return fn

    def call_job_fn(self, key: str, job_fn: Callable[..., Any], args: Any, context: Any) -> str:
        try:
            output = job_fn(**args) if isinstance(args, dict) else job_fn(*args)
        except PreventUpdate:
            output = no_update
        answer = json.loads(to_json_plotly({"output": output, "props": context.updated_props}))
        try:
            self.handle.set(key, answer, expire=_ANSWER_SECONDS)
        except sqlite3.OperationalError:
            self._unsaved[key] = answer
        return key

    def _answer(self, key: str | None) -> dict[str, Any]:
        return self._unsaved.get(key or "") or self.handle.get(key, {})

    def get_result(self, key: str, job: str | None) -> Any:
        return self._answer(key).get("output", self.UNDEFINED)

    def get_updated_props(self, key: str | None) -> dict[str, Any]:
        return self._answer(key).get("props", {})

    def job_running(self, job: str) -> bool:
        return False

    def terminate_job(self, job: str | None) -> None:
        """Dash calls this on a second click. Only an explicit cancel stops a queued job."""
