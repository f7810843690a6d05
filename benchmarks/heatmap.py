"""The Heatmap and Loops pages in Chromium: on TCGA-BRCA with Reactome, and on its scores at 12,000 samples.

Each time runs from the action to the frame that shows its result, on the browser's own clock.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import GENE_SETS, cohort_files
from pathtracer_core.runs.run import Run
from tests.browser.dashboard import Dashboard, chromium
from tests.serving import serving

_TIMED = """async ([action, value]) => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const start = performance.now();
    let shown = action !== 'open';
    document.addEventListener('pathtracer:shown', () => (shown = true), { once: true });
    pathtracer[action](value);
    const busy = () => !shown || document.querySelector('[data-dash-is-loading]')
        || [...document.querySelectorAll('[data-panel]')].some(panel => panel.dataset.state !== 'ready');
    do await frame(); while (busy() && performance.now() - start < 60_000);
    await frame();
    return (performance.now() - start) / 1000;
}"""


def enlarged(run: Run, n_samples: int) -> Run:
    """The run's samples drawn again and again, with a little noise in their scores."""
    random = np.random.default_rng(0)
    drawn, names = random.integers(len(run.samples), size=n_samples), pd.Index([f"S{at}" for at in range(n_samples)])

    def columns(table: pd.DataFrame, noise: float = 0) -> pd.DataFrame:
        values = table.to_numpy().take(drawn, axis=1)
        values += noise * random.random(values.shape, np.float32) if noise else 0
        return pd.DataFrame(values, table.index, names)

    phenotype = run.phenotype.iloc[drawn].set_axis(names).drop(columns="patient")
    cohort = replace(run.cohort, expression=columns(run.cohort.expression), phenotype=phenotype)
    return replace(run, cohort=cohort, layers={name: columns(layer, 0.02) for name, layer in run.layers.items()})


def report(dashboard: Dashboard, run_id: str, run: Run) -> None:
    def timed(label: str, target: float, action: str, *values: object) -> None:
        seconds = median(dashboard.page.evaluate(_TIMED, [action, value]) for value in values)
        print(f"  {label:42} {seconds:6.2f} s  (target {target} s on TCGA-BRCA)", flush=True)

    print(f"{len(run.pathways):,} pathways x {len(run.samples):,} samples")
    root = f"/runs/{run_id}"
    dashboard.open(f"{root}/pathways")
    timed("heatmap opens", 1, "open", f"{root}/heatmap")
    timed("all pathways cluster and paint", 3, "setView", {"top": ""})
    zooms = ("100.700.200.900", "300.400.500.530", "320.350.505.520", "", "0.200.0.1000")
    timed("zoom", 0.3, "setView", *({"zoom": zoom} for zoom in zooms))
    timed("loops opens", 1, "open", f"{root}/loops")
    timed("next pathway", 0.3, "setView", *({"name": name} for name in run.pathways.index[:3]))
    timed("next page of curves", 0.3, "setView", *({"page": page} for page in "234"))
    timed("comparison of scores opens", 1, "open", f"{root}/loops?part=scores")
    assert not dashboard.faults, dashboard.faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, help="a stored TCGA-BRCA run, to save making one")
    parser.add_argument("--samples", type=int, default=12_000, help="the size of the large run; 0 for none")
    arguments = parser.parse_args()
    expression, phenotype = cohort_files("tcga_brca")
    inputs = expression, GENE_SETS / "reactome_2026.gmt", phenotype
    run = core.load_run(arguments.run) if arguments.run else core.pathtracer(*inputs, reference="tissue=normal")
    runs = {"brca": run, **({"large": enlarged(run, arguments.samples)} if arguments.samples else {})}
    with tempfile.TemporaryDirectory() as data_dir:
        for run_id, one in runs.items():
            core.save_run(one, Path(data_dir) / "runs" / run_id)
        with serving(data_dir) as server, chromium() as browser:
            for run_id, one in runs.items():
                report(Dashboard(browser, server.url), run_id, one)


if __name__ == "__main__":
    main()
