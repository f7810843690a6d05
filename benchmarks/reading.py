"""Reading: real cohorts, a 20,000 x 2,000 matrix beside pandas, and growth with size.

Each measurement has a process of its own, so that its peak memory is its own.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.common import GENE_SETS, afresh, cohort_files, timed
from pathtracer_core.inputs.ids.identifiers import human_symbols
from pathtracer_core.inputs.loading import load_cohort, read_expression
from pathtracer_core.inputs.preview import preview_head
from pathtracer_core.settings import Settings


def _gigabytes(field: str) -> float:
    """From /proc, since getrusage would report the parent's peak too."""
    lines = Path("/proc/self/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(field)) * 1024 / 1e9


def _measure(work: Callable[[], object]) -> tuple[float, float, float, float]:
    before, start = _gigabytes("VmRSS"), time.process_time()
    seconds, _ = timed(work)
    return seconds, time.process_time() - start, _gigabytes("VmHWM"), _gigabytes("VmHWM") - before


def report(label: str, work: Callable[[], object], values: int) -> tuple[float, float]:
    """Print one measurement, and return its wall time and the memory it added."""
    seconds, cpu, peak, added = afresh(partial(_measure, work))
    memory = f"peak {peak:.2f} GB, added {added:.2f} GB = {added * 1e9 / (4 * values):.1f} x the float32 matrix"
    print(f"{label:<42} {seconds:6.2f} s (CPU {cpu:5.2f} s), {memory}", flush=True)
    return seconds, added


def write_matrix(path: Path, n_genes: int, n_samples: int, *, transposed: bool = False) -> None:
    """Log-scale values of four decimals, with 2% missing."""
    random = np.random.default_rng(0)
    genes, samples = sorted(human_symbols())[:n_genes], [f"S{number}" for number in range(n_samples)]
    rows, columns = (samples, genes) if transposed else (genes, samples)
    with path.open("w") as file:
        file.write("\t".join(["id", *columns]) + "\n")
        for names in np.array_split(rows, 20):
            values = random.normal(6, 1.5, len(names) * len(columns)).round(4)
            values[random.random(len(values)) < 0.02] = np.nan
            cells = pl.Series(values, nan_to_null=True).cast(pl.String).fill_null("NA")
            lines = cells.reshape((len(names), len(columns))).arr.join("\t")
            file.writelines(f"{name}\t{line}\n" for name, line in zip(names, lines, strict=True))


def cohorts(folder: Path) -> None:
    jobs = [("tcga_brca", GENE_SETS / "reactome_2026.gmt", 17_118 * 1_198), ("sheffer_colon", "reactome", 5_000 * 50)]
    for name, sets, values in jobs:
        expression, phenotype = cohort_files(name)
        report(f"{name}, gzip to Cohort", partial(load_cohort, expression, str(sets), phenotype, Settings()), values)


def large(folder: Path) -> None:
    path, values = folder / "large.tsv", 20_000 * 2_000
    for orientation in ("rows", "columns"):
        write_matrix(path, 20_000, 2_000, transposed=orientation == "columns")
        print(f"20,000 x 2,000 with genes in {orientation}, {path.stat().st_size / 1e6:.0f} MB")
        report("  peek", partial(preview_head, path, Settings()), values)
        ours, _ = report("  read_expression", partial(read_expression, path), values)
        report("  load_cohort, with imputation", partial(load_cohort, path, "reactome", None, Settings()), values)
        theirs, _ = report("  pandas.read_csv", partial(pd.read_csv, path, sep="\t", index_col=0), values)
        print(f"  read_expression is {theirs / ours:.1f} times as fast as pandas")


def growth(folder: Path) -> None:
    path, measured = folder / "growth.tsv", []
    for n_samples in (564, 5_640):
        write_matrix(path, 16_172, n_samples)
        work = partial(load_cohort, path, "reactome", None, Settings())
        measured.append(report(f"16,172 x {n_samples:,} to Cohort", work, 16_172 * n_samples))
    seconds, memory = np.divide(measured[1], measured[0])
    print(f"Ten times the values of tcga_luad: {seconds:.1f} times the time, {memory:.1f} times the memory")


def main() -> None:
    parts = {part.__name__: part for part in (cohorts, large, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as folder:
        for name in [only] if only else parts:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
