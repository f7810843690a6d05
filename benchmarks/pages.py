"""Every page in Chromium, on a TCGA cohort with Reactome, or on a simulated one of any size.

A time runs from the action to the frame in which all that is in a 1280 x 720 window has been drawn, on the browser's
own clock. A page is opened three times, each time on a run that the server has not seen, so no result is cached.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path
from statistics import median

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
    const waits = panel => panel.dataset.state !== 'ready' && panel.getBoundingClientRect().top < innerHeight;
    do await frame(); while (!shown || [...document.querySelectorAll('[data-panel]')].some(waits));
    return (performance.now() - start) / 1000;
}"""
_PAGES: tuple[str, ...] = ("pathways", "pathway", "loops", "loops?part=arms", "loops?part=scores")
_PAGES += ("groups", "groups?group=pam50", "map", "map?draw=network")
_PAGES += ("heatmap", "survival", "outcomes", "samples", "details")
_COPIES = ("first", "second", "third")
#: For the server's background warming to end, as it would while someone reads the first page.
_WARMING_SECONDS = 10


def report(dashboard: Dashboard, run: Run) -> None:
    def timed(label: str, target: float, action: str, *values: object) -> None:
        seconds = []
        for value in values:
            seconds.append(dashboard.page.evaluate(_TIMED, [action, value]))
            dashboard.settle().page.wait_for_timeout(300)
        print(f"  {label:36} {median(seconds):5.2f} s, slowest {max(seconds):5.2f}  (target {target})", flush=True)

    print(f"{len(run.pathways):,} pathways x {len(run.samples):,} samples")
    dashboard.open("/")
    names = [{"name": name} for name in run.pathways.index[:: len(run.pathways) // 7]]
    for page in _PAGES:
        timed(f"{page} opens", 1, "open", *(f"/runs/{copy}/{page}" for copy in _COPIES))
        if page in ("pathway", "survival"):
            timed("  next pathway", 0.3, "setView", *names)
        if page == "pathway":
            colours = ("column:sex", "score", "gene", "column:age", "column:tissue")
            timed("  recolour", 0.3, "setView", *({"colour": colour} for colour in colours))
        if page == "loops":
            timed("  next page of curves", 0.3, "setView", *({"page": number} for number in "234"))
        if page == "heatmap":
            timed("  all pathways cluster and paint", 3, "setView", {"top": ""})
            zooms = ("100.700.200.500", "300.400.500.530", "320.350.505.520", "", "0.200.0.500")
            timed("  zoom", 0.3, "setView", *({"zoom": zoom} for zoom in zooms))
    timed("compare opens", 1, "open", *(f"/compare?first={copy}&second={_COPIES[0]}" for copy in _COPIES[1:]))
    assert not dashboard.faults, dashboard.faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohort", default="tcga_brca", choices=("tcga_brca", "tcga_luad"))
    parser.add_argument("--simulated", type=int, nargs=2, metavar=("SAMPLES", "SETS"), help="in place of the cohort")
    arguments = parser.parse_args()
    if arguments.simulated:
        cohort = core.simulate_cohort(*arguments.simulated)
        run = core.pathtracer(cohort.expression, cohort.gene_sets, cohort.phenotype, reference="tissue=normal")
    else:
        expression, phenotype = cohort_files(arguments.cohort)
        run = core.pathtracer(expression, GENE_SETS / "reactome_2026.gmt", phenotype, reference="tissue=normal")
    with tempfile.TemporaryDirectory() as data_dir:
        core.save_run(run, original := Path(data_dir, "runs", _COPIES[0]))
        for copy in _COPIES[1:]:
            shutil.copytree(original, original.with_name(copy), copy_function=os.link)
        with serving(data_dir) as server, chromium() as browser:
            time.sleep(_WARMING_SECONDS)
            report(Dashboard(browser, server.url), run)


if __name__ == "__main__":
    main()
