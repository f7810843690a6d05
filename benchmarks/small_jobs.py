"""What should feel instant: help, a small job as a command and in Python, the first example, and a second start."""

import tempfile
import time
from functools import partial

import pathtracer_core as core
from benchmarks.common import afresh, cohort_files, pathtracer, time_command, timed
from pathtracer_core.findings import LOG
from pathtracer_core.workspace.examples import EXAMPLES
from tests.browser.dashboard import Dashboard, chromium
from tests.serving import serving

_REPEATS = 5


def first_example() -> tuple[float, float]:
    """The seconds from the first start of a server that has compiled nothing to an example's table, and to a curve."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        start, cache = time.perf_counter(), {"NUMBA_CACHE_DIR": f"{folder}/kernels"}
        with serving(f"{folder}/data", cache, examples=True) as server:
            page = Dashboard(browser, server.url).open(f"/runs/{next(iter(EXAMPLES))}/pathways").page
            page.locator(".ag-row").first.click()
            table = time.perf_counter() - start
            page.wait_for_selector("[data-panel=curve][data-state=ready]")
            return table, time.perf_counter() - start


def main() -> None:
    LOG.setLevel("ERROR")
    print(f"pathtracer --help: {timed(lambda: pathtracer('--help'), _REPEATS)[0]:.2f} s (target 0.3)")
    expression, phenotype = cohort_files("sheffer_colon")
    options = {"expression": expression, "gene-sets": "reactome", "phenotype": phenotype, "reference": "tissue=normal"}
    print(f"sheffer_colon with Reactome, as a command: {time_command(options, _REPEATS):.2f} s (target 3)")
    with tempfile.TemporaryDirectory() as empty:
        first = afresh(partial(time_command, options, 1), {"NUMBA_CACHE_DIR": empty})
    print(f"The same as the first command after installing: {first:.1f} s")
    seconds, _ = timed(lambda: core.pathtracer(expression, "reactome", phenotype, reference="tissue=normal"), _REPEATS)
    print(f"The same in a Python session: {seconds:.2f} s")
    print("The first example opens in {:.1f} s (target 20), and its first curve in {:.1f} s".format(*first_example()))
    with tempfile.TemporaryDirectory() as folder, serving(folder, examples=True) as server:
        server.wait_until_idle()
        restarts = []
        for _ in range(_REPEATS):
            server.stop()
            restarts.append(timed(server.start)[0])
    print(f"A second start of the server: {sorted(restarts)[_REPEATS // 2]:.2f} s (target 5)")


if __name__ == "__main__":
    main()
