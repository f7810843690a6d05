"""The loop test's error rates and power, and its share of the CPU time of scoring. About five minutes.

python -m benchmarks.loops [--clouds 500]
"""

import argparse
import time
from unittest.mock import patch

from threadpoolctl import threadpool_limits

from benchmarks.common import SHARED
from benchmarks.curves import forget_loop_nulls
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.methods.pathtracer import loop_test
from pathtracer_core.methods.pathtracer import method as pathtracer
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from tests.curves import clouds
from tests.curves.cohorts import NORMAL, real_cohort

SIZES = (24, 100, 400, 1000)
FITS = ("consensus", "published")


def rates(cohorts: dict[str, Cohort], count: int) -> None:
    """Each cell: % with p under 0.05 and % called a loop, by whichever fit gives more (for planted loops, fewer)."""
    made = {
        f"{kind}, like {name}": clouds.like(cohort, kind)
        for kind in ("Gaussian", "uniform")
        for name, cohort in cohorts.items()
    }
    print("| Samples |", " | ".join(f"{n:,}" for n in SIZES), "|")
    for name, draw in (made | clouds.FILLED | clouds.BRANCHED | clouds.HOLLOW).items():
        worst, cells = min if name in clouds.HOLLOW else max, []
        for n in SIZES:
            tables = [clouds.loop_table(draw, n, count, fit=fit) for fit in FITS]
            small = worst((table["p_loop"] < 0.05).mean() for table in tables)
            called = worst((table["shape"] == "loop").mean() for table in tables)
            cells.append(f"{100 * small:.1f}; {100 * called:.1f}")
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


def far_tail(cohort: Cohort, count: int) -> None:
    """An FDR among a thousand pathways rests on p that is too small to count."""
    p = clouds.loop_table(clouds.like(cohort, "uniform"), 48, count)["p_loop"]
    print(f"Of {count:,} uniform clouds of 48:", ", ".join(f"{(p < x).sum()} under {x:g}" for x in (1e-2, 1e-3, 1e-4)))


def cost(cohort: Cohort, fit: str) -> None:
    def seconds() -> float:
        forget_loop_nulls()
        start = time.process_time()
        analyse(cohort, Settings(**NORMAL, fit=fit), workers=1)
        return time.process_time() - start

    tested, untested = [], []
    for _ in range(3):
        tested.append(seconds())
        with patch.object(pathtracer, "find_hole", lambda block, points, _: loop_test.Hole(0.0, points)):
            untested.append(seconds())
    print(f"The test adds {min(tested) / min(untested) - 1:.0%} to {min(untested):.1f} CPU seconds of {fit} on BRCA")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clouds", type=int, default=500, help="for each cell of the table")
    count = parser.parse_args().clouds
    cohorts = {name: real_cohort(SHARED, f"tcga_{name.lower()}") for name in ("BRCA", "LUAD")}
    with threadpool_limits(1):
        rates(cohorts, count)
        far_tail(cohorts["BRCA"], 40 * count)
    for fit in FITS:
        cost(cohorts["BRCA"], fit)


if __name__ == "__main__":
    main()
