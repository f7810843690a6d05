"""How long a second start of the server takes, and a small job from its submission to its table in a browser."""

import tempfile
import time
from importlib import import_module
from typing import Any

from benchmarks.common import cohort_files, timed
from pathtracer_core.runs.jobs import Score
from pathtracer_core.settings import Settings

_REPEATS = 5
#: For the background warming to end, as it would while someone fills in the form.
_WARMING_SECONDS = 10


def _restart(server: Any) -> float:
    server.stop()
    return timed(server.start)[0]


def _to_table(server: Any, tab: Any, task: Score, name: str) -> float:
    """Submit, and open the run's address as the form does."""
    tab.open("/")
    started = time.perf_counter()
    run_id = server.workspace.submit(task, name)
    tab.page.evaluate("address => pathtracer.open(address)", f"/runs/{run_id}/pathways")
    tab.page.wait_for_function("() => document.querySelector('.ag-row')")
    return time.perf_counter() - started


def _report(what: str, seconds: list[float], target: float) -> None:
    print(
        f"{what}: median {sorted(seconds)[len(seconds) // 2]:.2f} s, slowest {max(seconds):.2f} s (target {target} s)"
    )


def main() -> None:
    serving, browsing = import_module("tests.serving"), import_module("tests.browser.dashboard")
    with tempfile.TemporaryDirectory() as folder, serving.serving(folder, examples=True) as server:
        server.wait_until_idle()
        _report("Second start, to a listening server", [_restart(server) for _ in range(_REPEATS)], 5)

        files = zip(("expression", "phenotype"), cohort_files("sheffer_colon"), strict=True)
        keys = [server.workspace.uploads.add(path.name, role, path.read_bytes()).key for role, path in files]
        task = Score(keys[0], "reactome", keys[1], Settings(reference="tissue=normal"))
        time.sleep(_WARMING_SECONDS)
        with browsing.chromium() as browser:
            tab = browsing.Dashboard(browser, server.url)
            seconds = [_to_table(server, tab, task, f"Run {number}") for number in range(_REPEATS)]
        _report("sheffer_colon with Reactome, to the table", seconds, 2)


if __name__ == "__main__":
    main()
