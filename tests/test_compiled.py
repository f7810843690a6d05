import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import pathtracer_core

CALLEE = "from pathtracer_core.compute.compiled import kernel\n@kernel\ndef callee():\n    return {}\n"
CALLER = """
from pathtracer_core.callee import callee
from pathtracer_core.compute.compiled import kernel
@kernel
def caller():
    return callee()
"""
SCRIPT = "from pathtracer_core.caller import caller; print(caller(), sum(caller.stats.cache_hits.values()))"


@pytest.mark.slow
def test_a_kernel_is_kept_until_one_that_it_calls_changes_and_compiling_is_announced(tmp_path):
    package = tmp_path / "pathtracer_core"
    package.mkdir()
    for name in ("__init__.py", "compiled.py"):
        shutil.copy(Path(pathtracer_core.__file__).with_name(name), package)
    (package / "caller.py").write_text(CALLER)

    def answer_and_cache_hits(constant):
        (package / "callee.py").write_text(CALLEE.format(constant))
        done = subprocess.run([sys.executable, "-B", "-c", SCRIPT], cwd=tmp_path, text=True, capture_output=True)
        return [*done.stdout.split(), done.stderr.count("Compiling")]

    assert [answer_and_cache_hits(constant) for constant in (1, 1, 2)] == [["1", "0", 1], ["1", "1", 0], ["2", "0", 1]]
    assert len(list(tmp_path.rglob("*caller*.nbc"))) == 2  # new code never takes the name of old


@pytest.mark.slow
def test_other_peoples_functions_can_use_what_a_kernel_compiled_first(tmp_path):
    """Numba keeps its own `np.zeros` for the whole process, and a kernel leaves it without machine code."""
    (tmp_path / "both.py").write_text(
        "import numba, numpy as np\n"
        "from pathtracer_core.compute.compiled import kernel\n"
        "def count(n): return len(np.zeros((n, 2), np.int16))\n"
        "print(kernel(count)(3), numba.njit(count)(4), numba.cfunc('intp(intp)')(count).ctypes(5))\n"
    )
    assert subprocess.check_output([sys.executable, tmp_path / "both.py"], text=True).split() == ["3", "4", "5"]


@pytest.mark.slow
def test_a_run_uses_just_the_kernels_that_were_compiled_for_placing():
    """For other types they would be compiled a second time."""
    script = (
        "from pathtracer_core.methods.placement import _locate\n"
        "from pathtracer_core.methods.pathtracer.pts import draw_nulls, measure\n"
        "from pathtracer_core.worker.warming import WARM_UPS, warm_placing, warm_up\n"
        "for warm in warm_placing, lambda: warm_up(WARM_UPS[0]):\n"
        "    warm()\n"
        "    print(*(len(kernel.signatures) for kernel in (_locate, measure, draw_nulls)))\n"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["1"] * 6
