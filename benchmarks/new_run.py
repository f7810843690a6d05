"""The new-run form in a browser: from an upload's end to its preview, and from Start to a small run's table."""

import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import polars as pl

from benchmarks.common import GENE_SETS, cohort_files, timed
from pathtracer_core.inputs.ids.identifiers import human_symbols
from tests.browser.dashboard import Dashboard, chromium
from tests.serving import serving

_REPEATS = 3
_GENES, _SAMPLES = 20_000, 2_000
#: For the background warming to end.
_WARMING_SECONDS = 10


def _write_matrix(path: Path) -> None:
    values = np.random.default_rng(0).normal(8, 2, (_GENES, _SAMPLES)).astype(np.float32)
    values[::7, ::9] = np.nan
    table = pl.from_numpy(values).fill_nan(None).insert_column(0, pl.Series("gene", sorted(human_symbols())[:_GENES]))
    table.write_csv(path, separator="\t", float_precision=4, null_value="NA")


def _until(tab: Any, selector: str) -> float:
    return timed(lambda: tab.page.wait_for_function("wanted => document.querySelector(wanted)", arg=selector))[0]


def _to_preview(tab: Any, path: Path) -> tuple[float, float]:
    """The seconds from the upload's end to the first values, and to the counts."""
    tab.open("/new").upload("expression", path)
    first = _until(tab, ".corner td")
    return first, first + _until(tab, "[data-panel=new-counts] dd")


def _to_table(tab: Any, name: str) -> float:
    expression, phenotype = cohort_files("sheffer_colon")
    tab.open(f"/new?run_name={name}").upload("phenotype", phenotype).upload("expression", expression).settle()
    return timed(tab.page.locator("#new-start").click)[0] + _until(tab, "main:not([data-run='']) .ag-row")


def _to_curve(tab: Any) -> float:
    """From the first upload to the best pathway's curve, with no time taken to read."""
    expression, phenotype = cohort_files("tcga_brca")
    tab.open("/new")
    start = time.perf_counter()
    tab.upload("gene_sets", GENE_SETS / "reactome_2026.gmt").upload("phenotype", phenotype)
    tab.upload("expression", expression).settle().page.locator("#new-start").click()
    tab.page.locator("main:not([data-run='']) .ag-row").first.click()
    _until(tab, "[data-panel=curve][data-state=ready]")
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder) / "data") as server:
        _write_matrix(matrix := Path(folder) / "matrix.tsv")
        time.sleep(_WARMING_SECONDS)
        with chromium() as browser:
            tab = Dashboard(browser, server.url)
            tables = [_to_table(tab, str(number)) for number in range(_REPEATS)]
            curves = [_to_curve(tab) for _ in range(_REPEATS)]
            previews, counts = zip(*(_to_preview(tab, matrix) for _ in range(_REPEATS)), strict=True)
    print(f"sheffer_colon with Reactome, from Start to the table: {median(tables):.2f} s (target 2 s)")
    print(f"tcga_brca with Reactome, from the first upload to a curve: {median(curves):.1f} s")
    print(f"{_GENES:,} x {_SAMPLES:,}, from the upload's end to the preview: {median(previews):.2f} s (target 2 s)")
    print(f"The same, to the counts of the whole matrix: {median(counts):.2f} s")


if __name__ == "__main__":
    main()
