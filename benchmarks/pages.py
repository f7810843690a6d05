"""Every page in Chromium, on TCGA-BRCA with Reactome, or on a simulated cohort of any size.

A time runs from the action to the frame in which all that is in a 1280 x 720 window has been drawn, on the browser's
own clock. A page is opened three times, each time on a run that the server has not seen, so no result is cached.
Each control then takes values that it has not had.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterable
from pathlib import Path
from statistics import median

import pathtracer_core as core
from benchmarks.common import GENE_SETS, SERVER_ENVIRONMENT, cohort_files
from benchmarks.validation import BREAST, DISCOVERY
from pathtracer_core.data.simulated import simulate_validation
from pathtracer_core.downstream.loops.arms import with_arms
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import attach, scored_cohort
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from tests.browser.dashboard import Dashboard, chromium
from tests.serving import serving

_TIMED = """async ([action, value]) => {
    const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
    const start = performance.now();
    let shown = action !== 'open';
    document.addEventListener('pathtracer:shown', () => (shown = true), { once: true });
    pathtracer[action](value);
    const waits = panel => panel.dataset.state !== 'ready' && pathtracer.inWindow(panel);
    const busy = () => !shown || [...pathtracer.panels].some(waits);
    do {
        while (busy()) await new Promise(done => setTimeout(done, 5));
        await frame();
    } while (busy());
    return (performance.now() - start) / 1000;
}"""
_COPIES = ("first", "second", "third")
#: For the server's background warming to end, as it would while someone reads the first page.
_WARMING_SECONDS = 10


def steps(run: Run) -> dict[str, dict[str, Iterable[str]]]:
    """By page, the values that some keys of its address take in turn."""
    subtype = "pam50" if "pam50" in run.phenotype else "subtype"
    names, armed, samples = (
        each[1 :: len(each) // 5].tolist() for each in (run.pathways.index, with_arms(run), run.samples)
    )
    columns = [f"column:{name}" for name in (subtype, "age", "sex")]
    covariates, tumours = ("age", "sex", subtype), ["tissue=tumour"]
    zooms = ("100.700.200.500", "300.400.500.530", "320.350.505.520", "", "0.200.0.500")
    return {
        "pathways": {"search": ("s", "si", "")},
        "pathway": {"name": names, "colour": ("score", "gene", *columns)},
        "loops": {"page": "234", "name": armed},
        "loops?part=arms": {"name": armed, "by": (*columns, "survival")},
        "loops?part=scores": {"trait": ("column:age",), "correlation": ("spearman",), "only": tumours},
        "groups": {"name": names, "covariates": covariates[:2], "group": (subtype, "sex")},
        f"groups?group={subtype}": {"show": sorted(run.phenotype[subtype].dropna().unique())},
        "map": {"result": ("groups", "outcome", "loops")},
        "map?draw=network": {"result": ("groups", "outcome", "loops")},
        "heatmap": {"top": ("",), "zoom": zooms},
        "survival": {"name": names},
        "outcomes": {"covariates": covariates, "interaction": ("age",), "outcome": columns[1:]},
        "samples": {"sample": samples, "name": names},
        "validate": {"name": names, "covariates": covariates, "carry": ("all",)},
        "details": {},
        "compare": {"name": names, "measure": ("fdr",), "correlation": ("spearman",)},
    }


def addresses(page: str) -> list[str]:
    if page == "compare":
        return [f"/compare?first={copy}&second={_COPIES[at - 1]}" for at, copy in enumerate(_COPIES)]
    return [f"/runs/{copy}/{page}" for copy in _COPIES]


def report(dashboard: Dashboard, run: Run, wanted: str) -> None:
    def timed(label: str, target: float, action: str, values: Iterable[object]) -> None:
        seconds = []
        for value in values:
            seconds.append(dashboard.page.evaluate(_TIMED, [action, value]))
            dashboard.settle().page.wait_for_timeout(300)
        print(f"  {label:28} {median(seconds):5.2f} s, slowest {max(seconds):5.2f}  (target {target})", flush=True)

    print(f"{len(run.pathways):,} pathways x {len(run.samples):,} samples")
    dashboard.open("/")
    for page, controls in steps(run).items():
        if re.search(wanted, page):
            timed(f"{page} opens", 1, "open", addresses(page))
            for key, values in controls.items():
                # An empty "top" clusters and paints all pathways.
                timed(f"  {key}", 3 if key == "top" else 0.3, "setView", ({key: value} for value in values))
    assert not dashboard.faults, dashboard.faults


def make_run(folder: Path, simulated: list[int] | None) -> None:
    """With validation cohorts attached."""
    if simulated:
        first = core.simulate_cohort(*simulated)
        run = analyse(load_cohort(first.expression, first.gene_sets, first.phenotype, DISCOVERY), DISCOVERY)
        others = {f"Cohort {seed}": simulate_validation(first, seed=seed) for seed in (1, 2, 3)}
        files = {name: (other.expression, other.phenotype) for name, other in others.items()}
        settings = Settings(survival=DISCOVERY.survival)
    else:
        expression, phenotype = cohort_files("tcga_brca")
        run = analyse(load_cohort(expression, GENE_SETS / "reactome_2026.gmt", phenotype, DISCOVERY), DISCOVERY)
        files, settings = {name: cohort_files(name) for name in BREAST}, Settings(survival="time,event")
    core.save_run(run, folder)
    for name, given in files.items():
        attach(run, folder, scored_cohort(run, read_for(run, *given, settings), name, settings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--simulated", type=int, nargs=2, metavar=("SAMPLES", "SETS"), help="in place of TCGA-BRCA")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the run here, or use the one that is")
    parser.add_argument("--pages", default="", metavar="PATTERN", help="only the pages that match")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.keep and arguments.keep.parent) as data_dir:
        if not (original := arguments.keep or Path(data_dir, "original")).exists():
            make_run(original, arguments.simulated)
        for copy in _COPIES:
            shutil.copytree(original, Path(data_dir, "runs", copy), copy_function=os.link)
        with serving(data_dir, SERVER_ENVIRONMENT) as server, chromium() as browser:
            time.sleep(_WARMING_SECONDS)
            report(Dashboard(browser, server.url), core.load_run(original), arguments.pages)
            # Linux's own account: the first is the process's, the second what it has read of the runs' files.
            status = Path(f"/proc/{server.process.pid}/status").read_text()
            print("The server's memory:", *re.findall(r"Rss(?:Anon|File):\s+\d+ kB", status))


if __name__ == "__main__":
    main()
