import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from pathtracer_core.compute import compiled

CALLEE = "from pathtracer_core.compute.compiled import kernel\n@kernel\ndef callee():\n    return {}\n"
CALLER = """
from pathtracer_core.callee import callee
from pathtracer_core.compute.compiled import kernel
@kernel
def caller():
    return callee()
"""
SCRIPT = "from pathtracer_core.caller import caller; print(caller(), sum(caller.stats.cache_hits.values()))"
# Permissions do not bind root, so the process is refused every write, as on a read-only file system.
READ_ONLY = """
import errno, os, sys
def refuse(event, arguments):
    if event == "os.mkdir" or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
        raise OSError(errno.EROFS, "Read-only file system")
sys.addaudithook(refuse)
"""


@pytest.fixture
def start(tmp_path):
    """Runs a package of two kernels in a new process: its answer, its cache hits, and what it logged."""
    package = tmp_path / "pathtracer_core"
    (package / "compute").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(Path(compiled.__file__), package / "compute")
    (package / "caller.py").write_text(CALLER)

    def run(constant, prelude=""):
        (package / "callee.py").write_text(CALLEE.format(constant))
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kernels")}
        command = [sys.executable, "-B", "-c", prelude + SCRIPT]
        done = subprocess.run(command, cwd=tmp_path, env=environment, text=True, capture_output=True)
        assert done.returncode == 0, done.stderr
        return *map(int, done.stdout.split()), done.stderr

    return run


@pytest.mark.slow
def test_a_kernel_is_kept_until_one_that_it_calls_changes_and_compiling_is_announced(start):
    starts = [(answer, hits, log.count("Compiling")) for answer, hits, log in map(start, (1, 1, 2))]
    assert starts == [(1, 0, 1), (1, 1, 0), (2, 0, 1)]


@pytest.mark.slow
def test_kernels_run_where_a_warm_cache_and_all_else_is_read_only(start):
    start(1)
    answer, _, log = start(1, READ_ONLY)
    assert (answer, log.count("Set NUMBA_CACHE_DIR")) == (1, 1)
