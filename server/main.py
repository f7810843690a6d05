"""Starts the dashboard: the web server, and the worker beside it."""

import errno
import gc
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits
from waitress import create_server

from pathtracer_core.compute.isolation import start_readers, stop_readers, warm_readers
from pathtracer_core.errors import InputError
from pathtracer_core.worker.logs import start_logging
from pathtracer_core.workspace import disk
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.queue import discard_if_damaged
from server.config import Config
from server.supervisor import Supervisor

_log = logging.getLogger("pathtracer")

#: Slow to import, and needed by some page sooner or later.
_HEAVY_IMPORTS = ("plotly.graph_objects", "scipy.stats", "scipy.cluster.hierarchy", "lifelines")
#: Files arrive in slices, so no request needs more.
_LARGEST_REQUEST = 64 * 2**20


def serve(
    create_app: Callable[[], Any], host: str | None = None, port: int | None = None, data_dir: str | Path | None = None
) -> None:
    """Serve until interrupted. An option that is None comes from the environment, or takes its default."""
    for name, value in {"HOST": host, "PORT": port, "DATA_DIR": data_dir}.items():
        if value is not None:
            os.environ[f"PATHTRACER_{name}"] = str(value)
    config = Config.from_environment()
    os.umask(0o077)  # which the worker inherits
    start_logging()
    # Waitress warns whenever a request waits for a thread, as some do on every page load.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    lock, supervisor = _occupy(config.data_dir), Supervisor(config.data_dir)
    try:
        discard_if_damaged(config.data_dir)
        _queue_examples(config)  # before the worker starts, or it would warm kernels that the first does not need
        start_readers("pathtracer_core.workspace.stored_inputs")
        supervisor.start()  # now, so that the two processes import their libraries side by side
        server = _listen(create_app().server, config)
        _announce(config, server)
        threading.Thread(target=_warm, args=[supervisor], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    finally:
        stop_readers()
        supervisor.stop()
        lock.release()


def _occupy(data_dir: Path) -> FileLock:
    lock = FileLock(data_dir / "server.lock")
    try:
        disk.make_data_folder(data_dir)
        lock.acquire(timeout=1)
    except Timeout as error:
        raise InputError(
            f"Another PathTracer server is using '{data_dir}'. Open that one, stop it, or choose another --data-dir."
        ) from error
    except OSError as error:
        raise InputError(f"Cannot write to '{data_dir}': {error.strerror}. Choose another --data-dir.") from error
    return lock


def _listen(application: Any, config: Config) -> Any:
    try:
        return create_server(
            application,
            host=config.host,
            port=config.port,
            threads=8,
            connection_limit=500,
            url_prefix=config.path_prefix,  # taken off where the proxy leaves it on
            clear_untrusted_proxy_headers=False,  # the gate reads the public host and scheme from them
            max_request_body_size=_LARGEST_REQUEST,
            ident="PathTracer",
        )
    except (OSError, ValueError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        advice = "The port is in use: choose another --port." if taken else "Check --host and --port."
        raise InputError(f"Cannot listen on {config.host}, port {config.port}. {advice}") from error


def _queue_examples(config: Config) -> None:
    from pathtracer_core.workspace.examples import queue_examples

    try:
        if config.examples:
            queue_examples(workspace())
    except InputError as error:
        _log.warning("The examples were not built. %s", error)


def _announce(config: Config, server: Any) -> None:
    from server.credentials import Credentials

    port = server.effective_port if hasattr(server, "effective_port") else server.effective_listen[0][1]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(config.host, config.host)
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}{config.path_prefix}/"
    lines = [f"Data folder: {config.data_dir}", f"PathTracer is at {address}"]
    if config.token is None:
        token = Credentials.load(config).token
        lines += [f"Log in with the token: {token}", f"or open this link, which does it: {address}?token={token}"]
    else:
        lines.append("Log in with the token in PATHTRACER_TOKEN.")
    print("\n".join(lines), flush=True)


def _warm(supervisor: Supervisor) -> None:
    """Load what the pages will need. The kernels come from the cache that the worker fills."""
    from pathtracer_core.worker.warming import WARM_UPS, warm_up

    try:
        for name in _HEAVY_IMPORTS:
            import_module(name)
        warm_readers()
        threadpool_limits(1)  # Idle BLAS threads spin, and take the processor from other panels and from the browser.
        supervisor.warm.wait()
        for options in WARM_UPS:
            warm_up(options)
        # The libraries are here to stay, and each full collection would spend a tenth of a second on them.
        gc.collect()
        gc.freeze()
    except Exception:
        _log.exception("The pages could not be warmed.")
